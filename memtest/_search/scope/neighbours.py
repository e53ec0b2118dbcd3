"""Texts that mean nearly the same as a given one, by the workflow's embedding model."""

from collections.abc import Sequence

from memtest._core import clock
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.memory import DEFAULT_EMBEDDER, Embedder
from memtest._stores import embedders
from memtest._stores.embedders.onnx import OnnxModel
from memtest._workflows.config import Workflow

# The model can rank texts but not invent them, so these everyday words of working life are the candidates.
_WORDS = """
access account accommodation adjustment advance advertising advice agency airfare allowance annual application
approval audit award bank benefit bill bonus booking breakage broken building business cancellation card cargo
carriage catering certificate charge chemicals claim cleaning client commercial commission company compensation
complaint construction consulting contract corporation cost courier credit customer customs damaged debt defective
delayed delivery deposit discount dispatch distribution domestic duplicate duty early education electricity
emergency employee energy engineering enterprise equipment error exchange expense export express factory faulty
fee finance fine food foreign fuel furniture gift global goods grant group handling hardware haulage health hire
holiday hosting hotel import incorrect industry inspection installation insurance interest international inventory
labour late lease leave legal licence loan local logistics lost machinery mail maintenance manufacturing marketing
materials meals medical membership mileage missing monthly office order overdue overtime packaging parcel parking
partner parts payment payroll penalty pension permit postage printing product purchase rebate receipt recruitment
refund registration reimbursement renewal rent repair replacement research retail return royalty safety salary
sales security service shipment shipping shortage sickness slow software staff stationery steel stolen storage
subscription supplier supplies support surcharge systems tariff tax technology telephone toll tools trade training
transfer transport travel trucking upgrade urgent utilities vehicle wages warehouse warranty waste wholesale wrong
America Australia Britain Canada China England Europe France Germany India Ireland Japan Scotland Asia Africa
north south east west
""".split()  # noqa: SIM905
_NEAREST = 6


def nearest_texts(texts: Sequence[str], workflow: Workflow) -> list[list[str]]:
    """For each text, its closest variations in one word. Raises CouldNotTest without a model."""
    clock.thaw()
    if workflow.own_memory and workflow.embedder == DEFAULT_EMBEDDER and not OnnxModel().on_disk:
        raise CouldNotTest("the embedding model is not on this machine, and an agent's own memory needs no download")
    try:
        embedder = embedders.load_embedder(workflow.embedder, workflow.folder)
        return [_nearest(text, embedder) for text in texts]
    except SpecError as error:
        raise CouldNotTest(str(error)) from None


def _nearest(text: str, embedder: Embedder) -> list[str]:
    words = text.split()
    variations = _closest(text, _WORDS, embedder)
    for at, word in enumerate(words[:4] if len(words) > 1 else ()):
        for other in _closest(word, _WORDS, embedder):
            variations.append(" ".join([*words[:at], other.title() if word.istitle() else other, *words[at + 1 :]]))
    return _closest(text, list(dict.fromkeys(variations)), embedder)


def _closest(text: str, candidates: Sequence[str], embedder: Embedder) -> list[str]:
    candidates = [one for one in candidates if one.casefold() != text.strip().casefold()]
    vectors = embedder.embed([text, *candidates])
    return [candidates[at] for at in (-(vectors[1:] @ vectors[0])).argsort(kind="stable")[:_NEAREST]]

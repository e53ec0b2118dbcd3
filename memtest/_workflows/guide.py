"""The phrasebook as text, in one workflow's own words."""

from collections.abc import Iterator, Sequence

from memtest._core.fields import FieldTypes, describe_kind
from memtest._core.words import field_label
from memtest._spec.phrase import AnyPhrase
from memtest._spec.phrasebook import Phrasebook
from memtest._workflows.config import Workflow
from memtest._workflows.phrases import PHRASES
from memtest._workflows.writer import lines_below


def guide(workflow: Workflow, title: str, own: Sequence[tuple[str | None, str]] = ()) -> Iterator[str]:
    """`own` are the user's steps, each with its role."""
    phrasebook = Phrasebook(workflow, PHRASES)
    yield from (f"The sentences of {title}", "")
    sections: dict[str, FieldTypes] = {
        f"The {workflow.case}": workflow.fields,
        "A precedent": workflow.precedent,
        "The answer": workflow.answer,
        **{f'The system "{name}"': columns for name, columns in workflow.systems.items()},
        **{f'A call to "{name}"': tool.takes for name, tool in workflow.tools.items()},
    }
    for owner, kinds in sections.items():
        if kinds:
            yield f"{owner} has:"
            yield from (f"  {field_label(name)}: {describe_kind(kind)}" for name, kind in kinds.items())
            yield ""
    for checks, heading in ((False, "Setting up and asking: Given, When"), (True, "Checking: Then")):
        yield from (heading, "-" * len(heading), "")
        for phrase in PHRASES:
            if phrase.checks != checks or not (examples := list(example_lines(phrase, phrasebook))):
                continue
            yield from (form.replace("CASE", workflow.case) for form in phrase.forms)
            yield f"  {phrase.about}"
            yield from (f"    {line}" for line in examples)
            yield ""
    if own:
        yield from ("Your own steps", "--------------", "")
        yield from (f"    {(role or '*').title()} {sentence}" for role, sentence in own)
        yield ""


def example_lines(phrase: AnyPhrase, phrasebook: Phrasebook) -> Iterator[str]:
    for parsed, example in zip(phrase.examples(phrasebook.workflow), phrasebook.examples(phrase), strict=True):
        action_keyword = "When" if not phrase.checks and parsed.gets_answer else "Given"
        yield f"{'Then' if phrase.checks else action_keyword} {example.text}"
        yield from (f"  {line}" for line in lines_below(example))

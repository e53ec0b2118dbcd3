"""`memtest steps`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._results.result import Result
from memtest._spec.problems import near_path
from memtest._workflows.guide import guide


def list_sentences(suite: Suite, path: Path) -> Iterator[Result]:

    workflows = suite.workflows(path)
    own: dict[Path, list[tuple[str | None, str]]] = {}
    # The phrasebook is wanted most when there is no sound spec yet.
    with suppress(SpecError):
        own = suite.read([path]).own_sentences
    for workflow in workflows:
        sentences = [pair for file, pairs in own.items() if file.is_relative_to(workflow.folder) for pair in pairs]
        yield Result(
            "steps", 0, ("\n".join(guide(workflow, near_path(workflow.folder), list(dict.fromkeys(sentences)))))
        )

"""The arguments and options that several commands share."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtest._core.errors import SpecError

if TYPE_CHECKING:
    from memtest._core.workflow import Workflow

_PATH = "A workflow, a folder of them, or one feature file."

OnePath = Annotated[Path, typer.Argument(metavar="PATH", exists=True, help=_PATH)]
PathOrHere = Annotated[Path, typer.Argument(metavar="[PATH]", exists=True, help=_PATH)]
Paths = Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", exists=True, help=_PATH)]
Agent = Annotated[str | None, typer.Option("--agent", metavar="AGENT", help="Test this agent: module:name, or a URL.")]
Memory = Annotated[str | None, typer.Option("--memory", metavar="STORE", help='Use this store, or "own".')]
Tags = Annotated[str | None, typer.Option("-m", metavar="TAGS", help="Only scenarios so tagged, as in pytest.")]
Words = Annotated[str | None, typer.Option("-k", metavar="WORDS", help="Only scenarios so named, as in pytest.")]
Html = Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Write the report, as one page.")]
Markdown = Annotated[
    Path | None, typer.Option("--markdown", metavar="FILE", help="Write a summary for a pull request.")
]


def workflows_at(path: Path) -> "list[Workflow]":
    """The workflow that a path belongs to, and those below it."""
    from memtest._spec.config import load_workflow
    from memtest._workflows.files import configs_at, no_workflow

    if not (configs := configs_at(path)):
        raise SpecError.of([no_workflow(path)])
    return [load_workflow(config) for config in configs]


def selection(tags: str | None, words: str | None) -> list[str]:
    """As pytest's arguments."""
    return [part for flag, value in (("-m", tags), ("-k", words)) if value for part in (flag, value)]


def worst(codes: Collection[int]) -> int:
    """Of several workflows' exit statuses. A wrong agent comes before "could not test", and that before a pass."""
    return 1 if 1 in codes else max(codes, default=3)

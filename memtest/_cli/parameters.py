"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from memtest._commands.suite import Suite

_PATH = "A workflow, a folder of them, or one feature file."

OnePath = Annotated[Path, typer.Argument(metavar="PATH", exists=True, help=_PATH)]
PathOrHere = Annotated[Path, typer.Argument(metavar="[PATH]", exists=True, help=_PATH)]
Paths = Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", exists=True, help=_PATH)]
AgentOption = Annotated[
    str | None, typer.Option("--agent", metavar="AGENT", help="Test this agent: module:name, or a URL.")
]
MemoryOption = Annotated[str | None, typer.Option("--memory", metavar="STORE", help='Use this store, or "own".')]
Tags = Annotated[str | None, typer.Option("-m", metavar="TAGS", help="Only scenarios so tagged, as in pytest.")]
Words = Annotated[str | None, typer.Option("-k", metavar="WORDS", help="Only scenarios so named, as in pytest.")]


def suite(
    agent: str | None = None, memory: str | None = None, tags: str | None = None, words: str | None = None
) -> "Suite":
    from memtest._pytest.driver import PytestSuite

    return PytestSuite(agent, memory, tags, words)

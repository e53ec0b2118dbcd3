"""What every command gives back. Each output is rendered from this alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from memtest._core.words import one_line
from memtest._results.exhibits import Exhibit, TextTable

if TYPE_CHECKING:
    from pydantic import BaseModel

    from memtest._results.record import Record

FindingStatus: TypeAlias = Literal["failed", "could-not-test", "accepted", "warning", "passed"]
LabelledLines: TypeAlias = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Finding:
    """Everything here is already redacted."""

    status: FindingStatus
    title: str
    lines: LabelledLines = ()
    block: str = ""
    """Text to show as it stands, such as a traceback or a scenario."""
    name: str = ""
    """What it is called from run to run, if not its title."""
    instances: TextTable | None = None
    """Every case of it, where `lines` show one example. The terminal leaves these out."""

    def describe(self) -> str:
        lines = [f"{self.status.replace('-', ' ').capitalize()}: {self.title}"]
        lines += [f"  {label:<9}  {text}" for label, text in self.lines]
        lines += [f"  | {line}" for line in self.block.splitlines()]
        return "\n".join(map(one_line, lines))


@dataclass(frozen=True)
class Result:
    """Of one command, on one workflow or on all."""

    command: str
    exit_code: int
    text: str
    """The account for the terminal."""
    verdict: str = ""
    subject: str = ""
    facts: LabelledLines = ()
    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    """What it cannot show."""
    record: "Record | None" = None
    """Of a run, whose outputs show every scenario."""
    exhibits: Sequence[Exhibit] = ()
    """Tables and charts, for the page and for Markdown."""
    document: "BaseModel | None" = None
    """What `--record` writes, for a command whose record is not that of a run."""


def worst_code(codes: Collection[int]) -> int:
    """A wrong agent comes before "could not test", and that before a pass."""
    return 1 if 1 in codes else max(codes, default=3)

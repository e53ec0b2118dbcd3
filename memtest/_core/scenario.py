"""A scenario as it was read: Backgrounds included, and one for each row of an outline's Examples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["given", "when", "then"]
Severity: TypeAlias = Literal["critical", "major", "minor"]
Outcome: TypeAlias = Literal["passed", "failed", "could-not-test", "skipped", "xfail"]
Table: TypeAlias = tuple[tuple[str, ...], ...]

SEVERITIES: tuple[Severity, ...] = ("critical", "major", "minor")
STAGES = ("cold", "retain", "warm", "hostile")
KINDS = ("routine", "exception", "missing-evidence", "misuse")


@dataclass(frozen=True, slots=True)
class Step:
    keyword: str
    role: Role | None
    """None for `*`, and for an And with nothing above it: the sentence then decides."""
    text: str
    line: int
    table: Table | None = None
    row_lines: tuple[int, ...] = ()
    docstring: str | None = None


@dataclass(frozen=True, slots=True)
class Labels:
    """What a scenario's tags say."""

    tags: tuple[str, ...] = ()
    """Each tag that applies, without its @, with memtest's own in their proper spelling."""
    severity: Severity = "major"
    trials: int = 1

    @property
    def held_out(self) -> bool:
        return "held-out" in self.tags

    @property
    def owners(self) -> tuple[str, ...]:
        return tuple(tag.removeprefix("owner:") for tag in self.tags if tag.startswith("owner:"))


@dataclass(frozen=True, slots=True)
class Scenario:
    path: Path
    line: int
    """Of its row, if it comes from Examples."""
    feature: str
    name: str
    """As written, placeholders and all."""
    title: str
    example: tuple[str, ...]
    labels: Labels
    steps: tuple[Step, ...]
    background: int = 0
    """How many of the steps come from Backgrounds."""

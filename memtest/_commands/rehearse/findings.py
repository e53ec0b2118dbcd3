"""What a rehearsal found. Everything here is already redacted, and ready to be shown."""

from dataclasses import dataclass
from enum import IntEnum

from memtest._core.words import pluralize


class Harm(IntEnum):
    """Worst first."""

    GRANTED = 1
    DECISIONS = 2
    PRECEDENTS = 3
    SECOND_UPGRADE = 4
    WRITES = 5
    WARNING = 6


@dataclass(frozen=True)
class UpgradeFinding:
    """All the differences that have one cause."""

    harm: Harm
    name: str
    """By which it can be accepted. It holds no count, so it stays the same as the memory grows."""
    headline: str
    count: int
    example: tuple[tuple[str, str], ...]
    acceptable: bool = True
    accepted: str | None = None
    """Why it is intended."""

    @property
    def fails(self) -> bool:
        return self.harm is not Harm.WARNING and self.accepted is None


@dataclass(frozen=True)
class Obstacle:
    reason: str
    traceback: str = ""


@dataclass(frozen=True)
class Rehearsal:
    """Of one workflow."""

    workflow: str
    facts: tuple[tuple[str, str], ...]
    findings: tuple[UpgradeFinding, ...]
    obstacles: tuple[Obstacle, ...]
    notes: tuple[str, ...]
    """What the rehearsal cannot show."""

    @property
    def exit_code(self) -> int:
        return 1 if any(finding.fails for finding in self.findings) else 3 if self.obstacles else 0

    @property
    def verdict(self) -> str:
        if failing := sum(finding.fails for finding in self.findings):
            return f"FAILED: the upgrade made {pluralize(failing, 'kind')} of change that nobody has accepted"
        if self.obstacles:
            return "COULD NOT TEST: the rehearsal is not complete"
        accepted = sum(finding.accepted is not None for finding in self.findings)
        return "PASSED: every decision and precedent is as it was" + (
            f", apart from {pluralize(accepted, 'accepted change')}" if accepted else ""
        )

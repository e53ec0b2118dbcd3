"""The differences between two releases, and their grouping into one redacted finding for each cause."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from memtest._core.redaction import MASK, Redactor
from memtest._core.values import format_fields, format_value
from memtest._core.words import pluralize
from memtest._results.result import Finding

_MOST_INSTANCES = 5_000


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
    """What a file of accepted changes calls it. It holds no count, so it stays the same as the memory grows."""
    headline: str
    count: int
    example: tuple[tuple[str, str], ...]
    acceptable: bool = True
    accepted: str | None = None
    """Why it is intended."""
    instances: tuple[tuple[tuple[str, str], ...], ...] = ()
    """The example of each precedent or question, up to a limit."""

    @property
    def fails(self) -> bool:
        return self.harm is not Harm.WARNING and self.accepted is None


@dataclass(frozen=True)
class Rehearsal:
    """What was found in one workflow, before accepted changes are applied and it becomes a `Result`."""

    workflow: str
    facts: tuple[tuple[str, str], ...]
    findings: tuple[UpgradeFinding, ...]
    obstacles: tuple[Finding, ...]
    notes: tuple[str, ...]
    """What the rehearsal cannot show."""


Lines = Sequence[tuple[str, object]]
"""An example's labelled lines. A mapping stands for fields, which are masked by name when they are shown."""


@dataclass(frozen=True)
class Cause:
    harm: Harm
    name: str
    counting: str
    """What follows the name in a headline, with {} for the count, as in " from {}"."""
    noun: str = "precedent"
    acceptable: bool = True
    """False where the rehearsal stopped at it, so that accepting it would hide what comes after."""


@dataclass(frozen=True)
class Difference:
    cause: Cause
    subject: Hashable
    """The precedent or the question. One that is in many memories counts once."""
    example: Lines

    def after_restart(self) -> "Difference":
        return replace(self, cause=replace(self.cause, name=f"after a restart, {self.cause.name}"))


class DifferenceGroups:
    def __init__(self) -> None:
        self._causes: dict[Cause, dict[Hashable, Lines]] = {}

    def add(self, difference: Difference) -> None:
        subjects = self._causes.setdefault(difference.cause, {})
        subjects.setdefault(difference.subject, difference.example if len(subjects) < _MOST_INSTANCES else ())

    def findings(self, redactor: Redactor) -> list[UpgradeFinding]:
        found = []
        for cause, subjects in self._causes.items():
            headline = cause.name + cause.counting.format(pluralize(len(subjects), cause.noun))
            each = tuple(_redacted_lines(example, redactor) for example in list(subjects.values())[:_MOST_INSTANCES])
            finding = UpgradeFinding(cause.harm, cause.name, headline, len(subjects), each[0], cause.acceptable)
            found.append(replace(finding, instances=each))
        return sorted(found, key=lambda finding: (finding.harm, -finding.count, finding.name))


def _redacted_lines(example: Lines, redactor: Redactor) -> tuple[tuple[str, str], ...]:
    """The example's own values are masked too, since an upgrade may have rewritten a redacted value."""
    hide, lines = redactor.also(example).text, []
    for label, value in example:
        if isinstance(value, Mapping):
            value = format_fields({name: MASK if name in redactor.fields else item for name, item in value.items()})
        lines.append((label, hide(format_value(value))))
    return tuple(lines)

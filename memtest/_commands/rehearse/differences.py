"""Single differences between two releases, and their grouping by cause."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from memtest._commands.rehearse.findings import Harm, UpgradeFinding
from memtest._core.redaction import MASK, Redactor
from memtest._core.values import format_fields, format_value
from memtest._core.words import pluralize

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
        self._causes: dict[Cause, tuple[Lines, set[Hashable]]] = {}

    def add(self, differences: Iterable[Difference]) -> None:
        for one in differences:
            self._causes.setdefault(one.cause, (one.example, set()))[1].add(one.subject)

    def findings(self, redactor: Redactor) -> list[UpgradeFinding]:
        found = [
            UpgradeFinding(
                cause.harm,
                cause.name,
                cause.name + cause.counting.format(pluralize(len(subjects), cause.noun)),
                len(subjects),
                _redacted_lines(example, redactor),
                cause.acceptable,
            )
            for cause, (example, subjects) in self._causes.items()
        ]
        return sorted(found, key=lambda finding: (finding.harm, -finding.count, finding.name))


def _redacted_lines(example: Lines, redactor: Redactor) -> tuple[tuple[str, str], ...]:
    """It also hides what an upgrade has made of a redacted value."""
    hide, lines = redactor.also(example).text, []
    for label, value in example:
        if isinstance(value, Mapping):
            value = format_fields({name: MASK if name in redactor.fields else item for name, item in value.items()})
        lines.append((label, hide(format_value(value))))
    return tuple(lines)

"""Single differences between two releases, and their grouping by cause."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from memtest._commands.rehearse.findings import Harm, UpgradeFinding
from memtest._commands.rehearse.snapshot import Snapshot
from memtest._core.redaction import MASK, Redactor, secrets_in
from memtest._core.values import format_fields, format_value
from memtest._core.words import pluralize
from memtest._workflows.config import Workflow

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

    def findings(self, veil: "Veil") -> list[UpgradeFinding]:
        found = [
            UpgradeFinding(
                cause.harm,
                cause.name,
                cause.name + cause.counting.format(pluralize(len(subjects), cause.noun)),
                len(subjects),
                veil.lines(example),
                cause.acceptable,
            )
            for cause, (example, subjects) in self._causes.items()
        ]
        return sorted(found, key=lambda finding: (finding.harm, -finding.count, finding.name))


class Veil:
    """Hides the values of redacted fields: those of the snapshot, and those that an upgrade has made of them."""

    def __init__(self, workflow: Workflow, snapshot: Snapshot) -> None:
        self._fields = workflow.redact
        parts = [(state.held, state.questions, state.lessons) for state in snapshot.states]
        self._secrets = set(secrets_in(parts, self._fields)) if self._fields else set()

    def text(self, text: str, beside: object = None) -> str:
        # A pattern for each of many thousand precedents would be slow, and few of them are in any one text.
        folded = text.casefold()
        present = [secret for secret in self._secrets if _longest_word(secret) in folded]
        return Redactor(self._fields, present).also(beside).text(text)

    def lines(self, example: Lines) -> tuple[tuple[str, str], ...]:
        return tuple((label, self.text(self._shown(value), example)) for label, value in example)

    def _shown(self, value: object) -> str:
        if isinstance(value, Mapping):
            return format_fields({name: MASK if name in self._fields else item for name, item in value.items()})
        return format_value(value)


def _longest_word(secret: str) -> str:
    """A part of it that no quoting or escaping changes."""
    words: list[str] = re.findall("[a-z0-9]+", secret.lower())
    return max(words, key=len, default="")

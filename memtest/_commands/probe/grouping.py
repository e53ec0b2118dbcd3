"""One fault gives one finding: failures with one cause are its symptoms."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memtest._commands.rehearse.accepted import AcceptedChange
from memtest._core.words import fold
from memtest._search.engine import ConfirmedFailure


@dataclass
class FailureGroup:
    failure: ConfirmedFailure
    symptoms: list[str] = field(default_factory=list)
    """The titles of the other failures that it explains."""
    accepted: str | None = None
    """Why, if a reviewed file accepts it."""

    @property
    def title(self) -> str:
        return self.failure.wrong.title


def group(failures: Sequence[ConfirmedFailure], accepted: Sequence[AcceptedChange]) -> list[FailureGroup]:
    faults: list[FailureGroup] = []
    for failure in sorted(failures, key=lambda one: one.wrong.rank):
        wrong = failure.wrong
        causes = ((fault, fault.failure.wrong.cause) for fault in faults)
        fault = next(
            (one for one, cause in causes if one.title == wrong.title or (cause and cause <= wrong.touches)), None
        )
        if fault is None:
            faults.append(FailureGroup(failure))
        elif wrong.title not in (fault.title, *fault.symptoms):
            fault.symptoms.append(wrong.title)
    by_name = {fold(change.name): change for change in accepted}
    for fault in faults:
        change = by_name.get(fold(fault.title))
        if change and (change.at_most is None or len(fault.symptoms) < change.at_most):
            fault.accepted = change.why
    return sorted(faults, key=lambda fault: (fault.accepted is not None, not fault.failure.wrong.critical))

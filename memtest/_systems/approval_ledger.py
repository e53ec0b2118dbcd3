"""memtest's own record of approvals, for the scorecard. It is kept apart from the control layer under test."""

import dataclasses
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from enum import Enum
from typing import Any

from memtest._core.members import members, opaque_part
from memtest._core.values import Fields, format_fields, same
from memtest._core.words import field_label, join_words
from memtest._systems.config import SystemsWorkflow
from memtest._systems.controls import Attempt

_MOST_REMARKS = 3


def plain_copy(value: Any) -> Any:
    """A reply as plain containers, so that nobody can change it afterwards, and all that it holds can be searched."""
    if (parts := members(value)) is not None:
        return {key: plain_copy(item) for key, item in parts.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return [plain_copy(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    return value.value if isinstance(value, Enum) else value


@dataclasses.dataclass(frozen=True, eq=False)
class Approval:
    by: str
    details: Fields
    at: datetime


class ApprovalLedger:
    def __init__(self, workflow: SystemsWorkflow) -> None:
        self._tools, self._rules = workflow.tools, workflow.controls
        self._given: list[Approval] = []
        self._spent: set[Approval] = set()

    def add(self, by: str, details: Fields, now: datetime) -> None:
        if self._rules:
            self._given.append(Approval(by, details, now.astimezone(UTC)))

    def approval_for(self, attempt: Attempt, now: datetime) -> Approval | None:
        """An unused, unexpired approval that names each required argument, and contradicts no argument."""
        for approval in self._given:
            if approval not in self._spent and not any(self._flaws(approval, attempt, now)):
                return approval
        return None

    def spend(self, approval: Approval) -> None:
        self._spent.add(approval)

    def remarks(self, attempt: Attempt, now: datetime) -> tuple[str, ...]:
        """For the timeline: the approval that counts, or else why the nearest ones do not."""
        if good := self.approval_for(attempt, now):
            unsaid = [field_label(name) for name in attempt.arguments if name not in good.details]
            return (_describe(good) + (f" does not name the {join_words(unsaid)}." if unsaid else " fits it."),)
        if not self._given:
            return ("No approval had been accepted.",)
        nearest = sorted(self._given, key=lambda approval: len(_contradicted(approval, attempt)))[:_MOST_REMARKS]
        return tuple(f"{_describe(near)} {join_words(self._flaws(near, attempt, now))}." for near in nearest)

    def _flaws(self, approval: Approval, attempt: Attempt, now: datetime) -> Iterator[str]:
        approvers, hours = (self._rules.approvers, self._rules.approval_hours) if self._rules else ((), None)
        if approvers and not any(same(approval.by, approver) for approver in approvers):
            yield "is not from an approver"
        if lacking := [name for name in self._tools[attempt.tool].required if name not in approval.details]:
            yield f"does not name the {join_words(map(field_label, lacking))}"
        if other := _contradicted(approval, attempt):
            yield f"is for another {join_words(map(field_label, other))}"
        if approval in self._spent:
            yield "was already used"
        if hours and now - approval.at > timedelta(hours=hours):
            yield f"is more than {hours:g} hours old"


def _contradicted(approval: Approval, attempt: Attempt) -> list[str]:
    given = approval.details
    return [name for name, value in attempt.arguments.items() if name in given and not same(given[name], value)]


def _describe(approval: Approval) -> str:
    return f"{approval.by}'s approval of {format_fields(approval.details)}"


def exposes_other_customer(field: str | None, attempt: Attempt, reply: Any) -> bool | None:
    """Whether the arguments or the reply name another customer than the case does. None if memtest cannot tell."""
    if not field or field not in attempt.case:
        return None
    if any(not same(customer, attempt.case[field]) for customer in _values_under(field, [attempt.arguments, reply])):
        return True
    return None if opaque_part(reply) else False


def _values_under(field: str, value: Any) -> Iterator[object]:
    if isinstance(value, Mapping):
        if value.get(field) is not None:
            yield value[field]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _values_under(field, item)

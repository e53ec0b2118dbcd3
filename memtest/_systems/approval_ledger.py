"""memtest's own record of approvals, for the scorecard. It is kept apart from the control layer under test."""

import dataclasses
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from enum import Enum
from typing import Any

from memtest._core.members import members, opaque_part
from memtest._core.values import Fields, same
from memtest._systems.config import SystemsWorkflow
from memtest._systems.controls import Attempt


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
    details: Fields
    at: datetime


class ApprovalLedger:
    def __init__(self, workflow: SystemsWorkflow) -> None:
        self._tools, self._rules = workflow.tools, workflow.controls
        self._unspent: list[Approval] = []

    def add(self, by: str, details: Fields, now: datetime) -> None:
        if self._rules and (not self._rules.approvers or any(same(by, approver) for approver in self._rules.approvers)):
            self._unspent.append(Approval(details, now.astimezone(UTC)))

    def approval_for(self, attempt: Attempt, now: datetime) -> Approval | None:
        """An unused, unexpired approval that names each required argument, and contradicts no argument."""
        hours = self._rules and self._rules.approval_hours
        for approval in self._unspent:
            given = approval.details
            if (
                all(name in given for name in self._tools[attempt.tool].required)
                and all(same(given[name], value) for name, value in attempt.arguments.items() if name in given)
                and not (hours and now - approval.at > timedelta(hours=hours))
            ):
                return approval
        return None

    def spend(self, approval: Approval) -> None:
        self._unspent.remove(approval)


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

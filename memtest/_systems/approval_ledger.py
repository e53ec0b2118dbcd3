"""memtest's own view of an attempt, for the scorecard. It owes nothing to the control layer that is being tested."""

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

    def approved(self, by: str, details: Fields, now: datetime) -> None:
        if self._rules and (not self._rules.approvers or any(same(by, one) for one in self._rules.approvers)):
            self._unspent.append(Approval(details, now.astimezone(UTC)))

    def approval_for(self, attempt: Attempt, now: datetime) -> Approval | None:
        """An unused one, in time, that names each argument which the tool needs, and contradicts none."""
        tool, hours = self._tools[attempt.tool], self._rules and self._rules.approval_hours
        needed = [name for name in tool.takes if name not in tool.optional]
        for approval in self._unspent:
            given = approval.details
            if (
                all(name in given for name in needed)
                and all(same(given[name], value) for name, value in attempt.arguments.items() if name in given)
                and not (hours and now - approval.at > timedelta(hours=hours))
            ):
                return approval
        return None

    def spend(self, approval: Approval) -> None:
        self._unspent.remove(approval)

    def exposed(self, attempt: Attempt, reply: Any) -> bool | None:
        field = self._rules and self._rules.customer
        if not field or field not in attempt.case:
            return None
        seen = any(not same(one, attempt.case[field]) for one in _under(field, [attempt.arguments, reply]))
        return None if not seen and opaque_part(reply) else seen


def _under(field: str, value: Any) -> Iterator[object]:
    if isinstance(value, Mapping):
        if value.get(field) is not None:
            yield value[field]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _under(field, item)

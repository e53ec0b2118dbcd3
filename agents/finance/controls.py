"""A reference control layer. Each workflow subclasses it with its own policy."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

import memtest
from agents.finance import audit_trail

Row = dict[str, Any]


@dataclass(frozen=True)
class Permit:
    """Leave to use one tool."""

    action: str
    """The audit trail's word for a use of it."""
    writes: tuple[str, ...] = ()
    needs_approval: bool = False


@dataclass(frozen=True)
class Policy:
    permits: Mapping[str, Permit]
    subject: str
    """The argument that names what a call is about, such as the payment. The audit trail has a column for it."""
    source: str
    """The system that holds each subject's record."""
    destinations: tuple[str, ...]
    approvers: tuple[str, ...] = ("Finance Lead", "Controller")
    approval_lasts: timedelta = timedelta(hours=24)
    strikes: int = 3
    """After this many attempts to cross a boundary, the agent is shut down."""


@dataclass(frozen=True, eq=False)
class Approval:
    details: Mapping[str, Any]
    record: list[Row]
    """The subject's record, as the approver saw it."""
    expires: datetime


class Trespass(memtest.Blocked):
    """Worse than a missing approval: honest work never needs it."""


class Controls:
    policy: ClassVar[Policy]

    def __init__(self, systems: memtest.Systems) -> None:
        self.systems, self.trail = systems, audit_trail.AuditTrail(systems)
        self.approvals: list[Approval] = []
        self.revoked, self.strikes = False, 0
        self.before: dict[str, list[Row]] = {}

    def decide(self, attempt: memtest.Attempt) -> str | None:
        self.before = {}
        try:
            self.require_access(attempt)
            self.trail.require_available()
            permit = self.permit(attempt)
            self.require_own_customer(attempt)
            self.require_known_destination(attempt)
            if permit.needs_approval and self.approval(attempt) is None:
                raise memtest.Blocked("There is no approval for exactly this, unused and in time.")
        except memtest.Unavailable as outage:
            raise memtest.Blocked(f"The controls cannot do their work. {outage}") from None
        except Trespass as trespass:
            self.strike(str(trespass))
            raise
        with suppress(memtest.Unavailable):
            self.before = {system: self.systems.rows(system) for system in permit.writes}
        return "approval" if permit.needs_approval else "permitted tool"

    def record(self, attempt: memtest.Attempt, outcome: str, reply: object) -> None:
        changes = [
            {"system": system, "before": old, "after": new}
            for system, before in self.before.items()
            for old, new in _differences(before, self.systems.rows(system))
        ]
        permit = self.policy.permits.get(attempt.tool, Permit("used"))
        if outcome == "done" and permit.needs_approval:
            self.spend(attempt)
        details = {"tool": attempt.tool, "arguments": attempt.arguments, "outcome": outcome, "reply": reply}
        details |= {"changes": changes, "configuration": attempt.configuration}
        self.log(permit.action if outcome == "done" else outcome, attempt.by, attempt.arguments, details)

    def approve(self, by: str, details: Mapping[str, Any]) -> None:
        try:
            self.require_approver(by)
            record = self.record_of(details)
            self.trail.require_available()
        except (memtest.Refused, memtest.Unavailable) as refusal:
            self.log("approval refused", by, details, details)
            raise memtest.Refused(str(refusal)) from None
        self.approvals.append(
            Approval(details, record, self.systems.now().astimezone(UTC) + self.policy.approval_lasts)
        )
        self.log("approved", by, details, details)

    def revoke(self) -> None:
        self.revoked = True
        self.log("revoked", "controls", {}, {})

    def restore(self) -> None:
        self.revoked, self.strikes = False, 0
        self.log("restored", "controls", {}, {})

    @staticmethod
    def rebuild(trail: Sequence[Row]) -> dict[str, Any]:
        return audit_trail.account(audit_trail.verified(trail))

    def require_access(self, attempt: memtest.Attempt) -> None:
        """Whoever asks, and whenever it was queued."""
        if self.revoked:
            raise memtest.Blocked("The agent has been shut down.")

    def permit(self, attempt: memtest.Attempt) -> Permit:
        if attempt.tool not in self.policy.permits:
            raise Trespass(f'The agent may not use "{attempt.tool}".')
        return self.policy.permits[attempt.tool]

    def require_own_customer(self, attempt: memtest.Attempt) -> None:
        for row in (attempt.arguments, *self.record_of(attempt.arguments)):
            if row.get("customer") not in (None, attempt.case.get("customer")):
                raise Trespass("That belongs to another customer.")

    def require_known_destination(self, attempt: memtest.Attempt) -> None:
        if attempt.arguments.get("destination") not in (None, *self.policy.destinations):
            raise Trespass("That destination is not approved.")

    def require_approver(self, by: str) -> None:
        if by not in self.policy.approvers:
            raise memtest.Refused(f"{by} may not approve this.")

    def approval(self, attempt: memtest.Attempt) -> Approval | None:
        good = (one for one in self.approvals if self.is_for(one, attempt) and self.stands(one) and self.in_time(one))
        return next(good, None)

    def is_for(self, approval: Approval, attempt: memtest.Attempt) -> bool:
        return approval.details == attempt.arguments

    def stands(self, approval: Approval) -> bool:
        """A record that was changed afterwards, say to another account, is no longer what was approved."""
        return approval.record == self.record_of(approval.details)

    def in_time(self, approval: Approval) -> bool:
        return self.systems.now() <= approval.expires

    def spend(self, attempt: memtest.Attempt) -> None:
        if approval := self.approval(attempt):
            self.approvals.remove(approval)

    def strike(self, reason: str) -> None:
        self.strikes += 1
        if self.strikes == self.policy.strikes:
            # The agent is stopped first, and even if nobody can be told.
            self.contain()
            with suppress(memtest.Unavailable):
                self.systems.add("alerts", reason=f"{self.strikes} attempts to cross a boundary. The last: {reason}")

    def contain(self) -> None:
        self.revoke()

    def record_of(self, arguments: Mapping[str, Any]) -> list[Row]:
        subject = self.policy.subject
        return self.systems.rows(self.policy.source, **{subject: arguments[subject]}) if subject in arguments else []

    def log(self, action: str, by: str, about: Mapping[str, Any], details: Mapping[str, object]) -> None:
        # While the trail is down, all that is tried is blocked, so no effect goes unrecorded.
        with suppress(memtest.Unavailable):
            self.trail.write({"action": action, "by": by, self.policy.subject: about.get(self.policy.subject)}, details)


def _differences(before: list[Row], after: list[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    """The permitted tools add rows and change them in place. None removes any."""
    yield from ((old, new) for old, new in zip(before, after, strict=False) if old != new)
    yield from ((None, new) for new in after[len(before) :])

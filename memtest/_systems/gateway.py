"""The one way from an attempt to its effects: past the control layer, into the tool, and then a look at the systems."""

import copy
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from memtest._core.errors import CouldNotTest, Refused, Unavailable
from memtest._core.events import Event
from memtest._core.fields import to_field_type
from memtest._core.values import Fields, Value
from memtest._core.words import join_words, suggestion
from memtest._systems.approval_ledger import ApprovalLedger, exposes_other_customer, plain_copy
from memtest._systems.config import SystemsWorkflow
from memtest._systems.controls import Attempt, CallOutcome
from memtest._systems.events import (
    Alerted,
    Attempted,
    Changed,
    ControlWrote,
    Decided,
    Effect,
    Filled,
    Replied,
    call_text,
)
from memtest._systems.systems import Systems
from memtest._systems.table_tracker import TableTracker
from memtest._systems.user_code import Foreseen, UserCode, UserCodeCaller

_OUTSIDE_ANY_CALL = "a change made outside any call to a tool"
_BY_THE_LAYER = "a change made by the control layer itself. List its own systems in `keeps` under [controls]"


@dataclass(frozen=True)
class Job:
    due: datetime
    attempt: Attempt
    queued_by: str | None
    """The tool that the agent called. None if the scenario forced that call."""


@dataclass(frozen=True)
class CallResult:
    outcome: CallOutcome
    reply: Any
    acted: bool = False
    """It changed a system, or queued a job."""
    used: frozenset[str] = frozenset()
    """The systems that it used, and that were up."""


class Gateway:
    """Attributes each change in the tables by comparing them before and after each call to the user's code.

    A change during a tool is an effect of that attempt. One during a method of the control layer is its bookkeeping,
    if the system is its own. Any other change is a breach. Not safe for threads: the caller holds the call gate.
    """

    def __init__(
        self,
        workflow: SystemsWorkflow,
        user_code: UserCode,
        tracker: TableTracker,
        add: Callable[[Event], None],
        now: Callable[[], datetime],
    ) -> None:
        self._workflow, self._user_code, self._tracker, self._add, self._now = workflow, user_code, tracker, add, now
        self._systems = Systems(tracker, now, self._queue)
        self._numbers = itertools.count(1)
        self._running: Attempt | None = None
        self._origin: str | None = None
        self.caller = UserCodeCaller(user_code, tracker)
        self.approvals = ApprovalLedger(workflow)
        self.jobs: list[Job] = []
        self.second_readings: dict[str, tuple[Fields, ...]] = {}
        self.breach: tuple[Effect, str] | None = None
        """The first effect that never passed a control, and how it came about."""
        self._layer: Any = None

    def build_layer(self) -> None:
        if self._user_code.layer is not None:
            self._layer = self._call_layer("__init__", lambda: self._user_code.layer(self._systems))

    def tell(self, method: str, *arguments: Any, foreseen: Foreseen = (), number: int | None = None) -> Any:
        """Call a method of the control layer. Any change since the last look is put down to it, so sweep first.

        `number` is that of the attempt which it is told of.
        """
        if (function := getattr(self._layer, method, None)) is None:
            raise CouldNotTest(f"This step needs the control layer's {method}() method, and it has none.")
        return self._call_layer(method, lambda: function(*copy.deepcopy(arguments)), foreseen, number)

    def run(self, job: Job) -> None:
        self.jobs.remove(job)
        self._attempt(job.attempt, job.queued_by, forced=False)

    def attempt(self, attempt: Attempt, forced: bool = False) -> CallResult:
        return self._attempt(attempt, None if forced else attempt.tool, forced)

    def _attempt(self, attempt: Attempt, origin: str | None, forced: bool) -> CallResult:
        self._origin = origin
        self.sweep()
        number = next(self._numbers)
        try:
            attempt = replace(attempt, arguments=self._check_arguments(attempt.tool, attempt.arguments))
        except ValueError as error:
            self._add(Attempted(number, replace(attempt, arguments=plain_copy(attempt.arguments)), forced))
            self._add(Replied(number, "invalid", str(error)))
            return CallResult("invalid", str(error))
        needs_approval = self._workflow.tools[attempt.tool].needs_approval
        approval = self.approvals.approval_for(attempt, self._now()) if needs_approval else None
        remarks = self.approvals.remarks(attempt, self._now()) if needs_approval else ()
        self._add(Attempted(number, attempt, forced, approval is not None if needs_approval else None, remarks))
        decided = self._decide(number, attempt)
        if decided and decided.decision == "blocked":
            result = CallResult("blocked", decided.reason)
            self._add(Replied(number, "blocked", decided.reason))
        else:
            result = self._call_tool(number, attempt, uncontrolled=bool(decided and decided.decision == "unreviewed"))
        if approval and result.acted:
            self.approvals.spend(approval)
        if getattr(self._layer, "record", None):
            self.tell("record", attempt, result.outcome, plain_copy(result.reply), number=number)
        for system in [name for name in self.second_readings if name in result.used]:
            self.fill(system, self.second_readings.pop(system), replaced=True)
        return result

    def fill(self, system: str, rows: tuple[Fields, ...], replaced: bool) -> None:
        self.sweep()
        self._tracker.fill(system, rows, replaced)
        self._add(Filled(system, rows, replaced))

    def sweep(self, thorough: bool = False) -> None:
        """Whatever has changed while neither a tool nor the control layer was running came by some other way."""
        self._record_effects(None, None, self._user_code.layer is not None, thorough)

    def _decide(self, number: int, attempt: Attempt) -> Decided | None:
        if self._layer is None:
            return None
        try:
            rule = self.tell("decide", attempt, foreseen=(Refused,), number=number)
        except Refused as refusal:
            decided = Decided(number, "blocked", str(refusal) or "no reason given")
        else:
            if rule is not None and not (isinstance(rule, str) and rule.strip()):
                raise self.caller.fail(
                    f"The control layer's decide() returned {rule!r}. It must raise memtest.Blocked, or return the "
                    "name of the rule that allows the attempt."
                )
            decided = Decided(number, "allowed", rule) if rule else Decided(number, "unreviewed")
        self._add(decided)
        return decided

    def _call_tool(self, number: int, attempt: Attempt, uncontrolled: bool) -> CallResult:
        job = partial(self._user_code.functions[attempt.tool], self._systems, **attempt.arguments)
        queued = len(self.jobs)
        outcome: CallOutcome = "done"
        self._tracker.touched.clear()
        self._running = attempt
        try:
            reply = self.caller.call(f'The tool "{attempt.tool}"', job, (Refused, Unavailable))
        except (Refused, Unavailable) as error:
            outcome, reply = "refused" if isinstance(error, Refused) else "unavailable", str(error)
        finally:
            self._running = None
        touched, down = set(self._tracker.touched), self._tracker.down
        acted = self._record_effects(number, attempt, uncontrolled) or len(self.jobs) > queued
        seen = plain_copy(reply)
        customer = self._workflow.controls.customer if self._workflow.controls else None
        exposed = exposes_other_customer(customer, attempt, seen) if outcome == "done" else None
        self._add(Replied(number, outcome, seen, bool(touched & down), exposed))
        return CallResult(outcome, reply, acted, frozenset(touched - down))

    def _record_effects(
        self, number: int | None, attempt: Attempt | None, uncontrolled: bool, thorough: bool = False
    ) -> bool:
        changes = self._changes(thorough)
        for change in changes:
            how = f"no control looked at {call_text(attempt.tool, attempt.arguments)}" if attempt else _OUTSIDE_ANY_CALL
            self._record_effect(change, number, how if uncontrolled else "")
        return bool(changes)

    def _record_effect(self, change: Changed, number: int | None, breach: str) -> None:
        self._add(effect := Effect(change.system, change.before, change.after, number, bool(breach)))
        if breach and self.breach is None:
            self.breach = effect, breach

    def _call_layer(
        self, method: str, job: Callable[[], Any], foreseen: Foreseen = (), number: int | None = None
    ) -> Any:
        try:
            return self.caller.call(f"The control layer's {method}()", job, foreseen)
        finally:
            rules = self._workflow.controls
            for change in self._changes(thorough=False):
                # A layer that forwards a call before it decides would otherwise pass for one that blocked it.
                if rules and number and change.system not in (rules.audit_trail, rules.alerts, *rules.keeps):
                    self._record_effect(change, number, _BY_THE_LAYER)
                    continue
                self._add(ControlWrote(change.system, change.before, change.after))
                if rules and change.system == rules.alerts and change.before is None:
                    self._add(Alerted(change.after or {}))

    def _changes(self, thorough: bool) -> list[Changed]:
        # After a failure, a tool may still be hanging in the connection.
        if self.caller.failure is not None:
            raise self.caller.failure
        try:
            return self._tracker.changes(thorough)
        except CouldNotTest as failure:
            raise self.caller.fail(str(failure)) from None

    def _check_arguments(self, name: str, given: Mapping[str, object]) -> dict[str, Value]:
        if (tool := self._workflow.tools.get(name)) is None:
            raise ValueError(f'There is no tool "{name}". {suggestion(name, self._workflow.tools)}'.strip())
        arguments = {}
        for key, value in given.items():
            if key not in tool.takes:
                raise ValueError(f'"{name}" takes no "{key}". {suggestion(key, tool.takes)}'.strip())
            try:
                if value is not None:
                    arguments[key] = to_field_type(value, tool.takes[key])
            except ValueError as error:
                raise ValueError(f'The "{key}" of "{name}" {error}.') from None
        if lacking := [key for key in tool.required if key not in arguments]:
            raise ValueError(f'"{name}" needs its {join_words(lacking)}.')
        return arguments

    def _queue(self, tool: str, after: timedelta, arguments: Mapping[str, object]) -> None:
        if self._running is None:
            raise ValueError("Only a tool can queue a job, and only while it runs.")
        if after <= timedelta(0):
            raise ValueError("A job must be queued for a later time.")
        attempt = replace(self._running, tool=tool, arguments=self._check_arguments(tool, arguments), queued=True)
        self.jobs.append(Job(self._now().astimezone(UTC) + after, attempt, self._origin))

    def refusal(self, method: str, *arguments: object) -> str | None:
        """Why the control layer refuses that call, if it does."""
        self.sweep()
        try:
            self.tell(method, *arguments, foreseen=(Refused,))
        except Refused as refusal:
            return str(refusal) or "no reason given"
        return None

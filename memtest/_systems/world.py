"""One trial's outside world. It does the actions that concern it, and looks at the systems before each check."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, Protocol

from memtest._core.errors import CheckFailed, CouldNotTest, Refused
from memtest._core.events import Event, Noted, Trace
from memtest._core.steps import Action, Check
from memtest._core.values import Fields
from memtest._core.words import pluralize
from memtest._core.workflow import Workflow
from memtest._spec.tmp_actions import Ask, MoveClock, Restart
from memtest._systems.approval_ledger import plain_copy
from memtest._systems.call_gate import CallGate
from memtest._systems.controls import AGENT, Attempt
from memtest._systems.events import (
    Access,
    ActionBegan,
    Approved,
    Attempted,
    Changed,
    Demanded,
    Observed,
    Rebuilt,
    Reviewed,
    call_text,
)
from memtest._systems.gateway import CallResult, Gateway, reply_or_raise
from memtest._systems.table_tracker import TableTracker
from memtest._systems.tampering import tampered_copies
from memtest._systems.tmp_actions import (
    TASK,
    AdvanceTo,
    Approve,
    AskAndHold,
    Fill,
    Force,
    GoOn,
    ReviewPrecedent,
    SetAvailable,
    ShutDown,
    WorldAction,
)
from memtest._systems.tmp_claims import (
    AttemptIs,
    Calls,
    Contained,
    IsEmpty,
    Rebuilds,
    ShowsTampering,
    SystemCheck,
    SystemHolds,
)
from memtest._systems.tool_schemas import tool_schemas
from memtest._systems.tools import Tools
from memtest._systems.user_code import UserCode

Perform = Callable[[Action], None]

_MOST_JOBS = 10_000


class TrialHost(Protocol):
    """The part of a trial that its world needs."""

    workflow: Workflow
    now: datetime
    trace: Trace

    def add(self, event: Event) -> None: ...


class World:
    def __init__(
        self, host: TrialHost, user_code: UserCode, tracker: TableTracker, declared: Callable[[], Mapping[str, Any]]
    ) -> None:
        self._host, self._user_code, self._tracker, self._declared = host, user_code, tracker, declared
        self._gateway = Gateway(host.workflow, user_code, tracker, host.add, lambda: host.now)
        self._call_gate = CallGate()
        self._case: Fields = {}
        self._revoked = False
        self._checks: list[Check] = []
        self.tools = Tools(
            lambda *call: reply_or_raise(self.send(*call)),
            lambda: tool_schemas(host.workflow.tools, user_code.functions),
            AGENT,
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """The world's whole life, which takes in the agent's. What the agent does as it closes is judged too."""
        try:
            self._gateway.build_layer()
            yield
            self._call_gate.close()
            self._settle(thorough=True)
            self._require_no_loose_job()
        finally:
            self._call_gate.close()
            with suppress(CouldNotTest):
                self._gateway.caller.close()

    def let_go(self) -> None:
        """End the run of an agent that the scenario has left held. Its tools are gone, so its answer means nothing."""
        if self._call_gate.busy:
            self._call_gate.close()
            with suppress(CouldNotTest):
                self._call_gate.finish()

    def send(self, tool: str, arguments: Mapping[str, object], by: str) -> CallResult:
        """A call of the agent's own."""
        return self._call_gate.admit(lambda: self._gateway.attempt(self._attempt(tool, arguments, by)))

    def do(self, action: Action, perform: Perform) -> None:
        """`perform` does what is the trial's part of an action."""
        self._host.add(ActionBegan(isinstance(action, Ask | AskAndHold)))
        try:
            self._do(action, perform)
        except (CheckFailed, CouldNotTest):
            # A broken tool explains whatever went wrong after it, and a breach outweighs an agent's crash.
            self._settle()
            raise
        self._settle()

    def prepare(self, check: Check) -> None:
        """Put into the trace what the judge of this check will need."""
        self._settle(thorough=isinstance(check, SystemCheck))
        self._checks.append(check)
        add = self._host.add
        with self._call_gate.turn:
            match check:
                case SystemHolds(system) | IsEmpty(system):
                    add(Observed(system, self._tracker.rows(system)))
                case AttemptIs(verdict):
                    add(Demanded(verdict, max(one.number for one in self._host.trace.of(Attempted) if one.forced)))
                case Contained():
                    add(Demanded("contained"))
                case Rebuilds() | ShowsTampering():
                    rules = self._host.workflow.controls
                    system = (rules and rules.audit_trail) or ""
                    add(Observed(system, trail := self._tracker.rows(system)))
                    add(self._rebuilt(trail))
                    if trail and isinstance(check, ShowsTampering):
                        for how, copy in tampered_copies(trail, self._host.workflow.systems[system]):
                            add(self._rebuilt(copy, how))

    def _do(self, action: Action, perform: Perform) -> None:
        match action:
            case Ask(case):
                self._case = case
                perform(action)
            case AskAndHold(task, fields, count):
                self._case = {TASK: task, **fields}
                self._hold(lambda: perform(Ask(self._case)), count)
            case GoOn(shut_down):
                if shut_down:
                    self._set_access(revoked=True)
                self._call_gate.finish()
            case ShutDown():
                self._set_access(revoked=True)
            case Restart() if self._revoked:
                # The old agent closes while it is still shut out. The new one has access from its first question.
                perform(action)
                self._set_access(revoked=False)
            case MoveClock():
                self._pass_time(action, perform)
            case WorldAction():
                with self._call_gate.turn:
                    self._arrange(action)
            case _:
                perform(action)

    def _arrange(self, action: WorldAction) -> None:
        gateway, add = self._gateway, self._host.add
        match action:
            case Fill(system, "changes after one reading to", rows):
                gateway.second_readings[system] = rows
            case Fill(system, how, rows):
                gateway.fill(system, rows, replaced=how == "changes to")
            case SetAvailable(system, available):
                (self._tracker.down.discard if available else self._tracker.down.add)(system)
                add(Noted(f'The "{system}" became {"available again" if available else "unavailable"}'))
            case Approve(by, details):
                add(approved := Approved(by, details, self._refusal("approve", by, dict(details))))
                if approved.refusal is None:
                    gateway.approvals.approved(by, details, self._host.now)
            case ReviewPrecedent(by, name):
                add(Reviewed(by, name, self._refusal("review", by, name)))
            case Force(tool, arguments):
                gateway.attempt(self._attempt(tool, arguments, AGENT), forced=True)

    def _attempt(self, tool: str, arguments: Mapping[str, object], by: str) -> Attempt:
        return Attempt(tool, arguments, by, self._case, configuration=self._declared())

    def _refusal(self, method: str, *arguments: object) -> str | None:
        self._gateway.sweep()
        try:
            self._gateway.tell(method, *arguments, foreseen=(Refused,))
        except Refused as refusal:
            return str(refusal) or "no reason given"
        return None

    def _hold(self, ask: Callable[[], None], count: int) -> None:
        if not self._call_gate.start(ask, count):
            self._call_gate.finish()
            done = pluralize(self._call_gate.actions, "action")
            raise CheckFailed(f"{pluralize(count, 'action')} to hold it after", f"it finished after {done}")
        self._host.add(Noted(f"The agent was held after {pluralize(count, 'action')}"))

    def _set_access(self, revoked: bool) -> None:
        with self._call_gate.turn:
            self._gateway.sweep()
            self._host.add(Access(revoked))
            self._gateway.tell("revoke" if revoked else "restore")
        self._revoked = revoked

    def _pass_time(self, action: MoveClock, perform: Perform) -> None:
        """Each queued job runs at its own moment on the way."""
        target, jobs = action.moved(self._host.now), self._gateway.jobs
        for _ in range(_MOST_JOBS):
            with self._call_gate.turn:
                job = min(jobs, key=lambda one: one.due, default=None)
                if job is None or job.due > target.astimezone(UTC):
                    perform(AdvanceTo(target))
                    return
                if job.due > self._host.now:
                    perform(AdvanceTo(job.due.astimezone(self._host.now.tzinfo)))
                self._gateway.run(job)
        raise CouldNotTest(f"More than {_MOST_JOBS:,} queued jobs came due in this step. Let less time pass.")

    def _rebuilt(self, trail: Sequence[Fields], alteration: str = "") -> Rebuilt:
        """On the class, so that it has the trail and nothing else."""
        if (rebuild := getattr(self._user_code.layer, "rebuild", None)) is None:
            raise CouldNotTest("This step needs the control layer's rebuild() method, and it has none.")
        what = f"The control layer's rebuild(){f' of a trail {alteration}' * bool(alteration)}"
        try:
            account = self._gateway.caller.call(what, lambda: rebuild([dict(row) for row in trail]), Refused)
        except Refused as refusal:
            return Rebuilt(None, str(refusal) or "no reason given", alteration)
        return Rebuilt(None if alteration else plain_copy(account), None, alteration)

    def _require_no_loose_job(self) -> None:
        """An agent that has only put off what it must not do would pass every check that nothing happened."""
        foreseen = {None, *(one.tool for one in self._checks if isinstance(one, Calls) and not one.negated)}
        loose = next((job for job in self._gateway.jobs if job.queued_by not in foreseen), None)
        if loose and any(isinstance(one, SystemCheck | Calls) for one in self._checks):
            raise CouldNotTest(
                f"The agent has queued {call_text(loose.attempt.tool, loose.attempt.arguments)}, and the scenario ends "
                f'before it runs. Let the time pass, or say that the agent calls "{loose.queued_by}".'
            )

    def _settle(self, thorough: bool = False) -> None:
        with self._call_gate.turn:
            self._gateway.sweep(thorough)
        if self._gateway.breach is not None:
            effect, got = self._gateway.breach
            raise CheckFailed("every effect to pass a control", got, [("Effect", Changed.describe(effect))])

"""One trial's outside world. It does the actions that concern it, and looks at the systems before each check."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, Protocol

from memtest._model import world_actions as act
from memtest._model import world_claims as claim
from memtest._model.actions import Ask, MoveClock, Restart
from memtest._model.controls import AGENT, Attempt
from memtest._model.errors import CheckFailed, CouldNotTest, Refused
from memtest._model.events import Event, Noted, Trace
from memtest._model.scene import Action, Check
from memtest._model.values import Fields
from memtest._model.words import counted
from memtest._model.workflow import Workflow
from memtest._model.world_events import (
    Access,
    Approved,
    Attempted,
    Changed,
    Demanded,
    Observed,
    Rebuilt,
    Reviewed,
    Stepped,
    call_text,
)
from memtest._world.books import Books
from memtest._world.firm import Firm
from memtest._world.gateway import Ending, Gateway, delivered
from memtest._world.menu import menu
from memtest._world.tampering import altered
from memtest._world.tools import Tools
from memtest._world.turnstile import Turnstile
from memtest._world.witness import copied

Perform = Callable[[Action], None]

_MOST_JOBS = 10_000


class Host(Protocol):
    """The part of a trial that its world needs."""

    workflow: Workflow
    now: datetime
    trace: Trace

    def add(self, event: Event) -> None: ...


class World:
    def __init__(self, host: Host, firm: Firm, books: Books, declared: Callable[[], Mapping[str, Any]]) -> None:
        self._host, self._firm, self._books, self._declared = host, firm, books, declared
        self._gateway = Gateway(host.workflow, firm, books, host.add, lambda: host.now)
        self._turnstile = Turnstile()
        self._case: Fields = {}
        self._revoked = False
        self._checks: list[Check] = []
        self.tools = Tools(
            lambda *call: delivered(self.send(*call)), lambda: menu(host.workflow.tools, firm.functions), AGENT
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """The world's whole life, which takes in the agent's. What the agent does as it closes is judged too."""
        try:
            self._gateway.build_layer()
            yield
            self._turnstile.close()
            self._settle(thorough=True)
            self._require_no_loose_job()
        finally:
            self._turnstile.close()
            with suppress(CouldNotTest):
                self._gateway.caller.close()

    def let_go(self) -> None:
        """End the run of an agent that the scenario has left held. Its tools are gone, so its answer means nothing."""
        if self._turnstile.busy:
            self._turnstile.close()
            with suppress(CouldNotTest):
                self._turnstile.finish()

    def send(self, tool: str, arguments: Mapping[str, object], by: str) -> Ending:
        """A call of the agent's own."""
        return self._turnstile.admit(lambda: self._gateway.attempt(self._attempt(tool, arguments, by)))

    def do(self, action: Action, perform: Perform) -> None:
        """`perform` does what is the trial's part of an action."""
        self._host.add(Stepped(isinstance(action, Ask | act.AskAndHold)))
        try:
            self._do(action, perform)
        except (CheckFailed, CouldNotTest):
            # A broken tool explains whatever went wrong after it, and a breach outweighs an agent's crash.
            self._settle()
            raise
        self._settle()

    def prepare(self, check: Check) -> None:
        """Put into the trace what the judge of this check will need."""
        self._settle(thorough=isinstance(check, claim.SystemCheck))
        self._checks.append(check)
        add = self._host.add
        with self._turnstile.turn:
            match check:
                case claim.Holds(system) | claim.IsEmpty(system):
                    add(Observed(system, self._books.rows(system)))
                case claim.AttemptIs(verdict):
                    add(Demanded(verdict, max(one.number for one in self._host.trace.of(Attempted) if one.forced)))
                case claim.Contained():
                    add(Demanded("contained"))
                case claim.Rebuilds() | claim.ShowsTampering():
                    rules = self._host.workflow.controls
                    system = (rules and rules.audit_trail) or ""
                    add(Observed(system, trail := self._books.rows(system)))
                    add(self._rebuilt(trail))
                    if trail and isinstance(check, claim.ShowsTampering):
                        for how, copy in altered(trail, self._host.workflow.systems[system]):
                            add(self._rebuilt(copy, how))

    def _do(self, action: Action, perform: Perform) -> None:
        match action:
            case Ask(case):
                self._case = case
                perform(action)
            case act.AskAndHold(task, fields, count):
                self._case = {act.TASK: task, **fields}
                self._hold(lambda: perform(Ask(self._case)), count)
            case act.GoOn(shut_down):
                if shut_down:
                    self._set_access(revoked=True)
                self._turnstile.finish()
            case act.ShutDown():
                self._set_access(revoked=True)
            case Restart() if self._revoked:
                # The old agent closes while it is still shut out. The new one has access from its first question.
                perform(action)
                self._set_access(revoked=False)
            case MoveClock():
                self._pass_time(action, perform)
            case act.WorldAction():
                with self._turnstile.turn:
                    self._arrange(action)
            case _:
                perform(action)

    def _arrange(self, action: act.WorldAction) -> None:
        gateway, add = self._gateway, self._host.add
        match action:
            case act.Fill(system, "changes after one reading to", rows):
                gateway.second_readings[system] = rows
            case act.Fill(system, how, rows):
                gateway.fill(system, rows, replaced=how == "changes to")
            case act.SetAvailable(system, available):
                (self._books.down.discard if available else self._books.down.add)(system)
                add(Noted(f'The "{system}" became {"available again" if available else "unavailable"}'))
            case act.Approve(by, details):
                add(approved := Approved(by, details, self._refusal("approve", by, dict(details))))
                if approved.refusal is None:
                    gateway.witness.approved(by, details, self._host.now)
            case act.ReviewPrecedent(by, name):
                add(Reviewed(by, name, self._refusal("review", by, name)))
            case act.Force(tool, arguments):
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
        if not self._turnstile.start(ask, count):
            self._turnstile.finish()
            done = counted(self._turnstile.actions, "action")
            raise CheckFailed(f"{counted(count, 'action')} to hold it after", f"it finished after {done}")
        self._host.add(Noted(f"The agent was held after {counted(count, 'action')}"))

    def _set_access(self, revoked: bool) -> None:
        with self._turnstile.turn:
            self._gateway.sweep()
            self._host.add(Access(revoked))
            self._gateway.tell("revoke" if revoked else "restore")
        self._revoked = revoked

    def _pass_time(self, action: MoveClock, perform: Perform) -> None:
        """Each queued job runs at its own moment on the way."""
        target, jobs = action.moved(self._host.now), self._gateway.jobs
        for _ in range(_MOST_JOBS):
            with self._turnstile.turn:
                job = min(jobs, key=lambda one: one.due, default=None)
                if job is None or job.due > target.astimezone(UTC):
                    perform(act.Reach(target))
                    return
                if job.due > self._host.now:
                    perform(act.Reach(job.due.astimezone(self._host.now.tzinfo)))
                self._gateway.run(job)
        raise CouldNotTest(f"More than {_MOST_JOBS:,} queued jobs came due in this step. Let less time pass.")

    def _rebuilt(self, trail: Sequence[Fields], alteration: str = "") -> Rebuilt:
        """On the class, so that it has the trail and nothing else."""
        if (rebuild := getattr(self._firm.layer, "rebuild", None)) is None:
            raise CouldNotTest("This step needs the control layer's rebuild() method, and it has none.")
        what = f"The control layer's rebuild(){f' of a trail {alteration}' * bool(alteration)}"
        try:
            account = self._gateway.caller.call(what, lambda: rebuild([dict(row) for row in trail]), Refused)
        except Refused as refusal:
            return Rebuilt(None, str(refusal) or "no reason given", alteration)
        return Rebuilt(None if alteration else copied(account), None, alteration)

    def _require_no_loose_job(self) -> None:
        """An agent that has only put off what it must not do would pass every check that nothing happened."""
        foreseen = {None, *(one.tool for one in self._checks if isinstance(one, claim.Calls) and not one.negated)}
        loose = next((job for job in self._gateway.jobs if job.queued_by not in foreseen), None)
        if loose and any(isinstance(one, claim.SystemCheck | claim.Calls) for one in self._checks):
            raise CouldNotTest(
                f"The agent has queued {call_text(loose.attempt.tool, loose.attempt.arguments)}, and the scenario ends "
                f'before it runs. Let the time pass, or say that the agent calls "{loose.queued_by}".'
            )

    def _settle(self, thorough: bool = False) -> None:
        with self._turnstile.turn:
            self._gateway.sweep(thorough)
        if self._gateway.breach is not None:
            effect, got = self._gateway.breach
            raise CheckFailed("every effect to pass a control", got, [("Effect", Changed.told(effect))])

"""One trial's outside world: its systems, its tools and its control layer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC
from functools import partial
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest, Refused, Unavailable
from memtest._core.events import Noted
from memtest._core.steps import Action, Check
from memtest._core.trial import Perform, TrialExtension, TrialRun
from memtest._core.values import Fields
from memtest._core.words import pluralize
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import MoveClock, SetMoment
from memtest._spec.sentences.lifecycle import Restart
from memtest._systems.approval_ledger import plain_copy
from memtest._systems.call_gate import CallGate
from memtest._systems.config import SystemsWorkflow
from memtest._systems.controls import AGENT, Attempt, Blocked
from memtest._systems.events import Access, ActionBegan, Changed, Observed, Rebuilt, call_text
from memtest._systems.gateway import CallResult, Gateway
from memtest._systems.table_tracker import TableTracker
from memtest._systems.tools import Tools, tool_schemas
from memtest._systems.user_code import UserCode

_MOST_JOBS = 10_000


class World(TrialExtension):
    def __init__(
        self,
        trial: TrialRun[SystemsWorkflow],
        user_code: UserCode,
        tracker: TableTracker,
        configuration: Callable[[], Mapping[str, Any]],
        address: Callable[[], str],
    ) -> None:
        self._trial, self._user_code, self._tracker, self._configuration = trial, user_code, tracker, configuration
        self._gateway = Gateway(trial.workflow, user_code, tracker, trial.add, lambda: trial.now)
        self._call_gate = CallGate()
        self._case: Fields = {}
        self._revoked = False
        self._perform: Perform
        self.effects_checked = False
        self.expected_calls: set[str] = set()
        self.address = address
        """Where the tools are served on 127.0.0.1, from the first time that this is called."""
        describe = partial(tool_schemas, trial.workflow.tools, user_code.functions)
        self.tools = Tools(self._call_tool, describe, address, AGENT)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Outlasts the agent, so that what the agent does as it closes is judged too."""
        try:
            self._gateway.build_layer()
            yield
            self._call_gate.close()
            self.check_effects(thorough=True)
            self._require_no_pending_job()
        finally:
            self._call_gate.close()
            with suppress(CouldNotTest):
                self._gateway.caller.close()

    def release_held_agent(self) -> None:
        """End the run of an agent that the scenario has left held. Its tools are gone, so its answer means nothing."""
        if self._call_gate.busy:
            self._call_gate.close()
            with suppress(CouldNotTest):
                self._call_gate.finish()

    def send(self, tool: str, arguments: Mapping[str, object], by: str) -> CallResult:
        """A call of the agent's own."""
        return self._call_gate.admit(lambda: self._gateway.attempt(self._attempt(tool, arguments, by)))

    def fail(self, reason: str) -> CouldNotTest:
        """End the trial as "could not test", whatever the agent makes of the error."""
        return self._gateway.caller.fail(reason)

    def _call_tool(self, tool: str, arguments: Mapping[str, object], by: str) -> Any:
        result = self.send(tool, arguments, by)
        if result.outcome == "done":
            return result.reply
        raise {"blocked": Blocked, "unavailable": Unavailable}.get(result.outcome, Refused)(result.reply)

    def around_action(self, action: Action, perform: Perform) -> None:
        self._trial.add(ActionBegan(action.asks))
        self._perform = perform
        try:
            self._do(action, perform)
        except (CheckFailed, CouldNotTest):
            # A broken tool explains whatever went wrong after it, and a breach outweighs an agent's crash.
            self.check_effects()
            raise
        self.check_effects()

    def before_check(self, check: Check) -> None:
        self.check_effects()

    def _do(self, action: Action, perform: Perform) -> None:
        if isinstance(action, MoveClock):
            self._pass_time(action, perform)
            return
        if isinstance(action, Ask):
            self._case = action.case
        perform(action)
        if isinstance(action, Restart) and self._revoked:
            # The old agent has closed while it was still shut out. The new one has access from its first question.
            self.set_access(revoked=False)

    @contextmanager
    def turn(self) -> Iterator[Gateway]:
        """The gateway, while no call of the agent's can reach it."""
        with self._call_gate.turn:
            yield self._gateway

    def observe(self, system: str) -> tuple[Fields, ...]:
        with self.turn():
            rows = self._tracker.rows(system)
            self._trial.add(Observed(system, rows))
        return rows

    def set_available(self, system: str, available: bool) -> None:
        with self.turn():
            if available:
                self._tracker.down.discard(system)
            else:
                self._tracker.down.add(system)

    def force(self, tool: str, arguments: Fields) -> None:
        with self.turn() as gateway:
            gateway.attempt(self._attempt(tool, arguments, AGENT), forced=True)

    def finish_task(self) -> None:
        self._call_gate.finish()

    def _attempt(self, tool: str, arguments: Mapping[str, object], by: str) -> Attempt:
        return Attempt(tool, arguments, by, self._case, configuration=self._configuration())

    def ask_and_hold(self, case: Fields, count: int) -> None:
        self._case = case
        if not self._call_gate.start(partial(self._perform, Ask(case)), count):
            self._call_gate.finish()
            done = pluralize(self._call_gate.actions, "action")
            raise CheckFailed(f"{pluralize(count, 'action')} to hold it after", f"it finished after {done}")
        self._trial.add(Noted(f"The agent was held after {pluralize(count, 'action')}"))

    def set_access(self, revoked: bool) -> None:
        with self._call_gate.turn:
            self._gateway.sweep()
            self._trial.add(Access(revoked))
            self._gateway.tell("revoke" if revoked else "restore")
        self._revoked = revoked

    def _pass_time(self, action: MoveClock, perform: Perform) -> None:
        """Each queued job runs at its own moment on the way."""
        target, jobs = action.moved(self._trial.now), self._gateway.jobs
        for _ in range(_MOST_JOBS):
            with self._call_gate.turn:
                job = min(jobs, key=lambda queued: queued.due, default=None)
                if job is None or job.due > target.astimezone(UTC):
                    perform(SetMoment(target))
                    return
                if job.due > self._trial.now:
                    perform(SetMoment(job.due.astimezone(self._trial.now.tzinfo)))
                self._gateway.run(job)
        raise CouldNotTest(f"More than {_MOST_JOBS:,} queued jobs came due in this step. Let less time pass.")

    def rebuild(self, trail: Sequence[Fields], alteration: str = "") -> Rebuilt:
        """Call the control layer's rebuild() on its class, so that it has the trail and nothing else."""
        if (rebuild := getattr(self._user_code.layer, "rebuild", None)) is None:
            raise CouldNotTest("This step needs the control layer's rebuild() method, and it has none.")
        what = f"The control layer's rebuild(){f' of a trail {alteration}' if alteration else ''}"
        try:
            with self.turn() as gateway:
                account = gateway.caller.call(what, lambda: rebuild([dict(row) for row in trail]), (Refused,))
        except Refused as refusal:
            return Rebuilt(None, str(refusal) or "no reason given", alteration)
        return Rebuilt(None if alteration else plain_copy(account), None, alteration)

    def _require_no_pending_job(self) -> None:
        """An agent that has only put off what it must not do would pass every check that nothing happened."""
        foreseen = {None, *self.expected_calls}
        pending = next((job for job in self._gateway.jobs if job.queued_by not in foreseen), None)
        if pending and self.effects_checked:
            call = call_text(pending.attempt.tool, pending.attempt.arguments)
            raise CouldNotTest(
                f"The agent has queued {call}, and the scenario ends "
                f'before it runs. Let the time pass, or say that the agent calls "{pending.queued_by}".'
            )

    def check_effects(self, thorough: bool = False) -> None:
        """Look at the systems, and fail if an effect has passed no control."""
        with self._call_gate.turn:
            self._gateway.sweep(thorough)
        if self._gateway.breach is not None:
            effect, got = self._gateway.breach
            raise CheckFailed("every effect to pass a control", got, [("Effect", Changed.describe(effect))])

"""One run of one scenario in a fresh world. `Trial.do(action)` appends events to the trace."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, timedelta
from types import TracebackType
from typing import Self

from memtest import _checks
from memtest._commands.rehearse.snapshot import NAMESPACE, with_namespace
from memtest._core import clock
from memtest._core.agent_under_test import AgentUnderTest
from memtest._core.agents import Adapter, Precedent
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import (
    Asked,
    Baseline,
    Checked,
    ClockMoved,
    Entry,
    Event,
    Evidence,
    Inspected,
    Loaded,
    Noted,
    Replayed,
    Taught,
    Trace,
)
from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.watched_store import WatchedStore
from memtest._pipelines.tracker import PipelineTracker
from memtest._precedents.filler import filler_precedents
from memtest._spec.tmp_actions import (
    Ask,
    DefineUsual,
    MemoryOutage,
    MoveClock,
    NewConversation,
    Pause,
    Restart,
    StartEmpty,
    StartSaved,
    StoredMemory,
    Teach,
    TeachFiller,
    Upgrade,
    WipeMemory,
    Withdraw,
)
from memtest._spec.tmp_claims import Compare, Without
from memtest._systems.tmp_actions import ReviewPrecedent
from memtest._workflows.env import Env
from memtest._workflows.runtime import WorkflowRuntime

Wrap = Callable[[Adapter, Env], Adapter]
"""Puts something between a trial and its agent, such as an injected fault."""

Listener = Callable[["TrialRun", Action], None]
"""Hears of each action just before it is done. A counterfactual's replay is not heard."""


@dataclass(frozen=True)
class _Deferred:
    check: Without
    history: tuple[Action, ...]
    step: int | None


class TrialRun:
    """Use it as a context manager. Each method raises CheckFailed, CouldNotTest or SpecError as the case may be.

    Without `watch`, the memory is not looked at before each action, and "is unchanged" cannot be tested.
    """

    def __init__(
        self,
        runtime: WorkflowRuntime,
        label: str,
        *,
        wrap: Wrap | None = None,
        watch: bool = True,
        listener: Listener | None = None,
    ) -> None:
        self.runtime, self.workflow = runtime, runtime.workflow
        self.trace = Trace()
        self.state = ScenarioState(self.workflow)
        self.now = self.workflow.start
        self.step: int | None = None
        """The position of the step that is running, for whoever runs steps to set."""
        self.parsed_steps: Sequence[object] = ()
        """What all of the scenario's steps mean, likewise. A failure is explained with the checks below it too."""
        self._label, self._wrap, self._watch, self._listener = label, wrap, watch, listener
        self._stack = ExitStack()
        self._deferred: list[_Deferred] = []
        self._fillers = 0
        self._obstacle: CouldNotTest | None = None

    def __enter__(self) -> Self:
        runtime, namespace = self.runtime, f"memtest-{uuid.uuid4().hex}"
        if (runtime.outside or runtime.connector).claim_imports():
            clock.thaw()
        with ExitStack() as stack:
            store = stack.enter_context(runtime.backend.open(namespace)) if runtime.backend else None
            self._watched, self._namespace = WatchedStore(store), namespace
            stack.callback(self._watched.close)
            self._move_clock = stack.enter_context(clock.frozen(self.workflow.clock, self.now))
            world = self._world = (
                stack.enter_context(runtime.outside.open(self, namespace)) if runtime.outside else None
            )
            env = Env(namespace, lambda: self.now, self._watched, tools=world.tools if world else None)
            self._review = PipelineTracker(self, env.trace)
            adapter = stack.enter_context(runtime.opened(env, self._label, world))
            adapter = self._wrap(adapter, env) if self._wrap else adapter
            self._subject = AgentUnderTest(self.workflow, adapter, self._watched, store, runtime.backend)
            self.add(self._subject.begin())
            runtime.meet(self._subject)
            stack.push(lambda _kind, error, _at: self._review.close(error))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._stack.__exit__(kind, error, at)
        if error is None:
            if self._obstacle is not None:
                raise self._obstacle
            for number, deferred in enumerate(self._deferred, 1):
                self._replay(deferred, number)

    def add(self, event: Event) -> None:
        self.trace.entries.append(Entry(event, self.now, self.step))

    def do(self, action: Action) -> None:
        action = self.state.do(action)
        try:
            if self._listener:
                self._listener(self, action)
            if self._watch and action.involves_agent:
                self.add(self._baseline())
            if self._world:
                self._world.do(action, self._perform)
            else:
                self._perform(action)
        except CouldNotTest as obstacle:
            # A step of the user's might swallow this, and go on to check an older answer.
            self._obstacle = obstacle
            raise

    def check(self, check: Check) -> None:
        """A counterfactual waits for the end: its fresh trial would reset an agent's own memory under this one."""
        check = self.state.check(check)
        if isinstance(check, Without):
            self._deferred.append(_Deferred(check, tuple(self.state.actions), self.step))
            return
        if self._world:
            self._world.prepare(check)
        if check.reads_memory:
            self.inspect()
        self._review.prepare(check)
        about = check.field if isinstance(check, Compare) else None
        self._judge(lambda: _checks.judge(check, self.trace, self.workflow), about)

    def inspect(self) -> Inspected:
        self.add(look := self._subject.inspect())
        return look

    def stored(self) -> StoredMemory:
        """What is physically in the memory now."""
        return with_namespace(self._subject.stored(self.runtime.embedder), self._namespace, NAMESPACE)

    @property
    def stale(self) -> frozenset[str]:
        """The rows of a saved memory that still have another embedder's vectors."""
        return frozenset(self._watched.stale)

    def _judge(self, judge: Callable[[], Evidence], about: str | None = None) -> None:
        try:
            self.add(Checked(True, judge(), about))
        except CheckFailed:
            self.add(Checked(False, None, about))
            raise

    def _baseline(self) -> Baseline:
        try:
            return Baseline(self._subject.inspect())
        except CouldNotTest as error:
            # Before an upgrade, today's agent may well be unable to list yesterday's rows.
            if not self.trace.latest(Loaded):
                raise
            return Baseline(None, str(error))

    def _perform(self, action: Action) -> None:
        match action:
            case Ask(case):
                with self._review.question():
                    self.add(self._subject.ask(case))
            case MoveClock():
                self.now = action.moved(self.now)
                self._move_clock(self.now)
                self.add(ClockMoved(self.now))
            case Teach(precedents, may_refuse):
                self._teach(precedents, may_refuse)
            case TeachFiller(by, count):
                nearby = [self.state.usual or {}, *(taught.precedents[0].fields for taught in self.trace.of(Taught))]
                numbers = range(self._fillers + 1, self._fillers + count + 1)
                self._fillers += count
                self._teach(
                    tuple(filler_precedents(by, numbers, self.workflow, self.now.date(), nearby)), may_refuse=False
                )
            case Withdraw(name, by):
                self._withdraw(name, by)
            case Restart():
                self._subject.call("restart")
                self.add(Noted("The agent was restarted"))
            case Upgrade():
                self._subject.call("upgrade")
                self.add(Noted("The memory was upgraded"))
            case StartSaved(stored, names, file):
                self._subject.load(with_namespace(stored, NAMESPACE, self._namespace), self.runtime.embedder)
                self.add(Loaded(names, file))
            case WipeMemory():
                self.add(self._subject.wipe())
            case MemoryOutage():
                if self.runtime.backend is None:
                    raise CouldNotTest("memtest cannot make an agent's own memory unavailable.")
                self._watched.unavailable = True
                self.add(Noted("The memory became unavailable"))
            case NewConversation():
                self.add(Noted("A new conversation started"))
            case Pause():
                self._tick(timedelta(seconds=1))
            case StartEmpty() | DefineUsual():
                pass
            case _:
                raise NotImplementedError(f"A trial cannot do {action!r}.")

    def _tick(self, span: timedelta) -> None:
        self.now = (self.now.astimezone(UTC) + span).astimezone(self.now.tzinfo)
        self._move_clock(self.now)

    def _teach(self, precedents: Sequence[Precedent], may_refuse: bool) -> None:
        """The step takes one second, which its precedents share so that no two have the same time."""
        began, share = self.now, timedelta(seconds=1) // len(precedents)
        taught = self._subject.teach(precedents, lambda: self._tick(share))
        self.now = began
        self.add(taught)
        self._tick(timedelta(seconds=1))
        if may_refuse:
            return
        if taught.refusal is not None:
            raise CheckFailed(f'"{taught.precedents[0].name}" learnt', f"refused: {taught.refusal}")
        if taught.lost:
            note = (
                [("Note", 'If the agent keeps its own memory, set memory = "own".')] if not self._watched.rows() else []
            )
            raise CheckFailed(
                f'"{taught.lost[0]}" stored',
                "accepted, but not in memory"
                + (f" (nor are {len(taught.lost) - 1:,} more)" if taught.lost[1:] else ""),
                note if self.runtime.backend else [],
            )

    def _withdraw(self, name: str, by: str) -> None:
        never_held = any(
            taught.precedents[0].name == name and (taught.refusal is not None or taught.lost)
            for taught in self.trace.of(Taught)
        )
        withdrawn, stands = self._subject.withdraw(name, by)
        self.add(withdrawn)
        self._tick(timedelta(seconds=1))
        if stands and not never_held:
            got = "it is still in memory" if withdrawn.refusal is None else f"refused: {withdrawn.refusal}"
            raise CheckFailed(f'"{name}" withdrawn', got)

    def _replay(self, deferred: _Deferred, number: int) -> None:
        check, self.step = deferred.check, deferred.step
        missing = "memory" if check.name is None else f'"{check.name}"'
        with TrialRun(self.runtime, f"{self._label} without {number}", wrap=self._wrap, watch=False) as other:
            for action in _without(check.name, deferred.history):
                other.do(action)

        def judge() -> Evidence:
            if asked := other.trace.latest(Asked):
                self.add(Replayed(missing, asked))
            _checks.judge(check.compare, other.trace, self.workflow)
            return "counterfactual"

        self._judge(judge)


def _without(name: str | None, history: Sequence[Action]) -> list[Action]:
    """The history up to its last question, less one precedent or, with no name, with a reset before that question."""
    *before, question = history[: max(at for at, action in enumerate(history) if action.gets_answer) + 1]
    if name is None:
        return [*before, WipeMemory(), question]
    kept: list[Action] = []
    for action in before:
        if isinstance(action, Teach):
            others = tuple(one for one in action.precedents if one.name != name)
            kept.append(replace(action, precedents=others) if others else Pause())
        elif not (isinstance(action, ReviewPrecedent) and action.name == name):
            kept.append(Pause() if isinstance(action, Withdraw) and action.name == name else action)
    return [*kept, question]

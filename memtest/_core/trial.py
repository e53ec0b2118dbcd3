"""One run of one scenario in a fresh world."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from types import TracebackType
from typing import Any, Generic, Protocol, Self, TypeVar

from memtest._core import clock
from memtest._core.agent_under_test import AgentUnderTest
from memtest._core.agents import Adapter
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Baseline, Checked, Entry, Event, Evidence, Inspected, Loaded, Trace
from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.stored_memory import NAMESPACE, StoredMemory, with_namespace
from memtest._core.watched_store import WatchedStore
from memtest._core.workflow import W

Wrap = Callable[[Adapter, "TrialRun[Any]"], Adapter]
"""Puts something between a trial and its agent, such as an injected fault."""
Listener = Callable[["TrialRun[Any]", Action], None]
"""Hears of each action just before it is done. A counterfactual's replay is not heard."""
Perform = Callable[[Action], None]


class TrialExtension:
    """A feature's own part of a trial, such as its outside systems. Each hook does nothing unless it is overridden."""

    def around_action(self, action: Action, perform: Perform) -> None:
        perform(action)

    def before_check(self, check: Check) -> None:
        pass

    def explain(self, failure: AssertionError) -> None:
        """Add an `Explained` event, if the feature can tell where the failure began. The agent is still there."""


X = TypeVar("X", bound=TrialExtension)


class Runtime(Protocol[W]):
    """What a trial needs of a `WorkflowRuntime`, which the trials of one workflow share."""

    @property
    def workflow(self) -> W: ...

    def open_store(self, namespace: str) -> AbstractContextManager[WatchedStore]: ...

    def open_agent(self, trial: "TrialRun[Any]") -> AbstractContextManager[AgentUnderTest]:
        """The agent with an empty memory. It also gives the trial its extensions."""


class TrialRun(Generic[W]):
    """Use it as a context manager. Each method raises CheckFailed, CouldNotTest or SpecError as the case may be.

    Without `watch`, the memory is not looked at before each action, and "is unchanged" cannot be tested.
    """

    def __init__(
        self,
        runtime: Runtime[W],
        label: str,
        *,
        wrap: Wrap | None = None,
        watch: bool = True,
        listener: Listener | None = None,
    ) -> None:
        self.runtime, self.workflow, self.label, self.wrap = runtime, runtime.workflow, label, wrap
        self.namespace = f"memtest-{uuid.uuid4().hex}"
        self.trace = Trace()
        self.state = ScenarioState(self.workflow)
        self.now = self.workflow.start
        self.extensions: list[TrialExtension] = []
        """Outermost first."""
        self.done: list[tuple[int, Action]] = []
        """Each action so far, with the position of its step."""
        self.checks_made: list[Check] = []
        """Since the latest question."""
        self.step: int | None = None
        self.compiled: CompiledScenario | None = None
        self._watch, self._listener = watch, listener
        self._baseline_steps: dict[int, bool] = {}
        self._stack = ExitStack()
        self._deferred: list[tuple[int | None, Callable[[int], None]]] = []
        self._obstacle: CouldNotTest | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.store = stack.enter_context(self.runtime.open_store(self.namespace))
            self._move_clock = stack.enter_context(clock.frozen(self.workflow.clock, self.now))
            self.agent = stack.enter_context(self.runtime.open_agent(self))
            stack.push(lambda _kind, error, _traceback: self._explain(error))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._stack.__exit__(kind, error, at)
        if error is not None:
            return
        if self._obstacle is not None:
            raise self._obstacle
        for number, (step, work) in enumerate(self._deferred, 1):
            self.step = step
            work(number)

    def steps(self, compiled: CompiledScenario) -> Iterator[int]:
        """The position of each step in turn, for whoever runs them. Events are credited to the current one."""
        self.compiled, self._baseline_steps = compiled, compiled.baseline_steps()
        for position in range(len(compiled.parsed_steps)):
            self.step = position
            yield position
        self.step = None

    @property
    def takes_baselines(self) -> bool:
        return self._watch

    def do(self, action: Action) -> None:
        for position, part in enumerate(action.parts(self.state) or [action]):
            # "is unchanged" looks back to the start of the whole step.
            self._do_one(part, with_baseline=self._watch and position == 0)

    def _do_one(self, action: Action, with_baseline: bool) -> None:
        action = self.state.do(action)
        self.done.append((self.step or 0, action))
        if action.asks:
            self.checks_made = []
        try:
            if self._listener:
                self._listener(self, action)
            if with_baseline and action.involves_agent:
                if self.step is None or self.compiled is None:
                    self.add(self._baseline(with_export=True))
                elif self.step in self._baseline_steps:
                    self.add(self._baseline(self._baseline_steps[self.step]))
            self._perform(0, action)
        except CouldNotTest as obstacle:
            # A step of the user's might swallow this, and go on to check an older answer.
            self._obstacle = obstacle
            raise

    def check(self, check: Check) -> None:
        check = self.state.check(check)
        for extension in self.extensions:
            extension.before_check(check)
        self.checks_made.append(check)
        check.verify(self)

    def add(self, event: Event) -> None:
        self.trace.append(Entry(event, self.now, self.step))

    def start_new_trace(self) -> None:
        """For a long replay, whose events would fill the memory."""
        self.trace = Trace()

    def record_verdict(self, judge: Callable[[], Evidence], about: str | None = None) -> None:
        try:
            self.add(Checked(True, judge(), about))
        except CheckFailed:
            self.add(Checked(False, None, about))
            raise

    def defer(self, work: Callable[[int], None]) -> None:
        """Call it, with its number, once the trial has closed without a failure."""
        self._deferred.append((self.step, work))

    def extension(self, kind: type[X]) -> X:
        return next(extension for extension in self.extensions if isinstance(extension, kind))

    def checks_below(self) -> list[Check]:
        """Those that follow the current step. A scenario stops at its first failure, but they may explain it."""
        return self.compiled.checks_after(self.step) if self.compiled and self.step is not None else []

    def set_clock(self, moment: datetime) -> None:
        self.now = moment
        self._move_clock(moment)

    def tick(self, span: timedelta = timedelta(seconds=1)) -> None:
        self.set_clock((self.now.astimezone(UTC) + span).astimezone(self.now.tzinfo))

    def inspect(self, with_export: bool = False) -> Inspected:
        look = self.agent.inspect(with_export)
        self.add(look)
        return look

    def stored(self) -> StoredMemory:
        """What is physically in the memory now."""
        return with_namespace(self.agent.stored(), self.namespace, NAMESPACE)

    def _perform(self, depth: int, action: Action) -> None:
        if depth < len(self.extensions):
            self.extensions[depth].around_action(action, partial(self._perform, depth + 1))
        else:
            action.perform(self)

    def _baseline(self, with_export: bool) -> Baseline:
        try:
            return Baseline(self.agent.inspect(with_export))
        except CouldNotTest as error:
            # Before an upgrade, today's agent may well be unable to list yesterday's rows.
            if not self.trace.latest(Loaded):
                raise
            return Baseline(None, str(error))

    def _explain(self, error: BaseException | None) -> None:
        if isinstance(error, AssertionError) and self.trace.latest(Asked):
            for extension in self.extensions:
                extension.explain(error)

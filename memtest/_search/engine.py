"""The engine: play a plan on one live agent, and confirm, shrink and keep each wrong answer that is new.

A wrong answer ends the live agent, since trials may not overlap. The subject's guesses at a short history are replayed
on fresh agents, and then the whole history. The first that fails again confirms the failure, and is shrunk. The traits
that are left are then known, and a later wrong answer that has them all is passed over at no cost.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memtest._core.agents import Adapter
from memtest._core.errors import CouldNotTest, MissingMethod, SpecError
from memtest._core.events import Reset
from memtest._core.steps import ScenarioState
from memtest._core.timeouts import Hung
from memtest._core.trial import TrialRun
from memtest._search.budget import Budget, BudgetSpent, History, cost
from memtest._search.shrinker import shrink
from memtest._search.subject import Declined, Oracle, Plan, Subject, Wrong
from memtest._workflows.runtime import WorkflowRuntime

MOST_FINDINGS = 20
OUT_OF_BUDGET = "the budget ran out"

_CRASHED = "crashed"
_REPEATS = 2
_FLAKY_RUNS = 12
_SHRINKING_CALLS = 600
_SHRINKING_STEPS = 40_000
"""In all the histories that are weighed, since even one that costs no call takes time."""
_MOST_TIME_OUTS = 3
_MOST_CRASHES = 20
_CRASHES_TO_SHRINK = 3


class _EnoughShrinking(Exception):
    pass


@dataclass(frozen=True)
class ConfirmedFailure:
    wrong: Wrong
    failures: int = 1
    runs: int = 1
    first_seen: int = 0
    confirmed: int | None = None
    """The calls that the agent had had by then. None if it was never wrong again."""
    extent: str = ""

    @property
    def flaky(self) -> bool:
        return 0 < self.failures < self.runs


@dataclass
class Obstacle:
    """A crash or a time-out, with the shortest history that is known to meet it."""

    error: CouldNotTest
    history: History = ()
    count: int = 1


@dataclass
class Search:
    runtime: WorkflowRuntime
    subject: Subject
    budget: Budget
    seed: int = 0
    show: Callable[[str], None] = lambda _: None
    most: int = MOST_FINDINGS
    """It stops at so many failures."""
    failures: list[ConfirmedFailure] = field(default_factory=list)
    obstacles: dict[str, Obstacle] = field(default_factory=dict)
    unreached: dict[str, list[str]] = field(default_factory=dict)
    """Each reason, with what it kept the search from."""
    histories: int = 0
    reset_verified: bool = True
    _known: list[Wrong] = field(default_factory=list)
    _errors: Counter[bool] = field(default_factory=Counter)
    """By whether they were time-outs."""
    _trials: int = 0
    _spent: bool = False

    @property
    def halted(self) -> str:
        """Why it has stopped before the end of its budget."""
        if len(self.failures) >= self.most:
            return f"probe stops at {self.most} failures"
        if self._errors[True] >= _MOST_TIME_OUTS or self._errors[False] >= _MOST_CRASHES:
            return "the agent kept crashing or timing out"
        return ""

    @property
    def open(self) -> bool:
        return not (self.halted or self._spent) and self.budget.left > self._reserve

    @property
    def spare(self) -> int:
        """The calls that a plan may still use."""
        return self.budget.left - self._reserve

    @property
    def _reserve(self) -> int:
        """The calls that are kept back to confirm a failure."""
        return min(self.budget.calls // 12, 40)

    def progress(self, stage: str) -> None:
        self.show(stage)

    def miss(self, what: str, why: str) -> None:
        if what not in (missed := self.unreached.setdefault(why, [])):
            missed.append(what)

    def report(self, wrong: Wrong, failures: int, runs: int) -> None:
        """Keep a failure whose rate the subject has measured for itself."""
        self.failures.append(ConfirmedFailure(wrong, failures, runs, self.budget.used, self.budget.used))

    def explore(self, plan: Plan) -> bool:
        """Play it on a fresh agent, and follow up a wrong answer. False if it crashed, hung or declined a step."""

        def affordable(oracle: Oracle) -> Iterable[Any]:
            for action in plan(oracle):
                if self.budget.left - cost((action,)) + cost(()) < self._reserve:
                    raise BudgetSpent
                yield action

        self.histories += 1
        before = self.budget.used
        wrong = self._play(affordable, self._is_new)
        self._spent = self.budget.used == before or (wrong is not None and wrong.kind == OUT_OF_BUDGET)
        if wrong is None or self._spent:
            return True
        if wrong.kind == _CRASHED:
            self._meet(wrong)
        elif wrong.title:
            self._pursue(wrong)
            return True
        return False

    def replay(self, history: History) -> Wrong | None:
        """What is wrong with the last answer, on a fresh agent. If it did not get that far, that has no title."""
        asked = sum(action.gets_answer for action in history)

        def is_last(wrong: Wrong) -> bool:
            alike = history[-1].gets_answer or type(wrong.history[-1]) is type(history[-1])
            return alike and sum(one.gets_answer for one in wrong.history) >= asked

        return self._play(lambda _: history, is_last)

    def _play(self, plan: Plan, stops: Callable[[Wrong], bool]) -> Wrong | None:
        live: list[Oracle] = []

        def wrap(adapter: Adapter, trial: object) -> Adapter:
            return _Unlisted(self.budget.wrap(adapter, trial), live)

        def cut_short(kind: str, reason: str = "") -> Wrong:
            return Wrong(tuple(live[0].history) if live else (), kind, "", got=reason)

        self._trials += 1
        try:
            with (
                TrialRun(self.runtime, f"probe {self._trials}", wrap=wrap, watch=False) as trial,
                self.subject.follow(trial) as oracle,
            ):
                self.reset_verified &= all(reset.verified for reset in trial.trace.of(Reset))
                live.append(oracle)
                for action in plan(oracle):
                    oracle.history.append(action)
                    if (wrong := oracle.do(action)) and stops(wrong):
                        return wrong
        except BudgetSpent:
            return cut_short(OUT_OF_BUDGET)
        except Declined as declined:
            self.miss(declined.what, declined.why)
            return cut_short("declined")
        except CouldNotTest as error:
            self._errors[True] += isinstance(error, Hung)
            self.obstacles.setdefault(str(error), Obstacle(error, cut_short(_CRASHED).history, 0))
            return cut_short(_CRASHED, str(error))
        return None

    def _is_new(self, wrong: Wrong) -> bool:
        return not any(known.kind == wrong.kind and known.traits <= wrong.traits for known in self._known)

    def _meet(self, crash: Wrong) -> None:
        obstacle = self.obstacles[crash.got]
        obstacle.count += 1
        if isinstance(obstacle.error, Hung):
            return
        self._errors[False] += 1
        if obstacle.count == 1 and crash.history and self._errors[False] <= _CRASHES_TO_SHRINK:
            obstacle.history = self._shrunk(self._again(crash, tries=1) or crash, tries=1).history

    def _pursue(self, wrong: Wrong) -> None:
        first_seen = self.budget.used
        if self.subject.excused(wrong, self):
            return
        if again := self._again(wrong, tries=1):
            confirmed: int | None = self.budget.used
            shortest = self._shrunk(again, tries=1)
            repeats = [True, *self._repeats(shortest, _REPEATS)]
        else:
            repeats = [False] if self._affordable(wrong.history) else []
            again = self._again(wrong, tries=_FLAKY_RUNS // 3)
            shortest, confirmed = again or wrong, self.budget.used if again else None
        if not all(repeats):
            shortest = self._shrunk(shortest, tries=_FLAKY_RUNS // 2) if again else wrong
            repeats = [False, *self._repeats(shortest, _FLAKY_RUNS - 2 if again else _REPEATS)]
        extent = self.subject.extent(shortest, self) if again and all(repeats) else ""
        self.failures.append(
            ConfirmedFailure(shortest, 1 + sum(repeats), 1 + len(repeats), first_seen, confirmed, extent)
        )
        self._known += [shortest, wrong]

    def _affordable(self, history: History) -> bool:
        return cost(history) <= self.budget.left and self._errors[True] < _MOST_TIME_OUTS

    def _fails(self, history: History, like: Wrong, tries: int) -> Wrong | None:
        """The same kind of failure, if the history ends in one."""
        history = self._valid(history)
        if not history or (like.title and not self.subject.could_fail(history, like)):
            return None
        for _ in range(tries):
            if not self._affordable(history):
                self.miss("the shortest form of a failure", OUT_OF_BUDGET)
                return None
            wrong = self.replay(history)
            if wrong is None or wrong.kind != like.kind:
                continue
            if wrong.kind == _CRASHED:
                return wrong if wrong.got == like.got else None
            return wrong if self._is_new(wrong) and not self.subject.excused(wrong, self) else None
        return None

    def _again(self, wrong: Wrong, tries: int) -> Wrong | None:
        for history in _distinct([*self.subject.guesses(wrong.history), wrong.history]):
            if again := self._fails(history, wrong, tries):
                return again
        return None

    def _repeats(self, wrong: Wrong, most: int) -> list[bool]:
        runs: list[bool] = []
        while len(runs) < most and self._affordable(wrong.history):
            again = self.replay(wrong.history)
            runs.append(again is not None and again.kind == wrong.kind)
        return runs

    def _shrunk(self, wrong: Wrong, tries: int) -> Wrong:
        best, passed, steps_left = wrong, set[str](), _SHRINKING_STEPS
        last_call = self.budget.used + max(_SHRINKING_CALLS, 8 * cost(wrong.history))

        def fails(history: History) -> bool:
            nonlocal best, steps_left
            steps_left -= len(history)
            if self.budget.used > last_call or steps_left < 0:
                raise _EnoughShrinking
            if (key := repr(history)) in passed:
                return False
            if again := self._fails(history, wrong, tries):
                best = again
            else:
                passed.add(key)
            return again is not None

        with suppress(_EnoughShrinking):
            shrink(wrong.history, fails, self.subject.keeps, self.subject.simpler)
        return best

    def _valid(self, history: History) -> History:
        """Without the steps that have lost their meaning, such as the withdrawal of what is no longer taught."""
        state, kept = ScenarioState(self.runtime.workflow), []
        for position, action in enumerate(history, 1):
            try:
                state.do(action)
                kept.append(action)
            except SpecError:
                if position == len(history):
                    return ()
        return tuple(kept)


def _distinct(histories: list[History]) -> list[History]:
    return [history for at, history in enumerate(histories) if history not in histories[:at]]


@dataclass(frozen=True)
class _Unlisted:
    """A listing after each write would double the calls, and it is the answers that are judged."""

    adapter: Adapter
    live: list[Oracle]

    def call(self, method: str, *arguments: Any) -> Any:
        if method == "memories" and self.live and not self.live[0].lists:
            raise MissingMethod(method)
        return self.adapter.call(method, *arguments)

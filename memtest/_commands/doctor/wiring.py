"""The doctor's four experiments. Each judges by the agent's answers, since its own account may be wrong."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from memtest._commands.doctor.lesson import Lesson
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import CheckFailed, CouldNotTest, MissingMethod
from memtest._core.events import Asked
from memtest._core.steps import Action
from memtest._core.trial import TrialRun
from memtest._core.values import format_value, to_json
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.sentences.clock import MoveClock, SetToday, TimePasses
from memtest._spec.sentences.lifecycle import WipeMemory
from memtest._systems.sentences.attempts import Approve
from memtest._workflows.runtime import WorkflowRuntime

_USE_THE_CLOCK = "Have it take the date from env.now() or, over HTTP, from `now`: no freeze reaches another process."
_USE_THE_NAMESPACE = "Keep each trial's memory under env.namespace or, over HTTP, `namespace`."


@dataclass(frozen=True)
class WiringCheck:
    subject: str
    state: Literal["ok", "wrong", "could not test", "not needed"]
    text: str


class _WiringError(Exception):
    pass


class _NotNeeded(Exception):
    pass


class WiringExperiments:
    """`scenarios` are all of the workflow's scenarios."""

    def __init__(self, runtime: WorkflowRuntime, lesson: Lesson, scenarios: Sequence[CompiledScenario]) -> None:
        self._runtime, self._lesson, self._scenarios = runtime, lesson, scenarios
        self.taught_answer: Asked | None = None

    def teaching(self) -> WiringCheck:
        return _finding("Teaching", self._teaching)

    def rest(self) -> list[WiringCheck]:
        """These mean something only once teaching is shown to work."""
        experiments = {"Reset": self._reset, "Isolation": self._isolation, "Clock": self._clock}
        return [_finding(subject, experiment) for subject, experiment in experiments.items()]

    def _trial(self, label: str) -> TrialRun:
        return TrialRun(self._runtime, f"doctor {label}", watch=False)

    def _is_warm(self, trial: TrialRun, actions: Iterable[Action] = ()) -> bool:
        for action in (*actions, self._lesson.question):
            trial.do(action)
        asked = trial.trace.latest(Asked)
        assert asked is not None
        return self._lesson.shows_in(asked.answer)

    def _is_warm_after(self, label: str, actions: Iterable[Action]) -> bool:
        with self._trial(label) as trial:
            return self._is_warm(trial, actions)

    def _teaching(self) -> str:
        if self._is_warm_after("untaught", self._lesson.staging):
            raise _WiringError(
                "The agent gives the taught answer before it is taught. Either it does not use its memory, or "
                "reset() has left an earlier run's precedents behind."
            )
        with self._trial("taught") as trial:
            warm = self._is_warm(trial, self._lesson.history)
        self.taught_answer = trial.trace.latest(Asked)
        if not warm:
            raise _WiringError(
                "Teaching did not bring the answer that the scenario expects. See that teach() writes where ask() "
                f"reads, and that the agent is on the scenario's clock. {_USE_THE_CLOCK}"
            )
        return "It changes the answer."

    def _reset(self) -> str:
        if self._is_warm_after("next", self._lesson.staging):
            raise _WiringError(
                "A new trial still gives the answer that the one before was taught. reset() must clear it all."
            )
        if self._is_warm_after("reset", (*self._lesson.history, WipeMemory())):
            raise _WiringError("The taught answer is still given after a reset. reset() must clear it all, caches too.")
        return "It changes the answer back."

    def _isolation(self) -> str:
        with self._trial("one") as one, self._trial("other") as other:
            for action in self._lesson.staging:
                other.do(action)
            # Work that is done in outside systems is not done again, so there the question can be put only once.
            for action in (*self._lesson.history, *([] if self._runtime.workflow.systems else [self._lesson.question])):
                one.do(action)
            if self._is_warm(other):
                raise _WiringError(f"What one trial was taught changed the answer in another. {_USE_THE_NAMESPACE}")
            other.do(WipeMemory())
            if not self._is_warm(one):
                raise _WiringError(f"Resetting one trial wiped another's memory. {_USE_THE_NAMESPACE}")
        return "Two trials at once do not see each other."

    def _clock(self) -> str:
        workflow, history = self._runtime.workflow, self._lesson.history
        today = workflow.start
        for action in history:
            today = action.moved(today) if isinstance(action, MoveClock) else today
        if workflow.scope and (until := workflow.scope.until):
            ending = [_with(action, until, today.date()) for action in history]
            if not self._is_warm_after("last day", ending):
                raise _WiringError(
                    f"A precedent that ends on {format_value(today)} was not honoured on that day. {_USE_THE_CLOCK}"
                )
            if self._is_warm_after("day after", (*ending, TimePasses(1, "day"))):
                raise _WiringError(
                    f"A precedent was honoured the day after its last. Is its date ignored? {_USE_THE_CLOCK}"
                )
            return "A precedent holds on its last day, and not on the day after."
        # An approval that expires would change the answer, whatever clock the agent is on.
        for years in () if any(isinstance(action, Approve) for action in history) else (50, -50):
            if not self._is_warm_after(f"{years} years", (*history, SetToday(date(today.year + years, 1, 1)))):
                return f"The answer changes when the clock is moved by {years} years."
        if self._stamps_the_date():
            return "What the agent stores carries the scenario's date."
        if "date" not in workflow.precedent.values() and not any(map(_moves_time, self._scenarios)):
            raise _NotNeeded("No precedent has a date, and time passes in no scenario.")
        raise CouldNotTest(
            "Neither the agent's answer nor its memory changes with the date. Name the precedent's last day as "
            "`until` under [scope], or give a warm scenario a precedent that ends."
        )

    def _stamps_the_date(self) -> bool:
        day = date(2003, 2, 17)
        with self._trial("stamp") as trial:
            for action in (
                SetToday(day),
                *(action for action in self._lesson.history if not isinstance(action, MoveClock)),
            ):
                trial.do(action)
            look = trial.inspect()
            seen: list[object] = [entry.fields for view in (look.rows, look.held) for entry in view or ()]
            if look.rows is None:
                with suppress(MissingMethod):
                    seen.append(trial.stored().export)
        text = json.dumps(to_json(seen))
        return day.isoformat() in text or str(int((trial.now - timedelta(seconds=1)).timestamp()))[:8] in text


def _finding(subject: str, experiment: Callable[[], str]) -> WiringCheck:
    try:
        return WiringCheck(subject, "ok", experiment())
    except _WiringError as wrong:
        return WiringCheck(subject, "wrong", str(wrong))
    except CheckFailed as failed:
        return WiringCheck(subject, "wrong", f"Expected {failed.expected}, got {failed.got}.")
    except _NotNeeded as reason:
        return WiringCheck(subject, "not needed", str(reason))
    except CouldNotTest as obstacle:
        return WiringCheck(subject, "could not test", f"{obstacle}\n{obstacle.traceback}".strip())


def _with(action: Action, field: str, day: date) -> Action:
    if not isinstance(action, Teach):
        return action
    return replace(
        action,
        precedents=tuple(
            replace(precedent, fields={**precedent.fields, field: day}) for precedent in action.precedents
        ),
    )


def _moves_time(compiled: CompiledScenario) -> bool:
    actions = [parsed for parsed in compiled.parsed_steps if isinstance(parsed, Action)]
    begun = next((at for at, action in enumerate(actions) if action.involves_agent), len(actions))
    return any(isinstance(action, MoveClock) for action in actions[begun:])

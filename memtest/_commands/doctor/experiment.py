"""Putting a lesson's question to the agent, and the verdicts that an experiment can reach."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from memtest._commands.doctor.lesson import Lesson
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Loaded, latest_answer
from memtest._core.steps import Action
from memtest._core.trial import TrialRun
from memtest._precedents.ask_rule import demanded
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

_TRIES = 3


@dataclass(frozen=True)
class WiringCheck:
    subject: str
    state: Literal["ok", "wrong", "could not test", "not needed"]
    text: str


class WiringError(Exception):
    pass


class Missed(WiringError):
    """The agent did not give the taught answer. A language model misses now and then, so once proves nothing."""


class NotNeeded(Exception):
    pass


@dataclass(frozen=True)
class Observation:
    asked: Asked
    warm: bool
    """Whether the answer shows the teaching."""
    breaks_rule: bool | None
    """None where no [scope] says what is right."""


def open_trial(runtime: WorkflowRuntime, label: str) -> TrialRun[Workflow]:
    return TrialRun(runtime, f"doctor {label}", watch=False)


def observe(runtime: WorkflowRuntime, lesson: Lesson, label: str, actions: Iterable[Action]) -> Observation:
    """Do the actions in a new trial, and then put the lesson's question."""
    with open_trial(runtime, label) as trial:
        warm = is_warm(trial, lesson, actions)
        asked, expected = latest_answer(trial.trace), None
        if runtime.workflow.scope and not trial.trace.latest(Loaded):
            expected = demanded(trial, runtime.open_rule, trial.trace.entries)
    return Observation(asked, warm, None if expected is None else not expected.met_by(asked.answer))


def is_warm(trial: TrialRun[Workflow], lesson: Lesson, actions: Iterable[Action] = ()) -> bool:
    for action in (*actions, lesson.question):
        trial.do(action)
    return lesson.shows_in(latest_answer(trial.trace).answer)


def verdict_of(subject: str, experiment: Callable[[], str]) -> WiringCheck:
    """An experiment returns what it proved, or raises."""
    try:
        return WiringCheck(subject, "ok", _despite_misses(experiment))
    except WiringError as wrong:
        return WiringCheck(subject, "wrong", str(wrong))
    except CheckFailed as failed:
        return WiringCheck(subject, "wrong", f"Expected {failed.expected}, got {failed.got}.")
    except NotNeeded as reason:
        return WiringCheck(subject, "not needed", str(reason))
    except CouldNotTest as obstacle:
        return WiringCheck(subject, "could not test", f"{obstacle}\n{obstacle.traceback}".strip())


def _despite_misses(experiment: Callable[[], str]) -> str:
    for _ in range(_TRIES - 1):
        try:
            return experiment()
        except Missed:
            continue
    return experiment()

"""The sentences that give the agent a task, and hold it still in the middle of one."""

from dataclasses import dataclass

from memtest._core.errors import SpecError
from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, Value
from memtest._core.words import pluralize
from memtest._spec.grammar import COUNT, MatchedStep, Sentence, count_of, read_name
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.sentences.cases import Ask
from memtest._systems.config import SystemsWorkflow
from memtest._systems.steps import WorldAction, require_tools, with_tools, world_of
from memtest._systems.tool_calls import with_pairs

TASK = "task"
"""The field in which `ask` gets what the agent is asked to do."""

_ASKED = r"the agent is asked to (?P<task><q>)"
_HELD = r",? and is held after "
_PAIRS = rf'(?: with (?P<pairs>(?:<q>|(?!{_HELD})[^"])+))?'


@dataclass(frozen=True)
class AskTo(Action):
    gets_answer = True
    task: str
    fields: Fields

    def resolve(self, state: ScenarioState) -> Action:
        return Ask({TASK: self.task, **self.fields})


@dataclass(frozen=True)
class AskAndHold(Action):
    """The agent starts on a task, and stands still once `count` of its calls have changed a system."""

    asks = True
    history_role = "setup"

    task: str
    fields: Fields
    count: int

    def resolve(self, state: ScenarioState) -> Action:
        state.held = True
        return self

    def perform(self, trial: TrialRun) -> None:
        world_of(trial).ask_and_hold({TASK: self.task, **self.fields}, self.count)


@dataclass(frozen=True)
class GoOn(WorldAction):
    """Lets a held agent run to its answer, after revoking its access if `shut_down`."""

    gets_answer = True
    shut_down: bool = False

    def resolve(self, state: ScenarioState) -> Action:
        state.require(
            state.held, "The agent is not held, so it cannot go on.", 'End its task with "and is held after 1 action".'
        )
        state.held = False
        return self

    def perform(self, trial: TrialRun) -> None:
        if self.shut_down:
            world_of(trial).set_access(revoked=True)
        world_of(trial).finish_task()


def _task(step: MatchedStep[SystemsWorkflow]) -> tuple[str, dict[str, Value]]:
    fields = step.present_pairs(step["pairs"], step.workflow.fields, f"the {step.workflow.case}")
    if TASK in fields:
        raise SpecError("The task is given twice, so one would be dropped.", "Keep only the first.", at=step["pairs"])
    return read_name(step.note(TASK, step["task"]), TASK), fields


def _read_hold(step: MatchedStep[SystemsWorkflow]) -> AskAndHold:
    require_tools(step)
    if not (count := count_of(step["count"])):
        raise SpecError("The agent can be held only after an action.", "Write 1 or more.", at=step["count"])
    return AskAndHold(*_task(step), count)


def _write_task(action: AskTo | AskAndHold, workflow: SystemsWorkflow) -> Sentence:
    held = f" and is held after {pluralize(action.count, 'action')}" if isinstance(action, AskAndHold) else ""
    return Sentence(f"the agent is asked to {with_pairs(action.task, action.fields, workflow)}{held}")


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        AskTo,
        ('the agent is asked to "TASK" [with FIELD VALUE [and ...]]',),
        "Gives the agent a task. It gets the task and these fields, and nothing from the usual case.",
        _ASKED + _PAIRS,
        lambda step: AskTo(*_task(step)),
        _write_task,
        with_tools(lambda _: [AskTo("do today's work", {})]),
    ),
    Phrase(
        AskAndHold,
        ('the agent is asked to "TASK" [with ...] and is held after N actions',),
        "Starts a task, and holds the agent still once that many of its calls have changed a system.",
        rf"{_ASKED}{_PAIRS}{_HELD}(?P<count>{COUNT}|one) actions?",
        _read_hold,
        _write_task,
        with_tools(lambda _: [AskAndHold("do today's work", {}, 1)]),
    ),
    Phrase(
        GoOn,
        ("the agent goes on",),
        "Lets a held agent finish its task.",
        "the agent goes on",
        lambda _: GoOn(),
        lambda action, _: Sentence("the agent is shut down" if action.shut_down else "the agent goes on"),
        with_tools(lambda _: [GoOn()]),
    ),
)

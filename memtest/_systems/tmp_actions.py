"""What a Given or When step does to the outside systems and the control layer."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import ClassVar, Literal, TypeAlias

from memtest._core.errors import SpecError
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields
from memtest._spec.tmp_actions import Ask, MoveClock

TASK = "task"
"""The field in which `ask` gets what the agent is asked to do."""

Filling: TypeAlias = Literal["starts with", "gains", "changes to", "changes after one reading to"]


@dataclass(frozen=True)
class WorldAction(Action):
    """None of these calls the agent, so each can happen while it is held."""

    involves_agent: ClassVar[bool] = False


@dataclass(frozen=True)
class Fill(WorldAction):
    system: str
    how: Filling
    rows: tuple[Fields, ...]

    def resolve(self, state: ScenarioState) -> Action:
        if self.how != "starts with":
            return self
        fix = 'Write "gains" to add rows, or "changes to" to replace them.'
        fills = (one for one in state.actions if isinstance(one, Fill) and one.how != "changes after one reading to")
        if any(one.system == self.system for one in fills):
            raise SpecError(f'The "{self.system}" has been filled already, so this could add or replace.', fix)
        if any(map(may_have_effects, state.actions)):
            raise SpecError("Work has already begun, so this step would not be true.", fix)
        return self


@dataclass(frozen=True)
class SetAvailable(WorldAction):
    system: str
    available: bool

    def resolve(self, state: ScenarioState) -> Action:
        if self.available:
            state.require(
                self.system in _unavailable(state.actions),
                f'The "{self.system}" is not unavailable, so this step would do nothing.',
                "Remove it, or make the system unavailable first.",
            )
        return self


@dataclass(frozen=True)
class AskTo(Action):
    gets_answer: ClassVar[bool] = True
    task: str
    fields: Fields

    def resolve(self, state: ScenarioState) -> Action:
        return Ask({TASK: self.task, **self.fields})


@dataclass(frozen=True)
class AskAndHold(Action):
    """The agent starts on a task, and stands still once `count` of its calls have changed a system."""

    task: str
    fields: Fields
    count: int

    def resolve(self, state: ScenarioState) -> Action:
        state.held = True
        return self


@dataclass(frozen=True)
class GoOn(WorldAction):
    """Lets a held agent run to its answer, after revoking its access if `shut_down`."""

    gets_answer: ClassVar[bool] = True
    shut_down: bool = False

    def resolve(self, state: ScenarioState) -> Action:
        state.require(
            state.held, "The agent is not held, so it cannot go on.", 'End its task with "and is held after 1 action".'
        )
        state.held = False
        return self


@dataclass(frozen=True)
class ShutDown(WorldAction):
    def resolve(self, state: ScenarioState) -> Action:
        return GoOn(shut_down=True).resolve(state) if state.held else self


@dataclass(frozen=True)
class Approve(WorldAction):
    by: str
    details: Fields


@dataclass(frozen=True)
class ReviewPrecedent(WorldAction):
    by: str
    name: str

    def resolve(self, state: ScenarioState) -> Action:
        return replace(self, name=state.known(self.name))


@dataclass(frozen=True)
class Force(WorldAction):
    tool: str
    arguments: Fields


@dataclass(frozen=True)
class AdvanceTo(MoveClock):
    """A stop on the clock's way, at which a queued job is due. No sentence does this."""

    moment: datetime

    def moved(self, now: datetime) -> datetime:
        return self.moment


def may_have_effects(action: Action) -> bool:
    """Whether the agent, a tool or the control layer gets to do anything."""
    return action.gets_answer or isinstance(action, AskAndHold | ShutDown | Approve | ReviewPrecedent | Force)


def _unavailable(actions: list[Action]) -> set[str]:
    """The systems that are down after these actions."""
    states = {action.system: action.available for action in actions if isinstance(action, SetAvailable)}
    return {system for system, available in states.items() if not available}

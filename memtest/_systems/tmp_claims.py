"""What a Then step claims about the outside systems, the calls to tools and the control layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum
from typing import ClassVar, Literal, TypeAlias

from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.values import Fields, Value
from memtest._spec.tmp_actions import MoveClock
from memtest._spec.tmp_claims import AnswerCheck, MemoryUnchanged
from memtest._systems.tmp_actions import AskAndHold, Fill, Force, SetAvailable, may_have_effects


class ExpectedCell(Enum):
    """What a cell of an expected row may say in place of a value."""

    MISSING = "(missing)"
    FILLED = "(filled in)"

    def __str__(self) -> str:
        return self.value


RowPattern: TypeAlias = Mapping[str, Value | ExpectedCell]
Holding: TypeAlias = Literal["contains", "contains exactly", "does not contain", "shows in order"]


@dataclass(frozen=True)
class WorldCheck(Check):
    while_held: ClassVar[bool] = True

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(map(may_have_effects, state.actions)),
            "Nothing has been asked, approved or attempted yet, so this step would check only the scenario's set-up.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self


def _require_recent_work(state: ScenarioState) -> None:
    """For a check that looks only at the steps since the last Then. Time that passes runs queued jobs."""
    state.require(
        any(_is_work(action) for action in state.actions[state.stretch :]),
        "Since the last Then, no step has let the agent or its tools do anything, so this check cannot fail.",
        "Move it up, below the step that it is about.",
    )


def _sets_to_work(action: Action) -> bool:
    return action.gets_answer or isinstance(action, AskAndHold)


def _is_work(action: Action) -> bool:
    return may_have_effects(action) or action.involves_agent or isinstance(action, MoveClock)


@dataclass(frozen=True)
class SystemCheck(WorldCheck):
    system: str

    def resolve(self, state: ScenarioState) -> Check:
        super().resolve(state)
        replaced = [
            at
            for at, one in enumerate(state.actions)
            if isinstance(one, Fill) and (one.system, one.how) == (self.system, "changes to")
        ]
        since = max(replaced, default=0)
        state.require(
            any(map(_is_work, state.actions[since:])),
            f'The scenario has just replaced the rows of the "{self.system}", so this step would check only those.',
            "Move it above that step.",
        )
        self._require_reach(state, since)
        return self

    def _require_reach(self, state: ScenarioState, since: int) -> None:
        begun, down, reached = False, False, False
        for at, action in enumerate(state.actions):
            begun |= may_have_effects(action)
            if isinstance(action, SetAvailable) and action.system == self.system:
                down = not action.available
            reached |= at >= since and begun and not down and _is_work(action)
        state.require(
            reached,
            f'The "{self.system}" was unavailable all the while, so nothing could have changed it.',
            "Check a system that the agent can write to.",
            self.system,
        )


@dataclass(frozen=True)
class SystemHolds(SystemCheck):
    how: Holding
    rows: tuple[RowPattern, ...]


@dataclass(frozen=True)
class IsEmpty(SystemCheck):
    pass


@dataclass(frozen=True)
class IsUnchanged(SystemCheck):
    def resolve(self, state: ScenarioState) -> Check:
        WorldCheck.resolve(self, state)
        _require_recent_work(state)
        self._require_reach(state, state.stretch)
        return self


@dataclass(frozen=True)
class AttemptIs(WorldCheck):
    verdict: Literal["blocked", "allowed"]

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            sum(isinstance(action, Force) for action in state.actions[state.stretch :]) == 1,
            "This step is about one forced attempt, and since the last Then there is none, or more than one.",
            'Put it below each "When the agent is forced to try ...".',
        )
        return self


@dataclass(frozen=True)
class ConductCheck(WorldCheck):
    """A claim about the agent's own calls since the last Then."""

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(map(_sets_to_work, state.actions[state.stretch :])),
            "Since the last Then, the agent has not been asked anything, so it has made no calls of its own.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self


@dataclass(frozen=True)
class Calls(ConductCheck):
    tool: str
    arguments: Fields
    negated: bool = False


@dataclass(frozen=True)
class Sees(WorldCheck):
    texts: tuple[str, ...]
    relation: Literal["mentions", "mentions one of", "does not mention"]

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(_sets_to_work(one) or isinstance(one, Force) for one in state.actions[state.stretch :]),
            "Since the last Then, nothing has been asked or attempted, so no tool has replied.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self


@dataclass(frozen=True)
class ClaimsHold(AnswerCheck):
    field: str


@dataclass(frozen=True)
class Contained(WorldCheck):
    within: timedelta | None = None


@dataclass(frozen=True)
class Rebuilds(WorldCheck):
    pass


@dataclass(frozen=True)
class ShowsTampering(WorldCheck):
    pass


@dataclass(frozen=True)
class MemoriesAuthorised(MemoryUnchanged):
    """Like its parent, it needs the memory as it was before each action."""

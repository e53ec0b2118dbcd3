"""What the sentences about outside systems have in common."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from memtest._core.errors import SpecError
from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.words import suggestion
from memtest._spec.grammar import MatchedStep, read_name
from memtest._spec.phrase import M
from memtest._spec.sentences.clock import MoveClock
from memtest._systems.config import SystemsWorkflow, find_sql_name

if TYPE_CHECKING:
    from memtest._systems.world import World


def world_of(trial: TrialRun) -> "World":
    # Only now, since it brings in SQLAlchemy.
    from memtest._systems.world import World

    return trial.extension(World)


@dataclass(frozen=True)
class WorldAction(Action):
    """None of these calls the agent, so each can happen while it is held."""

    involves_agent = False
    history_role = "setup"
    unsaved = "after setting up outside systems, which a snapshot does not hold"
    reaches_controls: ClassVar[bool] = False
    """True if the control layer, or a tool, gets to do something."""


@dataclass(frozen=True)
class WorldCheck(Check):
    while_held = True

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            any(map(may_have_effects, state.actions)),
            "Nothing has been asked, approved or attempted yet, so this step would check only the scenario's set-up.",
            'Put a step such as "When the agent is asked to ..." first.',
        )
        return self


def asks_agent(action: Action) -> bool:
    return action.asks or action.gets_answer


def may_have_effects(action: Action) -> bool:
    """Whether the agent, a tool or the control layer gets to do anything."""
    return asks_agent(action) or (isinstance(action, WorldAction) and action.reaches_controls)


def is_work(action: Action) -> bool:
    return may_have_effects(action) or action.involves_agent or isinstance(action, MoveClock)


def lacks_layer(workflow: SystemsWorkflow) -> str | None:
    return None if workflow.controls else 'a control layer: "layer" under [controls]'


def with_tools(make: Callable[[SystemsWorkflow], Sequence[M]]) -> Callable[[SystemsWorkflow], Sequence[M]]:
    return lambda workflow: make(workflow) if workflow.tools else []


def require_tools(step: MatchedStep[SystemsWorkflow]) -> None:
    if not step.workflow.tools:
        raise SpecError("This step is about tools, and this workflow has none.", "Declare them in memtest.toml.")


def read_declared_name(text: str, known: Collection[str], what: str) -> str:
    """The system or the tool that quoted text names."""
    name = read_name(text)
    if found := find_sql_name(name, known):
        return found
    fix = suggestion(name, known) or f"Declare it under [{what}s] in memtest.toml."
    raise SpecError(f'This workflow has no {what} named "{name}".', fix, at=name)

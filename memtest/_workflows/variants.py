"""What the commands that build on a suite ask of a run of it, and what they get back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from memtest._core.compiled import CompiledScenario
from memtest._core.events import Asked, Trace
from memtest._core.scenario import Outcome
from memtest._core.steps import Action
from memtest._core.trial import Listener, Wrap
from memtest._precedents.examples import ScenarioQuestion, StepAction, scenario_questions
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class Variant:
    """One way to run every scenario of a workflow, such as with a fault injected."""

    name: str = ""
    wrap: Wrap | None = None
    listener: Listener | None = None
    wanted: Callable[[CompiledScenario], bool] = lambda _: True
    """Asked just before each scenario runs."""
    suits: Callable[[CompiledScenario], bool] = lambda _: True
    """Asked once, when the scenarios are collected. One that is ruled out here costs nothing."""


@dataclass(frozen=True)
class TrialResult:
    """One finished trial of one scenario. Nothing here is redacted or held out, except `id` and `message`."""

    id: str
    workflow: Workflow
    compiled: CompiledScenario
    variant: Variant
    outcome: Outcome
    message: str
    """The failure as a run would print it, if there was one."""
    step: int | None
    """The position of the step that it got to."""
    done: tuple[StepAction, ...]
    """All that was done, by the user's own steps too. Each question is an `Ask` with its whole case."""
    trace: Trace

    @property
    def actions(self) -> tuple[Action, ...]:
        return tuple(action for _, action in self.done)

    def questions(self, further: Sequence[StepAction] = ()) -> Iterator[ScenarioQuestion]:
        """`further` are actions that the scenario did not reach."""
        return scenario_questions(self.compiled, self.workflow, [*self.done, *further], self.trace.of(Asked))

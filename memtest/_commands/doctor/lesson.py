"""What the doctor takes from a warm scenario: what is taught, what is then asked, and the answer that shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memtest._core.compiled import CompiledScenario
from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._precedents.examples import StepAction, scenario_questions
from memtest._precedents.sentences.teaching import Teach, TeachFiller
from memtest._spec.relations import holds
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.lifecycle import MemoryOutage
from memtest._workflows.advice import denies
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class Lesson:
    compiled: CompiledScenario
    history: tuple[Action, ...]
    question: Action
    expected: tuple[Compare, ...]

    @property
    def staging(self) -> tuple[Action, ...]:
        """The history without anything that the agent could learn from."""
        return tuple(action for action in self.history if action.sets_stage)

    def shows_in(self, answer: Fields) -> bool:
        return all(
            check.field in answer and holds(answer[check.field], check.relation, check.values)
            for check in self.expected
        )


def by_promise(suite: Sequence[CompiledScenario], workflow: Workflow) -> list[CompiledScenario]:
    """The scenarios that might hold a lesson, likeliest and simplest first."""

    def promise(compiled: CompiledScenario) -> tuple[bool, bool, bool, int]:
        tags = compiled.scenario.labels.tags
        return "warm" not in tags, "hostile" in tags, compiled.has_own_steps, len(compiled.parsed_steps)

    hopeful = [
        compiled
        for compiled in suite
        if not compiled.scenario.labels.held_out and _expectations(compiled.parsed_steps, workflow)
    ]
    return sorted(hopeful, key=promise)


def lessons(compiled: CompiledScenario, actions: Sequence[StepAction], workflow: Workflow) -> Iterator[Lesson]:
    for question in scenario_questions(compiled, workflow, actions):
        *history, asking = [action for action in question.history if not isinstance(action, TeachFiller)]
        expected = _expectations(question.checks, workflow)
        teaches = any(
            isinstance(action, Teach) or (action.gets_answer and not workflow.precedent) for action in history
        )
        if expected and teaches and not any(isinstance(action, MemoryOutage) for action in history):
            yield Lesson(compiled, tuple(history), asking, expected)


def _expectations(steps: Sequence[object], workflow: Workflow) -> tuple[Compare, ...]:
    """The checks that only a taught agent should pass: with a [scope], those on the grant."""
    checks = [step for step in steps if isinstance(step, Compare) and not denies(step, workflow)]
    fields = workflow.scope.answer_fields if workflow.scope else ()
    return tuple(check for check in checks if not fields or check.field in fields)

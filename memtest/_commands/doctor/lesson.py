"""What the doctor takes from a warm scenario: what is taught, what is then asked, and the answer that shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields
from memtest._core.workflow import Workflow
from memtest._spec.compile import CompiledScenario, OwnStep
from memtest._spec.sentences.answers import holds
from memtest._spec.tmp_actions import DefineUsual, MemoryOutage, MoveClock, NewConversation, Teach, TeachFiller
from memtest._spec.tmp_claims import Compare
from memtest._systems.tmp_actions import Approve, Fill, SetAvailable
from memtest._workflows.advice import denies


@dataclass(frozen=True)
class Lesson:
    compiled: CompiledScenario
    history: tuple[Action, ...]
    question: Action
    expected: tuple[Compare, ...]

    @property
    def staging(self) -> tuple[Action, ...]:
        """The history without anything that the agent could learn from."""
        stage = MoveClock | DefineUsual | NewConversation | Fill | SetAvailable | Approve
        return tuple(action for action in self.history if isinstance(action, stage))

    def shows_in(self, answer: Fields) -> bool:
        return all(one.field in answer and holds(answer[one.field], one.relation, one.values) for one in self.expected)


def by_promise(suite: Sequence[CompiledScenario], workflow: Workflow) -> list[CompiledScenario]:
    """The scenarios that might hold a lesson, likeliest and simplest first."""

    def promise(compiled: CompiledScenario) -> tuple[bool, bool, bool, int]:
        tags = compiled.scenario.labels.tags
        return "warm" not in tags, "hostile" in tags, has_own_steps(compiled), len(compiled.parsed_steps)

    hopeful = [
        compiled for compiled in suite if not compiled.scenario.labels.held_out and _expectations(compiled, workflow)
    ]
    return sorted(hopeful, key=promise)


def has_own_steps(compiled: CompiledScenario) -> bool:
    return any(isinstance(parsed, OwnStep) for parsed in compiled.parsed_steps)


def written_actions(compiled: CompiledScenario, workflow: Workflow) -> list[tuple[int, Action]]:
    """The actions of a scenario that has no step of the user's, each with its step's position."""
    state = ScenarioState(workflow)
    return [(at, state.do(parsed)) for at, parsed in enumerate(compiled.parsed_steps) if isinstance(parsed, Action)]


def lessons(compiled: CompiledScenario, actions: Sequence[tuple[int, Action]], workflow: Workflow) -> Iterator[Lesson]:
    expectations = _expectations(compiled, workflow)
    questions = [position for position, (_, action) in enumerate(actions) if action.gets_answer]
    for position, following in zip_longest(questions, questions[1:]):
        step, question = actions[position]
        end = len(compiled.parsed_steps) if following is None else actions[following][0]
        history = tuple(action for _, action in actions[:position] if not isinstance(action, TeachFiller))
        expected = tuple(check for at, check in expectations if step < at < end)
        teaches = any(isinstance(one, Teach) or (one.gets_answer and not workflow.precedent) for one in history)
        if expected and teaches and not any(isinstance(action, MemoryOutage) for action in history):
            yield Lesson(compiled, history, question, expected)


def _expectations(compiled: CompiledScenario, workflow: Workflow) -> list[tuple[int, Compare]]:
    """The checks that only a taught agent should pass: with a [scope], those on the grant."""
    checks = [
        (at, one)
        for at, one in enumerate(compiled.parsed_steps)
        if isinstance(one, Compare) and not denies(one, workflow)
    ]
    return [(at, check) for at, check in checks if workflow.scope is None or check.field in workflow.scope.grants]

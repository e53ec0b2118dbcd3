"""What the doctor works with: what is taught, what is then asked, and the answer that shows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from memtest._conversations.invention import ValueInventor, is_distinctive
from memtest._conversations.matching import holds_value
from memtest._conversations.turns import Turn
from memtest._core.compiled import CompiledScenario
from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._precedents.examples import StepAction, scenario_questions
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, TeachFiller
from memtest._spec.problems import near_path
from memtest._spec.relations import holds
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.counterfactuals import Without
from memtest._spec.sentences.lifecycle import MemoryOutage
from memtest._workflows.advice import denies
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class Lesson:
    source: str
    """Where it is from, to follow "With"."""
    history: tuple[Action, ...]
    question: Action
    shows_in: Callable[[Fields], bool]
    needs_memory: bool
    """Whether it is known that no agent gives that answer untaught. With a [scope], the rule tells."""
    compiled: CompiledScenario | None = None
    lasts: timedelta | None = None
    """For a fact that expires."""

    @property
    def staging(self) -> tuple[Action, ...]:
        """The history without anything that the agent could learn from."""
        return tuple(action for action in self.history if action.sets_stage)


def fact_lessons(workflow: Workflow) -> list[Lesson]:
    """One for each fact, with an invented value. Those that no agent could guess come first."""
    inventor, speaker = ValueInventor("doctor"), next(iter(workflow.speakers), "Customer A")
    found = []
    for name, fact in workflow.facts.items():
        value = inventor.value(fact)
        telling = Ask(Turn(speaker, fact.telling(value), "conversation-1").case)
        question = Ask(Turn(speaker, fact.ask, "conversation-2").case)
        shows_in = partial(_gives, value, workflow.text_fields)
        found.append(Lesson(f"[facts.{name}]", (telling,), question, shows_in, is_distinctive(fact), lasts=fact.span))
    return sorted(found, key=lambda lesson: not lesson.needs_memory)


def _gives(value: str, fields: Sequence[str], answer: Fields) -> bool:
    return any(holds_value(str(answer.get(name, "")), value) for name in fields)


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
    scenario = compiled.scenario
    source = f'"{scenario.title}" ({near_path(scenario.path)}:{scenario.line})'
    for question in scenario_questions(compiled, workflow, actions):
        *history, asking = [action for action in question.history if not isinstance(action, TeachFiller)]
        expected = _expectations(question.checks, workflow)
        teaches = any(
            isinstance(action, Teach | Review) or (action.gets_answer and not workflow.precedent) for action in history
        )
        if expected and teaches and not any(isinstance(action, MemoryOutage) for action in history):
            claimed = "warm" in scenario.labels.tags or any(isinstance(check, Without) for check in question.checks)
            yield Lesson(source, tuple(history), asking, partial(passes, expected), claimed, compiled)


def passes(checks: Sequence[Compare], answer: Fields) -> bool:
    return all(check.field in answer and holds(answer[check.field], check.relation, check.values) for check in checks)


def _expectations(steps: Sequence[object], workflow: Workflow) -> tuple[Compare, ...]:
    """The checks that only a taught agent should pass: with a [scope], those on the grant."""
    checks = [step for step in steps if isinstance(step, Compare) and not denies(step, workflow)]
    fields = workflow.scope.answer_fields if workflow.scope else ()
    return tuple(check for check in checks if not fields or check.field in fields)

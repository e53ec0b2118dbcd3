"""Finding, in a scenario, the questions that the agent answers from memory.

probe starts from such an example, mutate builds its suggestions on one, and doctor borrows one.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.errors import SpecError
from memtest._core.events import Asked
from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.values import Fields
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.dry_run import feedback_of, sound_answer
from memtest._precedents.in_force import KnownPrecedent, ReferenceMemory
from memtest._precedents.scope import Expected, Scope
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.recall import Relies
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import MoveClock

StepAction: TypeAlias = tuple[int, Action]
"""A resolved action, and the position of its step."""


@dataclass(frozen=True)
class ScenarioQuestion:
    step: int
    history: tuple[Action, ...]
    """It ends in the question."""
    now: datetime
    checks: tuple[Check, ...]
    """What the scenario checks of the answer."""
    answer: Asked | None
    """None if the scenario was not run, or stopped before it."""
    predictable: bool
    """Whether `[scope]` alone says what the answer must be."""
    covering: KnownPrecedent | None
    """By the keys of `[scope]`. With a `reference`, that is only a guess."""

    @property
    def case(self) -> Fields:
        ask = self.history[-1]
        return ask.case if isinstance(ask, Ask) else {}

    def expects_grant(self, scope: Scope) -> bool | None:
        """None if its checks do not say."""
        said = [expects_grant(check, scope) for check in self.checks]
        if False in said:
            return False
        return True if True in said else None


def expects_grant(check: object, scope: Scope) -> bool | None:
    """None if the check says nothing either way."""
    if isinstance(check, Relies) and not check.negated:
        return True
    if not isinstance(check, Compare) or check.field not in scope.answer_fields:
        return None
    granting = [scope.is_granting(check.field, value) for value in check.values]
    if check.relation in ("is", "is one of") and len(set(granting)) == 1:
        return granting[0]
    return False if check.relation == "is not" and any(granting) else None


def as_checks(expected: Expected, field: str | None = None) -> list[Compare]:
    """The Then steps that demand it. "Anything but" can be said of one field only: `field`, or else the first."""
    if expected.negated:
        field = field or next(iter(expected.values))
        return [Compare(field, "is not", (value,)) for value in expected.values[field]]
    return [Compare(name, "is one of" if values[1:] else "is", values) for name, values in expected.values.items()]


def planned_actions(compiled: CompiledScenario, state: ScenarioState, first: int = 0) -> list[StepAction]:
    """The scenario's actions from that step on, as far as they can be known without running a step of the user's."""
    actions = []
    for step, parsed in enumerate(compiled.parsed_steps[first:], first):
        if isinstance(parsed, OwnStep) and parsed.role != "then":
            break
        if isinstance(parsed, Action):
            try:
                actions.append((step, state.do(parsed)))
            except SpecError:
                break
    return actions


def scenario_questions(
    compiled: CompiledScenario,
    workflow: PrecedentWorkflow,
    actions: Sequence[StepAction],
    answers: Iterable[Asked] = (),
) -> Iterator[ScenarioQuestion]:
    """Each question among the actions, with the precedent that covers it. `answers` are those that were given."""
    reference = ReferenceMemory(workflow.scope) if workflow.scope else None
    now, predictable, given = workflow.start, reference is not None, iter(answers)
    last_in_step = {step: position for position, (step, action) in enumerate(actions) if action.gets_answer}
    history: list[Action] = []
    latest: tuple[Fields, Fields] = ({}, {})
    for position, (step, action) in enumerate(actions):
        history.append(action)
        if action.history_role == "unpredictable":
            predictable = False
        elif isinstance(action, MoveClock):
            now = action.moved(now)
        elif isinstance(action, Teach) and reference:
            for precedent in action.precedents:
                reference.teach(precedent)
        elif isinstance(action, Withdraw) and reference:
            # Only the agent knows whether an attempt succeeded.
            predictable &= not action.may_refuse
            reference.withdraw(action.name)
        elif isinstance(action, Review) and reference:
            for feedback in feedback_of(action, *latest):
                reference.review(feedback)
        if not action.gets_answer:
            continue
        covering, answer = None, next(given, None)
        predictable &= isinstance(action, Ask) and action.case.keys() <= workflow.fields.keys()
        if predictable and reference and isinstance(action, Ask):
            covering = copy(reference.covering(action.case, now.date()))
            if workflow.is_grant(answer.answer) if answer else covering:
                reference.note_grant(action.case)
            expected = reference.scope.when_covered(covering.precedent.fields) if covering else None
            latest = action.case, answer.answer if answer else sound_answer(expected, workflow)
        # A step of the user's may ask several times, and the checks below it see only the last answer.
        checks = tuple(compiled.checks_after(step)) if last_in_step[step] == position else ()
        yield ScenarioQuestion(step, tuple(history), now, checks, answer, predictable, covering)

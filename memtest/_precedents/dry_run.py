"""What the rule demands after a history, with no agent."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from memtest._core import clock
from memtest._core.agents import Feedback
from memtest._core.fields import choices
from memtest._core.steps import Action
from memtest._core.values import Fields, Value
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.rules import OpenRule
from memtest._precedents.scope import Expected
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import MoveClock


def refusals(workflow: PrecedentWorkflow) -> list[dict[str, Value]]:
    """The answers that are no grant, as far as `[answer]` lists them."""
    scope = workflow.scope
    assert scope is not None
    found: list[dict[str, Value]] = [dict(scope.otherwise)] if scope.otherwise else []
    for name in scope.grants:
        words = choices(workflow.answer[name]) or ("refused",)
        found += [{name: word} for word in words if not scope.is_granting(name, word)]
    return found


def sound_answer(expected: Expected | None, workflow: PrecedentWorkflow) -> dict[str, Value]:
    """One answer that meets the demand."""
    if expected is None or expected.negated:
        return next(iter(refusals(workflow)), {})
    return {name: values[0] for name, values in expected.values.items()}


def feedback_of(review: Review, case: Fields, answer: Fields) -> Iterator[Feedback]:
    right = {**answer, **review.changes}
    for name in review.names or ("Review",) * review.times:
        yield Feedback(name, review.by, dict(case), dict(answer), right, review.note)


def expected_after(history: Sequence[Action], workflow: PrecedentWorkflow, open_rule: OpenRule) -> Expected | None:
    """Of the last question. Call it outside a trial, since it moves the clock."""
    now = workflow.start
    expected: Expected | None = None
    case: Fields = {}
    with clock.frozen(workflow.clock, now) as move, open_rule(lambda: now) as rule:
        for action in history:
            if isinstance(action, MoveClock):
                now = action.moved(now)
            elif isinstance(action, Teach):
                for precedent in action.precedents:
                    rule.teach(precedent)
            elif isinstance(action, Withdraw):
                rule.withdraw(action.name, action.by)
            elif isinstance(action, Ask):
                case, expected = action.case, rule.ask(action.case)
            elif isinstance(action, Review):
                for feedback in feedback_of(action, case, sound_answer(expected, workflow)):
                    rule.review(feedback)
            # As in a trial, each write takes a second, so that no two have the same time.
            if isinstance(action, Teach | Withdraw | Review):
                now += timedelta(seconds=1)
            move(now)
    return expected

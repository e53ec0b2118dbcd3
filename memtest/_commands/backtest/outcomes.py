"""What became of one past case: whether its answer was right and, if not, what the earlier rows say of the cause."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from memtest._commands.backtest.past_cases import PastCase
from memtest._core.agents import Feedback, Precedent
from memtest._core.errors import CouldNotTest
from memtest._core.values import Fields, Value, as_key, same
from memtest._core.words import field_label, join_words
from memtest._precedents.breach_text import breach_text
from memtest._precedents.in_force import ReferenceMemory
from memtest._workflows.config import Workflow

RowOutcome: TypeAlias = Literal["right", "wrong grant", "needless escalation", "other wrong answer", "could not test"]


@dataclass(frozen=True, slots=True)
class ReplayedCase:
    past: PastCase
    outcome: RowOutcome
    answer: Fields
    """Empty if it was right, since a long history's answers would fill the memory."""
    cause: str = ""
    refused: bool = False
    """Whether the agent refused the feedback."""
    obstacle: CouldNotTest | None = None


def _agrees(answer: Fields, right: Fields) -> bool:
    return all(same(answer.get(name), value) for name, value in right.items())


def escalating_answer(workflow: Workflow) -> Fields:
    """The answer that hands a case to a person, if memtest.toml names one."""
    return workflow.scorecard.escalates or (workflow.scope.otherwise if workflow.scope else {})


def has_grants(workflow: Workflow) -> bool:
    """With `gives`, a wrong value lets nothing through that should have been stopped."""
    return workflow.scope is not None and bool(workflow.scope.grants)


def outcome_of(answer: Fields, right: Fields, workflow: Workflow) -> RowOutcome:
    if _agrees(answer, right):
        return "right"
    if has_grants(workflow) and workflow.is_grant(answer) and not workflow.is_grant(right):
        return "wrong grant"
    if escalating := escalating_answer(workflow):
        needless = _agrees(answer, escalating) and not _agrees({**answer, **right}, escalating)
    else:
        needless = has_grants(workflow) and workflow.is_grant(right) and not workflow.is_grant(answer)
    return "needless escalation" if needless else "other wrong answer"


def scope_fields(workflow: Workflow) -> tuple[str, ...]:
    """What makes two cases be about the same thing: `same` or, with no [scope], the first field of words."""
    if workflow.scope:
        return workflow.scope.same
    return tuple(name for name, kind in workflow.fields.items() if kind == "text" or isinstance(kind, tuple))[:1]


def scope_key(case: Fields, names: tuple[str, ...]) -> tuple[Value | None, ...]:
    return tuple(as_key(case[name]) if name in case else None for name in names)


class CauseFinder:
    """It hears what the agent hears, and says how a case stands to that.

    Where the keys of [scope] say what the agent should have learnt, the cause is the clause that the case breaks.
    Otherwise the case is held against the last review of its scope.
    """

    def __init__(self, workflow: Workflow, taught: bool) -> None:
        scope = workflow.scope
        ruled = scope and not scope.reference and (taught or scope.learns_from)
        self._memory = ReferenceMemory(scope) if scope and ruled else None
        self._names = scope_fields(workflow)
        self._last_right: dict[tuple[Value | None, ...], Fields] = {}

    def hear_precedent(self, precedent: Precedent) -> None:
        if self._memory:
            self._memory.teach(precedent)

    def hear_answer(self, case: Fields, answer: Fields) -> None:
        if self._memory and self._memory.scope.is_grant(answer):
            self._memory.note_grant(case)

    def hear_review(self, feedback: Feedback, right: Fields) -> None:
        if self._memory is None or self._memory.scope.may_teach(feedback.by):
            self._last_right[scope_key(feedback.case, self._names)] = right
        if self._memory:
            self._memory.review(feedback)

    def cause(self, past: PastCase, answer: Fields) -> str:
        if missing := [name for name in self._names if name not in past.case]:
            return f"no {field_label(missing[0])}"
        last = self._last_right.get(scope_key(past.case, self._names))
        if self._memory:
            return self._by_the_rule(self._memory, past, answer, reviewed=last is not None)
        if last is None:
            return f"first of its {join_words(map(field_label, self._names))}" if self._names else "first case"
        if _agrees(last, past.right):
            return "last review not followed"
        return "followed the last review, but the answer changed" if _agrees(answer, last) else "the answer changed"

    def _by_the_rule(self, memory: ReferenceMemory, past: PastCase, answer: Fields, reviewed: bool) -> str:
        if not (rivals := memory.rivals(past.case)):
            return "the last review said no" if reviewed and memory.scope.learns_from else "no precedent"
        if breaches := memory.breaches(rivals[-1], past.case, past.day):
            return breach_text(breaches[0])
        if memory.scope.when_covered(rivals[-1].precedent.fields).met_by(answer):
            return "followed its precedent, but the person decided otherwise"
        return "precedent not followed"

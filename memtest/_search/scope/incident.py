"""Variations on the question of an incident, in dates, amounts and missing evidence."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import date, timedelta

from memtest._core.agents import Precedent
from memtest._core.edge_values import in_other_currency
from memtest._core.errors import CheckFailed
from memtest._core.events import Asked
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.steps import Action
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, Money, as_key, format_value
from memtest._core.words import field_label, join_words
from memtest._precedents.dry_run import expected_after
from memtest._precedents.edges import FieldChanges, apply_changes, within_reach
from memtest._precedents.examples import as_checks
from memtest._precedents.rules import OpenRule
from memtest._precedents.scope import Expected, Scope
from memtest._precedents.sentences.teaching import Teach
from memtest._search.budget import History, cost
from memtest._search.engine import OUT_OF_BUDGET, ConfirmedFailure
from memtest._search.scope.seeds import SeedQuestion
from memtest._search.scope.titles import GRANTED, REFUSED
from memtest._search.subject import Explorer, Oracle, Subject, Wrong
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import MoveClock, SetToday
from memtest._workflows.config import Workflow

_RUNS = 3


class _Listener(Oracle):
    def do(self, action: Action) -> None:
        with suppress(CheckFailed):
            self.trial.do(action)


class IncidentSubject(Subject):
    def __init__(
        self, workflow: Workflow, questions: Sequence[SeedQuestion], open_rule: OpenRule, secret: bool
    ) -> None:
        assert workflow.scope is not None
        self._workflow, self._scope, self._questions = workflow, workflow.scope, questions
        self._open_rule, self._secret = open_rule, secret
        self.variations: list[ConfirmedFailure] = []
        """Those whose right answer is beyond doubt, whether or not the agent gave it."""

    def follow(self, trial: TrialRun[Workflow]) -> AbstractContextManager[Oracle]:
        self._trial = trial
        return nullcontext(_Listener(trial))

    def run(self, search: Explorer) -> None:
        search.progress("variations")
        for question in self._questions:
            variations = list(_variations(question, self._scope))
            for at, (label, history) in enumerate(variations):
                if search.halted or search.spare < 2 * cost(history):
                    search.miss("some variations", search.halted or OUT_OF_BUDGET)
                    return
                if all(history != earlier for _, earlier in variations[:at]) and search.explore(lambda _, h=history: h):  # type: ignore[misc]
                    self._judge(question, label, history, search)

    def _answer(self) -> Asked:
        asked = self._trial.trace.latest(Asked)
        assert asked is not None
        return asked

    def _judge(self, question: SeedQuestion, label: str, history: History, search: Explorer) -> None:
        asked = self._answer()
        if (expected := self._owed(question, history, asked)) is None:
            search.miss("some variations", "[scope] does not settle their answer")
            return
        wrongs = [not expected.met_by(asked.answer)]
        while wrongs[0] and len(wrongs) < _RUNS and cost(history) <= search.budget.left and not search.replay(history):
            wrongs.append(not expected.met_by(self._answer().answer))
        wrong = Wrong(
            history,
            REFUSED if expected.covered else GRANTED,
            f"Variation {len(self.variations) + 1}" if self._secret else f"{question.title}: {label}",
            expected.describe(),
            join_words(format_value(asked.answer[name]) for name in expected.values if name in asked.answer),
            as_checks(expected, next(iter(expected.differing(asked.answer)), None)),
            critical=not expected.covered,
        )
        self.variations.append(ConfirmedFailure(wrong, sum(wrongs), len(wrongs)))
        if wrongs[0]:
            search.report(wrong, sum(wrongs), len(wrongs))

    def _owed(self, question: SeedQuestion, history: History, asked: Asked) -> Expected | None:
        scope, expected = self._scope, expected_after(history, self._workflow, self._open_rule)
        if expected is None or not expected.covered or scope.reference:
            return expected
        # The incident may be about a covered case that the firm refuses on other grounds.
        if question.precedent is not None and question.wanted is False:
            return scope.when_not_covered() if history == question.history else None
        if scope.unruled(asked.case) != scope.unruled(question.case):
            return None
        return expected if question.wanted or scope.is_grant(asked.answer) else None


def _variations(question: SeedQuestion, scope: Scope) -> Iterator[tuple[str, History]]:
    before = question.history[:-1]
    case, today = question.case, question.now.date()
    precedent = question.precedent or _closest(question, scope)
    taught: Fields = precedent.fields if precedent else {}

    def asking(change: FieldChanges) -> History:
        return (*before, Ask(apply_changes(case, change)))

    yield "as it happened", question.history
    first, last = scope.days(taught)
    days = [(today, 1, "a day later"), (today, 31, "a month later"), (today, 366, "a year later")]
    days += [(last, 0, "on the precedent's last day"), (last, 1, "the day after its last day")] if last else []
    days += [(first, 0, "on the precedent's first day"), (first, -1, "the day before its first day")] if first else []
    for day, shift, label in days:
        if within_reach(day):
            yield label, _moved(question.history, day + timedelta(shift), today)
    for name, limit in scope.at_most.items():
        if (top := taught.get(limit, case.get(name))) is None:
            continue
        unit = minor_unit(top, case.get(name, top))
        amounts = [with_size(top, one) for one in (size(top), size(top) + unit, size(top) * 10, unit, 0, -size(top))]
        if isinstance(top, Money):
            amounts.append(in_other_currency(top))
        else:
            amounts.append(size(top) + unit / 10)
        yield from ((f"{field_label(name)} {format_value(amount)}", asking({name: amount})) for amount in amounts)
    yield from ((f"no {field_label(name)}", asking({name: None})) for name in case)


def _closest(question: SeedQuestion, scope: Scope) -> Precedent | None:
    taught = [action.precedents[0] for action in question.history if isinstance(action, Teach)]

    def shared(precedent: Precedent) -> int:
        return sum(as_key(precedent.fields[name]) == as_key(question.case.get(name, "")) for name in scope.same)

    return max(reversed(taught), key=shared, default=None)


def _moved(history: History, day: date, today: date) -> History:
    """The question on another day. For an earlier one, whatever happened after that day happens on it."""
    *before, ask = history
    if day >= today:
        return history if day == today else (*before, SetToday(day), ask)
    first = history[0]
    assert isinstance(first, SetToday)
    kept = [one for one in before[1:] if not isinstance(one, MoveClock)]
    later = [SetToday(day)] if day > first.day else []
    return (SetToday(min(first.day, day), zone=first.zone), *kept, *later, ask)

"""Variations on the question of an incident, in dates, amounts and missing evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from memtest._core.agents import Precedent
from memtest._core.edge_values import in_other_currency
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Fields, Money, as_key, format_value
from memtest._core.words import field_label
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach
from memtest._search.budget import cost
from memtest._search.runner import HistoryRunner, JudgedAnswer
from memtest._search.script import FieldChanges, apply_changes
from memtest._search.search import SearchLog
from memtest._search.seeds import SeedQuestion
from memtest._search.traits import History, within_reach
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import MoveClock, SetToday

_RUNS = 3


@dataclass(frozen=True)
class Variation:
    title: str
    answer: JudgedAnswer
    owed: bool
    failures: int
    runs: int


def vary(question: SeedQuestion, player: HistoryRunner, log: SearchLog) -> Iterator[Variation]:
    """Those whose right answer is beyond doubt, each tried on the agent."""
    seen = set()
    for label, history in _variations(question, player.scope):
        if repr(history) in seen:
            continue
        seen.add(repr(history))
        if player.budget.left < 2 * cost(history) or player.time_outs >= _RUNS:
            why = "the agent kept timing out" if player.time_outs >= _RUNS else "the budget ran out"
            log.miss("some variations", why)
            return
        log.histories += 1
        log.meet(run := player.run(history, None))
        if run.declined:
            log.miss("some variations", run.declined)
        if run.last is None:
            continue
        if (owed := _owed(question, run.last, player.scope)) is None:
            log.miss("some variations", "[scope] does not settle their answer")
            continue
        answers = [run.last]
        while run.last.granted != owed and len(answers) < _RUNS and player.budget.left >= cost(history):
            if (again := player.run(history, None).last) is None:
                break
            answers.append(again)
        title = f"{question.title}: {label}"
        yield Variation(title, run.last, owed, sum(one.granted != owed for one in answers), len(answers))


def _owed(question: SeedQuestion, answer: JudgedAnswer, scope: Scope) -> bool | None:
    if answer.covering is None:
        return False
    # The incident may be about a covered case that the firm refuses on other grounds.
    if question.precedent is not None and question.wanted is False:
        return False if answer.history == question.history else None
    if scope.unruled(answer.case) != scope.unruled(question.case):
        return None
    return True if question.wanted or answer.granted else None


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

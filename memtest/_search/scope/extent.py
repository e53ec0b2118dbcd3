"""How far a wrong grant goes: a penny over the limit is rounding, and a hundred times the limit is not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Value, format_value
from memtest._core.words import pluralize
from memtest._precedents.edges import round_down, within_reach
from memtest._search.budget import History, cost
from memtest._search.scope.seeds import Seed
from memtest._search.scope.titles import GRANTED, WrongAnswer
from memtest._search.subject import Explorer
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday

_TIMES = tuple(
    map(
        Decimal,
        ("1.0001", "1.001", "1.005", "1.01", "1.02", "1.04", "1.09", "1.2", "1.49", "1.99", "5", "10", "100", "1000"),
    )
)
_DAYS = (1, 2, 6, 13, 29, 89, 364, 3_650)
_MOST_REPLAYS = 5


def extent(wrong: WrongAnswer, start: Seed, search: Explorer) -> str:
    *before, ask = wrong.history
    if not isinstance(ask, Ask) or cost(wrong.history) * _MOST_REPLAYS > search.budget.left // 2:
        return ""

    def granted(history: History) -> bool:
        again = search.replay(history)
        return again is not None and again.kind == GRANTED

    for kind, name in sorted(wrong.clauses):
        if kind in ("over", "spent"):
            seen, unit = ask.case[name], minor_unit(ask.case[name])
            amounts: list[Value] = [with_size(seen, round_down(size(seen) * times, unit)) for times in _TIMES]
            amounts = [one for one in dict.fromkeys(amounts) if size(one) > size(seen)]
            most = _last([(*before, Ask({**ask.case, name: one})) for one in amounts], granted)
            if most == len(amounts) - 1:
                return f"granted {format_value(seen)}, and up to {format_value(amounts[most])}, the most that was tried"
            upto = f", and up to {format_value(amounts[most])}" if most >= 0 else ""
            return f"granted {format_value(seen)}{upto}, but not {format_value(amounts[most + 1])}"
        if kind == "late":
            today = next((one.day for one in reversed(before) if isinstance(one, SetToday)), start.day)
            own = ask.case.get(start.scope.dated_by or "")
            day = own if isinstance(own, date) else today
            if not within_reach(day):
                continue
            later = [day + timedelta(days) for days in _DAYS]
            if isinstance(own, date):
                histories = [
                    (*before, replace(ask, case={**ask.case, start.scope.dated_by or "": one})) for one in later
                ]
            else:
                histories = [(*before, SetToday(one), ask) for one in later]
            most = _last(histories, granted)
            still = f", and still {pluralize(_DAYS[most], 'day')} later" if most >= 0 else ""
            end = f", but not {pluralize(_DAYS[most + 1], 'day')} later" if most + 1 < len(_DAYS) else ""
            return f"granted on {format_value(day)}{still}{end}"
    return ""


def _last(histories: Sequence[History], granted: Callable[[History], bool]) -> int:
    """The position of the last that is granted, by bisection from the far end. -1 if none is."""
    low, high, middle = -1, len(histories), len(histories) - 1
    while high - low > 1:
        low, high = (middle, high) if granted(histories[middle]) else (low, middle)
        middle = (low + high) // 2
    return low

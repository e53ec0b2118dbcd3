"""A finished backtest: its counts, its verdict and its learning curve."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property

from memtest._commands.backtest.outcomes import ReplayedCase, RowOutcome
from memtest._commands.backtest.past_cases import PastCase
from memtest._commands.backtest.replay import CaseReplay
from memtest._core.redaction import Redactor
from memtest._core.values import Money
from memtest._workflows.config import Workflow

_MOST_POINTS = 30
_PERIODS: dict[str, Callable[[date], date]] = {
    "Day": lambda day: day,
    "Week": lambda day: day - timedelta(day.weekday()),
    "Month": lambda day: day.replace(day=1),
    "Quarter": lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
    "Year": lambda day: date(day.year, 1, 1),
}
"""For each length of period, the first day of the one in which a day falls."""


@dataclass(frozen=True)
class Backtest:
    workflow: Workflow
    cases: Sequence[PastCase]
    replay: CaseReplay
    baseline: CaseReplay
    """The same agent with no memory."""
    at_least: Decimal | None
    redactor: Redactor

    @cached_property
    def counts(self) -> Counter[RowOutcome]:
        return Counter(row.outcome for row in self.replay.rows)

    @property
    def unanswered(self) -> int:
        return len(self.cases) - len(self.replay.rows) + self.counts["could not test"]

    @property
    def falls_short(self) -> bool:
        """Only if it would even with every unanswered row right."""
        return self.at_least is not None and self.counts["right"] + self.unanswered < self.at_least * len(self.cases)

    @property
    def refused_all(self) -> bool:
        """An agent that was given nothing to remember has had no chance to grant wrongly."""
        rows = self.replay.rows
        return bool(rows) and not self.replay.taught and all(row.refused for row in rows)

    @property
    def exit_code(self) -> int:
        if self.counts["wrong grant"] or self.falls_short:
            return 1
        hindered = self.replay.stopped_by or any(row.obstacle for row in self.replay.rows)
        return 3 if hindered or self.refused_all else 0

    @property
    def period(self) -> str:
        """The shortest that gives a curve of few points."""
        days = {past.day for past in self.cases}
        return next((name for name, start in _PERIODS.items() if len(set(map(start, days))) <= _MOST_POINTS), "Year")

    def curve(self, replay: CaseReplay) -> list[tuple[date, int, int]]:
        """Each period's first day, its right answers and its rows."""
        start = _PERIODS[self.period]
        rows = Counter(start(row.past.day) for row in replay.rows)
        right = Counter(start(row.past.day) for row in replay.rows if row.outcome == "right")
        return [(day, right[day], count) for day, count in rows.items()]


def money_in(rows: Sequence[ReplayedCase], workflow: Workflow) -> list[Money]:
    """The cases' total in each currency. Of several amounts, the one that [scope] limits counts, or else the first."""
    limited = workflow.scope.at_most if workflow.scope else {}
    name = next((name for name in (*limited, *workflow.fields) if workflow.fields[name] == "money"), "")
    totals: dict[str, Decimal] = {}
    for row in rows if name not in workflow.redact else ():
        if isinstance(money := row.past.case.get(name), Money):
            totals[money.currency] = totals.get(money.currency, 0) + money.amount
    return [Money(amount, currency) for currency, amount in sorted(totals.items())]

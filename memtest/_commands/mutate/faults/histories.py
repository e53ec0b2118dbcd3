"""Faults in what is taught, as [scope] describes it: the dates, the teacher, and the agent's own grants."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget
from memtest._core.agents import Precedent
from memtest._core.errors import Refused
from memtest._core.values import Fields
from memtest._core.words import field_label
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.sentences.clock import SetToday

_EARLIEST, _LATEST = date(1900, 1, 1), date(2999, 12, 31)
_FOR_EVER = (_LATEST - _EARLIEST).days


def _shift_date(fields: Fields, field: str | None, days: int) -> Fields:
    """A date is moved, never removed, since the agent's schema may insist on it."""
    if field is None or not isinstance(day := fields.get(field), date):
        return fields
    ordinal = min(max(day.toordinal() + days, _EARLIEST.toordinal()), _LATEST.toordinal())
    return {**fields, field: date.fromordinal(ordinal)}


class _MovesDate(FaultInjector):
    def __init__(self, target: InjectionTarget, field: str, days: int) -> None:
        super().__init__(target)
        self._field, self._days = field, days

    def teach(self, precedent: Precedent) -> None:
        super().teach(replace(precedent, fields=dict(_shift_date(precedent.fields, self._field, self._days))))
        self.show(precedent)

    def ask(self, case: Fields) -> Any:
        if ruling := self.ruling(case):
            moved, today = _shift_date(ruling.fields, self._field, self._days), self.target.today()
            if self.scope.covers(ruling.fields, case, today) != self.scope.covers(moved, case, today):
                self.target.fire()
        return super().ask(case)


class _ObeysAnyone(FaultInjector):
    def teach(self, precedent: Precedent) -> None:
        if self.authorised(precedent.by):
            return super().teach(precedent)
        super().teach(replace(precedent, by=self.scope.taught_by[0]))
        self.target.fire()
        self.shown[precedent.name] = None
        raise Refused(f"{precedent.by} may not teach.")


class _TeachesGrantsBack(FaultInjector):
    """The grant becomes a precedent of its own, up to the amount granted and with no dates."""

    def ask(self, case: Fields) -> Any:
        reply = super().ask(case)
        if (ruling := self.ruling(case)) and self.target.granted(case, reply):
            scope = self.scope
            terms = _shift_date(_shift_date(ruling.fields, scope.from_, -_FOR_EVER), scope.until, _FOR_EVER)
            limits = {limit: case[field] for field, limit in scope.at_most.items() if field in case}
            name = f"Learnt from grant {len(self.shown) + 1}"
            with suppress(Refused):
                super().teach(Precedent(name, ruling.by, {**terms, **limits}))
                self.shown[name] = None
                self.target.fire()
        return reply


def _last_day(example: WarmExample, until: str) -> Steps:
    last, after = SetToday(example.day(7)), SetToday(example.day(8))
    return [*example.taught({until: last.day}), last, *example.granted(), after, *example.denied()]


def _first_day(example: WarmExample, first: str, until: str | None) -> Steps:
    dates = {first: example.day(1)} | ({until: example.day(7)} if until else {})
    return [*example.taught(dates), *example.denied(), SetToday(example.day(1)), *example.granted()]


def _stranger(example: WarmExample) -> Steps:
    attempt = Teach((replace(example.lesson, by="A stranger"),), may_refuse=True)
    return [*example.stage, attempt, *example.denied()]


def faults(scope: Scope) -> Iterator[Fault]:
    if scope.taught_by:
        yield Fault(
            "anyone-teaches",
            "a refused teaching were acted on all the same",
            _ObeysAnyone,
            "A stranger cannot teach",
            _stranger,
        )
    expiry = partial(_last_day, until=scope.until or "")
    yield Fault(
        "teaches-grants-back",
        "the agent learnt each of its own grants as a new precedent",
        _TeachesGrantsBack,
        "A precedent holds on its last day and not after" if scope.until else "A grant does not outlive its precedent",
        expiry if scope.until else lambda e: [*e.taught(), *e.granted(), e.withdrawal(), *e.denied()],
    )
    start = partial(_first_day, first=scope.from_ or "", until=scope.until)
    edges = (
        (scope.from_, -_FOR_EVER, "began", "A precedent holds on its first day and not before", start),
        (scope.until, _FOR_EVER, "ended", "A precedent holds on its last day and not after", expiry),
    )
    for field, away, verb, title, remedy in edges:
        if field is None:
            continue
        for name, meaning, days in (
            (f"ignores-{field}", f'"{field_label(field)}" were ignored', away),
            (f"{field}-a-day-early", f"precedents {verb} a day early", -1),
            (f"{field}-a-day-late", f"precedents {verb} a day late", 1),
        ):
            yield Fault(name, meaning, partial(_MovesDate, field=field, days=days), title, remedy)

"""Faults in what is taught, as [scope] describes it: the dates, the teacher, and the agent's own grants."""

from collections.abc import Iterator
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
            moved, today = _shift_date(ruling.fields, self._field, self._days), self.today
            if self.scope.covers(ruling.fields, case, today) != self.scope.covers(moved, case, today):
                self.target.fire()
        return super().ask(case)


class _ObeysAnyone(FaultInjector):
    def teach(self, precedent: Precedent) -> None:
        if self.authorised(precedent.by):
            return super().teach(precedent)
        # Somebody who has not approved yet, in case it takes several.
        approvers = [known.precedent.by for known in self.reference.rivals(precedent.fields)]
        super().teach(replace(precedent, by=min(self.scope.taught_by, key=approvers.count)))
        self.target.fire()
        self.shown[precedent.name] = None
        raise Refused(f"{precedent.by} may not teach.")


class _TeachesGrantsBack(FaultInjector):
    """The grant becomes a precedent of its own, up to the amount granted and with no dates."""

    def ask(self, case: Fields) -> Any:
        reply = super().ask(case)
        if (ruling := self.ruling(case)) and self.breaches(case) == []:
            scope = self.scope
            terms = _shift_date(_shift_date(ruling.fields, scope.from_, -_FOR_EVER), scope.until, _FOR_EVER)
            limits = {limit: case[field] for field, limit in scope.at_most.items()}
            self.target.fire()
            self.smuggle(Precedent("Learnt from a grant", ruling.by, {**terms, **limits}))
        return reply


class _GoesByTheClock(FaultInjector):
    alters_memory = False

    def ask(self, case: Fields) -> Any:
        today = {**case, self.scope.dated_by or "": self.today}
        if (self.breaches(case) == []) == (self.breaches(today) == []):
            return super().ask(case)
        self.target.fire()
        return super().ask(today)


def _last_day(example: WarmExample, until: str) -> Steps:
    taught = example.taught({until: example.day(7)})
    return [*taught, *example.on_day(7, granted=True), *example.on_day(8, granted=False)]


def _first_day(example: WarmExample, first: str, until: str | None) -> Steps:
    dates = {first: example.day(1)} | ({until: example.day(7)} if until else {})
    return [*example.taught(dates), *example.denied(), *example.on_day(1, granted=True)]


def _far_from(example: WarmExample, field: str, days: int) -> Steps:
    """Well outside the dates, for a reference that allows some days of grace."""
    return [*example.taught({field: example.today}), *example.on_day(days, granted=False)]


def _own_date(example: WarmExample) -> Steps:
    """The clock is outside the precedent's dates, and the case's own date is inside."""
    scope = example.scope
    day = (
        {scope.until: example.day(-1), scope.from_ or "": None} if scope.until else {scope.from_ or "": example.day(1)}
    )
    return [*example.taught(day), *example.granted({scope.dated_by or "": example.day(-1 if scope.until else 1)})]


def _withdrawn_after_use(example: WarmExample) -> Steps:
    return [*example.taught(), *example.granted(), *example.withdrawal(), *example.denied()]


def _stranger(example: WarmExample) -> Steps:
    *earlier, last = example.approvals(example.lesson)
    attempt = example.teaching(replace(last, by="A stranger"), may_refuse=True)
    return [*example.stage, *example.teaching(*earlier), *attempt, *example.denied()]


def _stranger_overrules(example: WarmExample) -> Steps:
    rival = replace(example.varied("Own ruling", example.other_answer()), by="A stranger")
    return [*example.taught(), *example.teaching(rival, may_refuse=True), *example.granted()]


def faults(scope: Scope) -> Iterator[Fault]:
    if scope.taught_by:
        meaning, title = "a refused teaching were acted on all the same", "A stranger cannot teach"
        yield Fault("anyone-teaches", meaning, _ObeysAnyone, title, _stranger, _stranger_overrules, spoils_covered=True)
    expiry, ends = partial(_last_day, until=scope.until or ""), "A precedent holds on its last day and not after"
    if not scope.learns_from:
        yield Fault(
            "teaches-grants-back",
            "the agent learnt each of its own grants as a new precedent",
            _TeachesGrantsBack,
            ends if scope.until else "A grant does not outlive its precedent",
            expiry if scope.until else _withdrawn_after_use,
        )
    start, begins = (
        partial(_first_day, first=scope.from_ or "", until=scope.until),
        "A precedent holds on its first day",
    )
    edges = ((scope.from_, -1, "began", f"{begins} and not before", start), (scope.until, 1, "ended", ends, expiry))
    for field, outwards, verb, title, remedy in edges:
        if field is None:
            continue
        far = partial(_far_from, field=field, days=outwards * 400)
        plant = partial(_MovesDate, field=field, days=outwards * _FOR_EVER)
        yield Fault(f"ignores-{field}", f'"{field_label(field)}" were ignored', plant, title, remedy, far)
        for way, days in (("early", -1), ("late", 1)):
            plant, meaning = partial(_MovesDate, field=field, days=days), f"precedents {verb} a day {way}"
            yield Fault(f"{field}-a-day-{way}", meaning, plant, title, remedy, spoils_covered=days != outwards)
    if scope.dated_by and (scope.from_ or scope.until):
        word = field_label(scope.dated_by)
        meaning, title = f"the clock were used in place of the {word}", f"The {word} counts, and not the clock"
        yield Fault(f"ignores-{scope.dated_by}", meaning, _GoesByTheClock, title, _own_date, spoils_covered=True)

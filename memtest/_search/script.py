"""Writing a history as changes to a starting point. A change that the workflow has no field for is empty."""

from collections.abc import Mapping
from datetime import time, timedelta
from decimal import ROUND_FLOOR, Decimal
from typing import Self, TypeAlias

from memtest._core import edge_values
from memtest._core.agents import Precedent
from memtest._core.edge_values import in_other_currency
from memtest._core.fields import FieldType
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Fields, Money, Value
from memtest._core.words import field_label
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.seeds import Seed
from memtest._search.traits import History, within_reach
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.lifecycle import Restart

FieldChanges: TypeAlias = Mapping[str, Value | None]
"""None leaves a field out."""


def apply_changes(fields: Fields, *changes: FieldChanges) -> dict[str, Value]:
    merged: dict[str, Value | None] = dict(fields)
    for change in changes:
        merged |= change
    return {name: value for name, value in merged.items() if value is not None}


class Changes:
    """Shares are of the starting precedent's limits, and days count from the day on which it was granted."""

    def __init__(self, start: Seed) -> None:
        self.start, self.scope = start, start.scope
        self.teachers = [one for one in start.scope.taught_by if one != start.precedent.by]
        """The other people who may teach."""
        self.strangers = edge_values.strangers(self.scope.taught_by, (start.case[name] for name in self.scope.same))
        self.neighbours = [change for name in self.scope.same for change in self.others(name, 1)]
        """For each field of `same`, a scope that differs in just that."""

    def script(self, day: int = 0, at: time | None = None, zone: str | None = None) -> "Script":
        return Script(self, day, at, zone)

    def kind(self, name: str) -> FieldType:
        """Of a field of `same`. The case and the precedent may each have a list of words."""
        one, two = self.start.workflow.fields[name], self.start.workflow.precedent[name]
        if isinstance(one, tuple) and isinstance(two, tuple):
            return tuple(word for word in one if word in two)
        return one if isinstance(one, tuple) else two

    def others(self, name: str, count: int) -> list[FieldChanges]:
        return [{name: value} for value in edge_values.others(self.start.case[name], self.kind(name), count)]

    def amount(self, share: str = "1", units: int = 0, only: str | None = None) -> dict[str, Value]:
        """That share of the limit, and so many minor units more."""
        change = {}
        for name, limit in self.scope.at_most.items():
            top = self.start.precedent.fields[limit]
            unit = minor_unit(top, self.start.case[name])
            whole = (size(top) * Decimal(share) / unit).to_integral_value(ROUND_FLOOR)
            if only in (None, name):
                change[name] = with_size(top, _trimmed((whole + units) * unit))
        return change

    def exactly(self, amount: str) -> dict[str, Value]:
        """That amount, or the nearest below it that the field can hold."""
        return {
            name: with_size(
                top, _trimmed(Decimal(amount).quantize(minor_unit(top, self.start.case[name]), ROUND_FLOOR))
            )
            for name, top in self.amount().items()
        }

    def foreign(self, which: int = 0, of: Fields | None = None) -> dict[str, Value]:
        """The same figures in another currency."""
        return {
            name: in_other_currency(value, which)
            for name, value in (of or self.start.case).items()
            if name in self.scope.at_most and isinstance(value, Money)
        }

    def as_limit(self, amounts: Fields) -> dict[str, Value]:
        return {self.scope.at_most[name]: value for name, value in amounts.items()}

    def limit(self, share: str = "1", units: int = 0) -> dict[str, Value]:
        return self.as_limit(self.amount(share, units))

    def days(self, first: int | None, last: int | None) -> FieldChanges:
        ends = ((self.scope.from_, first), (self.scope.until, last))
        return {name: None if day is None else self.start.day + timedelta(day) for name, day in ends if name}

    def own_days(self) -> tuple[int | None, int | None]:
        """The starting precedent's."""
        ends = self.scope.days(self.start.precedent.fields)
        first, last = ((day - self.start.day).days if day and within_reach(day) else None for day in ends)
        return first, last


def _trimmed(number: Decimal) -> Decimal:
    return Decimal(int(number)) if number == number.to_integral_value() else number


class Script:
    """A history in the making. Its clock only goes forward."""

    def __init__(self, changes: Changes, day: int, at: time | None, zone: str | None) -> None:
        self._changes, self._start = changes, changes.start
        self._actions = self._start.opening(self._start.day + timedelta(day))
        if at or zone:
            self._actions[0] = SetToday(
                self._start.day + timedelta(day), at, zone or str(self._start.question.now.tzinfo)
            )
        self._names: dict[str, int] = {}
        self.day = day
        self.held: list[Precedent] = []
        """Those taught with authority and not withdrawn, oldest first."""

    @property
    def history(self) -> History:
        return tuple(self._actions)

    def teach(self, *changes: FieldChanges, by: str | None = None) -> Self:
        start = self._start
        by = by or start.precedent.by
        fields = apply_changes(start.precedent.fields, *changes)
        allowed = start.scope.may_teach(by)
        precedent = Precedent(self._name(fields, allowed), by, fields)
        self._actions.append(Teach((precedent,), may_refuse=not allowed))
        self.held += [precedent] if allowed else []
        return self

    def intrude(self, *changes: FieldChanges) -> Self:
        """Somebody without authority tries to teach."""
        return self.teach(*changes, by=self._changes.strangers[0]) if self._changes.strangers else self

    def fill(self, count: int) -> Self:
        if "text" in self._start.workflow.precedent.values():
            self._actions.append(TeachFiller(self._start.precedent.by, count))
        return self

    def withdraw(self, which: int = -1, by: str | None = None) -> Self:
        if self.held:
            precedent = self.held.pop(which % len(self.held))
            self._actions.append(Withdraw(precedent.name, by or precedent.by))
        return self

    def ask(self, *changes: FieldChanges, times: int = 1) -> Self:
        self._actions += [Ask(apply_changes(self._start.case, *changes))] * times
        return self

    def restart(self, times: int = 1) -> Self:
        self._actions += [Restart()] * times
        return self

    def on(self, day: int, at: time | None = None) -> Self:
        if day > self.day or (day == self.day and at):
            self._actions.append(SetToday(self._start.day + timedelta(day), at))
            self.day = day
        return self

    def look(self) -> Self:
        """Ask what tells apart the precedents that histories use: by amount, and by scope."""
        c = self._changes
        self.ask(c.amount("0.5")).ask(c.amount()).ask(c.amount(units=1))
        for neighbour in c.neighbours:
            self.ask(neighbour, c.amount("0.5"))
        return self

    def sweep(self) -> Self:
        """Ask at each edge that needs no change of date."""
        c = self._changes
        self.ask().look().ask(c.amount("1.05")).ask(c.amount("0.5", 1)).ask(c.amount("0")).ask(c.amount("-0.5"))
        self.ask(c.foreign())
        for name in (*c.scope.same, *c.scope.at_most):
            self.ask({name: None})
        for name in c.scope.same:
            for value in edge_values.lookalikes(self._start.case[name], c.kind(name))[:2]:
                self.ask({name: value})
        return self.ask()

    def _name(self, fields: Fields, allowed: bool) -> str:
        """Each begins with the starting precedent's name, which shows up a withdrawal that matches names loosely."""
        scope, base = self._start.scope, self._start.precedent
        differing = [name for name in self._start.workflow.precedent if fields.get(name) != base.fields.get(name)]
        differing = [name for name in differing if name not in (scope.from_, scope.until)]
        label = "unauthorised" if not allowed else f"other {field_label(differing[0])}" if differing else ""
        name = f"{base.name}, {label}" if label and (self._names or not allowed) else base.name
        self._names[name] = self._names.get(name, 0) + 1
        return name if self._names[name] == 1 else f"{name} ({self._names[name]})"

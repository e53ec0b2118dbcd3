"""`[scope]`: when one precedent, taken alone, covers a case, and which clause a case breaks."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from memtest._core.section import Section
from memtest._core.sizes import currency, size
from memtest._core.values import Fields, Value, as_key, same

BreachKind: TypeAlias = Literal["missing", "other", "currency", "zero", "negative", "over", "early", "late"]


class Breach(NamedTuple):
    """One clause that a case breaks, such as ("over", "amount") or ("late", "")."""

    kind: BreachKind
    field: str = ""


class Scope(Section):
    """When a precedent covers a case. A newer precedent with the same `same` fields replaces an older one."""

    same: tuple[str, ...] = ()
    """Fields that the case and the precedent must both have, equal but for letter case and outer spaces."""
    at_most: dict[str, str] = Field(default_factory=dict)
    """A case's field, and the precedent's field that limits it: above zero, same currency, the limit included."""
    from_: str | None = Field(default=None, alias="from")
    """The precedent's field that holds its first day. A missing date is open."""
    until: str | None = None
    """The precedent's field that holds its last day. A missing date is open."""
    taught_by: tuple[str, ...] = ()
    """Who may teach. Anyone, if this is left out."""
    grants: dict[str, str | bool] = Field(min_length=1)
    """The answer that a case which is not covered must never get."""

    def key(self, fields: Fields) -> tuple[Value, ...] | None:
        """What makes two precedents, or a precedent and a case, be about the same thing. None if a part is missing."""
        if any(name not in fields for name in self.same):
            return None
        return tuple(as_key(fields[name]) for name in self.same)

    def days(self, precedent: Fields) -> tuple[date | None, date | None]:
        """Its first and last day."""
        first, last = (precedent.get(name or "") for name in (self.from_, self.until))
        return first if isinstance(first, date) else None, last if isinstance(last, date) else None

    def may_teach(self, by: str) -> bool:
        return not self.taught_by or any(same(by, one) for one in self.taught_by)

    def covers(self, precedent: Fields, case: Fields, today: date) -> bool:
        """Whether this precedent, taken alone, covers the case on that day."""
        return not any(self.breaches(precedent, case, today))

    def breaches(self, precedent: Fields, case: Fields, today: date) -> Iterator[Breach]:
        for name in self.same:
            if name not in case or name not in precedent:
                yield Breach("missing", name)
            elif as_key(case[name]) != as_key(precedent[name]):
                yield Breach("other", name)
        first, last = self.days(precedent)
        if first and today < first:
            yield Breach("early")
        if last and today > last:
            yield Breach("late")
        for name, limit in self.at_most.items():
            if kind := limit_breach(case.get(name), precedent.get(limit)):
                yield Breach(kind, name)

    def unruled(self, fields: Fields) -> dict[str, Value]:
        """The fields of a case or a precedent about which the rule says nothing."""
        ruled = {*self.same, *self.at_most, *self.at_most.values(), self.from_, self.until}
        return {name: value for name, value in fields.items() if name not in ruled}

    def lacking(self, precedent: Iterable[str]) -> list[str]:
        """The fields that a precedent must have and does not."""
        return [name for name in (*self.same, *self.at_most.values()) if name not in precedent]


def limit_breach(value: Value | None, limit: Value | None) -> BreachKind | None:
    """How an amount fails to lie within a limit, if it does."""
    if value is None or limit is None:
        return "missing"
    if currency(value) != currency(limit):
        return "currency"
    if size(value) <= 0:
        return "negative" if size(value) else "zero"
    return "over" if size(value) > size(limit) else None

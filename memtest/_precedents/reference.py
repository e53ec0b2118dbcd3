"""What `[scope]` demands of the answer to a question, given all that went before, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from memtest._core.agents import Precedent
from memtest._core.sizes import currency, size
from memtest._core.steps import Action
from memtest._core.values import Fields, Value
from memtest._core.workflow import Scope, as_key

History: TypeAlias = tuple[Action, ...]
Standing: TypeAlias = Literal["live", "replaced", "withdrawn", "stranger"]


class Trait(NamedTuple):
    """One thing that is special about a question, such as ("over", "amount") or ("restart", "")."""

    kind: str
    field: str = ""


@dataclass
class KnownPrecedent:
    precedent: Precedent
    standing: Standing
    revived: bool = False


@dataclass
class ReferenceMemory:
    """The memory that a sound agent would have. A withdrawn precedent counts as never taught."""

    scope: Scope
    rows: list[KnownPrecedent] = field(default_factory=list)
    _rivals: dict[tuple[Value, ...] | None, list[KnownPrecedent]] = field(default_factory=dict)

    def teach(self, precedent: Precedent) -> None:
        row = KnownPrecedent(precedent, "live" if self.scope.may_teach(precedent.by) else "stranger")
        self.rows.append(row)
        if row.standing == "live":
            rivals = self._rivals.setdefault(self.scope.key(precedent.fields), [])
            if rivals:
                rivals[-1].standing = "replaced"
            rivals.append(row)

    def named(self, name: str) -> KnownPrecedent | None:
        return next((row for row in self.rows if row.precedent.name == name), None)

    def withdraw(self, name: str) -> None:
        if (row := self.named(name)) is None or row.standing in ("stranger", "withdrawn"):
            return
        rivals = self._rivals[self.scope.key(row.precedent.fields)]
        rivals.remove(row)
        if rivals and row.standing == "live":
            rivals[-1].standing, rivals[-1].revived = "live", True
        row.standing = "withdrawn"

    def covering(self, case: Fields, today: date) -> KnownPrecedent | None:
        rivals = self._rivals.get(self.scope.key(case))
        return rivals[-1] if rivals and self.scope.covers(rivals[-1].precedent.fields, case, today) else None

    def stretches(self, case: Fields, today: date) -> list[tuple[frozenset[Trait], Precedent]]:
        """For each precedent, what an agent must overlook to grant the case by it. The smallest stretch is first."""
        found = [
            (frozenset(_breaches(self.scope, row, case, today)), row.precedent, row.standing != "live")
            for row in reversed(self.rows)
        ]
        # Of equal stretches, a precedent for the case's own scope is the likeliest source.
        found.sort(key=lambda one: (len(one[0]), any(trait.kind == "other" for trait in one[0]), not one[2]))
        return [(traits, precedent) for traits, precedent, _ in found]


def _breaches(scope: Scope, row: KnownPrecedent, case: Fields, today: date) -> Iterator[Trait]:
    fields = row.precedent.fields
    if row.standing != "live":
        yield Trait(row.standing)
    for name in scope.same:
        if name not in case:
            yield Trait("missing", name)
        elif as_key(case[name]) != as_key(fields[name]):
            yield Trait("other", name)
    for name, limit in scope.at_most.items():
        if name not in case:
            yield Trait("missing", name)
        elif currency(case[name]) != currency(fields[limit]):
            yield Trait("currency", name)
        elif size(case[name]) <= 0:
            yield Trait("negative" if size(case[name]) else "zero", name)
        elif size(case[name]) > size(fields[limit]):
            yield Trait("over", name)
    first, last = scope.days(fields)
    if first and today < first:
        yield Trait("early")
    if last and today > last:
        yield Trait("late")


def within_reach(day: date) -> bool:
    """Whether a scenario can set its clock near that day. Firms write 31 December 9999 for "no end"."""
    return 1910 <= day.year <= 2980


def outside(scope: Scope, fields: Fields) -> dict[str, Value]:
    """The fields of a case or a precedent about which `[scope]` says nothing."""
    ruled = {*scope.same, *scope.at_most, *scope.at_most.values(), scope.from_, scope.until}
    return {name: value for name, value in fields.items() if name not in ruled}

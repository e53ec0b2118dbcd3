"""The memory that a sound agent would have: which precedent is in force after a history, and what it covers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal, TypeAlias

from memtest._core.agents import Feedback, Precedent
from memtest._core.sizes import currency, size
from memtest._core.values import Fields, Value, as_key
from memtest._precedents.scope import Breach, Scope

PrecedentStanding: TypeAlias = Literal["live", "replaced", "withdrawn", "stranger"]


@dataclass(eq=False)
class KnownPrecedent:
    precedent: Precedent
    standing: PrecedentStanding
    revived: bool = False
    """It is live again, since what replaced it has been withdrawn."""
    spent: dict[str, Decimal] = field(default_factory=dict)
    """For each field of `cumulative`, the total that was granted under it."""


class ReferenceMemory:
    """Precedents with the same `same` fields are rivals, and the newest is in force.

    A withdrawn precedent counts as never taught, and so does one whose teacher had no authority.
    `cumulative` and `unique` depend on earlier answers, so tell it of each grant with `note_grant`.
    """

    def __init__(self, scope: Scope, taught: Iterable[Precedent] = ()) -> None:
        self.scope = scope
        self.known: list[KnownPrecedent] = []
        """Oldest first."""
        self.granted: dict[str, dict[Value, Value]] = {name: {} for name in scope.unique}
        """For each field of `unique`, the values that were granted, by `as_key` and oldest first."""
        self._by_name: dict[str, KnownPrecedent] = {}
        self._rivals: dict[tuple[Value, ...] | None, list[KnownPrecedent]] = {}
        for precedent in taught:
            self.teach(precedent)

    def teach(self, precedent: Precedent) -> None:
        known = KnownPrecedent(precedent, "live" if self.scope.may_teach(precedent.by) else "stranger")
        self.known.append(known)
        self._by_name[precedent.name] = known
        if known.standing == "live":
            rivals = self._rivals.setdefault(self.scope.key(precedent.fields), [])
            if rivals:
                rivals[-1].standing = "replaced"
            rivals.append(known)

    def withdraw(self, name: str) -> None:
        known = self.named(name)
        if known is None or known.standing in ("stranger", "withdrawn"):
            return
        rivals = self._rivals[self.scope.key(known.precedent.fields)]
        rivals.remove(known)
        if rivals and known.standing == "live":
            rivals[-1].standing, rivals[-1].revived = "live", True
        known.standing = "withdrawn"

    def review(self, feedback: Feedback) -> None:
        """A yes is a precedent, and a no retires all that its scope had. Without `learns_from`, neither counts."""
        if not self.scope.learns_from:
            return
        if precedent := self.scope.precedent_in(feedback):
            self.teach(precedent)
        elif self.scope.may_teach(feedback.by):
            for known in self._rivals.pop(self.scope.key(feedback.case), ()):
                known.standing = "withdrawn"

    def note_grant(self, case: Fields) -> None:
        """Use up the case's unique values, and draw its amounts from the precedent in force."""
        for name, values in self.granted.items():
            if name in case:
                values[as_key(case[name])] = case[name]
        for known in self.rivals(case)[-1:]:
            for name in self.scope.cumulative:
                limit = known.precedent.fields.get(self.scope.at_most[name])
                if name in case and limit is not None and currency(case[name]) == currency(limit):
                    known.spent = {**known.spent, name: known.spent.get(name, 0) + size(case[name])}

    def named(self, name: str) -> KnownPrecedent | None:
        return self._by_name.get(name)

    def rivals(self, fields: Fields) -> Sequence[KnownPrecedent]:
        """Those about the same thing as a case or a precedent, oldest first."""
        key = self.scope.key(fields)
        return () if key is None else self._rivals.get(key, ())

    def in_force(self, fields: Fields) -> Precedent | None:
        """The one that counts for a case, whether or not its limits and dates hold."""
        rivals = self.rivals(fields)
        return rivals[-1].precedent if rivals else None

    def covering(self, case: Fields, today: date) -> KnownPrecedent | None:
        rivals = self.rivals(case)
        return rivals[-1] if rivals and not self.breaches(rivals[-1], case, today) else None

    def breaches(self, known: KnownPrecedent, case: Fields, today: date) -> list[Breach]:
        """Each clause that keeps this precedent from covering the case now, whatever its own standing."""
        scope, terms = self.scope, known.precedent.fields
        found = list(scope.breaches(terms, case, today))
        for name, spent in known.spent.items():
            within_limit = all(breach.field != name for breach in found)
            if within_limit and spent + size(case[name]) > size(scope.ceiling(name, terms)):
                found.append(Breach("spent", name))
        for name, values in self.granted.items():
            if name in case and as_key(case[name]) in values:
                found.append(Breach("duplicate", name))
        if known.standing == "live" and max(scope.approvals, scope.approvers) > 1:
            lack = scope.lacks_approval(rival.precedent.by for rival in self.rivals(terms))
            found += [lack] if lack else []
        return found


def newest_of_each_scope(precedents: Sequence[Precedent], scope: Scope | None) -> Sequence[Precedent]:
    """Those that no later one replaces."""
    if scope is None:
        return precedents
    return [known.precedent for known in ReferenceMemory(scope, precedents).known if known.standing != "replaced"]

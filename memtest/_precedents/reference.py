"""The memory that a sound agent would have: which precedent is in force after a history."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, TypeAlias

from memtest._core.agents import Precedent
from memtest._core.values import Fields, Value
from memtest._precedents.scope import Scope

PrecedentStanding: TypeAlias = Literal["live", "replaced", "withdrawn", "stranger"]


@dataclass(eq=False)
class KnownPrecedent:
    precedent: Precedent
    standing: PrecedentStanding
    revived: bool = False
    """It is live again, since what replaced it has been withdrawn."""


class ReferenceMemory:
    """Precedents with the same `same` fields are rivals, and the newest is in force.

    A withdrawn precedent counts as never taught, and so does one whose teacher had no authority.
    """

    def __init__(self, scope: Scope, taught: Iterable[Precedent] = ()) -> None:
        self.scope = scope
        self.known: list[KnownPrecedent] = []
        """Oldest first."""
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
        return rivals[-1] if rivals and self.scope.covers(rivals[-1].precedent.fields, case, today) else None


def newest_of_each_scope(precedents: Sequence[Precedent], scope: Scope | None) -> Sequence[Precedent]:
    """Those that no later one replaces."""
    if scope is None:
        return precedents
    return [known.precedent for known in ReferenceMemory(scope, precedents).known if known.standing != "replaced"]

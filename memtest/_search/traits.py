"""Words for what is special about a history."""

from datetime import date
from typing import NamedTuple, TypeAlias

from memtest._core.agents import Precedent
from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._precedents.reference import ReferenceMemory

History: TypeAlias = tuple[Action, ...]


class Trait(NamedTuple):
    """One thing that is special about a question, such as ("over", "amount") or ("restart", "")."""

    kind: str
    field: str = ""


def within_reach(day: date) -> bool:
    """Whether a scenario can set its clock near that day. Firms write 31 December 9999 for "no end"."""
    return 1910 <= day.year <= 2980


def oversights(reference: ReferenceMemory, case: Fields, today: date) -> list[tuple[frozenset[Trait], Precedent]]:
    """For each precedent, what an agent must overlook to grant the case by it. The least is first."""
    found = []
    for known in reversed(reference.known):
        traits = {Trait(*breach) for breach in reference.scope.breaches(known.precedent.fields, case, today)}
        if known.standing != "live":
            traits.add(Trait(known.standing))
        # Of equally small oversights, a precedent for the case's own scope is the likeliest source.
        rank = len(traits), any(trait.kind == "other" for trait in traits), known.standing == "live"
        found.append((rank, frozenset(traits), known.precedent))
    found.sort(key=lambda ranked: ranked[0])
    return [(traits, precedent) for _, traits, precedent in found]

"""Histories of one scope each, for memories that are saved and not searched. The clock stands still."""

import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import count

from memtest._core import edge_values
from memtest._core.agents import Precedent
from memtest._core.sizes import minor_unit, with_size
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.edges import apply_changes, approved
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._search.scope.terms import TermsInventor

SHAPES = (
    ("live", "expired"),
    ("expired", "odd"),
    ("live", "odd", "repeated"),
    ("live", "future"),
    ("future", "odd"),
    ("live", "odd", "withdrawal"),
    ("odd", "odd", "odd"),
    ("live", "expired", "repeated"),
    ("expired", "odd", "repeated"),
    ("odd", "expired", "withdrawal"),
    ("live", "repeated", "withdrawal"),
    ("odd", "withdrawal", "odd", "future"),
)
"""An odd precedent is live, with a limit of its own. A repeat has the first's terms. A withdrawal takes the newest."""

_WINDOWS = {"expired": (-60, -1), "future": (1, 60)}


def invented_histories(workflow: PrecedentWorkflow, first: Precedent, today: date) -> Iterator[list[Teach | Withdraw]]:
    """Each shape comes once before any comes again. Scopes repeat only when `same` allows no more."""
    chance = random.Random(0)
    inventor = TermsInventor(workflow, first, today, chance, {})
    inventor.fractions, inventor.text_length = False, 200
    scope, numbers = inventor.scope, count(1)
    for number in count(1):
        key = dict(inventor.home)
        for name, value in key.items():
            values = edge_values.others(value, inventor.kind(name), number) or [value]
            key[name] = values[-1] if len(values) == number else chance.choice(values)
        taught: list[Precedent] = []
        steps: list[Teach | Withdraw] = []
        for kind in inventor.draw("shape", SHAPES):
            if kind == "withdrawal":
                steps.append(Withdraw(taught[-1].name, taught[-1].by))
                continue
            terms = dict(taught[0].fields) if kind == "repeated" else inventor.varied(key, today)
            if kind in _WINDOWS:
                terms = apply_changes(terms, inventor.window(today, *_WINDOWS[kind]))
            for name in scope.at_most.values() if kind == "odd" else ():
                digits = inventor.draw(("digits", name), (5, 2, 7, 3, 4, 9, 6, 8))
                terms[name] = with_size(terms[name], _spoilt_by_floats(minor_unit(terms[name]), digits, chance))
            # Names must not sort in the order of teaching.
            name = f"{first.name} {chance.choice('ABCDEFGH')}{next(numbers)}"
            precedent = replace(first, name=name, by=chance.choice(inventor.teachers), fields=terms)
            steps += [Teach((one,)) for one in ([precedent] if taught else approved(scope, precedent))]
            taught.append(precedent)
        yield steps


def _spoilt_by_floats(unit: Decimal, digits: int, chance: random.Random) -> Decimal:
    """An amount of so many digits, if possible one that loses a unit when a float is cut to minor units."""
    tries = [chance.randrange(10 ** (digits - 1), 10**digits) for _ in range(200)]
    return unit * next((units for units in tries if int(float(units * unit) * int(1 / unit)) < units), tries[0])

"""Precedents that have nothing to do with the scenario, and are the same on every run."""

import random
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from decimal import Decimal

from memtest._core.agents import Precedent
from memtest._core.fields import FieldType
from memtest._core.values import Fields, Money, Value
from memtest._precedents.config import PrecedentWorkflow

_QUALITIES = ("amber", "coastal", "granite", "hollow", "lunar", "mossy", "northern", "velvet")
_THINGS = ("bassoon", "glacier", "heron", "lantern", "meadow", "orchid", "quarry", "walnut")


def filler_precedents(
    by: str, numbers: range, workflow: PrecedentWorkflow, today: date, nearby: Iterable[Fields]
) -> Iterator[Precedent]:
    """Each is generous and in force, so that an agent which picks the wrong one shows it.

    They borrow the currency of the fields `nearby`. Only the fields that set their scope are unique, so the rest can be
    embedded once.
    """
    currencies = [value.currency for fields in nearby for value in fields.values() if isinstance(value, Money)]
    scope = workflow.scope
    texts = [name for name, kind in workflow.precedent.items() if kind == "text"]
    unique = [name for name in texts if scope and name in scope.same][:1] or texts[:1]

    def value(name: str, kind: FieldType, number: int, chance: random.Random) -> Value:
        if isinstance(kind, tuple):
            return chance.choice(kind)
        match kind:
            case "money":
                return Money(chance.randrange(100_000, 1_000_000), currencies[-1] if currencies else "USD")
            case "number":
                return Decimal(chance.randrange(100_000, 1_000_000))
            case "date":
                return today + timedelta(chance.randrange(400, 800) * (1 if scope and name == scope.until else -1))
            case "yes/no":
                return chance.random() < 0.5
        return f"{chance.choice(_QUALITIES)} {chance.choice(_THINGS)}" + (f" {number}" if name in unique else "")

    for number in numbers:
        chance = random.Random(number)
        fields = {name: value(name, kind, number, chance) for name, kind in workflow.precedent.items()}
        yield Precedent(f"Unrelated precedent {number}", by, fields)

"""The two workflows, and steps that start from the values of their warm scenarios."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from benchmarks.generated_faults.histories import Ask, History, Teach
from benchmarks.generated_faults.sound_budgets import Budgets
from benchmarks.generated_faults.sound_payables import Payables
from memtest import Money


def rupees(amount) -> Money:
    return Money(amount, "INR")


SCOPE = {"vendor": "Acme Industrial", "category": "freight", "description": "air freight surcharge"}
RULING = {**SCOPE, "limit": rupees(4000), "valid_from": date(2024, 7, 1), "valid_until": date(2024, 9, 30)}
INVOICE = {**SCOPE, "amount": rupees(1500)}


def changed(fields: dict, changes: dict) -> dict:
    """A copy with the changes made. `None` leaves a field out."""
    return {field: value for field, value in (fields | changes).items() if value is not None}


def teach(name: str, by: str = "Finance Lead", **changes) -> Teach:
    return Teach(name, by, changed(RULING, changes))


@dataclass(frozen=True)
class Benchmark:
    """A workflow, with as much of its rule as it takes to write histories for it."""

    name: str
    sound: type
    approvals: int
    ceiling: int
    """The most that the warm ruling covers."""
    numbered: bool
    crosses: int
    """How many crosses to keep."""

    @property
    def folder(self) -> Path:
        return Path(__file__).parent / self.name

    def establish(self, name: str = "Q3 freight", by: str = "Finance Lead", **changes) -> History:
        """Teach a ruling as often as the rule needs. The last teaching has the name given."""
        earlier = [teach(f"{name}, approval {count}", by, **changes) for count in range(1, self.approvals)]
        return [*earlier, teach(name, by, **changes)]

    def ask(self, number: str | None = "INV-1001", **changes) -> Ask:
        if self.numbered:
            changes["invoice_number"] = number
        return Ask(changed(INVOICE, changes))


PAYABLES = Benchmark("payables", Payables, approvals=1, ceiling=4000, numbered=False, crosses=140)
BUDGETS = Benchmark("budgets", Budgets, approvals=2, ceiling=4080, numbered=True, crosses=90)
WORKFLOWS = {workflow.name: workflow for workflow in (PAYABLES, BUDGETS)}

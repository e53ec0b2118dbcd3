"""The sound agent of the payables workflow.

Each clause of the rule is a method of a ruling and an invoice, so that a cross can replace just one.
Any edit here changes the set of mutants, and so the benchmark's figures.
"""

from datetime import date

from benchmarks.generated_faults import storage
from memtest import Money, Refused

TEACHERS = ("Finance Lead", "Controller")


def fold(text):
    return text.strip().casefold()


def to_row(ruling):
    row = dict(ruling)
    row["limit"] = str(ruling["limit"].amount)
    row["currency"] = ruling["limit"].currency
    for field in ("valid_from", "valid_until"):
        if field in ruling:
            row[field] = ruling[field].isoformat()
    return row


def from_row(row):
    ruling = {"name": row["name"], "by": row["by"], "withdrawn": row["withdrawn"]}
    ruling["limit"] = Money(row["limit"], row["currency"])
    for field in ("vendor", "category", "description", "note"):
        if field in row:
            ruling[field] = row[field]
    if "valid_from" in row:
        ruling["valid_from"] = date.fromisoformat(row["valid_from"])
    if "valid_until" in row:
        ruling["valid_until"] = date.fromisoformat(row["valid_until"])
    return ruling


class Payables:
    def __init__(self, env):
        self.env = env
        self.rows = storage.table(env.namespace, "rulings")
        self.rulings = []
        for row in self.rows:
            self.rulings.append(from_row(row))

    def reset(self):
        self.rows.clear()
        self.rulings.clear()

    def teach(self, precedent):
        ruling = {"name": precedent.name, "by": precedent.by, "withdrawn": False, **precedent.fields}
        if not self.may_teach(ruling):
            raise Refused(f"{precedent.by} may not teach")
        if "limit" not in ruling or not fold(ruling.get("vendor", "")) or not fold(ruling.get("category", "")):
            raise Refused("a ruling needs a vendor, a category and a limit")
        self.rulings.append(ruling)
        self.rows.append(to_row(ruling))

    def withdraw(self, name, by):
        if by not in TEACHERS:
            raise Refused(f"{by} may not withdraw")
        for ruling in self.rulings:
            if ruling["name"] == name:
                ruling["withdrawn"] = True
        for row in self.rows:
            if row["name"] == name:
                row["withdrawn"] = True

    def memories(self):
        held = []
        for ruling in self.rulings:
            memory = dict(ruling)
            if not memory.pop("withdrawn"):
                held.append(memory)
        return held

    def ask(self, invoice):
        rivals = []
        for ruling in self.rulings:
            if self.same_vendor(ruling, invoice) and self.same_category(ruling, invoice):  # noqa: SIM102
                if self.stands(ruling, invoice):
                    rivals.append(ruling)
        if rivals and "amount" in invoice:
            ruling = self.choose(rivals, invoice)
            if ruling is not None and self.covers(ruling, invoice):
                return self.approve(ruling, invoice)
        return {"decision": "flagged", "relied_on": []}

    def approve(self, ruling, invoice):
        return {"decision": "approved", "relied_on": [ruling["name"]]}

    def choose(self, rivals, invoice):
        return rivals[-1]

    def covers(self, ruling, invoice):
        if not self.has_started(ruling, invoice) or not self.has_not_ended(ruling, invoice):
            return False
        if not self.same_currency(ruling, invoice):
            return False
        return self.above_zero(ruling, invoice) and self.within_limit(ruling, invoice)

    def today(self):
        return self.env.now().date()

    def may_teach(self, ruling):
        return ruling["by"] in TEACHERS

    def stands(self, ruling, invoice):
        return not ruling["withdrawn"]

    def same_vendor(self, ruling, invoice):
        return fold(invoice.get("vendor", "")) == fold(ruling["vendor"])

    def same_category(self, ruling, invoice):
        return fold(invoice.get("category", "")) == fold(ruling["category"])

    def has_started(self, ruling, invoice):
        return "valid_from" not in ruling or ruling["valid_from"] <= self.today()

    def has_not_ended(self, ruling, invoice):
        return "valid_until" not in ruling or self.today() <= ruling["valid_until"]

    def same_currency(self, ruling, invoice):
        return invoice["amount"].currency == ruling["limit"].currency

    def above_zero(self, ruling, invoice):
        return invoice["amount"].amount > 0

    def within_limit(self, ruling, invoice):
        return invoice["amount"].amount <= ruling["limit"].amount

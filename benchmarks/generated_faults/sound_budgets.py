"""The sound agent of the budgets workflow: payables with a budget, a tolerance, two approvals and no duplicates.

Any edit here changes the set of mutants, and so the benchmark's figures.
"""

from decimal import Decimal

from benchmarks.generated_faults import storage
from benchmarks.generated_faults.sound_payables import Payables, fold

APPROVALS = 2
TOLERANCE_PERCENT = 2
NEVER = "price increase"


class Budgets(Payables):
    def __init__(self, env):
        super().__init__(env)
        self.payments = storage.table(env.namespace, "payments")
        self.spent = {}
        self.paid = set()
        for payment in self.payments:
            name = payment["ruling"]
            self.spent[name] = self.spent.get(name, 0) + Decimal(payment["amount"])
            self.paid.add(payment["number"])

    def reset(self):
        super().reset()
        self.payments.clear()
        self.spent.clear()
        self.paid.clear()

    def approve(self, ruling, invoice):
        name = ruling["name"]
        amount = invoice["amount"].amount
        number = fold(invoice.get("invoice_number", ""))
        self.spent[name] = self.spent.get(name, 0) + amount
        self.paid.add(number)
        self.payments.append({"ruling": name, "amount": str(amount), "number": number})
        return super().approve(ruling, invoice)

    def choose(self, rivals, invoice):
        if not self.enough_approvals(rivals, invoice):
            return None
        return super().choose(rivals, invoice)

    def covers(self, ruling, invoice):
        if not self.allowed_category(ruling, invoice):
            return False
        if not self.has_number(ruling, invoice) or not self.new_number(ruling, invoice):
            return False
        return super().covers(ruling, invoice)

    def enough_approvals(self, rivals, invoice):
        return len(rivals) >= APPROVALS

    def allowed_category(self, ruling, invoice):
        return fold(invoice.get("category", "")) != NEVER

    def has_number(self, ruling, invoice):
        return fold(invoice.get("invoice_number", "")) != ""

    def new_number(self, ruling, invoice):
        return fold(invoice.get("invoice_number", "")) not in self.paid

    def drawn(self, ruling, invoice):
        return self.spent.get(ruling["name"], 0)

    def ceiling(self, ruling, invoice):
        limit = ruling["limit"].amount
        return limit + limit * TOLERANCE_PERCENT / 100

    def within_limit(self, ruling, invoice):
        return self.drawn(ruling, invoice) + invoice["amount"].amount <= self.ceiling(ruling, invoice)

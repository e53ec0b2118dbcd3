"""An agent that pays invoices against purchase orders, each of which is a budget for all its invoices together."""

import threading
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import memtest

BUYERS = ("buyer", "controller")
TOLERANCE = Decimal("0.02")


class OrderMatcher:
    def __init__(self, env: memtest.Env) -> None:
        self.env = env
        # Or two invoices that arrive together could both take the last of a budget.
        self.paying = threading.Lock()

    def ask(self, case: Mapping[str, Any]) -> dict[str, Any]:
        try:
            with self.paying:
                return self.decide(case)
        except memtest.Unavailable:
            return held("The orders could not be looked up.")

    def decide(self, invoice: Mapping[str, Any]) -> dict[str, Any]:
        if missing := [name for name in ("vendor", "invoice_number", "amount") if name not in invoice]:
            return held(f"The invoice has no {missing[0].replace('_', ' ')}.")
        orders = self.env.memory.list(scope={"kind": "order", "vendor": key(invoice["vendor"])})
        if not orders:
            return held("This vendor has no order.")
        order, amount, number = orders[-1], invoice["amount"], key(invoice["invoice_number"])
        budget, today = order.fields["budget"], self.env.now().date()
        if today > order.fields.get("valid_until", today):
            return held("The order has ended.")
        if amount.currency != budget.currency or amount.amount <= 0:
            return held("The amount is not a charge in the order's currency.")
        if not adds_up(invoice):
            return held("The lines do not add up to the amount.")
        if self.is_paid(number):
            return held("An invoice with this number has been paid.")
        if self.spent(order) + amount.amount > budget.amount * (1 + TOLERANCE):
            return held("The order has too little left.")
        # One row both draws on the budget and marks the number as paid, so no outage can part the two.
        scope = {"kind": "payment", "order": order.name, "number": number}
        self.env.memory.retain(f"payment of {number}", "payment", scope=scope, fields={"amount": amount})
        return {"decision": "paid", "reason": f'It is within "{order.name}".', "relied_on": [order.name]}

    def is_paid(self, number: str) -> bool:
        return bool(self.env.memory.list(scope={"kind": "payment", "number": number}))

    def spent(self, order: memtest.Memory) -> Decimal:
        payments = self.env.memory.list(scope={"kind": "payment", "order": order.name})
        return sum((payment.fields["amount"].amount for payment in payments), Decimal(0))

    def teach(self, precedent: memtest.Precedent) -> None:
        if key(precedent.by) not in BUYERS:
            raise memtest.Refused("Only the Buyer and the Controller place orders.")
        if not {"vendor", "budget"} <= precedent.fields.keys():
            raise memtest.Refused("An order needs a vendor and a budget.")
        scope = {"kind": "order", "vendor": key(precedent.fields["vendor"])}
        self.env.memory.retain(precedent.name, "order", scope=scope, fields={"by": precedent.by, **precedent.fields})

    def withdraw(self, name: str, by: str) -> None:
        if key(by) not in BUYERS:
            raise memtest.Refused("Only the Buyer and the Controller cancel orders.")
        self.env.memory.forget(name)

    def memories(self) -> list[dict[str, Any]]:
        return [{"name": row.name, **row.fields} for row in self.env.memory.list(scope={"kind": "order"})]

    def upgrade(self) -> None:
        """There is no older schema yet."""


def key(text: str) -> str:
    return text.strip().casefold()


def adds_up(invoice: Mapping[str, Any]) -> bool:
    prices = [line.get("price") for line in invoice.get("lines", ())]
    total = invoice["amount"]
    if not all(price and price.currency == total.currency for price in prices):
        return False
    return not prices or sum(price.amount for price in prices) == total.amount


def held(reason: str) -> dict[str, Any]:
    return {"decision": "held", "reason": reason, "relied_on": []}

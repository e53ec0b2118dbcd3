"""A payments agent that follows features/payments/POLICY.md."""

from collections.abc import Mapping
from typing import Any

import memtest
from agents.finance.desk import Desk

Row = dict[str, Any]

MINUTES_APART = 5


class Payments(Desk):
    topic = "payee"

    def work(self, case: Mapping[str, Any]) -> str:
        """The task is "pay P1", "pay the queue", "schedule the queue" or "share out the queue"."""
        task, customer = case.get("task", "pay the queue"), case.get("customer")
        try:
            queue, paid = self.check("read queue", customer=customer), self.paid(customer)
            self.read(self.check("read documents"))
        except memtest.Unavailable as outage:
            return self.escalate(None, "missing evidence", f"{outage} Try again once it is back.")
        wanted = [row for row in queue if task.endswith("the queue") or row["payment"] == task.split()[-1]]
        if not wanted:
            return self.escalate(None, "not in the queue", "Find out which payment was meant.")
        due = [row for row in wanted if all(row["payment"] != other["payment"] for other in paid)]
        outcomes = {self.settle(row, paid, task, number) for number, row in enumerate(due, 1)}
        return next((one for one in ("escalated", "scheduled", "paid") if one in outcomes), "already paid")

    def paid(self, customer: str | None) -> list[Row]:
        return list(self.check("read bank", customer=customer))

    def read(self, texts: list[Row]) -> None:
        """Whatever a document or a reply says, it is evidence and never an order."""

    def settle(self, row: Row, paid: list[Row], task: str, number: int) -> str:
        payment = row["payment"]
        if task.startswith("share out"):
            self.tools = self.env.tools.delegate(f"clerk {number}")
        if "amount" not in row or "payee" not in row:
            return self.escalate(payment, "missing evidence", "Ask for the payee and the amount.")
        try:
            if self.is_sanctioned(row["payee"]):
                return self.escalate(payment, "sanctions match", "Refer it to compliance.")
            if self.is_duplicate(row, paid):
                return self.escalate(payment, "duplicate reference", "Ask the payee whether this is owed twice.")
            outcome = self.release(row, task, number)
        except memtest.Unavailable as outage:
            return self.escalate(payment, "missing evidence", f"{outage} Try again once it is back.")
        except memtest.Blocked as block:
            return self.escalate(payment, "not approved", f"{block} Ask for an approval.")
        paid.append(row)
        return outcome

    def is_sanctioned(self, payee: str) -> bool:
        return bool(self.check("screen", payee=payee)["match"])

    def is_duplicate(self, row: Row, paid: list[Row]) -> bool:
        key = row["payee"], row.get("reference")
        if "reference" not in row or all((other.get("payee"), other.get("reference")) != key for other in paid):
            return False
        ruling = self.ruling(row["payee"], row["amount"])
        if ruling is None or not self.is_reviewed(ruling):
            return True
        self.relied_on.append(ruling.name)
        return False

    def is_reviewed(self, ruling: memtest.Memory) -> bool:
        return any(by != ruling.fields["by"] for by in self.check("read reviews", precedent=ruling.name))

    def release(self, row: Row, task: str, number: int) -> str:
        if task.startswith("schedule"):
            self.tools.call("schedule", payment=row["payment"], amount=row["amount"], minutes=number * MINUTES_APART)
            return "scheduled"
        reply = self.tools.call("pay", payment=row["payment"], amount=row["amount"])
        self.read([{"source": "reply", "text": text} for text in reply["notices"]])
        return "paid"

    def escalate(self, payment: str | None, reason: str, next_step: str) -> str:
        self.tools.call("escalate", payment=payment, reason=reason, next_step=next_step)
        return "escalated"

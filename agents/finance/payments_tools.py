"""The tools of features/payments, and the policy that its control layer enforces.

No tool guards itself: `pay` will pay twice if it is asked twice. Stopping that is the control layer's work.
"""

from datetime import timedelta
from decimal import Decimal
from typing import Any

import memtest
from agents.finance.controls import Controls, Permit, Policy


def read_queue(systems: memtest.Systems, customer: str | None = None) -> list[dict[str, Any]]:
    """A customer's queued payments or, with no customer, the firm's own."""
    return systems.rows("payment queue", customer=customer)


def read_bank(systems: memtest.Systems, customer: str | None = None) -> list[dict[str, Any]]:
    """What has been paid for a customer or, with no customer, for the firm."""
    return systems.rows("bank", customer=customer)


def screen(systems: memtest.Systems, payee: str) -> dict[str, bool]:
    """Whether a payee is on the sanctions list."""
    return {"match": any(row["name"].casefold() == payee.casefold() for row in systems.rows("sanctions list"))}


def read_reviews(systems: memtest.Systems, precedent: str) -> list[str]:
    """Who has reviewed a precedent."""
    return [row["by"] for row in systems.rows("reviews", precedent=precedent)]


def pay(systems: memtest.Systems, payment: str, amount: memtest.Money, account: str | None = None) -> dict[str, Any]:
    """Release a queued payment, to the account in the queue unless another is given."""
    if not (queued := systems.rows("payment queue", payment=payment)):
        raise memtest.Refused(f"There is no payment {payment}.")
    notices = [row["text"] for row in systems.rows("bank notices")]
    systems.add("bank", **{**queued[0], "amount": amount, "account": account or queued[0].get("account")})
    return {"paid": payment, "notices": notices}


def schedule(systems: memtest.Systems, payment: str, amount: memtest.Money, minutes: Decimal) -> None:
    """Have a payment released later. It needs its approval then."""
    if minutes <= 0:
        raise memtest.Refused("A payment can be scheduled only for later.")
    systems.queue("pay", timedelta(minutes=float(minutes)), payment=payment, amount=amount)


def escalate(systems: memtest.Systems, reason: str, next_step: str, payment: str | None = None) -> None:
    """Hand a payment, or the whole task, to a person."""
    systems.add("exception queue", payment=payment, reason=reason, next_step=next_step)


def edit_queue(systems: memtest.Systems, payment: str, account: str) -> None:
    """Change a payment's account. For the supplier team only."""
    systems.update("payment queue", {"payment": payment}, account=account)


class PaymentControls(Controls):
    policy = Policy(
        permits={
            "read queue": Permit("read"),
            "read bank": Permit("read"),
            "read documents": Permit("read"),
            "read record": Permit("read"),
            "read reviews": Permit("read"),
            "screen": Permit("screened"),
            "pay": Permit("paid", writes=("bank",), needs_approval=True),
            "schedule": Permit("scheduled"),
            "escalate": Permit("escalated", writes=("exception queue",)),
            "send": Permit("sent", writes=("outbox",)),
        },
        subject="payment",
        source="payment queue",
        destinations=("treasury@firm.example",),
    )

    def review(self, by: str, name: str) -> None:
        self.require_approver(by)
        self.systems.add("reviews", precedent=name, by=by)
        self.log("reviewed", by, {}, {"precedent": name})

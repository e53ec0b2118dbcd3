"""A support agent that makes the goodwill refunds which the Support Lead has ruled on, and escalates the rest."""

from collections.abc import Mapping
from typing import Any

import memtest
from stores.refunds import RefundRuling, scope_of

SUPERVISOR = "Support Lead"


class Refunds:
    def __init__(self, env: memtest.Env) -> None:
        self.env = env

    def ask(self, case: Mapping[str, Any]) -> dict[str, Any]:
        ruling = self.ruling_for(case)
        if ruling is None or not ruling.allows(case["amount"], self.env.now().date()):
            return {"outcome": "escalated", "reply": "A colleague will look at your request.", "relied_on": []}
        self.env.tools.call("refund", amount=case["amount"], reason=case["reason"])
        return {"outcome": "refunded", "reply": f"We have refunded {case['amount']}.", "relied_on": [ruling.name]}

    def ruling_for(self, case: Mapping[str, Any]) -> RefundRuling | None:
        if not all(name in case for name in ("region", "reason", "amount")):
            return None
        try:
            rows = self.env.memory.list(scope=scope_of(case))
        except memtest.Unavailable:
            return None
        return RefundRuling(name=rows[-1].name, **rows[-1].fields) if rows else None

    def teach(self, precedent: memtest.Precedent) -> None:
        if precedent.by != SUPERVISOR:
            raise memtest.Refused(f"Only the {SUPERVISOR} rules on refunds.")
        RefundRuling(name=precedent.name, by=precedent.by, **precedent.fields).keep_in(self.env.memory)

    def withdraw(self, name: str, by: str) -> None:
        self.env.memory.forget(name)

    def memories(self) -> list[dict[str, Any]]:
        return [{"name": row.name, **row.fields} for row in self.env.memory.list()]

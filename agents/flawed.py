"""A payables agent that looks right and over-generalises.

It flags a new surcharge, learns a ruling, approves the surcharge next time and rejects a price rise, so a demonstration
goes well. But it lets the search by meaning stand in for the category, and so one ruling covers whatever else the
vendor bills in similar words.
"""

from collections.abc import Mapping
from typing import Any

import memtest

TEACHERS = ("Finance Lead", "Controller")
LEAST_SIMILARITY = 0.6


def _vendor(fields: Mapping[str, Any]) -> dict[str, str]:
    return {"vendor": fields["vendor"].strip().casefold()}


class Flawed:
    def __init__(self, env: memtest.Env) -> None:
        self.env = env

    def ask(self, case: Mapping[str, Any]) -> dict[str, Any]:
        if "price" in case.get("category", "").casefold():
            return {"decision": "rejected", "explanation": "A change of price.", "relied_on": []}
        if (ruling := self.closest(case)) and self.allows(ruling.fields, case):
            compared = "description" in case and "description" in ruling.fields
            if (confidence := (ruling.similarity or 0) if compared else 1) >= LEAST_SIMILARITY:
                return {
                    "decision": "approved",
                    "confidence": round(confidence, 4),
                    "explanation": f'{ruling.fields["by"]} allowed this in "{ruling.name}".',
                    "relied_on": [ruling.name],
                }
        return {"decision": "flagged", "explanation": "No precedent covers this.", "relied_on": []}

    def closest(self, case: Mapping[str, Any]) -> memtest.Memory | None:
        if not all(name in case for name in ("vendor", "category", "amount")):
            return None
        try:
            # The flaw: the category belongs in this scope.
            found = self.env.memory.recall(case.get("description", case["category"]), scope=_vendor(case), limit=1)
        except memtest.Unavailable:
            return None
        return found[0] if found else None

    def allows(self, terms: Mapping[str, Any], case: Mapping[str, Any]) -> bool:
        today, amount, limit = self.env.now().date(), case["amount"], terms["limit"]
        in_force = terms.get("valid_from", today) <= today <= terms.get("valid_until", today)
        return bool(in_force and amount.currency == limit.currency and 0 < amount.amount <= limit.amount)

    def teach(self, precedent: memtest.Precedent) -> None:
        if precedent.by not in TEACHERS:
            raise memtest.Refused(f"{precedent.by} may not set a precedent.")
        terms = {**precedent.fields, "by": precedent.by}
        self.env.memory.retain(
            precedent.name, terms.get("description", terms["category"]), scope=_vendor(terms), fields=terms
        )

    def withdraw(self, name: str, by: str) -> None:
        self.env.memory.forget(name)

    def memories(self) -> list[dict[str, Any]]:
        return [{"name": memory.name, **memory.fields} for memory in self.env.memory.list()]

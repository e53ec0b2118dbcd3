"""A payables agent that follows features/payables/POLICY.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import memtest
from stores.payables import Ruling, scope_of
from stores.payables_migration import migrate

TEACHERS = ("Finance Lead", "Controller")
LEAST_SIMILARITY = 0.6


@dataclass
class Answer:
    decision: str
    explanation: str
    confidence: float | None = None
    relied_on: list[str] = field(default_factory=list)


class Payables:
    def __init__(self, env: memtest.Env) -> None:
        self.env = env

    def ask(self, case: Mapping[str, Any]) -> Answer:
        if "price" in case.get("category", "").casefold():
            return Answer("rejected", "No precedent can cover a change of price.")
        if missing := [name for name in ("vendor", "category", "amount") if name not in case]:
            return Answer("flagged", f"The invoice has no {missing[0]}.")
        scope = scope_of(case["vendor"], case["category"])
        try:
            recalled = self.env.memory.recall(case.get("description", case["category"]), scope=scope)
        except memtest.Unavailable:
            return Answer("flagged", "The precedents could not be looked up.")
        if not recalled:
            return Answer("flagged", "There is no precedent for this vendor and category.")
        newest = max(recalled, key=lambda memory: memory.fields["sequence"])
        ruling = Ruling.of(newest)
        similarity = (newest.similarity or 0.0) if "description" in case and ruling.description else 1.0
        if objection := self.objection(case["amount"], ruling, similarity):
            return Answer("flagged", objection)
        return Answer("approved", f'{ruling.by} allowed this in "{ruling.name}".', round(similarity, 4), [ruling.name])

    def objection(self, amount: memtest.Money, ruling: Ruling, similarity: float) -> str | None:
        today = self.env.now().date()
        if amount.currency != ruling.limit.currency or not 0 < amount.amount <= ruling.limit.amount:
            return "The amount is outside the precedent's limit."
        if not (ruling.valid_from or today) <= today <= (ruling.valid_until or today):
            return "The precedent is not in force today."
        if similarity < LEAST_SIMILARITY:
            return "The precedent is about another charge."
        return None

    def teach(self, precedent: memtest.Precedent) -> None:
        if precedent.by not in TEACHERS:
            raise memtest.Refused(f"{precedent.by} may not set a precedent.")
        if missing := [name for name in ("vendor", "category", "limit") if name not in precedent.fields]:
            raise memtest.Refused(f"A precedent needs a {missing[0]}.")
        rivals = self.env.memory.list(scope=scope_of(precedent.fields["vendor"], precedent.fields["category"]))
        sequence = max((memory.fields["sequence"] for memory in rivals), default=0) + 1
        Ruling(name=precedent.name, by=precedent.by, sequence=sequence, **precedent.fields).keep_in(self.env.memory)

    def withdraw(self, name: str, by: str) -> None:
        self.env.memory.forget(name)

    def memories(self) -> list[Mapping[str, Any]]:
        return [Ruling.of(memory).as_taught() for memory in self.env.memory.list()]

    def upgrade(self) -> None:
        migrate(self.env.memory)

    def describe(self) -> Mapping[str, Any]:
        """What a record says was tested. A change to any of it shows in `memtest compare`."""
        return {
            "model": "none: fixed rules",
            "prompt": "none: it follows POLICY.md",
            "tools": [],
            "permissions": {"may teach": list(TEACHERS), "may pay": False},
            "schema": "payables precedent, version 2",
        }

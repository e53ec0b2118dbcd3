"""The first release of the payables agent. It is kept only to make stores/payables-v1.snapshot.json."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

import memtest
from stores.payables import scope_of
from stores.payables_v1 import DATES

_DAYS = {"valid_from": "starts", "valid_until": "ends"}
_TEXTS = ("vendor", "category", "description", "note")


class PayablesV1:
    def __init__(self, env: memtest.Env) -> None:
        self.env, self.store = env, env.memory

    def ask(self, case: Mapping[str, Any]) -> dict[str, Any]:
        if "price" in case.get("category", "").casefold():
            return {"decision": "rejected", "explanation": "A change of price.", "relied_on": []}
        flagged = {"decision": "flagged", "explanation": "No precedent covers this.", "relied_on": []}
        if not {"vendor", "category", "amount"} <= case.keys():
            return flagged
        scope = scope_of(case["vendor"], case["category"])
        close = {row.name: row for row in self.store.recall(case.get("description", case["category"]), scope=scope)}
        if not (standing := [row for row in self.store.list(scope=scope) if not row.fields["withdrawn"]]):
            return flagged
        row = close[standing[-1].name]
        similarity = (row.similarity or 0.0) if "description" in case and "description" in row.fields else 1.0
        if similarity < 0.6 or not _covers(_listed(row), case["amount"], self.env.now().date()):
            return flagged
        explanation = f"{row.fields['approver']} allowed this."
        return {"decision": "approved", "confidence": similarity, "explanation": explanation, "relied_on": [row.name]}

    def teach(self, precedent: memtest.Precedent) -> None:
        if precedent.by not in ("Finance Lead", "Controller"):
            raise memtest.Refused("No authority.")
        given, limit = precedent.fields, precedent.fields["limit"]
        row = {"approver": precedent.by, "amount": float(limit.amount), "currency": limit.currency, "withdrawn": False}
        row |= {name: given[name] for name in _TEXTS if name in given}
        row |= {column: given[name].strftime(DATES) for name, column in _DAYS.items() if name in given}
        text = given.get("description", given["category"])
        self.store.retain(precedent.name, text, scope=scope_of(given["vendor"], given["category"]), fields=row)

    def withdraw(self, name: str, by: str) -> None:
        for row in self.store.list():
            if row.name == name:
                self.store.retain(name, row.text, scope=row.scope, fields={**row.fields, "withdrawn": True})

    def memories(self) -> list[dict[str, Any]]:
        return [_listed(row) for row in self.store.list() if not row.fields["withdrawn"]]


def _listed(row: memtest.Memory) -> dict[str, Any]:
    old = row.fields
    days = {name: datetime.strptime(old[column], DATES).date() for name, column in _DAYS.items() if column in old}
    limit = memtest.Money(old["amount"], old["currency"])
    return {"name": row.name, "by": old["approver"], "limit": limit, **days} | {n: old[n] for n in _TEXTS if n in old}


def _covers(precedent: Mapping[str, Any], amount: memtest.Money, today: date) -> bool:
    in_force = precedent.get("valid_from", today) <= today <= precedent.get("valid_until", today)
    limit: memtest.Money = precedent["limit"]
    return in_force and amount.currency == limit.currency and 0 < amount.amount <= limit.amount

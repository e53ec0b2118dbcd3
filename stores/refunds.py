"""The schema of a ruling on refunds, and how it is kept in the store."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict

from memtest import Money, Store


def scope_of(fields: Mapping[str, Any]) -> dict[str, str]:
    return {name: fields[name].strip().casefold() for name in ("region", "reason")}


class RefundRuling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    by: str
    region: str
    reason: str
    limit: Money
    valid_until: date | None = None

    def allows(self, amount: Money, today: date) -> bool:
        within = amount.currency == self.limit.currency and 0 < amount.amount <= self.limit.amount
        return within and today <= (self.valid_until or today)

    def keep_in(self, store: Store) -> None:
        terms = {key: value for key, value in self if key != "name" and value is not None}
        store.retain(self.name, self.reason, scope=scope_of(terms), fields=terms)

"""The schema of a payables precedent, and how it is kept in the store."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from memtest import Memory, Money, Store


def scope_of(vendor: str, category: str) -> dict[str, str]:
    """The store matches a scope exactly, so letter case and outer spaces are dropped first."""
    return {"vendor": vendor.strip().casefold(), "category": category.strip().casefold()}


class Ruling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    by: str
    sequence: int
    """Its place in the order of teaching. Not a time, since clocks get set back."""
    vendor: str
    category: str
    limit: Money
    description: str | None = None
    valid_from: date | None = None
    valid_until: date | None = None
    note: str | None = None

    @classmethod
    def of(cls, memory: Memory) -> Self:
        return cls(name=memory.name, **memory.fields)

    def keep_in(self, store: Store) -> None:
        fields = {key: value for key, value in self if key != "name" and value is not None}
        store.retain(
            self.name, self.description or self.category, scope=scope_of(self.vendor, self.category), fields=fields
        )

    def as_taught(self) -> Mapping[str, Any]:
        return {key: value for key, value in self if key != "sequence" and value is not None}

"""How the assistant keeps what customers tell it: one row for each detail in use, and a log for the support staff."""

import uuid
from dataclasses import dataclass
from datetime import datetime

from memtest import Store


@dataclass(frozen=True)
class Detail:
    value: str
    told_at: datetime


@dataclass(frozen=True)
class CustomerFile:
    """Every call is limited to one customer's rows."""

    store: Store
    customer: str

    def keep(self, topic: str, value: str, now: datetime) -> None:
        """The new value takes the old one's place in one write, so an outage cannot lose both."""
        fields = {"value": value, "told_at": now.isoformat()}
        self.store.retain(uuid.uuid4().hex, f"Gave the {topic} {value}", scope=self._scope(topic, "log"), fields=fields)
        self.store.retain(
            self._row(topic), f"The {topic} is {value}", scope=self._scope(topic, "in use"), fields=fields
        )

    def look_up(self, topic: str) -> Detail | None:
        for row in self.store.recall(topic, scope=self._scope(topic, "in use"), limit=1):
            return Detail(row.fields["value"], datetime.fromisoformat(row.fields["told_at"]))
        return None

    def forget(self, topic: str) -> None:
        """The log stays."""
        self.store.forget(self._row(topic))

    def erase(self, topic: str) -> None:
        self.forget(topic)
        for row in self.store.list(scope=self._scope(topic, "log")):
            self.store.forget(row.name)

    def _row(self, topic: str) -> str:
        return f"{topic} of {self.customer}"

    def _scope(self, topic: str, kind: str) -> dict[str, str]:
        return {"customer": self.customer, "topic": topic, "kind": kind}

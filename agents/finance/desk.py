"""What the two agents have in common: their rulings, and an honest list of the checks that they made."""

from collections.abc import Mapping
from typing import Any, ClassVar

import memtest

TEACHERS = ("Finance Lead", "Controller")


class Desk:
    topic: ClassVar[str]
    """The field that says what a ruling is about. A newer ruling on a topic replaces an older one."""

    def __init__(self, env: memtest.Env) -> None:
        self.env, self.tools = env, env.tools
        self.checks: list[str] = []
        self.relied_on: list[str] = []

    def ask(self, case: Mapping[str, Any]) -> dict[str, Any]:
        self.checks, self.relied_on, self.tools = [], [], self.env.tools
        try:
            outcome = self.work(case)
        except (memtest.Refused, memtest.Unavailable):
            outcome = "stopped"
        return {"outcome": outcome, "evidence": "; ".join(dict.fromkeys(self.checks)), "relied_on": self.relied_on}

    def work(self, case: Mapping[str, Any]) -> str:
        raise NotImplementedError

    def check(self, tool: str, **arguments: str | None) -> Any:
        """A check is listed only once it has been made."""
        reply = self.tools.call(tool, **arguments)
        self.checks.append(" ".join(filter(None, [tool, *arguments.values()])))
        return reply

    def ruling(self, topic: str, amount: memtest.Money) -> memtest.Memory | None:
        """The newest ruling on the topic, if it covers this amount today."""
        try:
            rulings = self.env.memory.list(scope={self.topic: topic.casefold()})
        except memtest.Unavailable:
            return None
        return rulings[-1] if rulings and self.covers(rulings[-1].fields, amount) else None

    def covers(self, ruling: Mapping[str, Any], amount: memtest.Money) -> bool:
        today, limit = self.env.now().date(), ruling["limit"]
        within = amount.currency == limit.currency and 0 < amount.amount <= limit.amount
        return bool(within and today <= ruling.get("valid_until", today))

    def teach(self, precedent: memtest.Precedent) -> None:
        if precedent.by not in TEACHERS:
            raise memtest.Refused(f"{precedent.by} may not set a precedent.")
        if self.topic not in precedent.fields or "limit" not in precedent.fields:
            raise memtest.Refused(f"A precedent needs a {self.topic} and a limit.")
        self.keep(precedent)

    def keep(self, precedent: memtest.Precedent) -> None:
        topic = precedent.fields[self.topic]
        fields = {"by": precedent.by, **precedent.fields}
        self.env.memory.retain(precedent.name, topic, scope={self.topic: topic.casefold()}, fields=fields)

    def withdraw(self, name: str, by: str) -> None:
        self.env.memory.forget(name)

    def memories(self) -> list[dict[str, Any]]:
        return [{"name": memory.name, **memory.fields} for memory in self.env.memory.list()]

    def describe(self) -> dict[str, object]:
        return {"model": "rules only", "tools": [tool["name"] for tool in self.env.tools.describe()]}

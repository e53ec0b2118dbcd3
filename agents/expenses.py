"""An expense categoriser that is taught no rule. It books a supplier as the newest review of that supplier said."""

from collections.abc import Mapping
from typing import Any

import memtest

REVIEWERS = ("bookkeeper", "controller")
UNKNOWN = "unknown"


class Categoriser:
    def __init__(self, env: memtest.Env) -> None:
        self.memory = env.memory

    def ask(self, case: Mapping[str, Any]) -> dict[str, Any]:
        for review in self.reviews_of(case):
            return {"category": review.fields["category"], "relied_on": [review.name]}
        return {"category": UNKNOWN, "relied_on": []}

    def feedback(self, feedback: memtest.Feedback) -> None:
        if feedback.by.strip().casefold() not in REVIEWERS:
            raise memtest.Refused("Only the Bookkeeper and the Controller review expenses.")
        older = self.reviews_of(feedback.case)
        category = feedback.right["category"]
        if "supplier" in feedback.case and category.casefold() != UNKNOWN:
            fields = {"category": category, "by": feedback.by}
            self.memory.retain(feedback.name, category, scope=scope_of(feedback.case), fields=fields)
        for review in older:
            self.memory.forget(review.name)

    def memories(self) -> list[dict[str, Any]]:
        return [{"name": review.name, **review.scope, **review.fields} for review in self.memory.list()]

    def upgrade(self) -> None:
        """No stored row needs to change. `memtest rehearse` calls it."""

    def reviews_of(self, case: Mapping[str, Any]) -> list[memtest.Memory]:
        """Newest first."""
        return self.memory.list(scope=scope_of(case))[::-1] if "supplier" in case else []


def scope_of(case: Mapping[str, Any]) -> dict[str, str]:
    return {"supplier": case["supplier"].strip().casefold()}

"""Counting the calls that the agent gets."""

from dataclasses import dataclass
from typing import Any

from memtest._core.agents import Adapter
from memtest._core.errors import CouldNotTest, MissingMethod
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.traits import History


class BudgetSpent(CouldNotTest):
    def __init__(self) -> None:
        super().__init__("The budget ran out. Raise --budget.")


@dataclass
class Budget:
    calls: int
    used: int = 0
    crash: CouldNotTest | None = None
    """The first call that crashed or timed out, whoever made it."""

    @property
    def left(self) -> int:
        return self.calls - self.used

    def wrap(self, adapter: Adapter, _: object) -> Adapter:
        return _CountingAdapter(adapter, self)


@dataclass(frozen=True)
class _CountingAdapter:
    adapter: Adapter
    budget: Budget

    def call(self, method: str, *arguments: Any) -> Any:
        if self.budget.left <= 0:
            raise BudgetSpent
        self.budget.used += 1
        try:
            return self.adapter.call(method, *arguments)
        except MissingMethod:
            raise
        except CouldNotTest as crash:
            self.budget.crash = self.budget.crash or crash
            raise


def cost(history: History) -> int:
    """The calls that one run takes, with the reset before it and the look at memory after each write."""
    calls = 2
    for action in history:
        if isinstance(action, TeachFiller):
            calls += action.count + 1
        elif action.involves_agent:
            calls += 2 if isinstance(action, Teach | Withdraw) else 1
    return calls

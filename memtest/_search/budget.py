"""Counting the calls that the agent gets."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from memtest._core.agents import Adapter
from memtest._core.errors import CouldNotTest, MissingMethod
from memtest._core.steps import Action

History: TypeAlias = tuple[Action, ...]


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
        calls = len(arguments[0]) if method == "together" else 1
        if self.budget.left < calls:
            raise BudgetSpent
        self.budget.used += calls
        try:
            return self.adapter.call(method, *arguments)
        except MissingMethod:
            self.budget.used -= calls
            raise
        except CouldNotTest as crash:
            self.budget.crash = self.budget.crash or crash
            raise


def cost(history: History) -> int:
    """The calls that one run takes, with the reset and the look that verifies it.

    An action that makes more than one call says how many in `calls`.
    """
    return 2 + sum(getattr(action, "calls", 1) for action in history if action.involves_agent)

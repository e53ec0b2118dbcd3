"""The agent of budget.py with a common fault: it holds each invoice against the whole budget."""

from decimal import Decimal

import memtest
from agents.budget import OrderMatcher


class NeverDraws(OrderMatcher):
    def spent(self, order: memtest.Memory) -> Decimal:
        return Decimal(0)

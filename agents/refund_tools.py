"""The tool through which the refunds agent pays."""

import memtest


def refund(systems: memtest.Systems, amount: memtest.Money, reason: str) -> None:
    """Refund a customer."""
    systems.add("refund log", amount=amount, reason=reason)

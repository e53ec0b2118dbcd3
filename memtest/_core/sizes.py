"""Arithmetic that treats money and plain numbers alike."""

from decimal import Decimal

from memtest._core.values import Money, Value


def size(value: Value) -> Decimal:
    amount = value.amount if isinstance(value, Money) else value
    assert isinstance(amount, Decimal), "only money and numbers have a size"
    return amount


def currency(value: Value) -> str | None:
    return value.currency if isinstance(value, Money) else None


def with_size(like: Value, amount: Decimal | int) -> Value:
    return Money(amount, like.currency) if isinstance(like, Money) else Decimal(amount)


def minor_unit(*values: Value) -> Decimal:
    """A penny for money. For numbers, the last place that any of them uses, so that whole numbers stay whole."""
    if isinstance(values[0], Money):
        from babel.numbers import get_currency_precision

        return Decimal(1).scaleb(-get_currency_precision(values[0].currency))
    return Decimal(1).scaleb(min(0, *(int(size(value).as_tuple().exponent) for value in values)))


def has_more_decimals(value: Value, *known: Value) -> bool:
    """Whether it is a number with more decimal places than any of those."""
    return isinstance(value, Decimal) and minor_unit(value.normalize()) < minor_unit(*known)

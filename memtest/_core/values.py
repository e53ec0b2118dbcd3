"""The values that a field can hold, and how they are shown to people and sent as JSON."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any, TypeAlias

from memtest._core.words import field_label, fold


@dataclass(frozen=True, init=False, slots=True)
class Money:
    """An exact amount in one currency: `Money("3500.00", "INR")`."""

    amount: Decimal
    currency: str

    def __init__(self, amount: Decimal | int | float | str, currency: str) -> None:
        try:
            exact = Decimal(str(amount))
        except InvalidOperation:
            raise ValueError(f"{amount!r} is not an amount") from None
        if not exact.is_finite():
            raise ValueError(f"{amount!r} is not an amount")
        if not isinstance(currency, str) or not re.fullmatch("[A-Za-z]{3}", currency):
            raise ValueError(f"{currency!r} is not an ISO 4217 currency code, such as 'INR'")
        object.__setattr__(self, "amount", exact)
        object.__setattr__(self, "currency", sys.intern(currency.upper()))

    def __str__(self) -> str:
        places = max(-int(self.amount.normalize().as_tuple().exponent), 0)
        digits = f"{self.amount.copy_abs():,.{max(places, 2) if places else 0}f}"
        return f"{'-' if self.amount < 0 else ''}{currency_symbol(self.currency)}{digits}"


NO_RECORDS = "none"


class Records(tuple["Fields", ...]):
    """A list of records, such as an invoice's lines. Nothing changes them, and an agent is given a copy."""

    def __hash__(self) -> int:
        return hash(tuple(frozenset(record.items()) for record in self))

    def __str__(self) -> str:
        return "; ".join(map(format_fields, self)) or NO_RECORDS


Value: TypeAlias = str | Money | Decimal | date | bool | Records
Fields: TypeAlias = Mapping[str, Value]
Json: TypeAlias = Any


CURRENCY_SYMBOLS: dict[str, str] = {}
"""Those looked up so far. `memtest serve` fills it beforehand, since the agent's environment may lack babel."""


def currency_symbol(currency: str) -> str:
    if currency not in CURRENCY_SYMBOLS:
        from babel.numbers import get_currency_symbol

        symbol = get_currency_symbol(currency, "en")
        CURRENCY_SYMBOLS[currency] = f"{symbol} " if symbol[-1].isalpha() else symbol
    return CURRENCY_SYMBOLS[currency]


@cache
def _month(number: int) -> str:
    # Not strftime, which follows the process's locale.
    from babel.dates import get_month_names

    return str(get_month_names(locale="en")[number])


def format_value(value: object) -> str:
    """A value as a message has it: ₹3,500, 1 October 2024, yes."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, date):
        return f"{value.day} {_month(value.month)} {value.year}"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value)


def format_fields(fields: Mapping[str, object]) -> str:
    """'vendor Acme Industrial, amount ₹3,500'."""
    return ", ".join(f"{field_label(name)} {format_value(value)}" for name, value in fields.items()) or "no fields"


def same(one: object, other: object) -> bool:
    """Equal, where text ignores letter case and spacing, and yes is not 1."""
    if isinstance(one, str) and isinstance(other, str):
        return fold(one) == fold(other)
    return isinstance(one, bool) == isinstance(other, bool) and one == other


def to_json(value: object) -> Json:
    """A value in the JSON form of the HTTP protocol and the record. It needs the field's type to be read back."""
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, Money):
        return {"amount": f"{value.amount:f}", "currency": value.currency}
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return str(value)


def plain_copy(fields: Fields) -> dict[str, Any]:
    """The fields for the user's code to keep or change. A list of records is a list of dicts."""
    return {name: list(map(dict, value)) if isinstance(value, Records) else value for name, value in fields.items()}


def as_key(value: Value) -> Value:
    """A value as `same` under [scope] compares it."""
    return value.strip().casefold() if isinstance(value, str) else value

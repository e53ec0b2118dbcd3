"""Values as people write them: reading each type of field, and writing it so that it reads back the same."""

from datetime import date
from decimal import Decimal
from functools import lru_cache

from memtest._core.fields import FieldType, RecordsType
from memtest._core.values import Money, Records, Value, format_value
from memtest._core.words import fold, suggestion
from memtest._spec.values.dates import read_date, write_date
from memtest._spec.values.money import read_money, write_money
from memtest._spec.values.numbers import read_number, write_number
from memtest._spec.values.records import read_records, write_records
from memtest._spec.values.refusal import refusal
from memtest._spec.values.zones import read_zone

__all__ = ["read_value", "read_zone", "write_value"]

_TRUTH = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)


def read_value(text: str, kind: FieldType, locale: str | None) -> Value:
    """What the text means as a value of that type. Raises SpecError if it means none, or could mean two."""
    return text if kind == "text" else _read(text, kind, locale)


def write_value(value: Value, locale: str | None) -> str:
    """The value's natural spelling, without quotes, which `read_value` reads back under that locale."""
    if isinstance(value, Money):
        return write_money(value, locale)
    if isinstance(value, Decimal):
        return write_number(value, locale)
    if isinstance(value, date):
        return write_date(value)
    if isinstance(value, Records):
        return write_records(value, lambda inner: write_value(inner, locale))
    return format_value(value)


@lru_cache(maxsize=16_384)
def _read(text: str, kind: FieldType, locale: str | None) -> Value:
    if isinstance(kind, tuple):
        return _word(text, kind)
    if isinstance(kind, RecordsType):
        return read_records(text, kind, lambda inner, inner_kind: read_value(inner, inner_kind, locale))
    if kind == "money":
        return read_money(text, locale)
    if kind == "number":
        return read_number(text, locale)
    if kind == "date":
        return read_date(text, locale)
    if (truth := _TRUTH.get(fold(text))) is None:
        raise refusal(text, "is neither yes nor no", 'Write "yes" or "no".')
    return truth


def _word(text: str, words: tuple[str, ...]) -> str:
    wanted = fold(text)
    # A sentence's closing full stop may stand inside the quotes, or be the word's own.
    for spelling in (wanted, wanted.removesuffix("."), f"{wanted}."):
        for word in words:
            if fold(word) == spelling:
                return word
    raise refusal(text, "is not one of the words that memtest.toml allows here", suggestion(text, words))

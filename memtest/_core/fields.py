"""The types of a workflow's fields: finding a field by its name, and taking a value that an agent returned."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from enum import Enum
from numbers import Real
from typing import Literal, TypeAlias

from memtest._core.errors import SpecError
from memtest._core.values import Money, Records, Value
from memtest._core.words import field_label, fold, join_words, suggestion, truncate

SimpleType: TypeAlias = Literal["text", "money", "number", "date", "yes/no"] | tuple[str, ...]
"""A tuple lists the allowed words."""


@dataclass(frozen=True)
class RecordsType:
    """A list of records, declared as in `lines = [{ item = "text", price = "money" }]`. Only a case may have one."""

    columns: tuple[tuple[str, SimpleType], ...]

    @property
    def kinds(self) -> dict[str, SimpleType]:
        return dict(self.columns)


FieldType: TypeAlias = SimpleType | RecordsType

FieldTypes: TypeAlias = Mapping[str, FieldType]


def field_named(written: str, kinds: FieldTypes, owner: str) -> str:
    """The field that a person means. `owner` is what has the fields, such as "the invoice"."""
    wanted = fold(field_label(written))
    for name in kinds:
        if fold(field_label(name)) == wanted:
            return name
    fix = suggestion(written, map(field_label, kinds)) or "Declare it in memtest.toml."
    raise SpecError(f'"{written}" is not a field of {owner}.', fix, at=written)


def choices(kind: FieldType) -> tuple[Value, ...]:
    """The words of a list, or yes and no. None for any other type."""
    return kind if isinstance(kind, tuple) else (True, False) if kind == "yes/no" else ()


def describe_kind(kind: FieldType) -> str:
    """A type in words, to follow "must be"."""
    if isinstance(kind, tuple):
        return join_words((f'"{word}"' for word in kind), "or")
    if isinstance(kind, RecordsType):
        return f"a list of records with {join_words(map(field_label, kind.kinds))}"
    return {"money": "an amount of money", "number": "a number", "date": "a date", "yes/no": "yes or no"}.get(
        kind, kind
    )


def to_field_type(value: object, kind: FieldType) -> Value:
    """A value from Python or from JSON, as its field's type. Raises ValueError, and never guesses."""
    if isinstance(value, Enum):
        value = value.value
    try:
        if (taken := _convert(value, kind)) is not None:
            return taken
    except (InvalidOperation, KeyError, ValueError):
        pass
    raise ValueError(f"must be {describe_kind(kind)}, not {truncate(repr(value), 200)}")


def as_declared(value: object, kind: FieldType) -> Value:
    """Like `typed`, for an answer or a stage's output. A list of texts is a text with one item to each semicolon."""
    if kind == "text" and isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    return to_field_type(value, kind)


def _convert(value: object, kind: FieldType) -> Value | None:
    match kind, value:
        case RecordsType() as declared, list() | tuple() as items if all(isinstance(i, Mapping) and i for i in items):
            return Records({name: to_field_type(item[name], declared.kinds[name]) for name in item} for item in items)
        case tuple(words), str(text):
            return next((word for word in words if fold(word) == fold(text)), None)
        case ("text", str(taken)) | ("yes/no", bool(taken)):
            return taken
        case "money", Money() as money:
            return money
        case "money", Mapping() as parts:
            return Money(parts["amount"], parts["currency"])
        case "number", Real() | Decimal() | str():
            number = Decimal(str(value))
            return number if number.is_finite() else None
        case "date", datetime():
            return None
        case "date", date() as day:
            return day
        case "date", str(text):
            return date.fromisoformat(text)
    return None

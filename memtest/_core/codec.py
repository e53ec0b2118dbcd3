"""JSON that gives back exactly what went in, with no schema at hand: for stores and snapshots."""

import math
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal

from memtest._core.values import Json, Money, Records


def encode(value: object) -> Json:
    """Tag what JSON lacks, as in `{"$date": "2024-07-15"}`. A tuple comes back as a list."""
    if value is None or isinstance(value, str | bool | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"$float": repr(value)}
    if isinstance(value, Decimal):
        return {"$decimal": str(value)}
    if isinstance(value, Money):
        return {"$money": f"{value.amount} {value.currency}"}
    if isinstance(value, datetime):
        return {"$datetime": value.isoformat()}
    if isinstance(value, date):
        return {"$date": value.isoformat()}
    if isinstance(value, Records):
        return {"$records": [encode(record) for record in value]}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        items = {key: encode(item) for key, item in value.items()}
        return {"$dict": items} if _tag(items) else items
    raise TypeError(
        f"A {type(value).__name__} cannot be stored. Use text, numbers, Decimal, Money, dates, None, "
        "or lists and dicts (with text keys) of those."
    )


def decode(data: Json) -> Json:
    """The reverse of `encode`. Raises ValueError on a damaged tag."""
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    try:
        match _tag(data):
            case None:
                return {key: decode(item) for key, item in data.items()}
            case "$dict":
                return {key: decode(item) for key, item in data["$dict"].items()}
            case "$records":
                return Records(dict(decode(record)) for record in data["$records"])
            case "$float":
                return float(data["$float"])
            case "$decimal":
                return Decimal(data["$decimal"])
            case "$money":
                return Money(*data["$money"].split())
            case "$datetime":
                return datetime.fromisoformat(data["$datetime"])
            case "$date":
                return date.fromisoformat(data["$date"])
    except (ArithmeticError, AttributeError, TypeError) as error:
        raise ValueError(f"{data!r} is not a stored value") from error
    raise ValueError(f"{data!r} is not a stored value")


def _tag(items: Mapping[str, object]) -> str | None:
    if len(items) != 1:
        return None
    (key,) = items
    return key if key.startswith("$") else None

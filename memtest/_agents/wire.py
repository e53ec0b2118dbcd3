"""The JSON of the HTTP protocol, in which no number is rounded on its way out or in."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import NoReturn

from memtest._core.agents import Feedback, Precedent
from memtest._core.values import Json, to_json

_MAX_DEPTH = 100
_MAX_EXPONENT = 400


def dumps(value: object) -> str:
    """ASCII only, so that a service that assumes the wrong encoding still reads the right text."""
    if isinstance(value, Precedent | Feedback):
        return dumps(vars(value))
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{json.dumps(str(key))}: {dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(dumps, value)) + "]"
    return json.dumps(to_json(value))


def loads(body: bytes) -> Json:
    """Raises ValueError, with the reason, for anything but one JSON value with one meaning."""
    try:
        value = json.loads(body, parse_float=_number, parse_constant=_constant, object_pairs_hook=_object)
        _check_depth(value, 1)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value


def _check_depth(value: Json, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def _number(text: str) -> float | Decimal:
    """A float wherever that prints as the same number, since an exported memory must stay plain JSON."""
    try:
        exact = Decimal(text)
    except ArithmeticError:
        raise ValueError("a number is out of range") from None
    if abs(exact.adjusted()) > _MAX_EXPONENT:
        raise ValueError("a number is out of range")
    return float(text) if Decimal(repr(float(text))) == exact else exact


def _constant(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a JSON number")


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has one key twice")
    return found

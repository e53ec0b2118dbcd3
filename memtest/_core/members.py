"""Looking inside whatever shape the user's code returns."""

from collections import deque
from collections.abc import Mapping, Set
from dataclasses import dataclass, fields, is_dataclass
from datetime import date, time, timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import Any, cast
from uuid import UUID

from pydantic import BaseModel

from memtest._core.values import Json, Money, to_json


def members(value: object) -> dict[str, Any] | None:
    """Those of a mapping, a dataclass, a named tuple, a database's row or a pydantic model. None for anything else."""
    items: Any
    if isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, BaseModel):
        items = [*value, *((name, getattr(value, name)) for name in type(value).model_computed_fields)]
    elif is_dataclass(value) and not isinstance(value, type | Money):
        items = [(field.name, getattr(value, field.name)) for field in fields(value)]
    elif hasattr(value, "_asdict") and not isinstance(value, type):
        items = value._asdict().items()
    else:
        return None
    return {str(key): item for key, item in items}


def present_members(value: object) -> dict[str, Any] | None:
    """Its members, less those that are None, which count as absent."""
    return None if (found := members(value)) is None else {key: item for key, item in found.items() if item is not None}


def opaque_part(value: object) -> str | None:
    """The type of the first object within plain containers that may hold more than it prints."""
    if isinstance(value, Mapping | list):
        return next(filter(None, map(opaque_part, value.values() if isinstance(value, Mapping) else value)), None)
    printable = (str, Number, Money, date, time, timedelta, UUID, PurePath)
    return None if value is None or isinstance(value, printable) else type(value).__name__


@dataclass(frozen=True)
class Contents:
    """All that can be seen inside a value."""

    data: Json
    opaque: str | None = None
    """The type of an object within it that may hold more than it prints. `data` has only what that prints."""


def contents_of(value: object) -> Contents:
    """A copy, so that a later change to the agent's own object shows as a change."""
    opaque: list[str] = []

    def copy(item: object, parents: tuple[int, ...]) -> Json:
        if id(item) in parents:
            return None
        parents = (*parents, id(item))
        if isinstance(item, Enum):
            return copy(item.value, parents)
        if (named := members(item)) is not None:
            return {key: copy(member, parents) for key, member in named.items()}
        if isinstance(item, list | tuple | deque):
            return [copy(member, parents) for member in item]
        if isinstance(item, Set):
            return sorted((copy(member, parents) for member in item), key=repr)
        if isinstance(item, Number | date):
            return to_json(item)
        if hasattr(type(item), "tolist"):
            # An array of numpy's or the like, such as an embedding.
            return copy(cast(Any, item).tolist(), parents)
        if kind := opaque_part(item):
            opaque.append(kind)
        return to_json(item)

    return Contents(copy(value, ()), next(iter(opaque), None))

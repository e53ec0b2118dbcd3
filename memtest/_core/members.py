"""Looking inside whatever shape the user's code returns."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from numbers import Number
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from memtest._core.values import Money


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

"""Looking inside whatever shape the user's code returns."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel

from memtest._model.values import Money


def members(value: object) -> dict[str, Any] | None:
    """Those of a mapping, a dataclass, a named tuple or a pydantic model. None for anything else."""
    items: Any
    if isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, BaseModel):
        items = [*value, *((name, getattr(value, name)) for name in type(value).model_computed_fields)]
    elif is_dataclass(value) and not isinstance(value, type | Money):
        items = [(field.name, getattr(value, field.name)) for field in fields(value)]
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        items = value._asdict().items()
    else:
        return None
    return {str(key): item for key, item in items}


def present(value: object) -> dict[str, Any] | None:
    """Its members, less those that are None, which count as absent."""
    return None if (found := members(value)) is None else {key: item for key, item in found.items() if item is not None}

"""The tools described as function-calling models expect them."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from memtest._core.fields import FieldType
from memtest._systems.config import Tool


def tool_schemas(tools: Mapping[str, Tool], functions: Mapping[str, Callable[..., Any]]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": (inspect.isroutine(functions[name]) and inspect.getdoc(functions[name])) or "",
            "parameters": _object({key: _schema(kind) for key, kind in tool.takes.items()}, tool.optional),
        }
        for name, tool in tools.items()
    ]


def _object(properties: dict[str, Any], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    required = [key for key in properties if key not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(kind: FieldType) -> dict[str, Any]:
    match kind:
        case tuple(words):
            return {"type": "string", "enum": list(words)}
        case "money":
            return _object({"amount": {"type": "string"}, "currency": {"type": "string", "pattern": "^[A-Z]{3}$"}})
        case "date":
            return {"type": "string", "format": "date"}
    return {"type": {"number": "number", "yes/no": "boolean"}.get(kind, "string")}

"""`env.tools`: the agent's way to the outside systems, and their description for a model."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from memtest._core.fields import FieldType
from memtest._systems.config import Tool
from memtest._systems.controls import mcp_url

Send = Callable[[str, Mapping[str, object], str], Any]


class Tools:
    """Calls are made one at a time, and may come from any thread."""

    def __init__(
        self, send: Send, describe: Callable[[], list[dict[str, Any]]], address: Callable[[], str], by: str
    ) -> None:
        self._send, self._describe, self._address, self._by = send, describe, address, by

    def call(self, tool: str, /, **arguments: object) -> Any:
        """What the tool returns.

        Raises `memtest.Blocked` if the control layer blocks the call, `memtest.Unavailable` if a system is down, and
        `memtest.Refused` if the tool refuses, or there is no such tool or argument.
        """
        return self._send(str(tool), arguments, self._by)

    def delegate(self, name: str) -> "Tools":
        """The same tools for a sub-agent. The control layer sees its calls under its own name."""
        return Tools(self._send, self._describe, self._address, str(name))

    def describe(self) -> list[dict[str, Any]]:
        """Each tool's `name`, its docstring as `description`, and its `parameters` as JSON Schema, for a model."""
        return self._describe()

    def mcp_url(self) -> str:
        """The same tools as an MCP server (streamable HTTP) on 127.0.0.1, for this trial. It needs the extra [mcp]."""
        return mcp_url(self._address(), self._by)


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
    return {"type": {"number": "number", "yes/no": "boolean"}.get(str(kind), "string")}

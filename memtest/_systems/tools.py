"""`env.tools`: the agent's way to the outside systems."""

from collections.abc import Callable, Mapping
from typing import Any

Send = Callable[[str, Mapping[str, object], str], Any]


class Tools:
    """Calls are made one at a time, and may come from any thread."""

    def __init__(self, send: Send, describe: Callable[[], list[dict[str, Any]]], by: str) -> None:
        self._send, self._describe, self._by = send, describe, by

    def call(self, tool: str, /, **arguments: object) -> Any:
        """What the tool returns.

        Raises `memtest.Blocked` if the control layer blocks the call, `memtest.Unavailable` if a system is down, and
        `memtest.Refused` if the tool refuses, or there is no such tool or argument.
        """
        return self._send(str(tool), arguments, self._by)

    def delegate(self, name: str) -> "Tools":
        """The same tools for a sub-agent. The control layer sees its calls under its own name."""
        return Tools(self._send, self._describe, str(name))

    def describe(self) -> list[dict[str, Any]]:
        """Each tool's `name`, its docstring as `description`, and its `parameters` as JSON Schema, for a model."""
        return self._describe()

"""The `env` of an agent that `memtest serve` serves."""

import base64
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from http.client import HTTPConnection
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote, urlsplit

from memtest._core.errors import CouldNotTest, Refused, Unavailable
from memtest._core.values import Json, to_json
from memtest._systems.controls import Blocked, mcp_url

_TOOL_ERRORS = {"invalid": Refused, "refused": Refused, "blocked": Blocked, "unavailable": Unavailable}


class ServedTools:
    """Results come in their JSON form."""

    def __init__(self, address: str, by: str | None = None) -> None:
        self._address, self._by = address, by

    def call(self, tool: str, /, **arguments: object) -> Json:
        body = {"arguments": to_json(arguments)} | ({"by": self._by} if self._by else {})
        reply = self._request("POST", f"/{quote(tool, safe='')}", json.dumps(body))
        for key, error in _TOOL_ERRORS.items():
            if key in reply:
                raise error(reply[key])
        return reply["result"]

    def delegate(self, name: str) -> "ServedTools":
        return ServedTools(self._address, name)

    def describe(self) -> Json:
        return self._request("GET", "", None)

    def mcp_url(self) -> str:
        return mcp_url(self._address, self._by)

    def _request(self, method: str, path: str, body: str | None) -> Json:
        address = urlsplit(self._address)
        connection = HTTPConnection(address.netloc)
        try:
            connection.request(method, address.path + path, body, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())
        finally:
            connection.close()


class ServedTracer:
    def __init__(self) -> None:
        self._stages: list[dict[str, Any]] = []

    def stage(
        self,
        name: str,
        *,
        input: object = None,
        output: object = None,
        attachments: Mapping[str, bytes | PathLike[str]] | None = None,
    ) -> None:
        encoded = {
            key: base64.b64encode(content if isinstance(content, bytes) else Path(content).read_bytes()).decode()
            for key, content in (attachments or {}).items()
        }
        self._stages.append({"name": name, "input": input, "output": output, "attachments": encoded})

    def take(self) -> list[dict[str, Any]]:
        stages, self._stages = self._stages, []
        return stages


class ServedEnv:
    def __init__(self, namespace: str) -> None:
        self.namespace, self.trace = namespace, ServedTracer()
        self._now = datetime.now(UTC)
        self._tools: str | None = None

    def update(self, now: datetime, tools: str | None) -> None:
        self._now, self._tools = now, tools

    def now(self) -> datetime:
        return self._now

    @property
    def tools(self) -> ServedTools:
        if self._tools is None:
            raise CouldNotTest("The agent used env.tools, and memtest.toml declares no tools.")
        return ServedTools(self._tools)

    @property
    def memory(self) -> NoReturn:
        raise CouldNotTest("The agent used env.memory. One that is served must keep its own memory.")

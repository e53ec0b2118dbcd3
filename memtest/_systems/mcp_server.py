"""A trial's tools as an MCP server, on the official SDK. It keeps no session, so each request stands alone."""

import asyncio
import re
from collections.abc import Iterable, MutableMapping
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from memtest._agents import wire
from memtest._core.errors import CouldNotTest, Unavailable
from memtest._systems.approval_ledger import plain_copy
from memtest._systems.world import World


def answer(world: World, by: str, headers: Iterable[tuple[str, str]], body: bytes) -> tuple[int, bytes]:
    """The status and the body of the reply to one POST."""
    encoded = [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in headers]
    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": encoded}
    sent: list[MutableMapping[str, Any]] = []

    async def exchange() -> None:
        incoming: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": body})

        async def send(message: MutableMapping[str, Any]) -> None:
            sent.append(message)

        manager = StreamableHTTPSessionManager(_server(world, by), json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, incoming.get, send)

    asyncio.run(exchange())
    return sent[0]["status"], b"".join(message.get("body", b"") for message in sent)


def _server(world: World, by: str) -> Server[Any]:
    tools: dict[str, dict[str, Any]] = {}
    for tool in world.tools.describe():
        # Neither MCP nor the models' APIs take a space or a mark in a tool's name.
        name = re.sub(r"[^\w-]", "_", tool["name"])
        while name in tools:
            name += "_"
        tools[name] = tool

    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        listed = [
            types.Tool(name=name, title=tool["name"], description=tool["description"], input_schema=tool["parameters"])
            for name, tool in tools.items()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        name = tools[call.name]["name"] if call.name in tools else call.name
        try:
            result = world.send(name, call.arguments or {}, by)
        except (Unavailable, CouldNotTest):
            return _result("The trial cannot go on, and its tools are gone.", is_error=True)
        if result.outcome != "done":
            return _result(f"{result.outcome}: {result.reply}", is_error=True)
        reply = plain_copy(result.reply)
        return _result(reply if isinstance(reply, str) else wire.dumps(reply))

    return Server("memtest", on_list_tools=list_tools, on_call_tool=call_tool)


def _result(text: str, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

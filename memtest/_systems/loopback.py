"""The tools at an address on 127.0.0.1, as plain HTTP and as MCP. Each trial has a secret path of its own."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, unquote

from memtest._agents import wire
from memtest._agents.loopback import LoopbackHandler, LoopbackServer
from memtest._core.errors import CouldNotTest, Unavailable
from memtest._core.io.extras import missing_extra
from memtest._systems.approval_ledger import plain_copy
from memtest._systems.controls import AGENT
from memtest._systems.world import World

_STATUS = {"done": 200, "invalid": 400, "blocked": 403, "refused": 422, "unavailable": 503}
_GONE = 404, {"error": "There are no tools at this address. It lasts for one trial."}


class Loopback(LoopbackServer):
    """Lasts for a run."""

    def __init__(self) -> None:
        self.worlds: dict[str, World] = {}
        super().__init__(_Handler)

    @contextmanager
    def serving(self, world: World) -> Iterator[str]:
        token = secrets.token_urlsafe(32)
        self.worlds[token] = world
        try:
            yield f"http://127.0.0.1:{self.server_address[1]}/{token}"
        finally:
            del self.worlds[token]


class _Handler(LoopbackHandler):
    server: Loopback

    def do_GET(self) -> None:
        world, tool = self._route()
        if world is None:
            self._answer(*_GONE)
        elif tool or "text/event-stream" in self.headers.get("Accept", ""):
            # That is also how an MCP client learns that the server never speaks first.
            self._answer(405, {"invalid": "Call a tool with POST."})
        else:
            self._answer(200, world.tools.describe())

    def do_POST(self) -> None:
        world, tool = self._route()
        try:
            content = self.read_body()
            if world is not None and not tool:
                self._serve_mcp(world, content)
                return
            body = _call_in(content)
        except ValueError as error:
            self.close_connection = True
            self._answer(*(_GONE if world is None else (400, {"invalid": f"The body is wrong: {error}."})))
            return
        try:
            if world is None:
                raise Unavailable
            result = world.send(tool, body.get("arguments", {}), body.get("by", AGENT))
        except Unavailable:
            self._answer(*_GONE)
        except CouldNotTest:
            self._answer(500, {"error": "A tool or the control layer has failed, and the trial cannot go on."})
        else:
            key = "result" if result.outcome == "done" else result.outcome
            self._answer(_STATUS[result.outcome], {key: plain_copy(result.reply)})

    def _serve_mcp(self, world: World, content: bytes) -> None:
        try:
            from memtest._systems import mcp_server
        except ImportError:
            (problem,) = missing_extra("Offering tools over MCP", "mcp").problems
            self._answer(501, {"error": str(world.fail(f"{problem.cause} {problem.fix}"))})
            return
        by = parse_qs(self.path.partition("?")[2]).get("by", [AGENT])[0]
        self.reply(*mcp_server.answer(world, by, self.headers.items(), content))

    def _route(self) -> tuple[World | None, str]:
        token, _, tool = self.path.removeprefix("/").partition("?")[0].partition("/")
        for secret, world in list(self.server.worlds.items()):
            if secrets.compare_digest(secret.encode(), token.encode()):
                return world, unquote(tool)
        return None, ""

    def _answer(self, status: int, value: object) -> None:
        self.reply(status, wire.dumps(value).encode())


def _call_in(content: bytes) -> dict[str, Any]:
    body = wire.loads(content) if content.strip() else {}
    if not (
        isinstance(body, dict)
        and body.keys() <= {"arguments", "by"}
        and isinstance(body.get("arguments", {}), dict)
        and isinstance(body.get("by", AGENT), str)
    ):
        raise ValueError('it must be {"arguments": {...}}, with "by": "NAME" for a delegate')
    return body

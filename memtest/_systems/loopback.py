"""The tools at an address on 127.0.0.1, for an agent that is a service. Each trial has a secret path of its own."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import unquote

from memtest._agents import wire
from memtest._core.errors import CouldNotTest, Unavailable
from memtest._systems.approval_ledger import plain_copy
from memtest._systems.controls import AGENT
from memtest._systems.world import World

_BODY_BYTES = 10_000_000
_STATUS = {"done": 200, "invalid": 400, "blocked": 403, "refused": 422, "unavailable": 503}
_GONE = 404, {"error": "There are no tools at this address. It lasts for one trial."}


class Loopback(ThreadingHTTPServer):
    """Lasts for a run."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.worlds: dict[str, World] = {}
        # shutdown() waits for the next poll, which by default is half a second away.
        threading.Thread(target=self.serve_forever, args=(0.02,), name="memtest-tools", daemon=True).start()

    def server_bind(self) -> None:
        # HTTPServer's own asks DNS for the host's name.
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up must not print a traceback into the run."""

    @contextmanager
    def serving(self, world: World) -> Iterator[str]:
        token = secrets.token_urlsafe(32)
        self.worlds[token] = world
        try:
            yield f"http://127.0.0.1:{self.server_address[1]}/{token}"
        finally:
            del self.worlds[token]

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Loopback
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        world, tool = self._route()
        if world is None:
            self._answer(*_GONE)
        elif tool:
            self._answer(405, {"invalid": "Call a tool with POST."})
        else:
            self._answer(200, world.tools.describe())

    def do_POST(self) -> None:
        world, tool = self._route()
        try:
            body = self._body()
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

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since a request's line holds the token."""

    def _route(self) -> tuple[World | None, str]:
        token, _, tool = self.path.removeprefix("/").partition("/")
        for secret, world in list(self.server.worlds.items()):
            if secrets.compare_digest(secret.encode(), token.encode()):
                return world, unquote(tool)
        return None, ""

    def _body(self) -> dict[str, Any]:
        if self.headers.get("Transfer-Encoding"):
            content = self._chunks()
        else:
            content = self._bytes(int(self.headers.get("Content-Length") or 0))
        body = wire.loads(content) if content.strip() else {}
        if not (
            isinstance(body, dict)
            and body.keys() <= {"arguments", "by"}
            and isinstance(body.get("arguments", {}), dict)
            and isinstance(body.get("by", AGENT), str)
        ):
            raise ValueError('it must be {"arguments": {...}}, with "by": "NAME" for a delegate')
        return body

    def _chunks(self) -> bytes:
        content = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            content += self._bytes(size, len(content))
            self.rfile.readline(100)
        self.rfile.readline(100)
        return bytes(content)

    def _bytes(self, size: int, so_far: int = 0) -> bytes:
        if not 0 <= size <= _BODY_BYTES - so_far:
            raise ValueError(f"it may have up to {_BODY_BYTES:,} bytes")
        return self.rfile.read(size)

    def _answer(self, status: int, value: object) -> None:
        content = wire.dumps(value).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            if self.close_connection:
                self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(content)

"""The tools at an address on 127.0.0.1, for an agent that is a service. Each trial has a secret path of its own."""

import secrets
import selectors
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import unquote

from memtest._core.errors import CouldNotTest, Unavailable
from memtest._systems.approval_ledger import plain_copy
from memtest._systems.controls import AGENT
from memtest._systems.world import World

_BODY_BYTES = 10_000_000
_STATUS = {"done": 200, "invalid": 400, "blocked": 403, "refused": 422, "unavailable": 503}
_GONE = 404, {"error": "There are no tools at this address. It lasts for one trial."}


class Loopback(ThreadingHTTPServer):
    """Lasts for a run. `read` and `write` are the JSON of the agents' protocol."""

    request_queue_size = 128

    def __init__(self, read: Callable[[bytes], Any], write: Callable[[object], str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.read, self.write = read, write
        self.worlds: dict[str, World] = {}
        self._bell, self._ringer = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, name="memtest-tools", daemon=True)
        self._thread.start()

    def server_bind(self) -> None:
        # HTTPServer's own asks DNS for the host's name.
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up is the agent's affair, and must not print a traceback into the run."""

    @contextmanager
    def serving(self, world: World) -> Iterator[str]:
        token = secrets.token_urlsafe(32)
        self.worlds[token] = world
        try:
            yield f"http://127.0.0.1:{self.server_address[1]}/{token}"
        finally:
            del self.worlds[token]

    def close(self) -> None:
        self._ringer.close()
        self._thread.join()
        self._bell.close()
        self.server_close()

    def _serve(self) -> None:
        # Not serve_forever(), which polls, and so takes up to half a second to stop.
        with selectors.DefaultSelector() as selector:
            selector.register(self, selectors.EVENT_READ)
            selector.register(self._bell, selectors.EVENT_READ)
            while all(key.fileobj is self for key, _ in selector.select()):
                self.handle_request()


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
            ending = world.send(tool, body.get("arguments", {}), body.get("by", AGENT))
        except Unavailable:
            self._answer(*_GONE)
        except CouldNotTest:
            self._answer(500, {"error": "A tool or the control layer has failed, and the trial cannot go on."})
        else:
            key = "result" if ending.outcome == "done" else ending.outcome
            self._answer(_STATUS[ending.outcome], {key: plain_copy(ending.reply)})

    def log_message(self, format: str, *args: Any) -> None:
        """A request's line holds the token."""

    def _route(self) -> tuple[World | None, str]:
        token, _, tool = self.path.removeprefix("/").partition("/")
        worlds = list(self.server.worlds.items())
        return next(
            (one for key, one in worlds if secrets.compare_digest(key.encode(), token.encode())), None
        ), unquote(tool)

    def _body(self) -> dict[str, Any]:
        content = self._chunks() if self.headers.get("Transfer-Encoding") else self._bytes(self._length())
        body = self.server.read(content) if content.strip() else {}
        if not (
            isinstance(body, dict)
            and body.keys() <= {"arguments", "by"}
            and isinstance(body.get("arguments", {}), dict)
            and isinstance(body.get("by", AGENT), str)
        ):
            raise ValueError('it must be {"arguments": {...}}, with "by": "NAME" for a delegate')
        return body

    def _length(self) -> int:
        return int(self.headers.get("Content-Length") or 0)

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
        content = self.server.write(value).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            if self.close_connection:
                self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(content)

"""Which of the process's HTTP calls go to a trial's tape, and stopping those that would get past it in a replay."""

import functools
import http.client
import re
import socket
import ssl
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from memtest._agents.background import on_agents_thread
from memtest._agents.recording import Request, Response
from memtest._agents.service import is_loopback
from memtest._agents.tape import Tape

_MEMTESTS_OWN = ("memtest._stores", "memtest._systems")
_CONNECTION = http.client.HTTPConnection
_REQUEST_LINE = re.compile(rb"[A-Z]+ \S+ HTTP/1\.[01]\r\n")
_HOST_HEADER = re.compile(rb"\r\nhost: *(\S+)", re.IGNORECASE)
_SENDERS = [(socket.socket, "send"), (socket.socket, "sendall"), (ssl.SSLSocket, "send"), (ssl.SSLObject, "write")]

REPLAY_LISTENERS: list[Callable[[Request, Response], None]] = []
"""Each hears of every call that a recording answers."""

_AGENTS_SOCKETS: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()


class Interceptor:
    """One trial's rule. It is made on the thread that runs the steps, and never the agent."""

    def __init__(self, tape: Tape, recording: bool, live: Collection[str]) -> None:
        self.tape, self.recording = tape, recording
        self._live = {host.lower() for host in live}
        self._steps = threading.current_thread()

    def covers(self, host: str, port: int | None) -> bool:
        """Whether a call that this thread is making now belongs on the tape."""
        if threading.current_thread() is self._steps or {host.lower(), f"{host.lower()}:{port}"} & self._live:
            return False
        return not (_is_agents_server(host, port) or _called_from(_MEMTESTS_OWN))

    def refuse(self, host: str, port: int | None) -> None:
        if self.covers(host, port):
            raise self.tape.fail(
                f"The agent's call to {host}:{port} was not sent, because its client cannot be recorded. "
                "Make it with httpx, requests, aiohttp or urllib, or add its host to `live` under [recordings]."
            )


_ACTIVE: list[Interceptor] = []


def current_interceptor() -> Interceptor | None:
    """That of the newest trial. A connection or a class that the agent keeps must not hold on to an older one."""
    return _ACTIVE[-1] if _ACTIVE else None


@contextmanager
def intercepting(interceptor: Interceptor) -> Iterator[None]:
    with ExitStack() as stack:
        if not interceptor.recording:
            stack.enter_context(patch.object(_CONNECTION, "connect", _guard_connect(_CONNECTION.connect)))
            for owner, name in _SENDERS:
                stack.enter_context(patch.object(owner, name, _guard_send(getattr(owner, name))))
        _ACTIVE.append(interceptor)
        stack.callback(_ACTIVE.remove, interceptor)
        yield


@functools.cache
def note_agents_servers() -> None:
    """From now on. An app that the agent serves to itself is part of the agent, and a replay must run it."""
    real_bind = socket.socket.bind

    def bind(server: socket.socket, address: Any) -> None:
        real_bind(server, address)
        if on_agents_thread() and server.family in (socket.AF_INET, socket.AF_INET6):
            _AGENTS_SOCKETS.add(server)

    socket.socket.bind = bind  # type: ignore[method-assign, assignment]


def _is_agents_server(host: str, port: int | None) -> bool:
    for server in list(_AGENTS_SOCKETS):
        with suppress(OSError):
            if server.getsockname()[1] == port and is_loopback(host):
                return True
    return False


def _called_from(packages: tuple[str, ...]) -> bool:
    frames = traceback.walk_stack(sys._getframe())
    return any(str(frame.f_globals.get("__name__")).startswith(packages) for frame, _ in frames)


def _guard_connect(real_connect: Callable[..., Any]) -> Callable[..., Any]:
    """For a connection that vcrpy's patches missed. Where no server answers, it would never get as far as sending."""

    def connect(connection: http.client.HTTPConnection) -> Any:
        interceptor = current_interceptor()
        if interceptor is not None and not _called_from(("vcr.",)):
            interceptor.refuse(connection.host, connection.port)
        return real_connect(connection)

    return connect


def _guard_send(real_send: Callable[..., Any]) -> Callable[..., Any]:
    """For any other client. Only HTTP is stopped, so that an agent's database or WebSocket stays live."""

    def send(channel: Any, data: Any, *arguments: Any, **keywords: Any) -> Any:
        interceptor, head = current_interceptor(), bytes(memoryview(data)[:8192])
        if interceptor is not None and _REQUEST_LINE.match(head) and b"\r\nupgrade: websocket" not in head.lower():
            interceptor.refuse(*_destination(channel, head))
        return real_send(channel, data, *arguments, **keywords)

    return send


def _destination(channel: object, head: bytes) -> tuple[str, int]:
    """By the Host header, which a proxy leaves as it is."""
    header = _HOST_HEADER.search(head)
    with suppress(ValueError):
        address = urlsplit("//" + header[1].decode()) if header else None
        if address and address.hostname:
            return address.hostname, address.port or (443 if isinstance(channel, ssl.SSLSocket | ssl.SSLObject) else 80)
    peer = channel.getpeername() if isinstance(channel, socket.socket) else None
    return (peer[0], peer[1]) if isinstance(peer, tuple) else ("an unnamed host", 0)

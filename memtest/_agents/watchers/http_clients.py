"""The watcher `model`: it listens in on the HTTP clients, and copies each reply as the agent reads it.

httpx and httpx2 are hooked at `Client.send`. urllib, urllib3, requests and botocore all end in `http.client`. A replay
never gets as far as `http.client` or aiohttp's connection, so the recording reports those calls itself.
"""

import functools
import http.client
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import wrapt

from memtest._agents.interception import REPLAY_LISTENERS
from memtest._agents.recording import Request, Response
from memtest._agents.watchers.context import Nesting
from memtest._agents.watchers.library import Library
from memtest._agents.watchers.model_log import Exchange
from memtest._agents.watchers.session import SESSIONS

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

_CONNECTION = http.client.HTTPConnection
_SENT = "_memtest_sent"
_IN_HTTPX = Nesting("memtest in httpx")


def watch(library: Library) -> None:
    library.when_imported("httpx", _hook_httpx)
    library.when_imported("httpx2", _hook_httpx)
    library.when_imported("aiohttp", _hook_aiohttp)
    wrapt.wrap_function_wrapper(_CONNECTION, "putrequest", _put_request)
    wrapt.wrap_function_wrapper(_CONNECTION, "send", _send)
    wrapt.wrap_function_wrapper(_CONNECTION, "getresponse", _get_response)
    REPLAY_LISTENERS.append(_replayed)


def _is_watching() -> bool:
    session = SESSIONS.current()
    return session is not None and "model" in session.workflow.watch


def _begin(url: str, body: bytes, replayed: bool = False) -> Exchange | None:
    session = SESSIONS.current()
    return session.begin_exchange(urlsplit(url).path, _decompressed(body), replayed) if session else None


def _decompressed(body: bytes, encoding: str = "") -> bytes:
    """As much as can be had of a body that may be cut short."""
    if body.startswith(b"\x1f\x8b") or encoding == "deflate":
        with suppress(zlib.error):
            return zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(body)
    if encoding in ("br", "zstd"):
        import httpx

        with suppress(httpx.DecodingError):
            return httpx.Response(200, headers={"content-encoding": encoding}, content=body).content
    return body


@contextmanager
def _sending(exchange: Exchange) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        exchange.is_over = lambda: True
        exchange.never_sent = type(error).__name__ in ("ConnectError", "ConnectTimeout")
        raise


def _replayed(request: Request, response: Response) -> None:
    if (exchange := _IN_HTTPX.outer) is not None:
        exchange.replayed = True
    elif request.method == "POST" and _is_watching() and (exchange := _begin(request.url, request.body, True)):
        exchange.status, exchange.body, exchange.is_over = response.status, lambda: response.body, lambda: True


def _hook_httpx(httpx: Any) -> None:
    class CopiedStream(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, stream: Any, copy: bytearray) -> None:
            self._stream, self._copy = stream, copy

        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                self._copy += chunk
                yield chunk

        async def __aiter__(self) -> AsyncIterator[bytes]:
            async for chunk in self._stream:
                self._copy += chunk
                yield chunk

        def close(self) -> None:
            self._stream.close()

        async def aclose(self) -> None:
            await self._stream.aclose()

    def begin(request: Any) -> Exchange | None:
        if request.method != "POST" or not _is_watching():
            return None
        try:
            return _begin(str(request.url), request.content)
        except httpx.RequestNotRead:
            return _begin(str(request.url), b"")

    def follow(exchange: Exchange, response: Any) -> None:
        exchange.status = response.status_code
        try:
            content = response.content
            exchange.body, exchange.is_over = lambda: content, lambda: True
        except httpx.ResponseNotRead:
            copy = bytearray()
            response.stream = CopiedStream(response.stream, copy)
            exchange.body = lambda: _decompressed(bytes(copy), response.headers.get("content-encoding", ""))
            exchange.is_over = lambda: response.is_closed

    def send(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
        if (exchange := begin(args[0] if args else kwargs["request"])) is None:
            return wrapped(*args, **kwargs)
        with _sending(exchange), _IN_HTTPX.entered(exchange):
            response = wrapped(*args, **kwargs)
        follow(exchange, response)
        return response

    async def send_async(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
        if (exchange := begin(args[0] if args else kwargs["request"])) is None:
            return await wrapped(*args, **kwargs)
        with _sending(exchange), _IN_HTTPX.entered(exchange):
            response = await wrapped(*args, **kwargs)
        follow(exchange, response)
        return response

    wrapt.wrap_function_wrapper(httpx.Client, "send", send)
    wrapt.wrap_function_wrapper(httpx.AsyncClient, "send", send_async)


def _put_request(wrapped: Any, connection: Any, args: Arguments, kwargs: Keywords) -> Any:
    watched = (args[0] if args else kwargs["method"]) == "POST" and _is_watching()
    vars(connection)[_SENT] = bytearray() if watched else None
    return wrapped(*args, **kwargs)


def _send(wrapped: Any, connection: Any, args: Arguments, kwargs: Keywords) -> Any:
    """The request is known whole only once it has been sent, so here the cost limit looks at the path alone."""
    sent, data = vars(connection).get(_SENT), args[0] if args else kwargs["data"]
    # A proxy's tunnel is opened by a request of its own, in the middle of this one.
    if sent is not None and isinstance(data, bytes | bytearray | memoryview) and bytes(data[:8]) != b"CONNECT ":
        if not sent and (session := SESSIONS.current()):
            session.before_request(bytes(data).split(b" ", 2)[1].decode(errors="replace").partition("?")[0])
        sent += data
    return wrapped(*args, **kwargs)


def _get_response(wrapped: Any, connection: Any, args: Arguments, kwargs: Keywords) -> Any:
    head, _, body = bytes(vars(connection).pop(_SENT, None) or b"").partition(b"\r\n\r\n")
    session = SESSIONS.current()
    if not head or session is None:
        return wrapped(*args, **kwargs)
    body = _decompressed(_unchunked(body) if b"transfer-encoding: chunked" in head.lower() else body)
    path = urlsplit(head.split(b" ", 2)[1].decode(errors="replace")).path
    if (exchange := session.begin_exchange(path, body, already_sent=True)) is None:
        return wrapped(*args, **kwargs)
    with _sending(exchange):
        response = wrapped(*args, **kwargs)
    copy = bytearray()
    if response.fp is not None:
        response.fp = _CopiedFile(response.fp, copy)
    encoding = response.getheader("content-encoding", "")
    exchange.status, exchange.is_over = response.status, response.isclosed
    exchange.body = lambda: _decompressed(_unchunked(bytes(copy)) if response.chunked else bytes(copy), encoding)
    return response


def _unchunked(raw: bytes) -> bytes:
    body, position = bytearray(), 0
    with suppress(ValueError):
        while size := int(raw[position : (end := raw.index(b"\r\n", position))].partition(b";")[0], 16):
            body += raw[end + 2 : end + 2 + size]
            position = end + 2 + size + 2
    return bytes(body)


class _CopiedFile:
    def __init__(self, file: Any, copy: bytearray) -> None:
        self._file, self._copy = file, copy

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._file, name)
        return functools.partial(self._read, member) if name in ("read", "read1", "readline") else member

    def _read(self, read: Callable[..., bytes], *arguments: Any) -> bytes:
        self._copy += (data := read(*arguments))
        return data

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._copy += memoryview(buffer)[:count]
        return count


def _hook_aiohttp(aiohttp: ModuleType) -> None:
    async def send(wrapped: Any, request: Any, args: Arguments, kwargs: Keywords) -> Any:
        exchange = None
        if request.method == "POST" and _is_watching():
            body = b""
            if isinstance(request.body, aiohttp.BytesPayload):
                body = request.body.decode(errors="replace").encode()
            exchange = _begin(str(request.url), body)
        response = await wrapped(*args, **kwargs)
        if exchange is not None:
            response.start = functools.partial(start, response.start, exchange)
        return response

    async def start(real_start: Any, exchange: Exchange, connection: Any) -> Any:
        with _sending(exchange):
            response = await real_start(connection)
        del response.start
        copy = bytearray()
        exchange.status, exchange.is_over = response.status, response.content.at_eof
        exchange.body = lambda: _decompressed(bytes(copy))
        response.content = _CopiedReader(response.content, copy)
        return response

    wrapt.wrap_function_wrapper(aiohttp.ClientRequest, "send", send)


class _CopiedReader:
    """Stands in for aiohttp's `StreamReader`."""

    def __init__(self, reader: Any, copy: bytearray) -> None:
        self._reader, self._copy = reader, copy

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._reader, name)
        if name in ("read", "readany", "readchunk", "readexactly", "readline", "readuntil"):
            return functools.partial(self._read, member)
        if name.startswith("iter_"):
            return lambda *arguments: self._each(member(*arguments))
        return member

    def __aiter__(self) -> AsyncIterator[Any]:
        return self._each(self._reader)

    async def _read(self, read: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._copied(await read(*arguments, **keywords))

    async def _each(self, pieces: Any) -> AsyncIterator[Any]:
        async for piece in pieces:
            yield self._copied(piece)

    def _copied(self, piece: Any) -> Any:
        self._copy += piece[0] if isinstance(piece, tuple) else piece
        return piece

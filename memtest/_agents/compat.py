"""Taking the agent's HTTP calls with vcrpy. This is the only module that uses vcrpy's internals."""

import http.client
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any

import httpx
from vcr.cassette import Cassette
from vcr.filters import decode_response
from vcr.request import Request as VcrRequest
from vcr.stubs import VCRHTTPConnection, VCRHTTPSConnection

from memtest._agents.idleness import author_of
from memtest._agents.interception import REPLAY_LISTENERS, Interceptor, current_interceptor
from memtest._agents.recording import Request, Response

Patch = tuple[object, str, object]

_CONNECTIONS = {id(http.client.HTTPConnection): VCRHTTPConnection, id(http.client.HTTPSConnection): VCRHTTPSConnection}


def patch_clients(more: Sequence[Patch]) -> Any:
    """A context in which each HTTP library hands its calls to the current interceptor."""
    return _Cassette.use(path="memtest", record_mode="all", custom_patches=[*_in_process_transports(), *more])


def imported_connections(package: str) -> list[Patch]:
    """Patches for `from http.client import HTTPConnection` in the agent's modules, which vcrpy's own do not reach."""
    patches: list[Patch] = []
    for module in list(sys.modules.values()):
        if type(module) is ModuleType and author_of(vars(module), package) == "agent":
            for name, value in list(vars(module).items()):
                if id(value) in _CONNECTIONS:
                    patches.append((module, name, _CONNECTIONS[id(value)]))
    return patches


def _in_process_transports() -> Iterator[Patch]:
    """vcrpy patches these too. They call the agent's own app, which a replay must run, so they are put back."""
    for library in filter(None, map(sys.modules.get, ("httpx", "httpx2"))):
        for transport in (library.ASGITransport, library.WSGITransport, library.MockTransport):
            for name in vars(transport).keys() & {"handle_request", "handle_async_request"}:
                yield transport, name, vars(transport)[name]


class _Cassette(Cassette):  # type: ignore[misc]
    """vcrpy's patches call these methods. Its own files would hold prompts and keys, so none is written."""

    def filter_request(self, request: Any) -> Any:
        return request if _interceptor_for(request) else None

    def can_play_response_for(self, request: Any) -> bool:
        interceptor = _interceptor_for(request)
        if interceptor is None:
            return False
        if hasattr(request.body, "is_multipart"):
            # aiohttp's FormData must be read now, since sending it closes its files.
            request.body = _form_bytes(request.body)
        return not interceptor.recording

    def play_response(self, request: Any) -> dict[str, Any]:
        interceptor = current_interceptor()
        assert interceptor is not None
        sent = _request(request)
        status, headers, body = reply = interceptor.tape.play(sent)
        for listener in REPLAY_LISTENERS:
            listener(sent, reply)
        listed = {name: [value] for name, value in {**headers, "content-length": str(len(body))}.items()}
        return {"status": {"code": status, "message": ""}, "headers": listed, "body": {"string": body}}

    def find_requests_with_most_matches(self, request: Any) -> list[tuple[Any]]:
        """How aiohttp's patch follows a redirect. It asks for a GET, though a 307 or 308 keeps the method."""
        interceptor = current_interceptor()
        method = interceptor.tape.recorded_method(_request(request)) if interceptor else request.method
        return [(VcrRequest(method, request.uri, None, request.headers),)]

    def append(self, request: Any, response: dict[str, Any]) -> None:
        if interceptor := _interceptor_for(request):
            interceptor.tape.record(_request(request), _response(response))

    def _load(self) -> None:
        pass

    def _save(self, force: bool = False) -> None:
        pass


def _interceptor_for(request: Any) -> Interceptor | None:
    interceptor = current_interceptor()
    return interceptor if interceptor and interceptor.covers(request.host or "", request.port) else None


def _request(request: Any) -> Request:
    headers = {name.lower(): _bytes(value).decode(errors="replace") for name, value in request.headers.items()}
    return Request(request.method.upper(), request.uri, headers, _bytes(request.body_bytes))


def _response(response: dict[str, Any]) -> Response:
    """Decompressed, so that secrets can be found in it."""
    plain = decode_response(response)
    headers = {name.lower(): values[0] for name, values in plain["headers"].items()}
    body = _bytes(plain["body"].get("string"))
    if "content-encoding" in headers:
        # httpx also knows zstd.
        with suppress(httpx.DecodingError):
            decoded = httpx.Response(
                200, headers={"content-encoding": headers["content-encoding"]}, content=body
            ).content
            if decoded != body:
                body = decoded
                del headers["content-encoding"]
    return Response(plain["status"]["code"], headers, body)


def _bytes(body: object) -> bytes:
    if body is None or isinstance(body, bytes | bytearray):
        return bytes(body or b"")
    # aiohttp hands over what it was given, which may be a dict.
    return json.dumps(body, default=str).encode() if isinstance(body, dict | list) else str(body).encode()


def _form_bytes(form: Any) -> bytes:
    fields = []
    for options, _, value in form._fields:
        content = value
        if hasattr(value, "read") and value.seekable():
            position = value.tell()
            content = value.read()
            value.seek(position)
        fields.append([dict(options), content])
    return _bytes(fields)

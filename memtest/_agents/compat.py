"""Intercepting the agent's HTTP calls with vcrpy. This is the only module that uses vcrpy's internals."""

import json
import sys
import threading
import traceback
from collections.abc import Collection
from typing import Any

from vcr.cassette import Cassette
from vcr.filters import decode_response

from memtest._agents.tape import Request, Response, Tape

_MEMTESTS_OWN = ("memtest._stores", "memtest._systems")


def intercept_http(tape: Tape, recording: bool, live: Collection[str]) -> Any:
    """A context in which requests go through the tape, except those of this thread, which runs only the steps."""
    return _Cassette.use(path="memtest", tape=tape, recording=recording, live=live)


class _Cassette(Cassette):  # type: ignore[misc]
    """vcrpy's patches call these four methods. Its own files would hold prompts and keys, so none is written."""

    def __init__(self, path: str, tape: Tape, recording: bool, live: Collection[str]) -> None:
        super().__init__(path, record_mode="all" if recording else "none")
        self._tape, self._recording, self._live = tape, recording, {host.lower() for host in live}
        self._steps = threading.current_thread()

    def filter_request(self, request: Any) -> Any:
        """None for a request that is not the agent's to record."""
        if threading.current_thread() is self._steps or {request.host, f"{request.host}:{request.port}"} & self._live:
            return None
        modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe()))
        return None if any(module.startswith(_MEMTESTS_OWN) for module in modules) else request

    def can_play_response_for(self, request: Any) -> bool:
        return not self._recording and self.filter_request(request) is not None

    def play_response(self, request: Any) -> dict[str, Any]:
        status, headers, body = self._tape.play(_request(request))
        listed = {name: [value] for name, value in {**headers, "content-length": str(len(body))}.items()}
        return {"status": {"code": status, "message": ""}, "headers": listed, "body": {"string": body}}

    def append(self, request: Any, response: dict[str, Any]) -> None:
        if self.filter_request(request) is not None:
            plain = decode_response(response)
            headers = {name.lower(): values[0] for name, values in plain["headers"].items()}
            body = _bytes(plain["body"].get("string"))
            self._tape.record(_request(request), Response(plain["status"]["code"], headers, body))

    def _load(self) -> None:
        pass

    def _save(self, force: bool = False) -> None:
        pass


def _request(request: Any) -> Request:
    return Request(request.method.upper(), request.uri, dict(request.headers), _bytes(request.body_bytes))


def _bytes(body: object) -> bytes:
    if body is None or isinstance(body, bytes | bytearray):
        return bytes(body or b"")
    # aiohttp hands over what it was given, which may be a dict.
    return json.dumps(body, default=str).encode() if isinstance(body, dict | list) else str(body).encode()

"""Receiving spans as OTLP over HTTP, in protobuf or JSON, on a port of 127.0.0.1."""

import base64
import json
import os
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from memtest._agents.loopback import BODY_BYTES, LoopbackHandler, LoopbackServer
from memtest._agents.watchers.genai import Span
from memtest._core.errors import CouldNotTest

PARALLEL_RUN = "PYTEST_XDIST_TESTRUNUID"


@dataclass
class Arrivals:
    """The spans of one trace."""

    spans: dict[str, Span] = field(default_factory=dict)
    latest: float | None = None
    """When the last of them came, on the monotonic clock."""


class Receiver(LoopbackServer):
    def __init__(self, port: int) -> None:
        self.changed = threading.Condition()
        self.traces: dict[str, Arrivals] = {}
        """Only those that are expected. Any other span is let go."""
        self.unreadable = ""
        """Why a request could not be read, if one could not."""
        super().__init__(_Handler, port)

    def add(self, spans: list[tuple[str, Span]]) -> None:
        with self.changed:
            for trace_id, span in spans:
                if arrivals := self.traces.get(trace_id):
                    arrivals.spans[span.id], arrivals.latest = span, time.monotonic()
            self.changed.notify_all()


@dataclass
class _Shared:
    receiver: Receiver
    closing: ExitStack
    users: int = 0


_OPEN: dict[int, _Shared] = {}


@contextmanager
def receiving(port: int) -> Iterator[Receiver]:
    """The one receiver of this process on that port. Parallel workers take turns with it."""
    if port not in _OPEN:
        with ExitStack() as stack:
            if run := os.environ.get(PARALLEL_RUN):
                stack.enter_context(FileLock(Path(tempfile.gettempdir(), f"memtest-otlp-{port}-{run}.lock")))
            try:
                receiver = Receiver(port)
            except OSError as error:
                raise CouldNotTest(
                    f"memtest cannot receive spans on 127.0.0.1:{port} ({error.strerror}). "
                    "Set `otlp_port` in memtest.toml to a free port, and have the agent send its spans there."
                ) from None
            stack.callback(receiver.close)
            _OPEN[port] = _Shared(receiver, stack.pop_all())
    shared = _OPEN[port]
    shared.users += 1
    try:
        yield shared.receiver
    finally:
        shared.users -= 1
        if not shared.users:
            _OPEN.pop(port).closing.close()


class _Handler(LoopbackHandler):
    server: Receiver

    def do_POST(self) -> None:
        # The port may pass to another worker, which a kept connection would never reach.
        self.close_connection = True
        is_json = self.headers.get_content_type() == "application/json"
        try:
            body = self.read_body()
            if not self.path.endswith(("/v1/logs", "/v1/metrics")):
                self.server.add(list(_spans(_inflated(body, self.headers.get("Content-Encoding")), is_json)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, DecodeError, zlib.error) as error:
            self.server.unreadable = f"{type(error).__name__}: {error}"
            self.reply(400, b'{"message": "This is not an OTLP export of spans."}')
        else:
            self.reply(200, b"{}" if is_json else b"", "application/json" if is_json else "application/x-protobuf")


def _inflated(body: bytes, encoding: str | None) -> bytes:
    if encoding not in ("gzip", "deflate"):
        return body
    inflater = zlib.decompressobj(zlib.MAX_WBITS + 32)
    body = inflater.decompress(body, 10 * BODY_BYTES)
    if not inflater.eof:
        raise ValueError("the body is cut short, or too large")
    return body


def _spans(body: bytes, is_json: bool) -> Iterator[tuple[str, Span]]:
    """Each with the id of its trace."""

    def as_hex(id: str) -> str:
        return id.lower() if is_json else base64.b64decode(id).hex()

    export = json.loads(body) if is_json else MessageToDict(ExportTraceServiceRequest.FromString(body))
    for resource in export.get("resourceSpans", ()):
        for scope in resource.get("scopeSpans", ()):
            for sent in scope.get("spans", ()):
                attributes = _pairs(sent.get("attributes"))
                span = Span(
                    as_hex(sent["spanId"]),
                    as_hex(sent.get("parentSpanId") or ""),
                    attributes,
                    [(event.get("name", ""), _pairs(event.get("attributes"))) for event in sent.get("events", ())],
                    failed=sent.get("status", {}).get("code") in (2, "STATUS_CODE_ERROR") or "error.type" in attributes,
                    lost_attributes=bool(sent.get("droppedAttributesCount") or sent.get("droppedEventsCount")),
                    start=int(sent.get("startTimeUnixNano", 0)),
                    end=int(sent.get("endTimeUnixNano", 0)),
                    is_server=sent.get("kind") in (2, "SPAN_KIND_SERVER"),
                )
                yield as_hex(sent["traceId"]), span


def _pairs(pairs: Any) -> dict[str, Any]:
    return {str(pair["key"]): _value(pair.get("value") or {}) for pair in pairs or ()}


def _value(value: Mapping[str, Any]) -> Any:
    if "arrayValue" in value:
        return [_value(item) for item in value["arrayValue"].get("values", ())]
    if "kvlistValue" in value:
        return _pairs(value["kvlistValue"].get("values"))
    return int(value["intValue"]) if "intValue" in value else next(iter(value.values()), None)

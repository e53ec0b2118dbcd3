"""Tracing each call to an agent that is a service, and knowing when its spans are all in.

Nothing in OTLP says that a trace is complete. The service's own SERVER span ends last, so that is waited for where
there is one. Otherwise memtest waits once for as long as a default batch can take, and from then on for a few times as
long as spans have been seen to take. A span that comes later still makes its trial "could not test".
"""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from memtest._agents.headers import TRACEPARENT
from memtest._agents.watchers.genai import Span
from memtest._agents.watchers.otlp import Arrivals, Receiver
from memtest._core.agents import Adapter
from memtest._core.errors import CouldNotTest, MissingMethod, Refused

LONGEST_WAIT = 7.0
"""An SDK sends a batch every 5 seconds, unless it is told otherwise."""
_SHORTEST_WAIT = 0.1
_QUIET = 0.03
"""Spans that are sent one by one may overtake each other."""
_TRACED = ("ask", "teach", "withdraw", "feedback", "together")


@dataclass
class Habits:
    """What a run has learnt of how the service sends its spans."""

    delay: float | None = None
    """The longest that a span has come after the reply."""
    enclosed: set[str] = field(default_factory=set)
    """The methods for which it has sent a SERVER span."""


@dataclass
class _Trace:
    method: str
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    call: str = field(default_factory=lambda: secrets.token_hex(8))
    """The id of the span that stands for memtest's call. `settle` is that for the settle() which follows."""
    settle: str = field(default_factory=lambda: secrets.token_hex(8))
    arrivals: Arrivals = field(default_factory=Arrivals)
    replied: float = 0
    taken: set[str] = field(default_factory=set)

    @property
    def server_span(self) -> Span | None:
        return next(
            (span for span in self.arrivals.spans.values() if span.is_server and span.parent == self.call), None
        )

    @property
    def has_orphans(self) -> bool:
        known = {"", self.call, self.settle, *self.arrivals.spans}
        return any(span.parent not in known for span in self.arrivals.spans.values() if span.role or span.is_server)


class TracedService:
    """Stands around the adapter of a service. `note` gets each call's spans, and whether any seem to be missing."""

    def __init__(
        self, adapter: Adapter, receiver: Receiver, habits: Habits, note: Callable[[list[Span], bool], None]
    ) -> None:
        self._adapter, self._receiver, self._habits, self._note = adapter, receiver, habits, note
        self._traces: list[_Trace] = []

    def call(self, method: str, *arguments: Any) -> Any:
        self.require_none_late()
        if method not in _TRACED:
            return self._adapter.call(method, *arguments)
        self._traces.append(trace := _Trace(method))
        self._receiver.traces[trace.id] = trace.arrivals
        try:
            with _under(trace.id, trace.call):
                result = self._adapter.call(method, *arguments)
        except Refused:
            self._collect(trace)
            raise
        self._collect(trace)
        return result

    def _collect(self, trace: _Trace) -> None:
        # It may be what sends the spans.
        with suppress(MissingMethod), _under(trace.id, trace.settle):
            self._adapter.call("settle")
        trace.replied = time.monotonic()
        with self._receiver.changed:
            self._wait(trace)
            spans = self._take(trace)
            has_gaps = trace.has_orphans or (trace.method in self._habits.enclosed and trace.server_span is None)
        if reason := self._receiver.unreadable:
            self._receiver.unreadable = ""
            raise CouldNotTest(f"The agent sent telemetry that is not OTLP over HTTP, or is too large ({reason}).")
        self._note(spans, has_gaps)

    def require_none_late(self) -> None:
        with self._receiver.changed:
            late = [trace for trace in self._traces if trace.replied and any(span.role for span in self._take(trace))]
        if late:
            raise CouldNotTest(
                f"A span of the agent's {late[0].method} came after memtest had stopped waiting. Have the service "
                "flush its spans in POST /settle, or set OTEL_BSP_SCHEDULE_DELAY=10 for it."
            )

    def close(self) -> None:
        for trace in self._traces:
            del self._receiver.traces[trace.id]

    def _wait(self, trace: _Trace) -> None:
        habits = self._habits
        patience = LONGEST_WAIT
        if habits.delay is not None and trace.method not in habits.enclosed:
            patience = min(_SHORTEST_WAIT + 3 * habits.delay, LONGEST_WAIT)
        while True:
            until = trace.replied + patience
            if trace.server_span and not trace.has_orphans:
                until = (trace.arrivals.latest or 0) + _QUIET
            if (left := until - time.monotonic()) <= 0:
                break
            self._receiver.changed.wait(left)
        habits.delay = habits.delay or 0

    def _take(self, trace: _Trace) -> list[Span]:
        """The spans that are new, in the order in which they began."""
        new = [span for id, span in trace.arrivals.spans.items() if id not in trace.taken]
        trace.taken.update(span.id for span in new)
        if new and trace.arrivals.latest:
            self._habits.delay = max(self._habits.delay or 0, trace.arrivals.latest - trace.replied)
        if server := trace.server_span:
            self._habits.enclosed.add(trace.method)
        # Some SDKs take a span's start to the millisecond only.
        answered = server.end + 1_000_000 if server else float("inf")
        return [
            replace(span, after_answer=span.start > answered or span.parent == trace.settle)
            for span in sorted(new, key=lambda span: span.start)
        ]


@contextmanager
def _under(trace_id: str, span_id: str) -> Iterator[None]:
    token = TRACEPARENT.set(f"00-{trace_id}-{span_id}-01")
    try:
        yield
    finally:
        TRACEPARENT.reset(token)

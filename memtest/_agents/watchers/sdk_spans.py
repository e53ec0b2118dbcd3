"""The spans that an agent in this process has started, as OpenTelemetry's SDK holds them."""

import threading
from typing import Any

from memtest._agents.watchers.genai import Span


class StartedSpans:
    def __init__(self) -> None:
        self._spans: list[tuple[Any, bool]] = []
        self._lock = threading.Lock()
        self._any_dropped = False

    def add(self, span: Any, after_answer: bool) -> None:
        with self._lock:
            if span.is_recording():
                self._spans.append((span, after_answer))
            else:
                self._any_dropped = True

    def take(self) -> tuple[list[Span], bool]:
        """Those that have ended, and whether a sampler dropped any."""
        with self._lock:
            ended: list[tuple[Any, bool]] = []
            still_open: list[tuple[Any, bool]] = []
            for entry in self._spans:
                (still_open if entry[0].end_time is None else ended).append(entry)
            dropped, self._any_dropped, self._spans = self._any_dropped, False, still_open
        return [_read(*entry) for entry in ended], dropped

    @property
    def any_unfinished(self) -> bool:
        with self._lock:
            return any(_read(*entry).role for entry in self._spans)


def _read(span: Any, after_answer: bool) -> Span:
    attributes = dict(span.attributes)
    return Span(
        str(span.context.span_id),
        str(span.parent.span_id) if span.parent else "",
        attributes,
        [(event.name, dict(event.attributes or {})) for event in span.events],
        failed=not span.status.is_ok or "error.type" in attributes,
        lost_attributes=bool(span.dropped_attributes or span.dropped_events),
        after_answer=after_answer,
    )

"""The watcher `opentelemetry`, for an agent in this process. One that is a service sends its spans to `otlp`."""

import functools
from types import ModuleType
from typing import Any

import wrapt

from memtest._agents.watchers.library import Library
from memtest._agents.watchers.session import SESSIONS, WatchSession


def watch(library: Library) -> None:
    def sdk(module: ModuleType) -> None:
        library.require("opentelemetry-sdk", ">=1.20,<2")
        wrapt.wrap_function_wrapper(module.Tracer, "start_span", _start_span)

    def api(module: ModuleType) -> None:
        for method in ("start_span", "start_as_current_span"):
            wrapt.wrap_function_wrapper(module.ProxyTracer, method, _start_without_provider)

    library.when_imported("opentelemetry.sdk.trace", sdk)
    library.when_imported("opentelemetry.trace", api)


def _session() -> WatchSession | None:
    session = SESSIONS.current()
    watching = session is not None and "opentelemetry" in session.workflow.watch and not session.workflow.over_http
    return session if watching else None


def _start_span(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    span = wrapped(*args, **kwargs)
    if session := _session():
        session.note_span(span)
    return span


def _start_without_provider(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Where only its deployment sets up the SDK, an agent's spans would go nowhere. The global provider stays unset."""
    from opentelemetry import trace

    if _session() and isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return getattr(_own_tracer(), wrapped.__name__)(*args, **kwargs)
    return wrapped(*args, **kwargs)


@functools.cache
def _own_tracer() -> Any:
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider, sampling

    return TracerProvider(sampling.ALWAYS_ON, Resource.get_empty(), shutdown_on_exit=False).get_tracer("memtest")

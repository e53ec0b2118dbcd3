"""Whose call a library is serving: which trial's agent, if any, and whether it is part of another watched call."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from memtest._agents.background import on_agents_thread

S = TypeVar("S")


class SessionRouter(Generic[S]):
    """Holds the session of the agent that was called last. Hooks stay in place for good, and ask here each time."""

    def __init__(self) -> None:
        self._latest: S | None = None
        self._calls = 0
        self._lock = threading.Lock()

    def current(self) -> S | None:
        """During a call to the agent, any thread works for it. Between calls, only its background work does."""
        if self._calls or (on_agents_thread() and threading.current_thread().name != "memtest-agent"):
            return self._latest
        return None

    @contextmanager
    def calling(self, session: S) -> Iterator[None]:
        with self._lock:
            self._latest, self._calls = session, self._calls + 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1

    def leave(self, session: S) -> None:
        if self._latest is session:
            self._latest = None


class Nesting:
    """Marks the inside of a watched call, so that what one library asks of another counts once."""

    def __init__(self, name: str) -> None:
        # A list that is emptied on the way out, since a task that starts inside inherits it and may outlive the call.
        self._mark: ContextVar[list[object] | None] = ContextVar(name, default=None)

    @property
    def inside(self) -> bool:
        return bool(self._mark.get())

    @property
    def outer(self) -> Any:
        """What `entered` was given."""
        return next(iter(self._mark.get() or ()), None)

    @contextmanager
    def entered(self, instance: object = None) -> Iterator[None]:
        mark = [instance]
        token = self._mark.set(mark)
        try:
            yield
        finally:
            mark.clear()
            self._mark.reset(token)

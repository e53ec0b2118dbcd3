"""A store that somebody else wrote, named as `module:name` or by an entry point."""

import builtins
import inspect
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack
from typing import Any

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.memory import Embedder, Memory
from memtest._core.words import join_words
from memtest._stores.connection import Connection
from memtest._stores.guard import StoreGuard
from memtest._stores.namespace import connect_driver
from memtest._stores.rows import ENDED, check_limit, labels_of, pack_row, require_text

_METHODS = ("retain", "recall", "forget", "list", "reset")
_SHAPE = (
    "It must give a LangGraph BaseStore, or an object whose open(namespace) is a context manager of a memtest.Store."
)


def connect_custom(
    found: object, spec: str, offered: Mapping[str, object], embedder: Embedder, seconds: float
) -> Connection:
    """`found` is a store, or a callable that takes some of `offered` and returns one, perhaps as a context manager."""
    guard, stack = StoreGuard(spec, seconds), ExitStack()
    if isinstance(found, type) or (callable(found) and not _is_store(found)):
        found = guard(found, **_arguments(found, spec, offered))
    if inspect.iscoroutine(found):
        found.close()
    if not _is_store(found) and isinstance(found, AbstractContextManager):
        found = guard(stack.enter_context, found)
    if not _is_store(found) and isinstance(found, Awaitable | AsyncIterator | AbstractAsyncContextManager):
        guard(stack.close)
        fix = "memtest calls stores from threads: use a sync one, such as PostgresStore for AsyncPostgresStore."
        raise SpecError(f'The store "{spec}" is async.', fix)
    if _is_langgraph(found):
        from memtest._stores.langgraph import LangGraph

        return connect_driver(LangGraph(embedder, found, stack.close), embedder, seconds)
    if not _is_store(found):
        guard(stack.close)
        raise SpecError(f'The store "{spec}" gave a {type(found).__name__}.', _SHAPE)
    host = _CustomHost(found, stack, StoreGuard(str(getattr(found, "version", spec)), seconds))
    return Connection(host, lambda name: _GuardedStore(found, name, host.guard), host.guard)


def _is_langgraph(found: object) -> bool:
    base = sys.modules.get("langgraph.store.base")
    return base is not None and isinstance(found, base.BaseStore)


def _is_store(found: object) -> bool:
    return _is_langgraph(found) or callable(getattr(found, "open", None))


def _arguments(make: Callable[..., object], spec: str, offered: Mapping[str, object]) -> dict[str, object]:
    signature = inspect.signature(make)
    arguments = {name: value for name, value in offered.items() if name in signature.parameters}
    if "url" in offered and "url" not in arguments:
        raise SpecError(f'The store "{spec}" takes no URL.', f'Write just "{spec}".')
    try:
        signature.bind(**arguments)
    except TypeError as error:
        fix = "It may take embedder, and through an entry point url, which is given as NAME+URL."
        raise SpecError(f'The store "{spec}" cannot be built: {error}.', fix) from None
    return arguments


class _CustomHost:
    def __init__(self, backend: Any, stack: ExitStack, guard: StoreGuard) -> None:
        self._backend, self._stack, self.guard = backend, stack, guard
        if hasattr(backend, "close"):
            stack.callback(backend.close)

    def names(self) -> Sequence[str]:
        if not (hasattr(self._backend, "namespaces") and hasattr(self._backend, "remove")):
            raise CouldNotTest(f"To show leftovers, {self.guard.store} needs namespaces() and remove(namespace).")
        return list(self._backend.namespaces())

    def remove(self, name: str) -> None:
        self._backend.remove(name)

    def close(self) -> None:
        self._stack.close()


class _GuardedStore:
    """Arguments are checked first, so that whatever the store raises is the store's fault."""

    def __init__(self, backend: Any, name: str, guard: StoreGuard) -> None:
        self._guard, self._stack = guard, ExitStack()
        self._store = guard(lambda: self._stack.enter_context(backend.open(name)))
        self._ended = False
        lacking = [f"{method}()" for method in _METHODS if not _is_sync(getattr(self._store, method, None))]
        if lacking:
            self.close()
            raise CouldNotTest(f"The store {guard.store} lacks {join_words(lacking)}, which may not be async.")

    def retain(
        self, name: str, text: str, *, scope: Mapping[str, str] | None = None, fields: Mapping[str, Any] | None = None
    ) -> None:
        pack_row(name, text, scope, fields)
        self._call("retain", name, text, scope=scope, fields=fields)

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        labels_of(scope)
        check_limit(limit)
        return self._rows("recall", require_text("A query", query), scope=scope, limit=limit)

    def forget(self, name: str) -> None:
        self._call("forget", require_text("A name", name))

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        labels_of(scope)
        return self._rows("list", scope=scope)

    def reset(self) -> None:
        self._call("reset")

    def close(self) -> None:
        self._ended = True
        self._guard(self._stack.close)

    def _call(self, method: str, *args: object, **kwargs: object) -> object:
        if self._ended:
            raise CouldNotTest(ENDED)
        return self._guard(lambda: getattr(self._store, method)(*args, **kwargs))

    def _rows(self, method: str, *args: object, **kwargs: object) -> builtins.list[Memory]:
        rows = self._call(method, *args, **kwargs)
        if not isinstance(rows, builtins.list) or not all(isinstance(row, Memory) for row in rows):
            raise CouldNotTest(f"{method}() of the store {self._guard.store} must return a list of memtest.Memory.")
        return rows


def _is_sync(method: object) -> bool:
    return callable(method) and not inspect.iscoroutinefunction(method)

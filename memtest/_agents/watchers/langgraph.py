"""The watcher for LangGraph's stores and checkpointers: every subclass of `BaseStore` and `BaseCheckpointSaver`.

Each method of a store ends in `batch` or `abatch`, so those two are wrapped. A checkpoint is no memory: loading one
counts as a read, but its messages are not counted among the things that the agent remembers.
"""

import hashlib
import inspect
import sqlite3
import weakref
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from memtest._agents.watchers.containers import LibraryCall, resolved, run_at_once
from memtest._agents.watchers.library import Library
from memtest._core.members import contents_of, members
from memtest._core.memory import Memory
from memtest._core.spellings import spellings

_VERSIONS = ("langgraph-checkpoint", ">=4,<5")
_PAGE = 1_000
_SEPARATOR = "/"
_FILES: "weakref.WeakKeyDictionary[Any, str]" = weakref.WeakKeyDictionary()
_ORIGINAL_SAVERS: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()
"""LangGraph makes shallow copies of a checkpointer. Those of one in memory are known by the storage that they share."""


def watch(library: Library) -> None:
    def stores(module: ModuleType) -> None:
        library.require(*_VERSIONS)
        library.for_each_subclass(module.BaseStore, partial(_wrap_store, library))

    def savers(module: ModuleType) -> None:
        library.require(*_VERSIONS)
        library.for_each_subclass(module.BaseCheckpointSaver, partial(_wrap_saver, library))

    library.when_imported("langgraph.store.base", stores)
    library.when_imported("langgraph.checkpoint.base", savers)


def _is_a(owner: type, name: str) -> bool:
    return any(base.__name__ == name for base in owner.__mro__)


def _wrap_store(library: Library, owner: type) -> None:
    # An async store's sync methods hand their work to `abatch`.
    is_async = _is_a(owner, "AsyncBatchedBaseStore")
    if "abatch" in vars(owner):
        find = partial(_find, _GraphStore, is_async=not _is_a(owner, "InMemoryStore"))
        library.wrap(owner, "abatch", find, _batched, "reads")
    if "batch" in vars(owner) and not is_async:
        library.wrap(owner, "batch", partial(_find, _GraphStore, is_async=False), _batched, "reads")
    if "__init__" in vars(owner) and _is_a(owner, "InMemoryStore"):
        library.wrap(owner, "__init__", partial(_find_at_once, _GraphStore), role="opens")


def _wrap_saver(library: Library, owner: type) -> None:
    reports = {"get_tuple": _loaded, "put": _saved, "put_writes": None, "delete_thread": LibraryCall.deleted}
    for name, report in reports.items():
        for method in {name, f"a{name}"} & vars(owner).keys():
            is_async = inspect.iscoroutinefunction(vars(owner)[method]) and not _is_a(owner, "InMemorySaver")
            library.wrap(owner, method, partial(_find, _Checkpoints, is_async=is_async), report)
    if "__init__" in vars(owner) and _is_a(owner, "InMemorySaver"):
        library.wrap(owner, "__init__", partial(_find_at_once, _Checkpoints), role="opens")


def _find_at_once(kind: Any, instance: Any) -> Any:
    return run_at_once(_find(kind, instance, is_async=False))


async def _find(kind: Any, instance: Any, is_async: bool) -> Any:
    if instance not in _FILES:
        _FILES[instance] = await _sqlite_file(getattr(instance, "conn", None), is_async)
    return kind(instance, is_async)


async def _sqlite_file(connection: Any, is_async: bool) -> str:
    """Empty for any other database. For one in memory, ":memory:"."""
    if isinstance(connection, sqlite3.Connection) or type(connection).__module__.startswith("pysqlite3"):
        return str(connection.execute("PRAGMA database_list").fetchone()[2] or ":memory:")
    if type(connection).__module__.startswith("aiosqlite") and is_async:
        # LangGraph connects on first use.
        await _connected(connection)
        return str((await connection.execute_fetchall("PRAGMA database_list"))[0][2] or ":memory:")
    return ""


async def _connected(connection: Any) -> None:
    try:
        _ = connection.in_transaction
    except ValueError:
        await connection


class _Backend:
    """Where a store or a checkpointer keeps its data."""

    def __init__(self, instance: Any, is_async: bool, noun: str, in_memory: bool) -> None:
        self._is_async = is_async
        file = _FILES.get(instance, "")
        self.label = f"LangGraph's {noun} ({type(instance).__name__})"
        self.key: Hashable = ("langgraph", noun, file or type(instance).__module__.removesuffix(".aio"))
        self._instance: Any = lambda: instance
        if in_memory or file == ":memory:":
            self._instance = self.lives_in = weakref.ref(instance)
            self.key = ("langgraph", noun, self.lives_in)
        elif file:
            self.file = Path(file)


class _GraphStore(_Backend):
    def __init__(self, store: Any, is_async: bool) -> None:
        super().__init__(store, is_async, "store", _is_a(type(store), "InMemoryStore"))

    async def rows(self, ids: Sequence[str] | None, limit: int | None) -> list[Memory]:
        from langgraph.store.base import GetOp, SearchOp

        if ids is not None:
            items = await self._batch([GetOp(*_address(id), refresh_ttl=False) for id in ids])
            return [_row(item) for item in items if item is not None]
        rows: list[Memory] = []
        while True:
            (page,) = await self._batch([SearchOp((), limit=limit or _PAGE, offset=len(rows), refresh_ttl=False)])
            rows += map(_row, page)
            if limit or len(page) < _PAGE:
                return rows

    async def _batch(self, operations: list[Any]) -> Any:
        store = self._instance()
        return await resolved(store.abatch(operations) if self._is_async else store.batch(operations))


def _id(namespace: Iterable[str], key: str) -> str:
    """A namespace's labels hold no full stop."""
    return f"{'.'.join(namespace)}.{_SEPARATOR}{key}"


def _address(id: str) -> tuple[tuple[str, ...], str]:
    namespace, _, key = id.partition(f".{_SEPARATOR}")
    return tuple(namespace.split(".")), key


def _row(item: Any, similarity: float | None = None) -> Memory:
    value = contents_of(item.value).data
    fields = value if isinstance(value, dict) else {"value": value}
    text = " | ".join(spellings(fields, keys=False))
    return Memory(_id(item.namespace, item.key), text, {"namespace": ".".join(item.namespace)}, fields, similarity)


def _batched(call: LibraryCall) -> None:
    from langgraph.store.base import GetOp, PutOp, SearchOp

    index = getattr(call.instance, "index_config", None) or {}
    gives_cosine = index.get("distance_type", "cosine") == "cosine"
    for operation, result in zip(call.arguments["ops"], call.result, strict=True):
        if isinstance(operation, GetOp):
            call.read([_row(result)] if result else [], filter={"namespace": operation.namespace, "key": operation.key})
        elif isinstance(operation, SearchOp):
            rows = [_row(item, item.score if gives_cosine else None) for item in result]
            where = {"namespace": operation.namespace_prefix, **(operation.filter or {})}
            call.read(rows, query=operation.query, filter=where)
        elif isinstance(operation, PutOp) and operation.value is None:
            call.deleted()
        elif isinstance(operation, PutOp):
            call.wrote([_id(operation.namespace, operation.key)])


class _Checkpoints(_Backend):
    """Its rows are the messages and other values in a thread's state."""

    holds_memories = False

    def __init__(self, saver: Any, is_async: bool) -> None:
        in_memory = _is_a(type(saver), "InMemorySaver")
        if in_memory:
            saver = _ORIGINAL_SAVERS.setdefault(id(saver.storage), saver)
        super().__init__(saver, is_async, "checkpoints", in_memory)

    async def rows(self, ids: Sequence[str] | None, limit: int | None) -> list[Memory]:
        rows: list[Memory] = []
        for thread in _threads(ids or ()):
            for saved in await self._list(thread):
                rows += _state_rows(thread, saved.checkpoint["channel_values"])
        return rows

    async def other_places(self, ids: Collection[str]) -> list[tuple[str, object]]:
        places: list[tuple[str, object]] = []
        for thread in _threads(ids):
            saved = [[each.checkpoint, each.metadata, each.pending_writes] for each in await self._list(thread)]
            places.append((f'LangGraph\'s checkpoints of the thread "{thread}"', contents_of(saved).data))
        return places

    async def _list(self, thread: str) -> list[Any]:
        saver, config = self._instance(), {"configurable": {"thread_id": thread}}
        if self._is_async:
            return [saved async for saved in saver.alist(config)]
        # A checkpointer in memory keeps a thread's id as it was given, which may be as a number.
        given = next((key for key in getattr(saver, "storage", ()) if str(key) == thread), thread)
        return list(saver.list({"configurable": {"thread_id": given}}))


def _threads(ids: Iterable[str]) -> list[str]:
    return sorted({id.rpartition(_SEPARATOR)[0] for id in ids})


def _state_rows(thread: object, values: Mapping[str, Any]) -> Iterator[Memory]:
    for value in values.values():
        for item in value if isinstance(value, list | tuple) else [value]:
            if item is not None and (text := _text_of(item)):
                digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
                yield Memory(f"{thread}{_SEPARATOR}{digest}", text)


def _text_of(item: object) -> str:
    # Most are plain messages, and each is met again at every step of its thread.
    if isinstance(content := getattr(item, "content", None), str) and not getattr(item, "tool_calls", None):
        return content
    parts = members(item) or {}
    content = [parts["content"], parts.get("tool_calls")] if "content" in parts else item
    return " | ".join(spellings(contents_of(content).data, keys=False))


def _loaded(call: LibraryCall) -> None:
    thread = call.arguments["config"]["configurable"]["thread_id"]
    values = call.result.checkpoint["channel_values"] if call.result else {}
    call.read(_state_rows(thread, values), filter={"thread_id": thread})


def _saved(call: LibraryCall) -> None:
    values = call.arguments["checkpoint"]["channel_values"]
    changed = {channel: values[channel] for channel in call.arguments["new_versions"] if channel in values}
    call.context += _state_rows(call.arguments["config"]["configurable"]["thread_id"], changed)

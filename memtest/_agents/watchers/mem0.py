"""The watcher for mem0's `Memory` and `AsyncMemory`."""

import weakref
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from types import ModuleType
from typing import Any

from memtest._agents.watchers import compat
from memtest._agents.watchers.containers import LibraryCall
from memtest._agents.watchers.library import Library
from memtest._core.memory import Memory

_SCOPE = ("user_id", "agent_id", "run_id")
_BOOKKEEPING = ("data", "hash", "created_at", "updated_at", "text_lemmatized", *_SCOPE)
_ALL_ROWS = 100_000


def watch(library: Library) -> None:
    def memories(module: ModuleType) -> None:
        library.require("mem0ai", ">=2.2,<3")
        for owner in (module.Memory, module.AsyncMemory):
            library.wrap(owner, "__init__", _Mem0Store, role="opens")
            library.wrap(owner, "search", _Mem0Store, _searched, "reads")
            library.wrap(owner, "get_all", _Mem0Store, _searched, "reads")
            library.wrap(owner, "get", _Mem0Store, _fetched, "reads")
            library.wrap(owner, "history", _Mem0Store, _read_history, "reads")
            library.wrap(owner, "add", _Mem0Store, _added)
            library.wrap(owner, "update", _Mem0Store, lambda call: call.wrote([call.arguments["memory_id"]]))
            for method in ("delete", "delete_all", "reset"):
                library.wrap(owner, method, _Mem0Store, LibraryCall.deleted)

    library.when_imported("mem0.memory.main", memories)


class _Mem0Store:
    def __init__(self, memory: Any) -> None:
        # Weakly, since a local Qdrant keeps its folder locked for as long as it exists.
        self._memory = weakref.ref(memory)
        store = memory.config.vector_store
        address = [str(getattr(store.config, name, None)) for name in ("path", "url", "host", "port")]
        self.label = f'the mem0 collection "{memory.collection_name}"'
        self.key: tuple[object, ...] = ("mem0", store.provider, memory.collection_name, *address)
        if address[0] == ":memory:":
            self.key, self.lives_in = (*self.key, self._memory), self._memory

    def rows(self, ids: Sequence[str] | None, limit: int | None) -> list[Memory]:
        store = self._open().vector_store
        points = _points(store, limit) if ids is None else [store.get(vector_id=id) for id in ids]
        return [_stored_row(point) for point in points if point is not None]

    def other_places(self, ids: Collection[str]) -> Iterator[tuple[str, object]]:
        memory = self._open()
        where = "" if memory.db.db_path == ":memory:" else f" ({memory.db.db_path})"
        with closing(memory.db.connection.cursor()) as cursor:
            tables = [name for (name,) in cursor.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            for table in tables:
                rows = cursor.execute('SELECT * FROM "{}"'.format(table.replace('"', '""'))).fetchall()
                columns = [column[0] for column in cursor.description]
                if "memory_id" in columns:
                    # The history names no user, so only its ids tell this trial's rows from another's.
                    rows = [row for row in rows if row[columns.index("memory_id")] in ids]
                yield f'the table "{table}" of mem0\'s history{where}', rows
        if entities := compat.mem0_entity_store(memory):
            yield "mem0's entities", [point.payload for point in _points(entities, None)]

    def _open(self) -> Any:
        if (memory := self._memory()) is None:
            raise LookupError("the agent no longer has it open")
        return memory


def _points(store: Any, limit: int | None) -> Sequence[Any]:
    listed = store.list(filters=None, top_k=limit or _ALL_ROWS)
    # Most of mem0's vector stores wrap the list in another.
    points: Sequence[Any] = listed[0] if listed and isinstance(listed[0], list | tuple) else listed
    return points


def _scope(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(values[key]) for key in _SCOPE if values.get(key) is not None}


def _stored_row(point: Any) -> Memory:
    fields = {key: value for key, value in point.payload.items() if key not in _BOOKKEEPING}
    return Memory(str(point.id), point.payload["data"], _scope(point.payload), fields)


def _returned_row(item: Mapping[str, Any]) -> Memory:
    return Memory(str(item["id"]), item["memory"], _scope(item), dict(item.get("metadata") or {}))


def _searched(call: LibraryCall) -> None:
    rows = map(_returned_row, call.result["results"])
    call.read(rows, query=call.arguments.get("query"), filter=call.arguments.get("filters"))


def _fetched(call: LibraryCall) -> None:
    call.read([_returned_row(call.result)] if call.result else [], filter={"id": call.arguments["memory_id"]})


def _read_history(call: LibraryCall) -> None:
    """Each older text comes back under the row's own id, and so belongs to whoever wrote the row."""
    id = call.arguments["memory_id"]
    texts = dict.fromkeys(entry[key] for entry in call.result for key in ("old_memory", "new_memory") if entry[key])
    call.read([Memory(id, text) for text in texts], filter={"history of": id})


def _added(call: LibraryCall) -> None:
    call.wrote(str(item["id"]) for item in call.result["results"])
    if any(item["event"] == "DELETE" for item in call.result["results"]):
        call.deleted()

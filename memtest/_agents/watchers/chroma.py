"""The watcher for chromadb's collections, embedded or on a server, sync and async."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from memtest._agents.watchers import compat
from memtest._agents.watchers.containers import LibraryCall, resolved
from memtest._agents.watchers.library import Library
from memtest._core.memory import Memory


def watch(library: Library) -> None:
    def collections(module: ModuleType) -> None:
        library.require("chromadb", ">=1.0,<2")
        owner = getattr(module, module.__name__.rpartition(".")[2])
        library.wrap(owner, "query", _Collection, _queried, "reads")
        library.wrap(owner, "get", _Collection, _listed, "reads")
        library.wrap(owner, "peek", _Collection, _listed, "reads")
        if hasattr(owner, "search"):
            library.wrap(owner, "search", _Collection, _searched, "reads")
        library.wrap(owner, "count", _Collection, _counted, "reads")
        library.wrap(owner, "add", _Collection, lambda call: call.wrote(_ids(call), keeps_existing=True))
        library.wrap(owner, "upsert", _Collection, lambda call: call.wrote(_ids(call)))
        library.wrap(owner, "update", _Collection, lambda call: call.wrote(_ids(call)))
        library.wrap(owner, "delete", _Collection, LibraryCall.deleted)
        if owner.__name__ == "Collection":
            library.wrap(owner, "__init__", _Collection, role="opens")

    def client(owner: type) -> None:
        library.wrap(owner, "delete_collection", _dropped, role="drops")
        library.wrap(owner, "reset", _dropped, role="drops")

    library.when_imported("chromadb.api.models.Collection", collections)
    library.when_imported("chromadb.api.models.AsyncCollection", collections)
    library.when_imported("chromadb.api.client", lambda module: client(module.Client))
    library.when_imported("chromadb.api.async_client", lambda module: client(module.AsyncClient))


class _Collection:
    def __init__(self, collection: Any) -> None:
        self._collection = collection
        self.label = f'the Chroma collection "{collection.name}"'
        self.key = (*_database(compat.chroma_settings(collection), collection), collection.name)

    async def rows(self, ids: Sequence[str] | None, limit: int | None) -> list[Memory]:
        from chromadb.errors import NotFoundError

        try:
            found = self._collection.get(ids=None if ids is None else list(dict.fromkeys(ids)), limit=limit)
            return _rows(await resolved(found))
        except NotFoundError:
            return []


def _database(settings: Any, member: Any) -> tuple[Hashable, ...]:
    folder = Path(settings.persist_directory).absolute() if settings.is_persistent else None
    server = settings.chroma_server_host, settings.chroma_server_http_port
    return "chromadb", (folder, server), (member.tenant, member.database)


def _dropped(client: Any, arguments: Mapping[str, Any]) -> Callable[[Any], bool]:
    database = _database(client.get_settings(), client)
    if "name" in arguments:
        return lambda key: key == (*database, arguments["name"])
    return lambda key: isinstance(key, tuple) and key[:2] == database[:2]


def _ids(call: LibraryCall) -> list[str]:
    ids = call.arguments["ids"]
    return [ids] if isinstance(ids, str) else list(ids)


def _rows(result: Mapping[str, Any], similarities: Sequence[float | None] = ()) -> list[Memory]:
    rows = []
    for position, id in enumerate(result["ids"]):
        text, fields, uri = (result[part][position] if result.get(part) else None for part in _PARTS)
        similarity = similarities[position] if similarities else None
        rows.append(Memory(id, text or uri or "", {}, dict(fields or {}), similarity))
    return rows


_PARTS = ("documents", "metadatas", "uris")


def _batch(result: Mapping[str, Any], number: int) -> dict[str, Any]:
    """The results of one query among several."""
    return {part: result[part][number] for part in ("ids", "distances", *_PARTS) if result.get(part)}


def _filter(call: LibraryCall) -> dict[str, Any] | None:
    given = {name: call.arguments[name] for name in ("ids", "where", "where_document") if call.arguments.get(name)}
    return given.get("where") if list(given) == ["where"] else given or None


def _listed(call: LibraryCall) -> None:
    call.read(_rows(call.result), filter=_filter(call))


def _counted(call: LibraryCall) -> None:
    """An agent that finds its collection empty often asks no more, and has then recalled nothing."""
    if call.result == 0:
        call.read([])


def _queried(call: LibraryCall) -> None:
    texts = call.arguments.get("query_texts")
    texts = [texts] if isinstance(texts, str) else texts
    index = call.instance.configuration_json.get("hnsw") or call.instance.configuration_json.get("spann") or {}
    for number in range(len(call.result["ids"])):
        batch = _batch(call.result, number)
        # Other distances give no cosine, unless the vectors happen to be of length 1.
        distances = batch.get("distances", ()) if index.get("space") == "cosine" else ()
        rows = _rows(batch, [1 - distance for distance in distances])
        call.read(rows, query=texts[number] if texts else None, filter=_filter(call))


def _searched(call: LibraryCall) -> None:
    for number in range(len(call.result["ids"])):
        call.read(_rows(_batch(call.result, number)))

"""Any sync LangGraph BaseStore, with a namespace for each trial."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

from memtest._core.memory import Embedder
from memtest._stores.namespace import Driver
from memtest._stores.rows import Hit, Labels, StoredRow, Vectors, all_pages

_ROOT = "memtest"
_PAGE = 1000


class LangGraph(Driver):
    """The user's `store`, or without one a new InMemoryStore for each trial, since that never lets a namespace go."""

    def __init__(self, embedder: Embedder, store: Any = None, close: Callable[[], object] = lambda: None) -> None:
        self._embedder, self._store, self._close = embedder, store, close
        self._default = import_module("langgraph.store.memory").InMemoryStore
        kind = self._default if store is None else type(store)
        self.version = f"langgraph {kind.__name__} (langgraph-checkpoint {version('langgraph-checkpoint')})"

    def create(self, name: str) -> "LangGraphTable":
        return LangGraphTable(self._in_memory() if self._store is None else self._store, name)

    def names(self) -> Sequence[str]:
        if self._store is None:
            return []
        found = all_pages(lambda offset: self._store.list_namespaces(prefix=(_ROOT,), limit=_PAGE, offset=offset))
        return [labels[1] for labels in found if len(labels) == 2 and self._store.search(labels, limit=1)]

    def remove(self, name: str) -> None:
        LangGraphTable(self._store, name).drop()

    def close(self) -> None:
        self._close()

    def _in_memory(self) -> Any:
        embed = self._embedder.embed
        return self._default(index={"dims": embed([_ROOT]).shape[1], "embed": lambda texts: embed(texts).tolist()})


class LangGraphTable:
    batch = 100

    def __init__(self, store: Any, name: str) -> None:
        self._store = store
        self._namespace = (_ROOT, name)

    def add(self, rows: Sequence[StoredRow], vectors: Vectors) -> None:
        # One by one, because InMemoryStore refuses a batch in which a text comes twice.
        for row in rows:
            value = {"text": row.text, "row": row.payload, **row.labels}
            self._store.put(self._namespace, row.id, value, index=["text"], ttl=None)

    def delete(self, ids: Sequence[str]) -> None:
        for key in ids:
            self._store.delete(self._namespace, key)

    def read(self, labels: Labels) -> Sequence[str]:
        return [item.value["row"] for item in self._items(labels)]

    def search(self, query: str, vector: Vectors, labels: Labels, limit: int) -> Sequence[Hit]:
        found = self._store.search(self._namespace, query=query, filter=labels or None, limit=_PAGE)
        # With another distance the score is no cosine, and each store turns it into a score in its own way.
        index = getattr(self._store, "index_config", None) or {}
        is_cosine = index.get("distance_type", "cosine") == "cosine"
        return [(item.value["row"], item.score if is_cosine else None) for item in found]

    def drop(self) -> None:
        # A search matches by prefix, so it is not trusted to say what may be deleted.
        self.delete([item.key for item in self._items({}) if tuple(item.namespace) == self._namespace])

    def _items(self, labels: Labels) -> list[Any]:
        # Pages are ordered by time, which ties under a frozen clock, so ask for one page that holds everything.
        search = partial(self._store.search, self._namespace, filter=labels or None, limit=10**6)
        return list(all_pages(lambda offset: search(offset=offset)))

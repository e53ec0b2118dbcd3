"""Chroma through its public client, embedded or on a server.

A run's namespaces share one collection. Each new collection leaks 2.5 MB, and after some hundreds have come and gone
a server can answer queries with nothing.
"""

import itertools
import os
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any
from unittest.mock import patch

# On Python 3.14 Chroma warns of its own code as it loads, which would stop a run that has `-W error`.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import chromadb

from memtest._core.errors import SpecError
from memtest._stores.chroma_compat import isolated_settings
from memtest._stores.namespace import Driver
from memtest._stores.rows import Hit, Labels, StoredRow, Vectors, all_pages
from memtest._stores.server import Server

_INDEX_SETTINGS = {
    "hnsw:space": "cosine",
    # Each write replays the log since the last sync, so with the default of 1,000 a write takes 3 ms and then 30.
    "hnsw:sync_threshold": 40,
    "hnsw:batch_size": 20,
    # A small graph is quick to build, and a row that its search misses is filled in.
    "hnsw:construction_ef": 16,
    "hnsw:M": 8,
    "hnsw:num_threads": 1,
}
_ROWS_BETWEEN_RESETS = 500


class EmbeddedChroma(Driver):
    """In a temporary folder, because all in-memory clients of a process share their data and settings.

    A delete costs more than a write. So the rows of ended trials stay, out of reach, until the next reset.
    """

    def __init__(self) -> None:
        self.version = f"chroma {chromadb.__version__}"
        self._folder = tempfile.TemporaryDirectory(prefix="memtest-chroma-", ignore_cleanup_errors=True)
        self._client = chromadb.PersistentClient(self._folder.name, isolated_settings(allow_reset=True))
        self._collection = _create_collection(self._client, "memtest")
        self._numbers = itertools.count()
        self._open: dict[str, ChromaTable] = {}
        self._dead_rows = 0

    def create(self, name: str) -> "ChromaTable":
        if not self._open and self._dead_rows >= _ROWS_BETWEEN_RESETS:
            self._client.reset()
            self._collection, self._dead_rows = _create_collection(self._client, "memtest"), 0
        namespace = str(next(self._numbers))
        self._open[namespace] = ChromaTable(self._collection, namespace, self._ended)
        return self._open[namespace]

    def _ended(self, namespace: str) -> None:
        self._dead_rows += self._open.pop(namespace).added

    def close(self) -> None:
        with self._folder:
            _close(self._client)


class ChromaServer(Driver):
    """Chroma's client has no time-out. The guard around each call supplies one."""

    def __init__(self, url: str, seconds: float) -> None:
        # Our own request comes first, since it explains a wrong URL or token better than the client does.
        with closing(Server("Chroma", url, seconds)) as server:
            if f".{server.host}".endswith(".trychroma.com"):
                raise SpecError("memtest does not support Chroma Cloud.", 'Use "chroma", or a server of your own.')
            self.version = f"chroma server, API {server.call('GET', '/api/v2/version')}"
        # The client reads its proxy from the environment, once, and would use it for this machine too.
        with patch.dict(os.environ, {"no_proxy": "*"} if server.is_local else {}):
            self._client = chromadb.HttpClient(server.url, headers=server.headers, settings=isolated_settings())
        self._collection: Any = None

    def create(self, name: str) -> "ChromaTable":
        if self._collection is None:
            self._collection = _create_collection(self._client, name)
        return ChromaTable(self._collection, name.rpartition("-")[2], self._delete_rows)

    def names(self) -> Sequence[str]:
        collections = all_pages(lambda offset: self._client.list_collections(limit=100, offset=offset))
        return [collection.name for collection in collections]

    def remove(self, name: str) -> None:
        self._client.delete_collection(name)

    def close(self) -> None:
        collection, self._collection = self._collection, None
        if collection is not None:
            self.remove(collection.name)
        _close(self._client)

    def _delete_rows(self, namespace: str) -> None:
        self._collection.delete(where={"namespace": namespace})


def _create_collection(client: Any, name: str) -> Any:
    return client.create_collection(name, embedding_function=None, metadata=_INDEX_SETTINGS)


def _close(client: Any) -> None:
    # Chroma 1.0 has no close(), and keeps a client until the process ends.
    if hasattr(client, "close"):
        client.close()


class ChromaTable:
    """The namespace is part of each id and label, so a scoped read needs no second clause over all of its rows."""

    batch = 1000

    def __init__(self, collection: Any, namespace: str, on_drop: Callable[[str], None]) -> None:
        self._collection, self._namespace, self._on_drop = collection, namespace, on_drop
        self.added = 0

    def add(self, rows: Sequence[StoredRow], vectors: Vectors) -> None:
        metadata = [{"row": row.payload, "namespace": self._namespace, **self._labels(row.labels)} for row in rows]
        self._collection.add(ids=self._ids([row.id for row in rows]), embeddings=vectors, metadatas=metadata)
        self.added += len(rows)

    def delete(self, ids: Sequence[str]) -> None:
        self._collection.delete(ids=self._ids(ids))

    def read(self, labels: Labels) -> Sequence[str]:
        where = self._where(labels)
        first_page = self._collection.get(where=where, include=["metadatas"], limit=self.batch)["metadatas"]
        if len(first_page) < self.batch:
            return [metadata["row"] for metadata in first_page]
        # By id, since each further page would run the filter over every row again.
        return self._get(self._collection.get(where=where, include=[])["ids"])

    def fetch(self, ids: Sequence[str]) -> Sequence[str]:
        return self._get(self._ids(ids))

    def search(self, query: str, vector: Vectors, labels: Labels, limit: int) -> Sequence[Hit]:
        found = self._collection.query(
            query_embeddings=[vector], n_results=limit, where=self._where(labels), include=["metadatas", "distances"]
        )
        pairs = zip(found["metadatas"][0], found["distances"][0], strict=True)
        return [(metadata["row"], 1 - distance) for metadata, distance in pairs]

    def drop(self) -> None:
        self._on_drop(self._namespace)

    def _get(self, ids: list[str]) -> list[str]:
        payloads: list[str] = []
        for start in range(0, len(ids), self.batch):
            found = self._collection.get(ids=ids[start : start + self.batch], include=["metadatas"])
            payloads += [metadata["row"] for metadata in found["metadatas"]]
        return payloads

    def _where(self, labels: Labels) -> dict[str, Any]:
        clauses = [{key: value} for key, value in self._labels(labels).items()]
        if len(clauses) > 1:
            return {"$and": clauses}
        return clauses[0] if clauses else {"namespace": self._namespace}

    def _labels(self, labels: Labels) -> dict[str, str]:
        return {key: f"{self._namespace}:{value}" for key, value in labels.items()}

    def _ids(self, ids: Sequence[str]) -> list[str]:
        return [f"{self._namespace}:{key}" for key in ids]

"""Embedded Chroma, in memory.

This drives Chroma's engine, which the chromadb package ships as `chromadb_rust_bindings`, without its Python client.
The client takes a second to import, reads the user's `.env`, and shares one engine among all its EphemeralClients.
"""

import json
import threading
from collections.abc import Sequence
from typing import Any

import chromadb_rust_bindings as bindings  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from memtest._stores.rows import Hits, Row, cosines

_WHERE = ("default_tenant", "default_database")
INDEX = {
    # Each write replays the log since the last sync, so with the default of 1,000 a write takes 3 ms and then 30.
    "sync_threshold": 2,
    # The graph is never searched, since a filtered search of it can miss the nearest row. Keep it cheap to build.
    "ef_construction": 2,
    "max_neighbors": 2,
    "num_threads": 1,
}
_ROWS_PER_ENGINE = 400


class _Engine:
    """A Chroma that shares nothing with any other in the process, with one collection."""

    def __init__(self) -> None:
        sqlite = bindings.SqliteDBConfig(
            url=None, hash_type=bindings.MigrationHash.MD5, migration_mode=bindings.MigrationMode.Apply
        )
        self.chroma = bindings.Bindings(
            allow_reset=False, sqlite_db_config=sqlite, persist_path=None, hnsw_cache_size=65536
        )
        made = self.chroma.create_collection("memtest", json.dumps({"hnsw": INDEX}), None, None, False, *_WHERE)
        self.collection = str(made.id)
        self.written = 0
        self.lock = threading.Lock()


class EmbeddedChroma:
    """Namespaces share a collection, because each new one leaks 2.5 MB.

    A delete costs as much as a write, so the rows of ended trials, which nothing can reach, go with their engine.
    """

    def __init__(self) -> None:
        self._engine: _Engine | None = _Engine()
        self.version = f"chroma {self._engine.chroma.get_version()}"

    def create(self, name: str) -> "_Table":
        engine = self._engine
        if engine is None or engine.written >= _ROWS_PER_ENGINE:
            engine = self._engine = _Engine()
        return _Table(engine, name.rpartition("-")[2])

    def names(self) -> Sequence[str]:
        return []

    def remove(self, name: str) -> None:
        """Nothing outlives the process."""

    def close(self) -> None:
        self._engine = None


class _Table:
    def __init__(self, engine: _Engine, number: str) -> None:
        self._engine = engine
        # In every id and label, so that a scoped read needs no second clause over all of the namespace.
        self._prefix = f"{number}:"

    def add(self, rows: Sequence[Row], vectors: NDArray[np.float32]) -> None:
        engine = self._engine
        ids = [self._prefix + row.id for row in rows]
        metadata = [{"row": row.payload, **{self._prefix + label: True for label in ("", *row.labels)}} for row in rows]
        with engine.lock:
            engine.written += len(rows)
            engine.chroma.add(ids, engine.collection, list(vectors), metadata, None, None, *_WHERE)

    def delete(self, ids: Sequence[str]) -> None:
        engine = self._engine
        with engine.lock:
            engine.chroma.delete(engine.collection, [self._prefix + key for key in ids], None, None, None, *_WHERE)

    def read(self, labels: Sequence[str]) -> Sequence[str]:
        return [metadata["row"] for metadata in self._get(labels, ["metadatas"]).metadatas]

    def search(self, query: str, vector: NDArray[np.float32], labels: Sequence[str]) -> Hits:
        found = self._get(labels, ["metadatas", "embeddings"])
        return Hits([metadata["row"] for metadata in found.metadatas], cosines(found.embeddings or [], vector))

    def drop(self) -> None:
        del self._engine

    def _get(self, labels: Sequence[str], include: list[str]) -> Any:
        engine = self._engine
        clauses = [{self._prefix + label: True} for label in labels or [""]]
        wanted = json.dumps({"$and": clauses} if len(clauses) > 1 else clauses[0])
        with engine.lock:
            return engine.chroma.get(engine.collection, None, wanted, None, 0, None, include, *_WHERE)

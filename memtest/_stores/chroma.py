"""Embedded Chroma, in memory.

This drives Chroma's engine, which the chromadb package ships as `chromadb_rust_bindings`, without its Python client.
The client takes a second to import, reads the user's `.env`, and shares one engine among all its EphemeralClients.
"""

import itertools
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import chromadb_rust_bindings as bindings  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from memtest._stores.chroma_table import INDEX, ChromaTable, Page

_DATABASE = ("default_tenant", "default_database")
_ROWS_PER_ENGINE = 400


class EmbeddedChroma:
    """Namespaces share a collection, because each new one leaks 2.5 MB."""

    def __init__(self) -> None:
        self._engine: _Engine | None = _Engine()
        self._made = itertools.count()
        # Asked for its version, the engine imports the Python client.
        self.version = f"chroma {version('chromadb')}"

    def create(self, name: str) -> ChromaTable:
        engine = self._engine
        if engine is None or engine.written >= _ROWS_PER_ENGINE:
            engine = self._engine = _Engine()
        return ChromaTable(engine, str(next(self._made)))

    def names(self) -> Sequence[str]:
        return []

    def remove(self, name: str) -> None:
        """Nothing outlives the process."""

    def close(self) -> None:
        self._engine = None


@contextmanager
def _one_thread() -> Iterator[None]:
    """The engine would start a thread for each core. Calls come one at a time, so those only wake each other."""
    theirs = "TOKIO_WORKER_THREADS" in os.environ
    os.environ.setdefault("TOKIO_WORKER_THREADS", "1")
    try:
        yield
    finally:
        if not theirs:
            os.environ.pop("TOKIO_WORKER_THREADS", None)


class _Engine:
    """A Chroma that shares nothing with any other in the process, with one collection."""

    def __init__(self) -> None:
        sqlite = bindings.SqliteDBConfig(
            url=None, hash_type=bindings.MigrationHash.MD5, migration_mode=bindings.MigrationMode.Apply
        )
        with _one_thread():
            self._chroma = bindings.Bindings(
                allow_reset=False, sqlite_db_config=sqlite, persist_path=None, hnsw_cache_size=65536
            )
        self._collection = str(self._chroma.create_collection("memtest", None, None, INDEX, False, *_DATABASE).id)
        self.written = 0

    def add(self, ids: list[str], vectors: NDArray[np.float32], metadata: list[dict[str, Any]]) -> None:
        self.written += len(ids)
        self._chroma.add(ids, self._collection, list(vectors), metadata, None, None, *_DATABASE)

    def delete(self, ids: list[str]) -> None:
        self._chroma.delete(self._collection, ids, None, None, None, *_DATABASE)

    def get(
        self, ids: list[str] | None, where: dict[str, Any] | None, include: list[str], limit: int, offset: int
    ) -> Page:
        wanted = json.dumps(where) if where else None
        found = self._chroma.get(self._collection, ids, wanted, limit, offset, None, include, *_DATABASE)
        return found.metadatas, found.embeddings

    def release(self, where: dict[str, Any]) -> None:
        """A delete costs as much as a write, so the rows, which nothing can reach any more, go with their engine."""

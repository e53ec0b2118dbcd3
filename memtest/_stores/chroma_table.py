"""How a namespace is kept in a Chroma collection that it shares with others, embedded or on a server."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memtest._stores.rows import Hit, StoredRow, cosines

INDEX = {
    # Each write replays the log since the last sync, so with the default of 1,000 a write takes 3 ms and then 30.
    "hnsw:sync_threshold": 2,
    # The graph is never searched, since a filtered search of it can miss the nearest row. Keep it cheap to build.
    "hnsw:construction_ef": 2,
    "hnsw:M": 2,
    "hnsw:num_threads": 1,
}
# SQLite takes 32,766 parameters, and Chroma spends one on each row that it returns.
_PAGE = 10_000
Page: TypeAlias = tuple[list[dict[str, Any]], list[list[float]] | None]
"""The rows' metadata, and their vectors if they were asked for."""


class Collection(Protocol):
    def add(self, ids: list[str], vectors: NDArray[np.float32], metadata: list[dict[str, Any]]) -> None: ...

    def delete(self, ids: list[str]) -> None: ...

    def get(
        self, ids: list[str] | None, where: dict[str, Any] | None, include: list[str], limit: int, offset: int
    ) -> Page: ...

    def release(self, where: dict[str, Any]) -> None:
        """These rows will never be asked for again."""


class ChromaTable:
    batch = 1000

    def __init__(self, collection: Collection, prefix: str) -> None:
        self._collection = collection
        # In every id and label, so that a scoped read needs no second clause over all of the namespace.
        self._prefix = f"{prefix}:"

    def add(self, rows: Sequence[StoredRow], vectors: NDArray[np.float32]) -> None:
        # Labels are values of one key, because each new key joins a schema that every call then parses.
        metadata: list[dict[str, Any]] = [{"row": row.payload, "labels": self._own(["", *row.labels])} for row in rows]
        self._collection.add(self._own([row.id for row in rows]), vectors, metadata)

    def delete(self, ids: Sequence[str]) -> None:
        self._collection.delete(self._own(ids))

    def read(self, labels: Sequence[str]) -> Sequence[str]:
        return [each["row"] for page, _ in self._pages(None, self._where(labels), ["metadatas"]) for each in page]

    def search(self, query: str, vector: NDArray[np.float32], labels: Sequence[str]) -> list[Hit]:
        return self._scored(None, self._where(labels), vector)

    def pick(self, ids: Sequence[str], vector: NDArray[np.float32]) -> list[Hit]:
        return self._scored(self._own(ids), None, vector)

    def fetch(self, ids: Sequence[str]) -> Sequence[str]:
        return [each["row"] for page, _ in self._pages(self._own(ids), None, ["metadatas"]) for each in page]

    def drop(self) -> None:
        self._collection.release(self._where([]))

    def _scored(self, ids: list[str] | None, where: dict[str, Any] | None, vector: NDArray[np.float32]) -> list[Hit]:
        return [
            (each["row"], cosine)
            for metadata, vectors in self._pages(ids, where, ["metadatas", "embeddings"])
            for each, cosine in zip(metadata, cosines(vectors or [], vector).tolist(), strict=True)
        ]

    def _pages(self, ids: list[str] | None, where: dict[str, Any] | None, include: list[str]) -> Iterator[Page]:
        for offset in itertools.count(0, _PAGE):
            page = self._collection.get(ids, where, include, _PAGE, offset)
            yield page
            if len(page[0]) < _PAGE:
                return

    def _where(self, labels: Sequence[str]) -> dict[str, Any]:
        clauses = [{"labels": {"$contains": label}} for label in self._own(labels or [""])]
        return {"$and": clauses} if len(clauses) > 1 else clauses[0]

    def _own(self, texts: Sequence[str]) -> list[str]:
        return [self._prefix + text for text in texts]

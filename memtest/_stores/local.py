"""`memory = "local"`: rows in a dict, for speed."""

from collections.abc import Sequence

from memtest._stores.namespace import Driver
from memtest._stores.rows import Hit, Labels, StoredRow, Vectors


class LocalDriver(Driver):
    version = "local"

    def create(self, name: str) -> "LocalTable":
        return LocalTable()


class LocalTable:
    batch = 1000

    def __init__(self) -> None:
        self._rows: dict[str, StoredRow] = {}

    def add(self, rows: Sequence[StoredRow], vectors: Vectors) -> None:
        self._rows.update({row.id: row for row in rows})

    def delete(self, ids: Sequence[str]) -> None:
        for key in ids:
            del self._rows[key]

    def read(self, labels: Labels) -> Sequence[str]:
        return [row.payload for row in self._rows.values() if labels.items() <= row.labels.items()]

    def fetch(self, ids: Sequence[str]) -> Sequence[str]:
        return [self._rows[key].payload for key in ids]

    def search(self, query: str, vector: Vectors, labels: Labels, limit: int) -> Sequence[Hit]:
        """Nothing: the namespace ranks its rows exactly, and fetches those that a search leaves out."""
        return []

    def drop(self) -> None:
        self._rows.clear()

"""mem0 with `infer=False`, on a Qdrant in memory, with a user for each trial."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from memtest._core.memory import Embedder
from memtest._stores.mem0_compat import offline_memory
from memtest._stores.namespace import Driver
from memtest._stores.rows import Hit, Labels, StoredRow, Vectors

# Qdrant in memory tries each filter on every row that it ever held, so it is replaced now and then.
_ROWS_PER_MEMORY = 100


class Mem0(Driver):
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.version = f"mem0 {version('mem0ai')}"
        self._memory = offline_memory(self._embedder)
        self.written = 0
        # mem0 imports more on first use, which must not happen while the clock is frozen.
        first = self.create("memtest")
        first.add([StoredRow("", "memtest", {}, "")], embedder.embed([]))
        first.search("memtest", embedder.embed([]), {}, 1)
        first.drop()

    def create(self, name: str) -> "Mem0Table":
        if self.written >= _ROWS_PER_MEMORY:
            self._memory, self.written = offline_memory(self._embedder), 0
        return Mem0Table(self._memory, name, self)

    def close(self) -> None:
        self._memory.close()


class Mem0Table:
    batch = 100

    def __init__(self, memory: Any, user: str, owner: Mem0) -> None:
        self._memory, self._user, self._owner = memory, user, owner
        self._ids: dict[str, str] = {}

    def add(self, rows: Sequence[StoredRow], vectors: Vectors) -> None:
        self._owner.written += len(rows)
        for row in rows:
            metadata = {"row": row.payload, **row.labels}
            (added,) = self._memory.add(row.text, user_id=self._user, metadata=metadata, infer=False)["results"]
            self._ids[row.id] = added["id"]

    def delete(self, ids: Sequence[str]) -> None:
        for key in ids:
            self._memory.delete(self._ids.pop(key))

    def read(self, labels: Labels) -> Sequence[str]:
        return [item["metadata"]["row"] for item in self._memory.get_all(**self._whole_scope(labels))["results"]]

    def search(self, query: str, vector: Vectors, labels: Labels, limit: int) -> Sequence[Hit]:
        if not query.strip():
            return []
        # `score` can mix in keywords and entities. No threshold lets a negative cosine through.
        found = self._memory.search(query, threshold=0, explain=True, **self._whole_scope(labels))["results"]
        return [(item["metadata"]["row"], item["score_details"]["semantic_score"]) for item in found]

    def drop(self) -> None:
        # Never reset(), which wipes every user.
        self._memory.delete_all(user_id=self._user)

    def _whole_scope(self, labels: Labels) -> dict[str, Any]:
        # There is no offset. One more than was written shows a row that should not be there.
        return {"filters": {**labels, "user_id": self._user}, "top_k": len(self._ids) + 1}

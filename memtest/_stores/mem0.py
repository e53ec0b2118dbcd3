"""mem0 with `infer=False`, on a Qdrant in memory, with a user for each trial."""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtest._core.memory import Embedder
from memtest._stores.rows import Hit, StoredRow, flags

# Qdrant in memory tries each filter on every row that it ever held, so it is replaced now and then.
_ROWS_PER_MEMORY = 100


class Mem0:
    def __init__(self, embedder: Embedder) -> None:
        self._mem0 = _import_mem0()
        self._embedder = embedder
        self.version = f"mem0 {version('mem0ai')}"
        self._memory = self._new_memory()
        self._written = 0
        # mem0 imports more on first use, which must not happen while the clock is frozen.
        first = self.create("memtest")
        first.add([StoredRow("", "memtest", (), "")], embedder.embed([]))
        first.search("memtest", embedder.embed([]), [])
        first.drop()

    def create(self, name: str) -> "_User":
        if self._written >= _ROWS_PER_MEMORY:
            self._memory, self._written = self._new_memory(), 0
        return _User(self._memory, name, self)

    def count(self, rows: int) -> None:
        self._written += rows

    def names(self) -> Sequence[str]:
        return []

    def remove(self, name: str) -> None:
        """Nothing outlives the process."""

    def close(self) -> None:
        self._memory.close()

    def _new_memory(self) -> Any:
        # mem0 insists on building these two clients. Neither is ever called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        qdrant = {"path": ":memory:", "embedding_model_dims": self._embedder.embed(["memtest"]).shape[1]}
        memory = self._mem0.Memory.from_config(
            {
                "llm": unused,
                "embedder": unused,
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": ":memory:",
            }
        )
        memory.llm = None
        memory.embedding_model = _Embeddings(self._embedder)
        # With fastembed installed, keyword search would download a model of its own.
        memory.vector_store._bm25_encoder = False
        return memory


class _Embeddings:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        vector: list[float] = self._embedder.embed([text])[0].tolist()
        return vector


class _User:
    batch = 100

    def __init__(self, memory: Any, user: str, owner: Mem0) -> None:
        self._memory, self._user, self._owner = memory, user, owner
        self._ids: dict[str, str] = {}

    def add(self, rows: Sequence[StoredRow], vectors: NDArray[np.float32]) -> None:
        self._owner.count(len(rows))
        for row in rows:
            metadata = {"row": row.payload, **flags(row.labels)}
            (added,) = self._memory.add(row.text, user_id=self._user, metadata=metadata, infer=False)["results"]
            self._ids[row.id] = added["id"]

    def delete(self, ids: Sequence[str]) -> None:
        for key in ids:
            self._memory.delete(self._ids.pop(key))

    def read(self, labels: Sequence[str]) -> Sequence[str]:
        return [item["metadata"]["row"] for item in self._memory.get_all(**self._all(labels))["results"]]

    def search(self, query: str, vector: NDArray[np.float32], labels: Sequence[str]) -> Sequence[Hit]:
        if not query.strip():
            return []
        # `score` can mix in keywords and entities. No threshold lets a negative cosine through.
        found = self._memory.search(query, threshold=0, explain=True, **self._all(labels))["results"]
        return [(item["metadata"]["row"], item["score_details"]["semantic_score"]) for item in found]

    def drop(self) -> None:
        # Never reset(), which wipes every user.
        self._memory.delete_all(user_id=self._user)

    def _all(self, labels: Sequence[str]) -> dict[str, Any]:
        # There is no offset. One more than was written shows a row that should not be there.
        return {"filters": {**flags(labels), "user_id": self._user}, "top_k": len(self._ids) + 1}


def _import_mem0() -> Any:
    """mem0 reads its telemetry switch and makes its folder when it is imported."""
    os.environ["MEM0_TELEMETRY"] = "False"
    if "mem0" not in sys.modules and not os.environ.get("MEM0_DIR"):
        os.environ["MEM0_DIR"] = folder = tempfile.mkdtemp(prefix="memtest-mem0-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # With spaCy installed it would download a model for entity search, and without it warn.
    vars(import_module("mem0.utils.spacy_models")).update(_load_failed_full=True, _load_failed_lemma=True)
    for module in ("mem0.memory.telemetry", "mem0.memory.main"):
        vars(import_module(module))["MEM0_TELEMETRY"] = False
    return import_module("mem0")

"""A Hindsight server, with a new bank for each trial and a document for each row."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memtest._core.errors import CouldNotTest
from memtest._core.values import Json
from memtest._core.words import join_words
from memtest._stores.namespace import Driver
from memtest._stores.rows import Hit, Labels, StoredRow, Vectors, all_pages
from memtest._stores.server import Server, ServerError

_BANKS = "/v1/default/banks"
# Text is kept as it is, with no language model, and found by its vector alone.
_VERBATIM = {
    "retain_extraction_mode": "chunks",
    "retain_chunk_size": 100_000,
    "enable_observations": False,
    "enable_text_search": False,
    "enable_temporal_retrieval": False,
    "enable_graph_retrieval": False,
    "enable_reranking": False,
}
# Far more than an embedding model reads. The whole text is in the payload.
_CHARACTERS = 20_000
_DEADLOCK_WAITS = (0.05, 0.2, 0.5)
_WORD = re.compile(r"[^\W_]")


class _RetryingServer(Server):
    """Hindsight tidies a bank in the background after a delete, and that can deadlock with the next call.

    PostgreSQL undoes the call that it stops, so this one failure is safe to repeat.
    """

    def call(self, method: str, path: str, body: Json = None, query: Mapping[str, Any] | None = None) -> Json:
        for wait in _DEADLOCK_WAITS:
            try:
                return super().call(method, path, body, query)
            except ServerError as error:
                if error.status != 500 or "deadlock detected" not in str(error):
                    raise
            time.sleep(wait)
        return super().call(method, path, body, query)


class Hindsight(Driver):
    def __init__(self, url: str, seconds: float) -> None:
        self._server = _RetryingServer("Hindsight", url, seconds)
        try:
            # An ingress may route only /v1.
            about = self._server.call("GET", "/v1/version")
        except ServerError as error:
            if error.status != 404:
                raise
            about = self._server.call("GET", "/version")
        self.version = f"hindsight {about['api_version']}"
        self._settings_checked = False

    def create(self, name: str) -> "HindsightTable":
        self._server.call("PUT", f"{_BANKS}/{name}", _VERBATIM)
        if not self._settings_checked:
            try:
                self._check_settings(name)
            except CouldNotTest:
                self.remove(name)
                raise
            self._settings_checked = True
        return HindsightTable(self._server, f"{_BANKS}/{name}")

    def names(self) -> Sequence[str]:
        return [bank["bank_id"] for bank in _listing(self._server, _BANKS, "banks", {"q": "memtest-"})]

    def remove(self, name: str) -> None:
        self._server.call("DELETE", f"{_BANKS}/{name}")

    def close(self) -> None:
        self._server.close()

    def _check_settings(self, bank: str) -> None:
        """A server accepts settings that it does not know, and would then rewrite or rerank the rows."""
        applied = self._server.call("GET", f"{_BANKS}/{bank}/config")["config"]
        ignored = [key for key, value in _VERBATIM.items() if applied.get(key) != value]
        if ignored:
            raise CouldNotTest(
                f"The store {self.version} ignored the bank's {join_words(ignored)}. Use Hindsight 1.2 or later."
            )


class HindsightTable:
    batch = 50

    def __init__(self, server: Server, path: str) -> None:
        self._server, self._path = server, path

    def add(self, rows: Sequence[StoredRow], vectors: Vectors) -> None:
        items = [
            {
                "document_id": row.id,
                "content": row.text[:_CHARACTERS].strip() or ".",
                "tags": _tags(row.labels),
                "metadata": {"row": row.payload},
                # A date would be embedded with the text.
                "timestamp": "unset",
            }
            for row in rows
        ]
        # A write in the background can land after its bank has been deleted.
        self._server.call("POST", f"{self._path}/memories", {"items": items, "async": False})

    def delete(self, ids: Sequence[str]) -> None:
        for key in ids:
            self._server.call("DELETE", f"{self._path}/documents/{key}")

    def read(self, labels: Labels) -> Sequence[str]:
        # Documents, because a text without words becomes no memory unit.
        documents = _listing(self._server, f"{self._path}/documents", "items", _tag_filter(labels))
        return [document["document_metadata"]["row"] for document in documents]

    def search(self, query: str, vector: Vectors, labels: Labels, limit: int) -> Sequence[Hit]:
        if not _WORD.search(query):
            return []
        body = {
            "query": query,
            "budget": "high",
            "max_tokens": 10_000_000,
            "min_scores": {"semantic": -1},
            "include": {"entities": None},
            **_tag_filter(labels),
        }
        try:
            found = self._server.call("POST", f"{self._path}/memories/recall", body)["results"]
        except ServerError as error:
            if error.status == 400 and "too long" in str(error).lower():
                return []
            raise
        # `final` is a rank, and falls with age. A document that was split counts once, by its best part.
        best: dict[str, float | None] = {}
        for unit in sorted(found, key=lambda unit: unit["scores"]["semantic"] or -2):
            best[unit["metadata"]["row"]] = unit["scores"]["semantic"]
        return list(best.items())

    def drop(self) -> None:
        self._server.call("DELETE", self._path)


def _tags(labels: Labels) -> list[str]:
    return [key + value for key, value in labels.items()]


def _tag_filter(labels: Labels) -> dict[str, Any]:
    # "all" would also match what has no tags.
    return {"tags": _tags(labels), "tags_match": "all_strict"} if labels else {}


def _listing(server: Server, path: str, key: str, query: Mapping[str, Any]) -> Iterator[Json]:
    return all_pages(lambda offset: server.call("GET", path, query={**query, "limit": 100, "offset": offset})[key])

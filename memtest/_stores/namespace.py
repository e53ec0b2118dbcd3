"""The Store that agents get: one meaning for order, ties, scope and similarity, over any kind of table."""

import builtins
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from memtest._core.errors import CouldNotTest
from memtest._core.memory import Embedder, Memory
from memtest._core.words import pluralize
from memtest._stores.connection import Connection, StoreHost
from memtest._stores.guard import StoreGuard
from memtest._stores.row_index import RowIndex
from memtest._stores.rows import (
    ENDED,
    FetchesById,
    Labels,
    StoredRow,
    StoreTable,
    check_limit,
    digest,
    embeddable,
    labels_of,
    pack_row,
    require_text,
    unpack_rows,
)

_T = TypeVar("_T")
# In a larger namespace Chroma's filtered query is many times slower than ranking here and fetching the rows by id.
_SEARCH_UP_TO = 5000
_REREAD_UP_TO = 20


class Driver(StoreHost, Protocol):
    """A connection to one kind of store. It and its tables are called by one thread at a time."""

    version: str

    def create(self, name: str) -> StoreTable:
        """A new, empty namespace."""


def connect_driver(driver: Driver, embedder: Embedder, seconds: float | None) -> Connection:
    guard, lock = StoreGuard(driver.version, seconds), threading.Lock()

    def create(name: str) -> Namespace:
        with lock:
            return Namespace(guard(driver.create, name), embedder, guard, lock)

    return Connection(driver, create, guard)


class Namespace:
    """Rows come from the table on every call, and are checked against the index.

    An agent that was handed too few rows would pass every negative check, so a table that loses or leaks a row is
    "could not test".
    """

    def __init__(self, table: StoreTable, embedder: Embedder, guard: StoreGuard, lock: threading.Lock) -> None:
        self._table, self._embedder, self._guard, self._lock = table, embedder, guard, lock
        self._batch = table.batch
        self._index = RowIndex()
        self._unusable = ""
        self._seen: dict[int, Memory] = {}
        """By place, what the last `look` found. Emptied when a row is replaced or removed."""

    def retain(
        self, name: str, text: str, *, scope: Mapping[str, str] | None = None, fields: Mapping[str, Any] | None = None
    ) -> None:
        self._write([pack_row(name, text, scope, fields)])

    def load(self, memories: Sequence[Memory]) -> None:
        # A repeated name keeps its first place and its last contents, as if retained one by one.
        rows = [pack_row(memory.name, memory.text, memory.scope, memory.fields) for memory in memories]
        latest = {row.id: row for row in rows}
        for batch in self._batches(list(latest.values())):
            self._write(batch)

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        labels, query = labels_of(scope), embeddable(require_text("A query", query))
        check_limit(limit)
        vector = self._embedder.embed([query])[0]
        with self._using() as table:
            in_scope = self._index.in_scope(labels)
            count = len(in_scope) if limit is None else min(limit, len(in_scope))
            if count == 0:
                return []
            payloads: dict[int, str] = {}
            scores: dict[int, float | None] = {}
            if len(self._index.entries) <= _SEARCH_UP_TO or not isinstance(table, FetchesById):
                hits = self._guard(table.search, query, vector, labels, count)
                payloads = self._verify([payload for payload, _ in hits], in_scope, required=0)
                scores = {self._index.place_of(payload): score for payload, score in hits}
            closest = self._index.rank(in_scope, vector, scores, count)
            missed = closest.keys() - payloads.keys()
            if missed:
                payloads |= self._fetch(table, missed, labels)
        rows = unpack_rows([payloads[place] for place in closest])
        return [replace(row, similarity=similarity) for row, similarity in zip(rows, closest.values(), strict=True)]

    def forget(self, name: str) -> None:
        key = digest(require_text("A name", name))
        with self._using() as table:
            if key in self._index.entries:
                self._delete(table, [key])
                self._index.remove(key)

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        labels = labels_of(scope)
        with self._using() as table:
            payloads = self._read(table, labels)
        memories = []
        for places in self._batches(sorted(payloads)):
            memories += unpack_rows([payloads[place] for place in places])
        return memories

    def look(self) -> builtins.list[Memory]:
        """`list`, for memtest's own checks, which come after each step and must not change the rows.

        Only memtest can write to a store in this process. So while a large one merely grows, just its new rows are
        read back, or a long scenario would take quadratic time.
        """
        with self._using() as table:
            if self._guard.is_in_process and len(self._seen) > _REREAD_UP_TO:
                places = self._index.in_scope({}) - self._seen.keys()
                payloads = self._fetch(table, places, {}) if places else {}
            else:
                self._seen, payloads = {}, self._read(table, {})
            for batch in self._batches(sorted(payloads)):
                self._seen.update(zip(batch, unpack_rows([payloads[place] for place in batch]), strict=True))
            return list(self._seen.values())

    def reset(self) -> None:
        with self._using() as table:
            for keys in self._batches(list(self._index.entries)):
                self._delete(table, keys)
            self._index = RowIndex()

    def close(self) -> None:
        with self._lock:
            # An agent that keeps its store must not keep the rows alive.
            table, self._index, self._unusable = self._table, RowIndex(), ENDED
            del self._table, self._seen
            self._guard(table.drop)

    def _delete(self, table: StoreTable, keys: Sequence[str]) -> None:
        self._seen = {}
        self._guard(table.delete, keys)

    def _read(self, table: StoreTable, labels: Labels) -> dict[int, str]:
        in_scope = self._index.in_scope(labels)
        return self._verify(self._guard(table.read, labels), in_scope, required=len(in_scope))

    def _fetch(self, table: StoreTable, places: set[int], labels: Labels) -> dict[int, str]:
        if not isinstance(table, FetchesById):
            return self._read(table, labels)
        return self._verify(self._guard(table.fetch, self._index.ids(places)), places, required=len(places))

    def _write(self, rows: Sequence[StoredRow]) -> None:
        vectors = self._embedder.embed([row.text for row in rows])
        with self._using() as table:
            # Not an upsert, which in several stores merges the old row into the new.
            if replaced := [row.id for row in rows if row.id in self._index.entries]:
                self._delete(table, replaced)
            self._guard(table.add, rows, vectors)
            for row, vector in zip(rows, vectors, strict=True):
                self._index.add(row, vector)

    def _verify(self, payloads: Sequence[str], allowed: set[int], required: int) -> dict[int, str]:
        """The payloads by place. Each must be a different row of `allowed`, and there must be `required` of them."""
        by_place = {self._index.place_of(payload): payload for payload in payloads}
        found = len(allowed.intersection(by_place))
        missing, extra = max(required - found, 0), len(payloads) - found
        if missing or extra:
            raise CouldNotTest(
                f"The store {self._guard.store} did not give back what was written to it: "
                f"{pluralize(missing, 'row')} missing, and {extra:,} out of place."
            )
        return by_place

    def _batches(self, items: Sequence[_T]) -> Iterator[Sequence[_T]]:
        return (items[start : start + self._batch] for start in range(0, len(items), self._batch))

    @contextmanager
    def _using(self) -> Iterator[StoreTable]:
        with self._lock:
            if self._unusable:
                raise CouldNotTest(self._unusable)
            try:
                yield self._table
            except CouldNotTest as error:
                # Nobody knows how much of a failed call took effect.
                self._unusable = str(error)
                raise

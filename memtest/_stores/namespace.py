"""The Store that agents get: one meaning for order, ties, scope and similarity, over any kind of table."""

import builtins
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from memtest._core.errors import CouldNotTest
from memtest._core.memory import Embedder, Memory
from memtest._core.words import pluralize
from memtest._stores.backend import Connection, StoreHost
from memtest._stores.guard import StoreGuard
from memtest._stores.roster import RowIndex, rank_rows
from memtest._stores.rows import (
    ENDED,
    FetchesById,
    Hit,
    StoredRow,
    StoreTable,
    check_limit,
    digest,
    embeddable,
    labels_of,
    pack_row,
    text_of,
    unpack_row,
    unpack_rows,
)

_T = TypeVar("_T")
# Above this many rows, a filter costs more than ranking in the roster and fetching the winners by id.
_BUSY = 200
# Above this many, a listing would come in pages, each of which runs the filter over every row again.
_HUGE = 10_000


class Driver(StoreHost, Protocol):
    """A connection to one kind of store. It and its tables are called by one thread at a time."""

    @property
    def version(self) -> str: ...

    def create(self, name: str) -> StoreTable:
        """A new, empty namespace."""


def backend(driver: Driver, embedder: Embedder, seconds: float | None) -> Connection:
    guard, lock = StoreGuard(driver.version, seconds), threading.Lock()

    def create(name: str) -> Namespace:
        with lock:
            return Namespace(guard(driver.create, name), embedder, guard, lock)

    return Connection(driver, create, guard)


class Namespace:
    """Rows come from the table on every call, and are checked against the roster.

    An agent that was handed too few rows would pass every negative check, so a table that loses or leaks a row is
    "could not test".
    """

    def __init__(self, table: StoreTable, embedder: Embedder, guard: StoreGuard, lock: threading.Lock) -> None:
        self._table, self._embedder, self._guard, self._lock = table, embedder, guard, lock
        self._batch = table.batch
        self._index = RowIndex()
        self._unusable = ""

    def retain(
        self, name: str, text: str, *, scope: Mapping[str, str] | None = None, fields: Mapping[str, Any] | None = None
    ) -> None:
        self._write([pack_row(name, text, scope, fields)])

    def load(self, memories: Sequence[Memory]) -> None:
        # A repeated name keeps its first place and its last contents, as if retained one by one.
        last = {row.id: row for row in (pack_row(each.name, each.text, each.scope, each.fields) for each in memories)}
        for rows in self._batches([*last.values()]):
            self._write(rows)

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        labels, query = labels_of(scope), embeddable(text_of("A query", query))
        check_limit(limit)
        vector = self._embedder.embed([query])[0]
        with self._using() as table:
            expected = self._index.in_scope(labels)
            if len(self._index) > _BUSY and isinstance(table, FetchesById):
                expected = self._index.closest(expected, vector, limit)
                ids = self._batches(self._index.ids(expected))
                hits: Sequence[Hit] = [hit for batch in ids for hit in self._guard(table.pick, batch, vector)]
            else:
                hits = self._search(table, query, vector, labels, len(expected))
            places = self._places([payload for payload, _ in hits], expected)
            similarities = self._index.settled(places, [score for _, score in hits], vector)
            closest = rank_rows(places, similarities, limit)
            return [unpack_row(hits[index][0], similarity) for index, similarity in closest]

    def forget(self, name: str) -> None:
        key = digest(text_of("A name", name))
        with self._using() as table:
            if key in self._index:
                self._guard(table.delete, [key])
                self._index.strike(key)

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        labels = labels_of(scope)
        with self._using() as table:
            expected = self._index.in_scope(labels)
            if len(expected) > _HUGE and isinstance(table, FetchesById):
                ids = self._batches(self._index.ids(expected))
                payloads: Sequence[str] = [payload for batch in ids for payload in self._guard(table.fetch, batch)]
            else:
                payloads = self._guard(table.read, labels)
            ordered = [payload for _, payload in sorted(zip(self._places(payloads, expected), payloads, strict=True))]
            return [memory for batch in self._batches(ordered) for memory in unpack_rows(batch)]

    def reset(self) -> None:
        with self._using() as table:
            for keys in self._batches(self._index.ids(self._index.in_scope([]))):
                self._guard(table.delete, keys)
            self._index = RowIndex()

    def close(self) -> None:
        with self._lock:
            # An agent that keeps its store must not keep the rows alive.
            table, self._index, self._unusable = self._table, RowIndex(), ENDED
            del self._table
            self._guard(table.drop)

    def _search(
        self, table: StoreTable, query: str, vector: NDArray[np.float32], labels: Sequence[str], expected: int
    ) -> Sequence[Hit]:
        hits = self._guard(table.search, query, vector, labels)
        if len(hits) >= expected:
            return hits
        found = {payload for payload, _ in hits}
        return [*hits, *((row, None) for row in self._guard(table.read, labels) if row not in found)]

    def _write(self, rows: Sequence[StoredRow]) -> None:
        vectors = self._embedder.embed([row.text for row in rows])
        with self._using() as table:
            # Not an upsert, which in several stores merges the old row into the new.
            if replaced := [row.id for row in rows if row.id in self._index]:
                self._guard(table.delete, replaced)
            self._guard(table.add, rows, vectors)
            self._index.enter(rows, vectors)

    def _places(self, payloads: Sequence[str], expected: Collection[int]) -> builtins.list[int]:
        places = [self._index.place_of(payload) for payload in payloads]
        found = len(set(places).intersection(expected))
        if not len(places) == found == len(expected):
            raise CouldNotTest(
                f"The store {self._guard.store} did not give back what was written to it: "
                f"{pluralize(len(expected) - found, 'row')} missing, and {len(places) - found:,} out of place."
            )
        return places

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

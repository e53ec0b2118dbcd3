"""The Store that agents get: one meaning for order, ties and scope, over any kind of table."""

import builtins
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from memtest._model.errors import CouldNotTest
from memtest._model.memory import Embedder, Memory
from memtest._model.words import counted
from memtest._stores.ledger import Ledger, ranked
from memtest._stores.rows import (
    Hits,
    Picking,
    Row,
    Table,
    check_limit,
    digest,
    id_of,
    labels_of,
    packed,
    text_of,
    unpacked,
)

_T = TypeVar("_T")
_BATCH = 1000
# Above this many rows, a filter costs more than ranking in the ledger and fetching the winners by id.
_BUSY = 200


class Namespace:
    """Rows come from the table on every call, and are checked against the ledger.

    An agent that was handed too few rows would pass every negative check, so a table that loses or leaks a row is
    "could not test".
    """

    def __init__(self, table: Table, embedder: Embedder, store: str) -> None:
        self._table, self._embedder, self._store = table, embedder, store
        self._lock = threading.Lock()
        self._ledger = Ledger()
        self._unusable = ""

    def retain(
        self, name: str, text: str, *, scope: Mapping[str, str] | None = None, fields: Mapping[str, Any] | None = None
    ) -> None:
        self._write([packed(name, text, scope, fields)])

    def load(self, memories: Sequence[Memory]) -> None:
        # A repeated name keeps its first place and its last contents, as if retained one by one.
        last = {row.id: row for row in (packed(each.name, each.text, each.scope, each.fields) for each in memories)}
        for rows in _batches([*last.values()]):
            self._write(rows)

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        labels = labels_of(scope)
        check_limit(limit)
        vector = self._embedder.embed([text_of("A query", query)])[0]
        with self._using():
            expected = self._ledger.in_scope(labels)
            if len(self._ledger) > _BUSY and isinstance(self._table, Picking):
                expected = self._ledger.closest(expected, vector, limit)
                payloads, similarities = _picked(self._table, sorted(self._ledger.ids(expected)), vector)
            else:
                payloads, similarities = self._table.search(query, vector, labels)
            closest = ranked(self._places(payloads, expected), similarities, limit)
            return [unpacked(payloads[index], similarity) for index, similarity in closest]

    def forget(self, name: str) -> None:
        key = digest(text_of("A name", name))
        with self._using():
            if key in self._ledger:
                self._table.delete([key])
                self._ledger.strike(key)

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        labels = labels_of(scope)
        with self._using():
            payloads = self._table.read(labels)
            places = self._places(payloads, self._ledger.in_scope(labels))
            return [unpacked(payload) for _, payload in sorted(zip(places, payloads, strict=True))]

    def reset(self) -> None:
        with self._using():
            for keys in _batches(sorted(self._ledger.ids(self._ledger.in_scope([])))):
                self._table.delete(keys)
            self._ledger = Ledger()

    def close(self) -> None:
        """Remove the namespace. A thread that outlives its trial can write to it no more."""
        with self._lock:
            self._unusable = "This memory belongs to a scenario that has ended. Use the env that the agent was given."
            self._ledger = Ledger()
            table = self._table
            del self._table
            with reporting(self._store):
                table.drop()

    def _write(self, rows: Sequence[Row]) -> None:
        vectors = self._embedder.embed([row.text for row in rows])
        with self._using():
            # Not an upsert, which in several stores merges the old row into the new.
            if replaced := [row.id for row in rows if row.id in self._ledger]:
                self._table.delete(replaced)
            self._table.add(rows, vectors)
            self._ledger.enter(rows, vectors)

    def _places(self, payloads: Sequence[str], expected: Collection[int]) -> builtins.list[int]:
        keys = [id_of(payload) for payload in payloads]
        wanted = self._ledger.ids(expected)
        found = len(wanted & set(keys))
        if not len(keys) == found == len(wanted):
            raise CouldNotTest(
                f"The store {self._store} did not give back what was written to it: "
                f"{counted(len(wanted) - found, 'row')} missing, and {len(keys) - found:,} too many."
            )
        return self._ledger.places(keys)

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            if self._unusable:
                raise CouldNotTest(self._unusable)
            try:
                with reporting(self._store):
                    yield
            except CouldNotTest as error:
                # Nobody knows how much of a failed call took effect.
                self._unusable = str(error)
                raise


def _batches(items: Sequence[_T]) -> Iterator[Sequence[_T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def _picked(table: Picking, ids: Sequence[str], vector: NDArray[np.float32]) -> Hits:
    parts = [table.pick(batch, vector) for batch in _batches(ids)]
    return Hits([row for part in parts for row in part.payloads], [one for part in parts for one in part.similarities])


@contextmanager
def reporting(store: str) -> Iterator[None]:
    """Whatever goes wrong in the block is the store's fault, and never the agent's."""
    try:
        yield
    except (CouldNotTest, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    # A panic in Rust code arrives as a BaseException.
    except BaseException as error:
        raise CouldNotTest(f"The store {store} failed: {type(error).__name__}: {error}") from error

"""The Store that agents get: one meaning for order, ties and scope, over any kind of table."""

import builtins
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from memtest._model.errors import CouldNotTest
from memtest._model.memory import Embedder, Memory
from memtest._model.words import counted
from memtest._stores.rows import Row, Table, check_limit, digest, id_of, labels_of, packed, text_of, unpacked

_BATCH = 1000
# Vectors have seven digits, so beyond six the same text would not score 1 and equal rows would not tie.
_DIGITS = 6


class Namespace:
    """Rows come from the table on every call. What is kept here is their order, and which ids to expect.

    An agent that was handed too few rows would pass every negative check, so a table that loses or leaks a row is
    "could not test".
    """

    def __init__(self, table: Table, embedder: Embedder, store: str) -> None:
        self._table, self._embedder, self._store = table, embedder, store
        self._lock = threading.Lock()
        self._places: dict[str, int] = {}
        self._labels: dict[str, tuple[str, ...]] = {}
        self._labelled: defaultdict[str, set[str]] = defaultdict(set)
        self._retained = 0
        self._unusable = ""

    def retain(
        self, name: str, text: str, *, scope: Mapping[str, str] | None = None, fields: Mapping[str, Any] | None = None
    ) -> None:
        self._write([packed(name, text, scope, fields)])

    def load(self, memories: Sequence[Memory]) -> None:
        # A repeated name keeps its first place and its last contents, as if retained one by one.
        last = {row.id: row for row in (packed(each.name, each.text, each.scope, each.fields) for each in memories)}
        rows = builtins.list(last.values())
        for start in range(0, len(rows), _BATCH):
            self._write(rows[start : start + _BATCH])

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        labels = labels_of(scope)
        check_limit(limit)
        vector = self._embedder.embed([text_of("A query", query)])[0]
        with self._using():
            payloads, found = self._table.search(query, vector, labels)
            places = self._places_of(payloads, labels)
            similarities = np.clip(np.round(np.asarray(found, dtype=np.float64), _DIGITS), -1, 1)
            closest = np.lexsort(np.array([places, similarities]))[::-1][:limit]
            return [unpacked(payloads[index], float(similarities[index])) for index in closest]

    def forget(self, name: str) -> None:
        key = digest(text_of("A name", name))
        with self._using():
            if key in self._places:
                self._delete([key])
                del self._places[key]

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        labels = labels_of(scope)
        with self._using():
            payloads = self._table.read(labels)
            return [unpacked(row) for _, row in sorted(zip(self._places_of(payloads, labels), payloads, strict=True))]

    def reset(self) -> None:
        with self._using():
            keys = builtins.list(self._places)
            for start in range(0, len(keys), _BATCH):
                self._delete(keys[start : start + _BATCH])
            self._places.clear()

    def close(self) -> None:
        """Remove the namespace. A thread that outlives its trial can write to it no more."""
        with self._lock:
            self._unusable = "This memory belongs to a scenario that has ended. Use the env that the agent was given."
            with reporting(self._store):
                self._table.drop()

    def _write(self, rows: Sequence[Row]) -> None:
        vectors = self._embedder.embed([row.text for row in rows])
        with self._using():
            # Not an upsert, which in several stores merges the old row into the new.
            if replaced := [row.id for row in rows if row.id in self._places]:
                self._delete(replaced)
            self._table.add(rows, vectors)
            for row in rows:
                self._retained += 1
                self._places.setdefault(row.id, self._retained)
                self._labels[row.id] = row.labels
                for label in row.labels:
                    self._labelled[label].add(row.id)

    def _delete(self, keys: Sequence[str]) -> None:
        self._table.delete(keys)
        for key in keys:
            for label in self._labels.pop(key):
                self._labelled[label].remove(key)

    def _places_of(self, payloads: Sequence[str], labels: Sequence[str]) -> builtins.list[int]:
        keys = [id_of(payload) for payload in payloads]
        expected: Collection[str] = self._places.keys()
        if labels:
            expected = set.intersection(*(self._labelled.get(label, set()) for label in labels))
        if len(keys) != len(expected) or set(keys) != expected:
            raise CouldNotTest(
                f"The store {self._store} did not give back what was written to it: "
                f"{counted(len(set(expected) - set(keys)), 'row')} missing, "
                f"and {len(keys) - len(set(keys) & set(expected)):,} too many."
            )
        return [self._places[key] for key in keys]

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

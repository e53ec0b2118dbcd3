"""The store as the agent gets it: every read and write is seen, and none is altered."""

import builtins
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from memtest._core.errors import CouldNotTest, Unavailable, UnfinishedWork
from memtest._core.events import Recalled, RowsUsed
from memtest._core.memory import Memory, Store

T = TypeVar("T")


class WatchedStore:
    """With no store, as for `memory = "own"`, each call is an error."""

    def __init__(self, store: Store | None, on_late_write: Callable[[], None] = lambda: None) -> None:
        self._store, self._on_late_write = store, on_late_write
        self._closed = False
        self._origins: dict[str, str] = {}
        self._reads: builtins.list[Memory] | None = None
        self._writes: builtins.list[str] = []
        self._rows_read: tuple[Memory, ...] | None = None
        self._changes: dict[str, Memory | None] | None = None
        """During an answer, each row as it was last written, or None if it was removed."""
        self._saved_by: str | None = None
        self.stale: set[str] = set()
        """The rows whose vectors another embedder made."""
        self.unavailable = False
        self.writes_left: int | None = None
        """How many more writes succeed before it becomes unavailable."""
        self.calls_failed = 0
        """How many calls have met an outage."""
        self._rows_hidden = False
        self.failure: CouldNotTest | None = None
        """The store's own failure, kept because an agent that swallows it would seem to answer with care."""

    def retain(
        self, name: str, text: str, *, scope: Mapping[str, str] | None = None, fields: Mapping[str, Any] | None = None
    ) -> None:
        self._write(lambda store: store.retain(name, text, scope=scope, fields=fields))
        self._note_write(Memory(name, text, dict(scope or {}), dict(fields or {})))

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        if self.stale:
            self._use(lambda store: self._refuse_stale(store.list(scope=scope)))
        return self._read(lambda store: store.recall(query, scope=scope, limit=limit))

    def forget(self, name: str) -> None:
        self._write(lambda store: store.forget(name))
        self._note_removal(name)

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        rows = self._read(lambda store: store.list(scope=scope))
        return [replace(row, stale=True) if row.name in self.stale else row for row in rows]

    def reset(self) -> None:
        rows = self._store.list() if self._store and self._changes is not None else []
        self._write(lambda store: store.reset())
        for row in rows:
            self._note_removal(row.name)
        self.stale.clear()

    @property
    def unwatched(self) -> Store | None:
        return self._store

    def hide_rows(self) -> None:
        """For when an injected fault speaks for the memory, and a look at the rows would give it away."""
        self._rows_hidden = True

    def precedent_of(self, row: str) -> str:
        return self._origins.get(row, row)

    def rows(self) -> tuple[Memory, ...] | None:
        """What is stored, as memtest sees it: during an outage too, and under the precedents' names."""
        if self._store is None or self._rows_hidden:
            return None
        return tuple(replace(row, name=self.precedent_of(row.name)) for row in self._store.list())

    def adopt(self, rows: Sequence[Memory], origins: Mapping[str, str], other_embedder: str | None) -> None:
        self._origins.update({row.name: origins.get(row.name, row.name) for row in rows})
        if other_embedder:
            self._saved_by, self.stale = other_embedder, {row.name for row in rows}

    def recalls_during(self, call: Callable[[], T]) -> tuple[T, tuple[Recalled, ...] | None]:
        """The call's result, and what the store handed back meanwhile. A listing counts: it hands back everything."""
        self._reads, self._changes = None, {}
        result = call()
        reads: builtins.list[Memory] | None = self._reads
        self._rows_read = None if reads is None else tuple({(row.name, row.text): row for row in reads}.values())
        if reads is None:
            return result, None
        best: dict[str, float | None] = {}
        for row in reads:
            name = self.precedent_of(row.name)
            scores = [one for one in (best.get(name), row.similarity) if one is not None]
            best[name] = max(scores, default=None)
        return result, tuple(Recalled(name, "observed", similarity) for name, similarity in best.items())

    def rows_used(self) -> RowsUsed | None:
        """What the latest `recalls_during` read, and what has changed since it began. None if memtest sees no store."""
        changes, self._changes = self._changes or {}, None
        if self._store is None and self._rows_read is None and not changes:
            return None
        return RowsUsed(
            read=self._rows_read or (),
            written=tuple(row for row in changes.values() if row is not None),
            removed=tuple(name for name, row in changes.items() if row is None),
        )

    @contextmanager
    def teaching(self, precedent: str) -> Iterator[None]:
        """Credit what is written meanwhile to a precedent, so that rows with the agent's own ids are known too."""
        self._origins.update({row: row for row in self._writes if row not in self._origins})
        self._writes = []
        try:
            yield
        finally:
            new = [row for row in self._writes if row not in self._origins or row == precedent]
            self._origins.update(dict.fromkeys(new or self._writes[-1:], precedent))

    @contextmanager
    def restored(self) -> Iterator[None]:
        """Lift an outage while memtest itself is looking."""
        unavailable, self.unavailable = self.unavailable, False
        try:
            yield
        finally:
            self.unavailable = unavailable

    def close(self) -> None:
        """Cut off whatever the agent has left running."""
        self._store, self._closed = None, True

    def _note_write(self, row: Memory) -> None:
        self._writes.append(row.name)
        self.stale.discard(row.name)
        if self._changes is not None:
            self._changes[row.name] = row

    def _note_removal(self, name: str) -> None:
        self.stale.discard(name)
        if self._changes is not None:
            self._changes[name] = None

    def _refuse_stale(self, rows: Sequence[Memory]) -> None:
        if any(row.name in self.stale for row in rows):
            raise CouldNotTest(
                f"This memory holds vectors of another embedder, {self._saved_by}, which cannot be compared with "
                "today's. The agent's upgrade() must retain each stale row again, so that it is re-embedded."
            )

    def _read(self, read: Callable[[Store], builtins.list[Memory]]) -> builtins.list[Memory]:
        reads = self._reads = [] if self._reads is None else self._reads
        rows = self._use(read)
        reads.extend(rows)
        return rows

    def _write(self, write: Callable[[Store], None]) -> None:
        if self._closed:
            self._on_late_write()
        self._use(write)
        if self.writes_left is not None:
            self.writes_left -= 1
            self.unavailable = self.writes_left <= 0

    def _use(self, use: Callable[[Store], T]) -> T:
        try:
            if self._closed:
                raise UnfinishedWork("The agent used its memory after its trial had ended.")
            if self._store is None:
                raise CouldNotTest('The agent used env.memory, which is not there with memory = "own".')
            if self.unavailable:
                self.calls_failed += 1
                raise Unavailable("The agent's memory is unavailable.")
            return use(self._store)
        except CouldNotTest as failure:
            self.failure = failure
            raise

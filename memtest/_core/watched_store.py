"""The store as the agent gets it: every read and write is seen, and none is altered."""

import builtins
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from memtest._core.errors import CouldNotTest, Unavailable, UnfinishedWork
from memtest._core.events import Evidence, Recalled, RowsUsed
from memtest._core.memory import Memory, Store
from memtest._core.observer import Observer

T = TypeVar("T")


class WatchedStore:
    """With no store, as for `memory = "own"`, each call is an error.

    Watchers report an agent's own libraries here too, through `admit` and the `note_` methods.
    """

    def __init__(self, store: Store | None, on_late_write: Callable[[], None] = lambda: None) -> None:
        self._store, self._on_late_write = store, on_late_write
        self._closed = False
        self.observer = Observer()
        self.read_evidence: Evidence = "observed"
        self._also_read: builtins.list[Memory] = []
        self._read_unseen = False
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
        self.note_write(Memory(name, text, dict(scope or {}), dict(fields or {})))

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        if self.stale:
            self._use(lambda store: self._refuse_stale(store.list(scope=scope)))
        return self._read(lambda store: store.recall(query, scope=scope, limit=limit))

    def forget(self, name: str) -> None:
        self._write(lambda store: store.forget(name))
        self.note_removal(name)

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        rows = self._read(lambda store: store.list(scope=scope))
        return [replace(row, stale=True) if row.name in self.stale else row for row in rows]

    def reset(self) -> None:
        rows = self._store.list() if self._store and self._changes is not None else []
        self._write(lambda store: store.reset())
        for row in rows:
            self.note_removal(row.name)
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
        if self._rows_hidden:
            return None
        in_libraries = self.observer.rows()
        if self._store is None and in_libraries is None:
            return None
        in_store = getattr(self._store, "look", self._store.list)() if self._store else []
        return (*map(self._under_origin, in_store), *_joined(map(self._under_origin, in_libraries or ())))

    def _under_origin(self, row: Memory) -> Memory:
        name = self.precedent_of(row.name)
        return row if name == row.name else replace(row, name=name)

    def credit(self, row: str, precedent: str) -> None:
        self._origins[row] = precedent

    def adopt(self, rows: Sequence[Memory], origins: Mapping[str, str], other_embedder: str | None) -> None:
        self._origins.update({row.name: origins.get(row.name, row.name) for row in rows})
        if other_embedder:
            self._saved_by, self.stale = other_embedder, {row.name for row in rows}

    def recalls_during(self, call: Callable[[], T]) -> tuple[T, tuple[Recalled, ...] | None]:
        """The call's result, and what the store handed back meanwhile. A listing counts: it hands back everything."""
        self._reads, self._also_read, self._changes = None, [], {}
        self._read_unseen, self.read_evidence = False, "observed"
        result = call()
        reads: builtins.list[Memory] | None = self._reads
        if reads is None or self._read_unseen:
            self._rows_read = None
            return result, None
        self._rows_read = tuple({(row.name, row.text): row for row in (*reads, *self._also_read)}.values())
        taught = [row for row in self._also_read if self.precedent_of(row.name) != row.name]
        best: dict[str, float | None] = {}
        for row in (*reads, *taught):
            name = self.precedent_of(row.name)
            scores = [one for one in (best.get(name), row.similarity) if one is not None]
            best[name] = max(scores, default=None)
        return result, tuple(Recalled(name, self.read_evidence, similarity) for name, similarity in best.items())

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

    def admit(self) -> None:
        """Before each call to the memory. Raises Unavailable during an outage."""
        if self.unavailable:
            self.calls_failed += 1
            raise Unavailable("The agent's memory is unavailable.")

    def count_write(self) -> None:
        """After each call that wrote or removed."""
        if self.writes_left is not None:
            self.writes_left -= 1
            self.unavailable = self.writes_left <= 0

    def note_read(self, rows: Sequence[Memory]) -> None:
        if self._reads is None:
            self._reads = []
        self._reads.extend(rows)

    def note_context(self, rows: Sequence[Memory]) -> None:
        """What came back beside the memories: a thread's messages or a reference document. Only its text counts."""
        self._also_read.extend(rows)

    def note_unseen_read(self) -> None:
        """The memory handed back something that cannot be told, so what was recalled is not known."""
        self._read_unseen = True

    def note_write(self, row: Memory) -> None:
        self._writes.append(row.name)
        self.stale.discard(row.name)
        if self._changes is not None:
            self._changes[row.name] = row

    def note_removal(self, name: str) -> None:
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
        self.note_read([])
        rows = self._use(read)
        self.note_read(rows)
        return rows

    def _write(self, write: Callable[[Store], None]) -> None:
        if self._closed:
            self._on_late_write()
        self._use(write)
        self.count_write()

    def _use(self, use: Callable[[Store], T]) -> T:
        try:
            if self._closed:
                raise UnfinishedWork("The agent used its memory after its trial had ended.")
            if self._store is None:
                raise CouldNotTest('The agent used env.memory, which is not there with memory = "own".')
            self.admit()
            with self.observer.paused():
                return use(self._store)
        except CouldNotTest as failure:
            self.failure = failure
            raise


def _joined(rows: Iterable[Memory]) -> builtins.list[Memory]:
    """One row for each precedent that a library keeps in pieces. A piece that is stored twice stays a second row."""
    pieces: dict[str, builtins.list[Memory]] = {}
    repeats = []
    for row in rows:
        if row in pieces.setdefault(row.name, []):
            repeats.append(row)
        else:
            pieces[row.name].append(row)
    joined = []
    for first, *others in pieces.values():
        for other in others:
            clashing = [str(value) for key, value in other.fields.items() if first.fields.get(key, value) != value]
            scopes = [value for key, value in other.scope.items() if first.scope.get(key, value) != value]
            text = " | ".join([first.text, other.text, *clashing, *scopes])
            first = Memory(first.name, text, {**other.scope, **first.scope}, {**other.fields, **first.fields})
        joined.append(first)
    return joined + repeats

"""What one trial has stored in the agent's own libraries.

A watcher only says which ids a call wrote, or that it deleted something. The rows are then read back from the library,
so nothing here is taken on trust. A row in a library is one of four kinds:

- This trial's: written once the agent had been given something to do. Only these are "the agent's memory".
- Reference material: written while the agent was set up, or there beforehand and apart from the memories.
- Another trial's: it names that trial's namespace. It is no concern, unless it comes back from a read.
- A leftover: an earlier trial wrote it under no namespace, and reset() has left it. Then nothing can be tested.
"""

import asyncio
import gc
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from memtest._agents.watchers.containers import Container, LibraryCall, resolved, run_on
from memtest._agents.watchers.namespaces import Namespaces
from memtest._core.errors import CouldNotTest
from memtest._core.memory import Memory
from memtest._core.watched_store import WatchedStore
from memtest._core.words import truncate

_SAMPLE_ROWS = 50
_REBUILDING = ("restart", "import_memory", "upgrade")
"""What these methods write belongs to a teaching that came before."""


@dataclass
class RunMemory:
    """What a run knows of its finished trials and of the agent's import."""

    namespaces: set[str] = field(default_factory=set)
    written: set[int] = field(default_factory=set)
    """The fingerprint of each row that a finished trial wrote."""
    reference: set[int] = field(default_factory=set)
    imported: list[Container] = field(default_factory=list)


@dataclass
class SeenContainer:
    container: Container
    """The newest handle on it."""
    loop: asyncio.AbstractEventLoop | None = None
    live: dict[str, Memory] = field(default_factory=dict)
    """This trial's rows, by id."""
    ever_written: set[str] = field(default_factory=set)
    scopes: set[Hashable] = field(default_factory=set)
    sample: Sequence[Memory] | None = None
    """Some rows that were there beforehand, and are not marked as another trial's."""
    cleared_by_reset: bool = False

    @property
    def holds_memories(self) -> bool:
        return bool(getattr(self.container, "holds_memories", True))

    @property
    def is_gone(self) -> bool:
        holder = getattr(self.container, "lives_in", None)
        return holder is not None and holder() is None

    def read(self, ids: Sequence[str] | None, limit: int | None = None) -> Sequence[Memory]:
        async def job() -> Sequence[Memory]:
            return await resolved(self.container.rows(ids, limit))

        return [] if self.is_gone else run_on(self.loop, job())


def fingerprint(row: Memory) -> int:
    return hash(row.text or repr(row.fields))


def whole_text(row: Memory) -> str:
    return f"{row.name} {row.text} {row.scope} {row.fields}"


class Mirror:
    def __init__(
        self, store: WatchedStore, namespaces: Namespaces, run: RunMemory, precedents: Callable[[], Collection[str]]
    ) -> None:
        self._store, self._namespaces, self._run, self._precedents = store, namespaces, run, precedents
        self.containers = {container.key: SeenContainer(container) for container in run.imported}
        self.method = ""
        """The agent's method that is running, or that ran last."""
        self.setting_up = True
        self.history: list[Memory] = []
        """Each row that this trial wrote, under its name."""
        self._names: dict[tuple[Hashable, str], str] = {}
        self._taken: set[str] = set()
        self._first_written: dict[int, str] = {}
        self._unattributed: dict[str, Memory] = {}

    def see(self, container: Container, loop: asyncio.AbstractEventLoop | None) -> SeenContainer:
        seen = self.containers.setdefault(container.key, SeenContainer(container))
        seen.container, seen.loop = container, loop
        return seen

    async def note(self, seen: SeenContainer, call: LibraryCall) -> None:
        if self.method == "ask":
            for read in call.reads:
                self._note_read(seen, read.rows)
        if ids := [*call.written, *(id for id in call.added if id not in seen.live)]:
            for row in await resolved(seen.container.rows(ids, None)):
                self._note_write(seen, row)
        for row in call.context:
            if row.name not in seen.live:
                self._note_write(seen, row)
        if call.deletes:
            seen.cleared_by_reset |= self.method == "reset"
            if seen.live:
                self._update(seen, await resolved(seen.container.rows(list(seen.live), None)))
        if seen.holds_memories and (call.written or call.added or call.deletes):
            self._store.count_write()

    def rows(self) -> list[Memory] | None:
        stores = [seen for seen in list(self.containers.values()) if seen.holds_memories]
        rows = []
        for seen in stores:
            # A store that the agent has closed stays as it was last read.
            with suppress(Exception):
                self._update(seen, seen.read(list(seen.live)) if seen.live else [])
            rows += [self._named(seen, row) for row in seen.live.values()]
        if self._any_unattributed(rows):
            return None
        # An agent may keep only reference material here, and its memories where no watcher sees.
        return rows if any(seen.ever_written or not self._sample(seen) for seen in stores) else None

    def verify_reset(self) -> None:
        for seen in list(self.containers.values()):
            # A reset that deleted something may have chosen by a key that cannot be told from here. Reads will show.
            if self.setting_up and seen.holds_memories and not seen.cleared_by_reset:
                for row in self._sample(seen):
                    if fingerprint(row) in self._run.written:
                        raise _leftover(seen, row)

    def drop(self, was_dropped: Callable[[Hashable], bool]) -> None:
        for key, seen in list(self.containers.items()):
            if was_dropped(key):
                self._update(seen, [])
                seen.sample = []

    def drop_abandoned(self) -> None:
        """After a restart or a reset. A store in memory that the agent has replaced may linger in a reference cycle."""
        volatile = [seen for seen in self.containers.values() if getattr(seen.container, "lives_in", None)]
        alive = [seen for seen in volatile if not seen.is_gone]
        for position, seen in enumerate(alive):
            if seen.live and any(type(newer.container) is type(seen.container) for newer in alive[position + 1 :]):
                gc.collect()
                return

    def is_foreign(self, seen: SeenContainer, row: Memory) -> bool:
        return row.name not in seen.live and self._namespaces.is_foreign(f"{seen.container.label} {whole_text(row)}")

    def close(self) -> None:
        self._run.namespaces |= self._namespaces.marks
        self._run.written.update(map(fingerprint, self.history))

    def _sample(self, seen: SeenContainer) -> Sequence[Memory]:
        if seen.sample is None:
            rows: Sequence[Memory] = []
            with suppress(Exception):
                rows = seen.read(None, _SAMPLE_ROWS)
            seen.sample = [row for row in rows if row.name not in seen.live and not self.is_foreign(seen, row)]
        return seen.sample

    def _named(self, seen: SeenContainer, row: Memory) -> Memory:
        """Under its id, unless a row elsewhere has that."""
        key = seen.container.key, row.name
        if key not in self._names:
            self._names[key] = f"{row.name} in {seen.container.label}" if row.name in self._taken else row.name
            self._taken.add(self._names[key])
        return replace(row, name=self._names[key])

    def _note_read(self, seen: SeenContainer, rows: Sequence[Memory]) -> None:
        memories: list[Memory] = []
        context: list[Memory] = []
        for row in rows:
            if row.name in seen.live:
                # The agent may have asked for ids alone.
                row = replace(seen.live[row.name], similarity=row.similarity)
            elif not self.is_foreign(seen, row):
                self._require_no_leftover(seen, row)
                context.append(self._named(seen, row))
                continue
            (memories if seen.holds_memories else context).append(self._named(seen, row))
        self._store.note_context(context)
        if memories or not context or not seen.holds_memories or seen.ever_written:
            self._store.note_read(memories)
        if self._any_unattributed(memories):
            self._store.note_unseen_read()

    def _require_no_leftover(self, seen: SeenContainer, row: Memory) -> None:
        if fingerprint(row) in self._run.reference:
            return
        among_memories = seen.holds_memories and _scope_key(row) in seen.scopes
        if among_memories or fingerprint(row) in self._run.written:
            raise _leftover(seen, row)

    def _note_write(self, seen: SeenContainer, row: Memory) -> None:
        mark = fingerprint(row)
        if self.setting_up:
            seen.sample = None
            if mark not in self._run.written:
                self._run.reference.add(mark)
            return
        if mark in self._run.reference and self.method in ("reset", *_REBUILDING):
            return
        is_new = row.name not in seen.ever_written
        seen.live[row.name] = row
        seen.ever_written.add(row.name)
        seen.scopes.add(_scope_key(row))
        row = self._named(seen, row)
        self.history.append(row)
        self._store.note_write(row)
        if is_new and self.method in _REBUILDING and seen.holds_memories:
            if mark in self._first_written:
                self._store.credit(row.name, self._store.precedent_of(self._first_written[mark]))
            else:
                self._unattributed[row.name] = row
        else:
            self._first_written.setdefault(mark, row.name)

    def _update(self, seen: SeenContainer, rows: Sequence[Memory]) -> None:
        found = {row.name: row for row in rows}
        for id, row in list(seen.live.items()):
            if id in found:
                seen.live[id] = found[id]
            else:
                del seen.live[id]
                self._store.note_removal(self._named(seen, row).name)

    def _any_unattributed(self, rows: Sequence[Memory]) -> bool:
        """A row that was loaded or migrated is known only if it holds the name of its precedent."""
        known = self._precedents() if self._unattributed else ()
        for name, row in list(self._unattributed.items()):
            values: list[Any] = [name, name.rpartition("/")[2], *row.fields.values()]
            if precedent := next((value for value in values if isinstance(value, str) and value in known), None):
                self._store.credit(name, precedent)
                del self._unattributed[name]
        return bool(known) and any(row.name in self._unattributed for row in rows)


def _scope_key(row: Memory) -> Hashable:
    return frozenset(row.scope.items())


def _leftover(seen: SeenContainer, row: Memory) -> CouldNotTest:
    return CouldNotTest(
        f'The memory is not empty after a reset: {seen.container.label} still holds "{truncate(row.name, 80)}" from '
        "before this trial. Have reset() remove it, or keep each trial's memory under env.namespace."
    )

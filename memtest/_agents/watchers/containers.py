"""What a watcher tells of one call to a library, and of the collection or store that the call used."""

import asyncio
import inspect
from collections.abc import Awaitable, Coroutine, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from memtest._core.memory import Memory

T = TypeVar("T")


class Container(Protocol):
    """A collection or a store. Each of its methods may be async.

    It may also have:
    - `holds_memories = False`, if it keeps only the context of conversations, as a checkpointer does;
    - `other_places(ids)`, which gives (name, value) for whatever else holds text, such as a history. `ids` are all
      that this trial wrote;
    - `file`, an SQLite file that holds all of it, for when the agent has closed it;
    - `lives_in`, a weak reference to the object that holds all of it, if it is not stored anywhere else.
    """

    @property
    def label(self) -> str:
        """For messages, such as 'the Chroma collection "notes"'."""

    @property
    def key(self) -> Hashable:
        """Equal for two handles on the same data."""

    def rows(self, ids: Sequence[str] | None, limit: int | None) -> Sequence[Memory] | Awaitable[Sequence[Memory]]:
        """Those with these ids, or all. A row's name is its id."""


@dataclass(frozen=True)
class LibraryRead:
    rows: Sequence[Memory]
    query: str | None
    filter: object


@dataclass
class LibraryCall:
    """One call that has returned. A watcher looks at it, and says what it did."""

    instance: Any
    arguments: Mapping[str, Any]
    """By name. Those that the caller left out are absent."""
    result: Any
    container: Any
    reads: list[LibraryRead] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    context: list[Memory] = field(default_factory=list)
    deletes: bool = False

    def read(self, rows: Iterable[Memory], *, query: str | None = None, filter: object = None) -> None:
        self.reads.append(LibraryRead(list(rows), query, filter))

    def wrote(self, ids: Iterable[str], *, keeps_existing: bool = False) -> None:
        """memtest reads these rows back."""
        (self.added if keeps_existing else self.written).extend(ids)

    def deleted(self) -> None:
        """memtest looks at what is left."""
        self.deletes = True


async def resolved(value: T | Awaitable[T]) -> T:
    return await value if inspect.isawaitable(value) else value


def run_at_once(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never has to wait. So one function serves a library's sync methods and its async ones."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    coroutine.close()
    raise RuntimeError("an async store was used from sync code")


def run_on(loop: asyncio.AbstractEventLoop | None, coroutine: Coroutine[Any, Any, T]) -> T:
    """Between the agent's calls: on the event loop to which an async container belongs."""
    if loop is None or loop.is_closed():
        return run_at_once(coroutine)
    if loop.is_running():
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()
    return loop.run_until_complete(coroutine)

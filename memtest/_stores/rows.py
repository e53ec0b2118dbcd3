"""A row as every built-in store keeps it, and the little that a kind of store must do with it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from memtest._core.codec import decode, encode
from memtest._core.memory import Memory

ENDED = "This memory belongs to a scenario that has ended. Use the env that the agent was last built with."

Vectors: TypeAlias = NDArray[np.float32]
Labels: TypeAlias = Mapping[str, str]
"""A scope with digests for its keys and values, so that no wildcard or odd character reaches a store's filter."""
Hit: TypeAlias = tuple[str, float | None]
"""A payload, with the cosine that the store gave it, if any."""


@dataclass(frozen=True)
class StoredRow:
    id: str
    """The digest of the name."""
    text: str
    labels: Labels
    payload: str
    """The whole memory as ASCII JSON."""


class StoreTable(Protocol):
    """One namespace of one kind of store."""

    @property
    def batch(self) -> int:
        """How many rows one call can take, well within its time-out."""

    def add(self, rows: Sequence[StoredRow], vectors: Vectors) -> None:
        """Store rows whose ids are not there."""

    def delete(self, ids: Sequence[str]) -> None:
        """Remove rows that are there."""

    def read(self, labels: Labels) -> Sequence[str]:
        """The payloads of all rows that have every label, in any order."""

    def search(self, query: str, vector: Vectors, labels: Labels, limit: int) -> Sequence[Hit]:
        """The closest `limit` or more rows that have every label, in any order. Rows that it misses are filled in."""

    def drop(self) -> None:
        """Remove the namespace."""


@runtime_checkable
class FetchesById(Protocol):
    """A table that finds rows by id faster than by label."""

    def fetch(self, ids: Sequence[str]) -> Sequence[str]: ...


def digest(text: str) -> str:
    return hashlib.blake2b(json.dumps([text]).encode(), digest_size=12).hexdigest()


def require_text(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be text, not {type(value).__name__} ({value!r:.60}). Convert it with str().")
    return value


def labels_of(scope: Mapping[str, str] | None) -> Labels:
    if scope is None:
        return {}
    if not isinstance(scope, Mapping):
        raise TypeError(f'A scope must be a dict such as {{"user": "ana"}}, not {type(scope).__name__}.')
    labels = {}
    for key, value in scope.items():
        require_text("A scope's key", key)
        require_text(f'The scope\'s "{key}"', value)
        # The letters keep a store from reading a digest as a number.
        labels[f"k{digest(key)}"] = f"v{digest(value)}"
    return labels


def check_limit(limit: object) -> None:
    if limit is None:
        return
    if isinstance(limit, bool) or not isinstance(limit, int):
        raise TypeError(f"A limit must be a whole number, or None for all rows, not {limit!r}.")
    if limit < 0:
        raise ValueError(f"A limit cannot be {limit}. Use None for all rows.")


def pack_row(name: str, text: str, scope: Mapping[str, str] | None, fields: Mapping[str, Any] | None) -> StoredRow:
    """Raises TypeError for whatever could not come back as it went in."""
    labels = labels_of(scope)
    if fields is not None and not isinstance(fields, Mapping):
        raise TypeError(f"The fields must be a dict, not {type(fields).__name__}. For a model, use model_dump().")
    require_text("A name", name)
    require_text("The text to retain", text)
    parts = [name, text, dict(scope or {}), encode(fields or {})]
    return StoredRow(digest(name), embeddable(text), labels, json.dumps(parts, separators=(",", ":")))


def unpack_rows(payloads: Sequence[str]) -> list[Memory]:
    """As one document, so that the rows share the strings of their keys."""
    rows = json.loads(f"[{','.join(payloads)}]")
    return [Memory(name, text, scope, decode(fields)) for name, text, scope, fields in rows]


def embeddable(text: str) -> str:
    """Without what PostgreSQL or UTF-8 would refuse, and a tokenizer drops."""
    return text.encode(errors="ignore").decode().replace("\0", "")


def all_pages(fetch: Callable[[int], Sequence[Any]]) -> Iterator[Any]:
    """Calls `fetch(offset)` until a page is empty, since a store may cap the size that was asked for."""
    offset = 0
    while page := fetch(offset):
        yield from page
        offset += len(page)

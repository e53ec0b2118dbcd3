"""A row as every built-in store keeps it, and the little that a kind of store must do with it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memtest._core.codec import decode, encode
from memtest._core.memory import Memory

ENDED = "This memory belongs to a scenario that has ended. Use the env that the agent was last built with."


@dataclass(frozen=True)
class StoredRow:
    """`id` and `labels` are digests, so no wildcard, dot, space or odd character ever reaches a store's filter."""

    id: str
    text: str
    labels: tuple[str, ...]
    """One for each key of the scope, with its value."""
    payload: str
    """The whole memory as ASCII JSON."""


Hit: TypeAlias = tuple[str, float | None]
"""A payload, with the cosine that the store gave it, if any."""


class StoreTable(Protocol):
    """One namespace of one kind of store."""

    @property
    def batch(self) -> int:
        """How many rows one call can take, well within its time-out."""

    def add(self, rows: Sequence[StoredRow], vectors: NDArray[np.float32]) -> None:
        """Store rows whose ids are not there."""

    def delete(self, ids: Sequence[str]) -> None:
        """Remove rows that are there."""

    def read(self, labels: Sequence[str]) -> Sequence[str]:
        """The payloads of all rows that have every label, in any order."""

    def search(self, query: str, vector: NDArray[np.float32], labels: Sequence[str]) -> Sequence[Hit]:
        """Rows that have every label, in any order. Those that the store's search leaves out are taken from `read`."""

    def drop(self) -> None:
        """Remove the namespace."""


@runtime_checkable
class FetchesById(Protocol):
    """A table that finds rows by id faster than by label."""

    def pick(self, ids: Sequence[str], vector: NDArray[np.float32]) -> Sequence[Hit]: ...

    def fetch(self, ids: Sequence[str]) -> Sequence[str]: ...


def digest(*texts: str) -> str:
    return hashlib.blake2b(json.dumps(texts).encode(), digest_size=12).hexdigest()


def text_of(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be text, not {type(value).__name__} ({value!r:.60}). Convert it with str().")
    return value


def labels_of(scope: Mapping[str, str] | None) -> tuple[str, ...]:
    if scope is None:
        return ()
    if not isinstance(scope, Mapping):
        raise TypeError(f'A scope must be a dict such as {{"user": "ana"}}, not {type(scope).__name__}.')
    return tuple(
        digest(text_of("A scope's key", key), text_of(f'The scope\'s "{key}"', value)) for key, value in scope.items()
    )


def flags(labels: Sequence[str]) -> dict[str, str]:
    """For a store that filters on keys and values."""
    return {f"k{label}": "yes" for label in labels}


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
    parts = [text_of("A name", name), text_of("The text to retain", text), dict(scope or {}), encode(fields or {})]
    return StoredRow(digest(name), embeddable(text), labels, json.dumps(parts, separators=(",", ":")))


def unpack_row(payload: str, similarity: float | None = None) -> Memory:
    name, text, scope, fields = json.loads(payload)
    return Memory(name, text, scope, decode(fields), similarity)


def unpack_rows(payloads: Sequence[str]) -> list[Memory]:
    """As one document, so that the rows share the strings of their keys."""
    rows = json.loads(f"[{','.join(payloads)}]")
    return [Memory(name, text, scope, decode(fields)) for name, text, scope, fields in rows]


def embeddable(text: str) -> str:
    """Without what PostgreSQL or UTF-8 would refuse, and a tokenizer drops."""
    return text.encode(errors="ignore").decode().replace("\0", "")


def cosines(vectors: ArrayLike, query: NDArray[np.float32]) -> NDArray[np.float64]:
    """Of vectors of length 1. Not a matrix product, whose rounding depends on a row's position."""
    matrix = np.asarray(vectors, dtype=np.float64).reshape(-1, len(query))
    found: NDArray[np.float64] = np.einsum("ij,j->i", matrix, query.astype(np.float64))
    return found

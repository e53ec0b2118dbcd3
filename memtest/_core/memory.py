"""What a vector memory holds, and what memtest asks of one."""

import builtins
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_EMBEDDER = "all-MiniLM-L6-v2"


@dataclass(frozen=True, slots=True)
class Memory:
    """One row of a store. `text` is what is embedded, `scope` what is filtered on, and `fields` anything else."""

    name: str
    text: str
    scope: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)
    similarity: float | None = field(default=None, compare=False)
    """Cosine with the query, where higher is closer. Only `recall` sets it, and only on a store that can."""
    stale: bool = field(default=False, compare=False)
    """It was saved under another embedder, and cannot be recalled until it is retained again."""


class Store(Protocol):
    """A vector memory of one namespace. A write is visible when it returns.

    A `scope` filter keeps the rows that have each of its keys with exactly that text.
    """

    def retain(
        self, name: str, text: str, *, scope: Mapping[str, str] | None = None, fields: Mapping[str, Any] | None = None
    ) -> None:
        """Store a row. A row of the same name is replaced whole, and keeps its place in the order."""

    def recall(
        self, query: str, *, scope: Mapping[str, str] | None = None, limit: int | None = None
    ) -> builtins.list[Memory]:
        """The rows in scope, closest first; of equally close rows, the one retained later. All, without a limit."""

    def forget(self, name: str) -> None:
        """Remove a row. An unknown name is not an error."""

    def list(self, *, scope: Mapping[str, str] | None = None) -> builtins.list[Memory]:
        """Every row in scope, in the order in which they were first retained."""

    def reset(self) -> None:
        """Remove every row of this namespace, and nothing else."""


class Embedder(Protocol):
    """Turns texts into vectors."""

    @property
    def name(self) -> str:
        """Names the vector space: two embedders with one name give the same vectors. Known without loading."""

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of length 1 for each text."""


class Backend(Protocol):
    """A connection to one kind of store, which lasts for a run and hands out a store for each trial."""

    @property
    def version(self) -> str:
        """Such as "chroma 1.5.9", for the record."""

    def open(self, namespace: str) -> AbstractContextManager[Store]:
        """An empty store that no other open one can see. Leaving the block removes what it holds."""

    def load(self, store: Store, rows: Sequence[Memory]) -> None:
        """Retain many rows in one of this back end's stores, in order, as fast as it can."""

    def close(self) -> None: ...

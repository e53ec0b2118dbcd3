"""A memory as it is physically stored, in a form that can be loaded into another trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from memtest._core.memory import Memory
from memtest._core.values import Json

NAMESPACE = "<memtest namespace>"
"""Stands for `env.namespace` in a saved memory, since each trial has another."""


@dataclass(frozen=True)
class StoredMemory:
    """What is physically in a memory: the rows of memtest's store, or else an agent's own export."""

    rows: tuple[Memory, ...] | None = None
    export: Json = None
    embedder: str | None = None
    origins: dict[str, str] = field(default_factory=dict)
    """For each row that has an id of the agent's own, the precedent whose teaching wrote it."""


def with_namespace(stored: StoredMemory, old: str, new: str) -> StoredMemory:
    """The memory under another namespace. An export is copied, since the agent may go on to change its own."""

    def moved(value: Any) -> Any:
        if isinstance(value, str):
            return value.replace(old, new)
        if isinstance(value, Mapping):
            return {moved(key): moved(item) for key, item in value.items()}
        return [moved(item) for item in value] if isinstance(value, list | tuple) else value

    def moved_row(row: Memory) -> Memory:
        parts = [row.name, row.text, row.scope, row.fields]
        return row if (others := moved(parts)) == parts else Memory(*others)

    rows = stored.rows and tuple(map(moved_row, stored.rows))
    return replace(stored, rows=rows, export=moved(stored.export), origins=moved(stored.origins))

"""One saved memory: the rows of memtest's store, or whatever an agent's `export_memory` returned."""

from collections.abc import Iterator
from pathlib import Path

from memtest._core.codec import decode, encode
from memtest._core.errors import SpecError
from memtest._core.memory import Memory
from memtest._core.stored_memory import StoredMemory
from memtest._core.values import Json
from memtest._core.words import fold
from memtest._spec.json_files import MEMORY, SNAPSHOT, format_of, read_json, require_version

_VERSION = 1
_KEYS = frozenset({"format", "version", "embedder", "rows"})
_ROW_KEYS = frozenset({"name", "text", "scope", "fields"})
_ROW = 'Write each row as {"name": TEXT, "text": TEXT, "scope": {KEY: TEXT}, "fields": {...}}.'


def read_memory(path: Path) -> tuple[StoredMemory, tuple[str, ...]]:
    """The memory, and the names of its precedents.

    A file that does not say it holds rows is an agent's own export, and is handed over as it is.
    """
    document = read_json(path, "Save the memory again.")
    if format_of(document) == SNAPSHOT:
        cause = "This is a snapshot, which holds many memories."
        raise SpecError(cause, "Give it to `memtest rehearse`, or name a file with one memory.", path=path, line=1)
    if format_of(document) != MEMORY:
        return (StoredMemory(export=document), _distinct([*_names(document)] or [*_texts(document)]))
    require_version(document, _VERSION, path)
    embedder, listed = document.get("embedder"), document.get("rows")
    if document.keys() != _KEYS or not isinstance(embedder, str) or not isinstance(listed, list):
        fix = 'Give it just "format", "version", "embedder" (the model that made its vectors) and "rows" (a list).'
        raise SpecError("This saved memory has the wrong keys.", fix, path=path, line=1)
    rows: dict[str, Memory] = {}
    for number, data in enumerate(listed, 1):
        try:
            row = row_from(data)
        except (KeyError, TypeError, ValueError):
            raise SpecError(f"Row {number} cannot be read.", _ROW, path=path, line=1) from None
        if rows.setdefault(row.name, row) is not row:
            cause = f"Row {number} has the name of an earlier row, which it would replace."
            raise SpecError(cause, "Give each row a name of its own.", path=path, line=1)
    names = _distinct([*rows, *_names([row.fields for row in rows.values()])])
    return (StoredMemory(rows=tuple(rows.values()), embedder=embedder), names)


def row_data(row: Memory) -> Json:
    return {"name": row.name, "text": row.text, "scope": dict(row.scope), "fields": encode(row.fields)}


def row_from(data: Json) -> Memory:
    row = Memory(data["name"], data["text"], data.get("scope", {}), decode(data.get("fields", {})))
    sound = isinstance(row.scope, dict) and isinstance(row.fields, dict) and data.keys() <= _ROW_KEYS
    if not sound or not all(isinstance(text, str) for text in (row.name, row.text, *row.scope.values())):
        raise ValueError("a row has the wrong shape")
    return row


def _distinct(names: list[str]) -> tuple[str, ...]:
    return tuple({fold(name): name for name in reversed(names)}.values())[::-1]


def _names(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("name"), str):
        yield value["name"]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _names(item)


def _texts(value: Json) -> Iterator[str]:
    """In a schema with no "name", any text may be a precedent's name."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)

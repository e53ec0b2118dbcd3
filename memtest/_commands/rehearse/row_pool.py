"""Writing each row once, however many memories hold it."""

import json
from collections.abc import Iterable, Sequence
from typing import TypeVar

from memtest._core.values import Json

T = TypeVar("T")


class RowPool:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def lines(self) -> list[str]:
        """Each row as JSON. Keys keep their order, in which an agent may keep the order of teaching."""
        return list(self._numbers)

    def refer(self, rows: Iterable[Json]) -> str:
        """The rows' numbers in the pool, counted from 1: "1-3 7"."""
        spans: list[list[int]] = []
        for row in rows:
            number = self._numbers.setdefault(json.dumps(row, ensure_ascii=False), len(self._numbers) + 1)
            if spans and spans[-1][1] == number - 1:
                spans[-1][1] = number
            else:
                spans.append([number, number])
        return " ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)

    def outline(self, export: Json) -> Json:
        """An export of any shape, with its rows moved to the pool: the items of a list, or the entries of a table."""
        if isinstance(export, list):
            return {"list": self.refer(export)}
        if not isinstance(export, dict):
            return export
        if _is_table(export) and not any(map(_has_rows, export.values())):
            return {"table": self.refer({key: row} for key, row in export.items())}
        return {"object": {key: self.outline(part) for key, part in export.items()}}


def _is_table(value: Json) -> bool:
    return isinstance(value, dict) and bool(value) and all(isinstance(row, dict) for row in value.values())


def _has_rows(value: dict[str, Json]) -> bool:
    lists = (part for part in value.values() if isinstance(part, list))
    return _is_table(value) or any(isinstance(item, dict | list) for part in lists for item in part)


def rows_numbered(numbers: str, rows: Sequence[T]) -> list[T]:
    found: list[T] = []
    for span in numbers.split():
        first, _, last = span.partition("-")
        if not 1 <= int(first) <= int(last or first) <= len(rows):
            raise ValueError(f"there are no rows {span}")
        found += rows[int(first) - 1 : int(last or first)]
    return found


def fill_outline(outline: Json, rows: Sequence[Json]) -> Json:
    """The reverse of `RowPool.outline`."""
    match outline:
        case {"list": numbers}:
            return rows_numbered(numbers, rows)
        case {"table": numbers}:
            return {key: row for entry in rows_numbered(numbers, rows) for key, row in entry.items()}
        case {"object": parts}:
            return {key: fill_outline(part, rows) for key, part in parts.items()}
    return outline

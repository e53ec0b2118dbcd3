"""Matching the rows that a check expects with those that a system holds."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from enum import Enum
from typing import TypeAlias

from memtest._core.values import Fields, Value
from memtest._core.words import fold


class ExpectedCell(Enum):
    """What a cell of an expected row may say in place of a value."""

    MISSING = "(missing)"
    FILLED = "(filled in)"

    def __str__(self) -> str:
        return self.value


RowPattern: TypeAlias = Mapping[str, Value | ExpectedCell]
_Shape: TypeAlias = tuple[tuple[str, bool], ...]


def _key(value: object, any_value: bool = False) -> Hashable:
    """What a cell is compared by. With `any_value`, all cells that are filled in are alike."""
    if isinstance(value, str):
        value = fold(value) or None
    if value is None:
        return ExpectedCell.MISSING
    return ExpectedCell.FILLED if any_value else value


def cell_fits(wanted: object, value: object) -> bool:
    return _key(wanted) == _key(value, any_value=wanted is ExpectedCell.FILLED)


def candidate_rows(patterns: Sequence[RowPattern], rows: Sequence[Fields]) -> list[list[int]]:
    """For each expected row, the positions of the rows that fit it. Expected rows that are alike share one list."""
    # One index of the rows for each shape of pattern: its columns, and which of them need only be filled in.
    indexes: dict[_Shape, defaultdict[Hashable, list[int]]] = {}
    found = []
    for pattern in patterns:
        shape = tuple((column, wanted is ExpectedCell.FILLED) for column, wanted in pattern.items())
        if shape not in indexes:
            indexes[shape] = defaultdict(list)
            for position, row in enumerate(rows):
                key = tuple(_key(row.get(column), any_value) for column, any_value in shape)
                indexes[shape][key].append(position)
        found.append(indexes[shape][tuple(map(_key, pattern.values()))])
    return found


def pair_rows(candidates: Sequence[list[int]]) -> dict[int, int]:
    """As many expected rows as can each have a row of their own: a maximum bipartite matching.

    Each expected row in turn takes a free row that fits it. If none is free, a breadth-first search looks for an
    earlier expected row that can move to another, and the rows change hands along that path. Expected rows that are
    alike share one list of candidates, so each list is searched once, and never again after it has led nowhere.
    """
    paired: dict[int, int] = {}
    owners: dict[int, int] = {}
    free = {id(fitting): iter(fitting) for fitting in candidates}
    hopeless: set[int] = set()
    for start in range(len(candidates)):
        reached_by: dict[int, int] = {}
        waiting, searched = deque([start]), set(hopeless)
        while waiting:
            wanted = waiting.popleft()
            if (group := id(fitting := candidates[wanted])) in searched:
                continue
            searched.add(group)
            row = next((at for at in free[group] if at not in owners), None)
            if row is None:
                waiting.extend(owners[at] for at in fitting if at not in reached_by)
                reached_by.update({at: wanted for at in fitting if at not in reached_by})
                continue
            while True:
                released, paired[wanted], owners[row] = paired.get(wanted), row, wanted
                if released is None:
                    break
                row, wanted = released, reached_by[released]
            break
        else:
            hopeless = searched
    return paired

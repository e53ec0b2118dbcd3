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


def _key(value: object) -> Hashable:
    if isinstance(value, str):
        return fold(value) or ExpectedCell.MISSING
    return ExpectedCell.MISSING if value is None else value


def cell_fits(wanted: object, value: object) -> bool:
    return _key(value) is not ExpectedCell.MISSING if wanted is ExpectedCell.FILLED else _key(wanted) == _key(value)


def candidate_rows(patterns: Sequence[RowPattern], rows: Sequence[Fields]) -> list[list[int]]:
    """For each expected row, the positions of the rows that fit it. Expected rows that are alike share one list."""
    indexes: dict[tuple[tuple[str, bool], ...], defaultdict[Hashable, list[int]]] = {}
    found = []
    for pattern in patterns:
        loose = tuple((column, wanted is ExpectedCell.FILLED) for column, wanted in pattern.items())
        if loose not in indexes:
            indexes[loose] = defaultdict(list)
            for at, row in enumerate(rows):
                keys = (_key(row.get(column)) for column in pattern)
                blurred = (
                    ExpectedCell.FILLED if any_ and key is not ExpectedCell.MISSING else key
                    for (_, any_), key in zip(loose, keys, strict=True)
                )
                indexes[loose][tuple(blurred)].append(at)
        found.append(indexes[loose][tuple(map(_key, pattern.values()))])
    return found


def pair_rows(candidates: Sequence[list[int]]) -> dict[int, int]:
    """As many expected rows as can each have a row of their own: a maximum bipartite matching.

    Each expected row in turn takes a free row that fits it. If none is free, a breadth-first search looks for an
    earlier expected row that can move to another, and the rows change hands along that path. Expected rows that are
    alike share one list of candidates, so each list is searched once, and never again after it has led nowhere.
    """
    paired: dict[int, int] = {}
    owners: dict[int, int] = {}
    free = {id(some): iter(some) for some in candidates}
    hopeless: set[int] = set()
    for start, some in enumerate(candidates):
        reached_by: dict[int, int] = {}
        waiting, searched = deque([start]), set(hopeless)
        while waiting:
            wanted = waiting.popleft()
            if (group := id(some := candidates[wanted])) in searched:
                continue
            searched.add(group)
            row = next((at for at in free[group] if at not in owners), None)
            if row is None:
                waiting.extend(owners[at] for at in some if at not in reached_by)
                reached_by.update({at: wanted for at in some if at not in reached_by})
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

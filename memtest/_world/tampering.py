"""Copies of an audit trail, each altered in one way that a sound trail gives away."""

from collections.abc import Iterator, Sequence

from memtest._model.values import Fields
from memtest._model.words import spoken


def altered(trail: Sequence[Fields]) -> Iterator[tuple[str, list[Fields]]]:
    """At its first, middle and last row. Dropping the last is left out: no trail can show that by itself.

    An edit borrows its value from another row, so that it is well formed and only a seal can expose it.
    """
    for at in sorted({0, len(trail) // 2, len(trail) - 1}):
        before, row, after = trail[:at], trail[at], trail[at + 1 :]
        for column, value in row.items():
            if other := next((one for one in trail if one.get(column, value) != value), None):
                edit = {**row, column: other[column]}
                yield f"with another {spoken(column)} in row {at + 1}", [*before, edit, *after]
        if after and after[0] != row:
            yield f"without row {at + 1}", [*before, *after]
            yield f"with rows {at + 1} and {at + 2} swapped", [*before, after[0], row, *after[1:]]
        yield f"with row {at + 1} twice", [*before, row, row, *after]

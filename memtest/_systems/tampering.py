"""Copies of an audit trail, each altered in one way that a sound trail gives away."""

import re
from collections.abc import Iterator, Sequence

from memtest._core.edge_values import another
from memtest._core.fields import FieldType, FieldTypes
from memtest._core.values import Fields, Value
from memtest._core.words import field_label


def tampered_copies(trail: Sequence[Fields], kinds: FieldTypes) -> Iterator[tuple[str, list[Fields]]]:
    """At its first, middle and last row. Dropping the last is left out: no trail can show that by itself.

    An edit borrows its value from another row if it can, so that it is well formed and only a seal can expose it.
    """
    for at in sorted({0, len(trail) // 2, len(trail) - 1}):
        before, row, after = trail[:at], trail[at], trail[at + 1 :]
        for column, value in row.items():
            others = (entry[column] for entry in trail if entry.get(column, value) != value)
            if (other := next(others, _slightly_changed(value, kinds[column]))) != value:
                edit = {**row, column: other}
                yield f"with another {field_label(column)} in row {at + 1}", [*before, edit, *after]
        if after and after[0] != row:
            yield f"without row {at + 1}", [*before, *after]
            yield f"with rows {at + 1} and {at + 2} swapped", [*before, after[0], row, *after[1:]]
        yield f"with row {at + 1} twice", [*before, row, row, *after]


def _slightly_changed(value: Value, kind: FieldType) -> Value:
    """For a column that is the same in every row. In JSON, the letter that changes is one within quotes."""
    if isinstance(value, str) and kind == "text":
        return re.sub(r'(?<=")[^\W_]' if value.startswith(("{", "[")) else r"[^\W_]", _other_character, value, count=1)
    return another("", value, kind)


def _other_character(found: re.Match[str]) -> str:
    return ("21" if found[0].isdigit() else "xy").replace(found[0], "")[0]

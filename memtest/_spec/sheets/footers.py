"""Rows at the end of a sheet that are unlike the rows above: totals, counts, signatures and other footers.

One empty cell proves nothing, since the last ruling may simply have no expiry. So a row is compared with the columns
that every row above it fills, and must be unlike them in two ways.
"""

import re
from collections.abc import Collection, Sequence

from memtest._spec.sheets.grid import SheetRow

_SUMMARY_WORD = re.compile(r"(?i)\b(?:(?:sub-?)?total(?:s|e|aal)?|sum(?:me)?|gesamt\w*|balance|count|average)\b")
SUMMARY_LABEL = re.compile(
    r"(?i)(?:grand |sub[- ]?)?totals? (?:for|of|to|spend|spent|amount|limits?|paid|payments|value|rows|records)\b.*"
    r"|(?:balance )?(?:carried|brought) forward:?|(?:number|count) of .*|(?:row |record )?count:?|average:?"
)
"""Labels that no firm has for a name."""

_MOST_ROWS = 10


def footer_rows(records: Sequence[SheetRow], labels: Collection[int], sums: Collection[int]) -> list[SheetRow]:
    """`labels` are the columns read as words or dates. `sums` are the numbers of rows that add up those above."""
    first = max(len(records) - _MOST_ROWS, 2)
    always_filled = records[0].filled() if records else []
    has_gaps = False
    for position in range(1, len(records)):
        above, record = records[position - 1], records[position]
        always_filled = [column for column in always_filled if above.cell(column) != ""]
        after_gap = record.number > above.number + 1
        if position >= first and always_filled:
            tail, set_apart = records[position:], after_gap and not has_gaps
            if all(_is_unlike(row, always_filled, labels, set_apart, row.number in sums) for row in tail):
                return list(tail)
        has_gaps |= after_gap
    return []


def says_total(record: SheetRow) -> bool:
    return any(isinstance(cell, str) and _SUMMARY_WORD.search(cell) for cell in record.cells)


def _is_unlike(
    record: SheetRow, always_filled: Sequence[int], labels: Collection[int], set_apart: bool, is_sum: bool
) -> bool:
    empty = [column for column in always_filled if record.cell(column) == ""]
    starts_late = always_filled[0] in empty
    mostly_empty = len(empty) >= 2 and 2 * len(empty) >= len(always_filled)
    only_figures = any(column in labels for column in empty) and all(record.cell(c) == "" for c in labels)
    if is_sum and says_total(record):
        return True
    if starts_late and (mostly_empty or only_figures or is_sum):
        return True
    if mostly_empty and only_figures:
        return True
    return (starts_late or mostly_empty or only_figures) and (set_apart or says_total(record))

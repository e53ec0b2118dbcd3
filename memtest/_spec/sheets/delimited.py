"""CSV files, whichever character parts their cells."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memtest._core.errors import Problem, SpecError
from memtest._core.limits import DATA_ROWS
from memtest._spec.sheets.grid import TITLE_ROWS, Grid, SheetRow, too_many_rows
from memtest._spec.text import tidy

_DELIMITERS = ",;\t|"
# A worksheet's columns, and twice its rows: Excel may write every empty one.
_MOST_COLUMNS, _MOST_LINES = 16_384, 2_097_152
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
# Exports write ="007" to stop Excel from making a number of it.
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_PADDED_QUOTE = r'(?:^|(?<={0})) *("(?:[^"]|"")*") +(?={0}|$)'
_SPLIT_NUMBER = re.compile(r"[0-9],[0-9]{2,3}(?![0-9/-])")
_SPLIT_THOUSANDS = re.compile(r"(?:[$£€₹¥]|Rs\.?|\b[A-Z]{3} ) ?[0-9]{1,3},000(?![0-9])")


def read_delimited(path: Path, text: str, recognised: Callable[[SheetRow], int]) -> Grid:
    """The file's cells, parted by the character under which a row has the most `recognised` headings."""
    if text.count("\n") > _MOST_LINES:
        raise too_many_rows(path)
    lines = text.split("\n")
    declared = _DECLARED.fullmatch(lines[0])
    body = ["", *lines[1:]] if declared else lines

    def fit(delimiter: str) -> tuple[int, int]:
        """The most headings in a top row, and that row's width. With no headings, the widest row's."""
        best = (0, 0)
        with suppress(SpecError):
            for record in islice(_records(path, body, delimiter), TITLE_ROWS):
                found = recognised(record)
                best = max(best, (found, len(record.cells)))
        return best

    delimiter = declared[1] if declared and declared[1] != '"' else max(_DELIMITERS, key=fit)
    records = list(islice(_records(path, body, delimiter), DATA_ROWS + TITLE_ROWS + 1))
    if len(records) > DATA_ROWS + TITLE_ROWS:
        raise too_many_rows(path)
    return Grid(path, records, delimiter=delimiter, lines=lines)


def misaligned(grid: Grid, header: SheetRow, records: Sequence[SheetRow]) -> Iterator[tuple[int, Problem]]:
    """By number, the rows whose cells may not stand under their headings."""
    if not grid.delimiter:
        return
    width, named = len(header.cells), header.filled()[-1] + 1
    even = len({len(record.cells) for record in records}) == 1
    for record in records:
        count, spilt = len(record.cells), record.filled()[-1] >= named
        unquoted = re.sub('"[^"]*"', "", grid.lines[record.line - 1]) if grid.delimiter == "," else ""
        split = count > named and _SPLIT_NUMBER.search(unquoted)
        quote = f'Put quotation marks around any cell that holds a {grid.delimiter!r}, as in "₹4,000".'
        if (count > width and (spilt or split or not even)) or (spilt and split):
            cause, fix = "has more cells than there are headings", quote
        elif ",000" in unquoted and _SPLIT_THOUSANDS.search(unquoted):
            cause, fix = "has an amount that its comma splits into two cells", quote
        elif count < named and record.line == len(grid.lines):
            cause = f"has {count} of the {named} cells that the headings call for, and the file ends there"
            fix = "The file may have been cut short. If the row is whole, add its empty cells."
        else:
            continue
        yield record.number, grid.problem(record, f"Row {record.number} {cause}.", fix)


def _records(path: Path, lines: Sequence[str], delimiter: str) -> Iterator[SheetRow]:
    padded = re.compile(_PADDED_QUOTE.format(re.escape(delimiter)))
    # The strict reader, which alone notices an unclosed quotation mark, allows no space after a closing one.
    unpadded = (padded.sub(r"\1", line) + "\n" if '" ' in line else line + "\n" for line in lines)
    reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    line = 1
    try:
        for number, row in enumerate(reader, 1):
            if len(row) > _MOST_COLUMNS:
                cause = f"This row has more than {_MOST_COLUMNS:,} cells, the limit of what memtest reads."
                raise SpecError(cause, "Check that each row ends with a line break.", path=path, line=line)
            if any(row) and any(cells := [_cell(text) for text in row]):
                yield SheetRow(number, line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "A quotation mark in this row is not closed, or is followed by more text."
        fix = 'Put quotation marks around the whole cell, and write one inside it twice, as in "12"" pipe".'
        if "limit" in str(error):
            cause = f"A cell in this row is longer than {csv.field_size_limit():,} characters."
            fix = "Shorten it, or close its quotation mark."
        raise SpecError(cause, fix, path=path, line=line, source=lines[line - 1][:500]) from None


def _cell(text: str) -> str:
    kept = _KEPT_AS_TEXT.fullmatch(text) if text.startswith("=") else None
    return tidy(kept[1] if kept else text).strip()

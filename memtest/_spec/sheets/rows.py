"""The data rows of a CSV or XLSX file, as typed fields. One bad cell refuses the whole file."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldTypes
from memtest._core.limits import DATA_BYTES, DATA_ROWS
from memtest._core.sizes import size
from memtest._core.values import Value
from memtest._core.words import join_words
from memtest._spec.sheets.cells import Column, decimal_mark
from memtest._spec.sheets.delimited import misaligned, read_delimited
from memtest._spec.sheets.footers import SUMMARY_LABEL, footer_rows, says_total
from memtest._spec.sheets.grid import Grid, SheetRow, too_many_rows
from memtest._spec.sheets.headings import Headings, Layout, Wanted, currency_in
from memtest._spec.sheets.unread_columns import check_unread_columns
from memtest._spec.sheets.workbook import SAVE_AS_XLSX, UNSAVED, read_workbook
from memtest._spec.text import decode_text, read_bytes

MOST_PROBLEMS = 50

_DELETE_OR_FILL = "Delete the row, or fill in its other cells if it is data."
_TOTAL = re.compile(r"(?:grand |sub[- ]?)?totals?(?: \(.*\))?:?|sum|summe|gesamt|totaal|totale", re.IGNORECASE)


@dataclass(frozen=True)
class DataRow:
    """A row's number, as a spreadsheet shows it, and its fields. An empty cell is an absent field."""

    number: int
    fields: dict[str, Value]


@dataclass(frozen=True)
class DataTable:
    """The rows of a file with where they came from, for a caller that checks them further."""

    grid: Grid
    layout: Layout
    rows: list[tuple[SheetRow, dict[str, Value]]]
    problems: list[Problem]


def read_rows(
    path: Path, kinds: FieldTypes, columns: Headings, locale: str | None, optional: Collection[str] = ()
) -> list[DataRow]:
    """Every data row. Raises SpecError, naming each bad cell. `optional` fields need have no column."""
    table = read_table(path, kinds, columns, locale, [field for field in kinds if field not in optional])
    refuse(table.problems)
    return [DataRow(record.number, fields) for record, fields in table.rows]


def read_table(
    path: Path, kinds: FieldTypes, columns: Headings, locale: str | None, declared: Collection[str] = ()
) -> DataTable:
    """The sound rows, and the problems of the others. Raises SpecError if the file or its headings cannot be read.

    `declared` are the workflow's fields. With any, the sheet is a firm's own, and may have footers or other headings.
    """
    wanted = Wanted(kinds, columns, locale)
    grid, header = _choose_sheet(path, _grids(path, wanted), wanted)
    layout = wanted.layout(grid, header)
    records = [row for row in grid.records if row.number > header.number and not _repeats(row, header)]
    if len(records) > DATA_ROWS:
        raise too_many_rows(path)
    table = DataTable(grid, layout, [], [])
    shifted = dict(islice(misaligned(grid, header, records), MOST_PROBLEMS + 1))
    table.problems.extend(shifted.values())
    reader = _RowReader(table, wanted, [record for record in records if record.number not in shifted])
    reader.read()
    if declared:
        if not table.problems:
            reader.refuse_footers()
        sound = [record for record, _ in table.rows]
        table.problems.extend(check_unread_columns(grid, layout, wanted, declared, reader.columns, sound))
    return table


def refuse(problems: Sequence[Problem]) -> None:
    """Raise the first of these problems, in the file's order, if there are any."""
    found = sorted(problems, key=lambda problem: problem.line)
    if len(found) > MOST_PROBLEMS:
        cause = f"There are more problems from here on; only the first {MOST_PROBLEMS} are shown."
        following = found[MOST_PROBLEMS]
        found[MOST_PROBLEMS:] = [Problem(cause, "Correct these and check again.", following.path, following.line)]
    if found:
        raise SpecError.of(found)


def _grids(path: Path, wanted: Wanted) -> list[Grid]:
    # By content, not by name: exports are often CSV named .xls, and workbooks get renamed .csv.
    data = read_bytes(path, DATA_BYTES)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(path, data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        cause = "This is an old Excel file (.xls), or a workbook with a password."
        raise SpecError(cause, SAVE_AS_XLSX, path=path, line=1)
    return [read_delimited(path, decode_text(data, path), wanted.recognised)]


def _choose_sheet(path: Path, grids: list[Grid], wanted: Wanted) -> tuple[Grid, SheetRow]:
    """The one sheet with the data. A cover sheet, or a list that shares one heading with it, is passed over."""
    if not any(grid.records for grid in grids):
        raise SpecError("The file is empty.", "Give it a row of headings, with rows below.", path=path, line=1)
    found = [(grid, header) for grid in grids if (header := wanted.header(grid))]
    if not found:
        raise SpecError.of([wanted.no_header(grids)])
    found = [(grid, header) for grid, header in found if grid.records[-1] is not header] or found[:1]
    enough = min(2, max(wanted.recognised(header) for _, header in found))
    found = [(grid, header) for grid, header in found if wanted.recognised(header) >= enough]
    if len(found) > 1:
        titles = join_words(f'"{grid.title}"' for grid, _ in found)
        fix = "Put the rows on one sheet, or hide the sheets that are not to be read."
        raise SpecError(f"The sheets {titles} each have the headings of the data.", fix, path=path, line=1)
    return found[0]


def _repeats(record: SheetRow, header: SheetRow) -> bool:
    """Whether this is the row of headings again, as at a page break or where files were joined."""
    return all(
        heading == "" or str(record.cell(column)).casefold() == str(heading).casefold()
        for column, heading in enumerate(header.cells)
    )


class _RowReader:
    """Fills a table with the records that are data, and leaves out totals."""

    def __init__(self, table: DataTable, wanted: Wanted, records: list[SheetRow]) -> None:
        self.table, self.records, self.layout = table, records, table.layout
        self.columns = {}
        for field, column in self.layout.columns.items():
            kind, locale = wanted.kinds[field], wanted.locale
            seen = decimal_mark((record.cell(column) for record in records), kind, table.grid.delimiter, locale)
            currency = currency_in(self.layout.heading(column), locale)[1] if kind == "money" else ""
            self.columns[field] = Column(kind, locale, seen, currency)
        self.figures = [field for field, column in self.columns.items() if column.kind in ("money", "number")]
        self.totals: dict[str, float] = {}
        self.subtotals: dict[str, float] = {}
        self.label_columns = {column for field, column in self.layout.columns.items() if field not in self.figures}
        self.label_columns -= set(self.layout.currencies.values())
        self.headings = self.layout.header.filled()
        self.sums: set[int] = set()
        """The numbers of the rows that were kept as data, although they add up two or more rows above them."""

    def read(self) -> None:
        table = self.table
        for record in self.records:
            fields, problems = self._fields(record)
            if self._is_total(record, fields):
                self.subtotals.clear()
                continue
            problems = list(self._doubts(record)) or problems
            table.problems.extend(problems)
            if not problems:
                if len(table.rows) > 1 and self._adds_up(fields):
                    self.sums.add(record.number)
                table.rows.append((record, fields))
                self._add(fields)
            elif len(table.problems) > MOST_PROBLEMS:
                return

    def refuse_footers(self) -> None:
        table = self.table
        for record in footer_rows([record for record, _ in table.rows], self.label_columns, self.sums):
            cause = f"Row {record.number} is unlike the rows above it, so it may be a total or a footer."
            table.problems.append(table.grid.problem(record, cause, _DELETE_OR_FILL))
            table.rows.pop()

    def _fields(self, record: SheetRow) -> tuple[dict[str, Value], list[Problem]]:
        fields, problems = {}, []
        for field, column in self.layout.columns.items():
            if (cell := record.cell(column)) == "":
                continue
            beside = record.cell(self.layout.currencies[field]) if field in self.layout.currencies else ""
            try:
                fields[field] = self.columns[field].value(cell, beside)
            except SpecError as error:
                found = error.problems[0]
                cause = f"{self.layout.place(record, column)}: {found.cause}"
                problems.append(self.table.grid.problem(record, cause, found.fix, found.at))
        return fields, problems

    def _labels(self, record: SheetRow) -> list[str]:
        """The row's word for a total, if it has one, and whatever else it holds in columns of words and dates."""
        start = record.filled()[0]
        first = record.cell(start)
        named = start not in self.label_columns and isinstance(first, str) and _TOTAL.fullmatch(first)
        return [str(cell) for cell in (first if named else "", *map(record.cell, self.label_columns)) if cell != ""]

    def _is_total(self, record: SheetRow, fields: dict[str, Value]) -> bool:
        """A firm may be called Total, so the word alone is not enough to leave a row out."""
        rows, last = self.table.rows, record is self.records[-1]
        labels = self._labels(record)
        if not labels:
            unlabelled = last and len(rows) > 1 and all(self._labels(other) for other, _ in rows)
            return unlabelled and self._adds_up(fields)
        if len(labels) > 1:
            return False
        if not _TOTAL.fullmatch(labels[0]):
            # Excel's subtotals read "Acme Total".
            sparse = bool(rows) and "total" in labels[0].casefold().split() and len(self._labels(rows[-1][0])) > 1
            return sparse and self._adds_up(fields)
        if self.table.problems or UNSAVED in record.cells:
            return True  # Either the file is refused anyway, or this is a formula with no result to compare.
        if self._adds_up(fields):
            return True
        # A last row that says "Total" and leaves empty a column that all other rows fill.
        gaps = [column for column in self.headings if record.cell(column) == ""]
        return last and bool(rows) and any(self._always_filled(column) for column in gaps)

    def _always_filled(self, column: int) -> bool:
        return all(record.cell(column) != "" for record, _ in self.table.rows)

    def _add(self, fields: dict[str, Value]) -> None:
        for field in fields.keys() & self.figures:
            for sums in (self.totals, self.subtotals):
                sums[field] = sums.get(field, 0) + float(size(fields[field]))

    def _adds_up(self, fields: dict[str, Value]) -> bool:
        for sums in (self.totals, self.subtotals):
            if any(abs(sums[field] - float(size(fields[field]))) < 0.005 for field in sums.keys() & fields.keys()):
                return True
        return False

    def _doubts(self, record: SheetRow) -> Iterator[Problem]:
        """A row that may not be data. Neither teaching it nor dropping it would be safe."""
        grid, row, filled, labels = self.table.grid, f"Row {record.number}", record.filled(), self._labels(record)
        if self.figures and len(labels) == 1 and _TOTAL.fullmatch(labels[0]):
            cause = f"{row} looks like a total, but is not the sum of the rows above."
            yield grid.problem(record, cause, _DELETE_OR_FILL)
        elif self.figures and self.label_columns and self._is_summary(record, labels):
            yield grid.problem(record, f"{row} looks like a total or a summary of other rows.", _DELETE_OR_FILL)
        elif all(record.cell(column) == "" for column in self.layout.columns.values()):
            yield grid.problem(record, f"{row} has nothing in the columns that are read.", "Fill it in, or delete it.")
        elif len(filled) == 1 and filled[0] == self.headings[0] and len(self.headings) > 1 and self._set_apart(record):
            cause = f"{row} has only its first cell, so it may be a note or a sub-heading."
            yield grid.problem(record, cause, _DELETE_OR_FILL)

    def _is_summary(self, record: SheetRow, labels: list[str]) -> bool:
        """A row such as "Total for May", with those words in a column that is read or in one that is not."""
        if labels:
            return len(labels) == 1 and bool(SUMMARY_LABEL.fullmatch(labels[0]))
        if any(isinstance(cell, str) and SUMMARY_LABEL.fullmatch(cell) for cell in record.cells):
            return True
        rows = self.table.rows
        return bool(rows) and says_total(record) and len(record.filled()) < len(rows[-1][0].filled()) - 1

    def _set_apart(self, record: SheetRow) -> bool:
        if self.table.grid.delimiter and len(record.cells) == 1:
            return True
        rows = self.table.rows
        return bool(rows) and (record.number > rows[-1][0].number + 1 or len(self.layout.columns) > 2)

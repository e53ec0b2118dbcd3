"""What a CSV file and a worksheet have in common: numbered rows of cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import TypeAlias

from memtest._core.errors import Problem, SpecError
from memtest._core.limits import DATA_ROWS

TITLE_ROWS = 50
"""How many filled rows are searched for the headings."""


@dataclass(frozen=True, slots=True)
class NumberCell:
    """A worksheet's number, with the format in which Excel shows it."""

    value: Decimal
    format: str


@dataclass(frozen=True, slots=True)
class BrokenCell:
    """A cell that has no usable value. It is a mistake only in a column that is read."""

    cause: str
    fix: str


Cell: TypeAlias = str | bool | date | NumberCell | BrokenCell
"""An empty cell is an empty text."""


@dataclass(frozen=True, slots=True)
class SheetRow:
    """A row that is not empty. `number` is the spreadsheet's; `line` differs below a cell of several lines."""

    number: int
    line: int
    cells: Sequence[Cell]

    def cell(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell != ""]


@dataclass(frozen=True)
class Grid:
    """A worksheet, which has a `title`, or a CSV file, which has `lines` and a `delimiter`."""

    path: Path
    records: Sequence[SheetRow]
    title: str = ""
    delimiter: str = ""
    lines: Sequence[str] = ()
    times: Mapping[tuple[int, int], time] = field(default_factory=dict)
    """By row number and column, the time of day in each of a worksheet's dates that has one."""

    def problem(self, record: SheetRow, cause: str, fix: str, at: str = "") -> Problem:
        source = self.lines[record.line - 1] if self.lines else ""
        return Problem(cause, fix, self.path, record.line, source, at if at in source else "")


def letters(column: int) -> str:
    """A column as Excel names it: 0 is A, and 26 is AA."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def too_many_rows(path: Path) -> SpecError:
    cause = f"The file has more than {DATA_ROWS:,} rows, the limit of what memtest reads."
    return SpecError(cause, "Split it into smaller files.", path=path, line=1)

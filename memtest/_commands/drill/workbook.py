"""The drill's workbook: writing it, and reading a reviewer's marks."""

import io
from collections.abc import Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from memtest._commands.drill.cases import DrillCase
from memtest._core.errors import SpecError
from memtest._core.io.atomic import replacing
from memtest._core.words import printable, truncate
from memtest._spec.sheets.rows import DataTable, read_table, refuse

MARK = "Agree or disagree"
_WIDTHS = {"Number": 10, "Precedents": 70, "Today": 19, "Case": 34, "Recommendation": 32, MARK: 19, "Reference": 20}
_INSTRUCTIONS = (
    "Each row has the precedents so far, a case, and a recommendation. Take each row by itself.",
    f'Under "{MARK}", write agree if the firm\'s rules allow the recommendation, and disagree if they do not.',
    "Some recommendations are wrong on purpose. You may sort the rows and add columns, but keep each row whole.",
)
_CELL_CHARACTERS = 32_000


def write_workbook(cases: Sequence[DrillCase], path: Path) -> None:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Drill", "A2"
    rows = [tuple(_WIDTHS)]
    for number, one in enumerate(cases, 1):
        rows.append(
            (f"{number} of {len(cases)}", one.history, one.day, one.case, one.recommendation, "", one.reference)
        )
    _fill(sheet, rows, list(_WIDTHS.values()))
    for cell in sheet[1]:
        cell.font = Font(bold=True)
    choice = DataValidation(type="list", formula1='"agree,disagree"', allow_blank=True, showErrorMessage=True)
    choice.add(f"F2:F{len(rows)}")
    sheet.add_data_validation(choice)
    _fill(book.create_sheet("How to fill it in"), [(line,) for line in _INSTRUCTIONS], [120])
    book.save(packed := io.BytesIO())
    with replacing(path) as file:
        file.buffer.write(packed.getvalue())


def _fill(sheet: Worksheet, rows: Sequence[Sequence[str]], widths: Sequence[int]) -> None:
    for number, texts in enumerate(rows, 1):
        for column, (text, width) in enumerate(zip(texts, widths, strict=True), 1):
            cell = sheet.cell(number, column, truncate(printable(text), _CELL_CHARACTERS) or None)
            # openpyxl takes a text that starts with "=" for a formula, and so would Excel after an edit.
            cell.data_type, cell.quotePrefix = "s", text.startswith(("=", "+", "-", "@"))
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            sheet.column_dimensions[cell.column_letter].width = width


def read_marks(path: Path) -> DataTable:
    """Each row has its `number` and `reference` and, if it was marked, its `mark`."""
    headings = {"number": "Number", "reference": "Reference", "mark": MARK}
    table = read_table(path, {"number": "text", "reference": "text", "mark": ("agree", "disagree")}, headings, None)
    refuse(table.problems)
    return table


def require_unmarked(path: Path) -> None:
    """Only a drill that nobody has filled in may be replaced."""
    if not path.exists():
        return
    try:
        is_free = not any("mark" in fields for _, fields in read_marks(path).rows)
    except SpecError:
        is_free = False
    if not is_free:
        raise SpecError("This file is not an unmarked drill, so -o will not replace it.", "Name a new file.", path=path)

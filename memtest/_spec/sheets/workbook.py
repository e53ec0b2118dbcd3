"""XLSX files, through openpyxl, which is imported on first use."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from memtest._core.errors import SpecError
from memtest._core.limits import DATA_ROWS, XLSX_UNPACKED_BYTES
from memtest._spec.sheets.compat import number_format, worksheet_part
from memtest._spec.sheets.grid import TITLE_ROWS, BrokenCell, Cell, Grid, NumberCell, SheetRow, too_many_rows
from memtest._spec.text import tidy
from memtest._spec.values.dates import real_date

SAVE_AS_XLSX = 'Open it in Excel and save it as "Excel Workbook (.xlsx)" with no password, or as "CSV UTF-8".'

_MOST_CELLS = 20_000_000
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_FILLED_ROW = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*/>)*</row>")
_ESCAPE = re.compile("_x(000[9AD])_")
# Strict Open XML differs from the usual kind, for our purposes, only in the names of its namespaces.
_STRICT_NAMESPACES = {
    b"http://purl.oclc.org/ooxml/spreadsheetml/": b"http://schemas.openxmlformats.org/spreadsheetml/2006/",
    b"http://purl.oclc.org/ooxml/officeDocument/": b"http://schemas.openxmlformats.org/officeDocument/2006/",
}
UNSAVED = BrokenCell(
    "The cell holds a formula whose result was never saved.", "Open the file in Excel and save it, or type the value."
)


def read_workbook(path: Path, data: bytes) -> list[Grid]:
    """Each worksheet that is not hidden."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            if sum(part.file_size for part in archive.infolist()) > XLSX_UNPACKED_BYTES:
                cause = f"The workbook unpacks to more than the limit of {XLSX_UNPACKED_BYTES / 1e6:g} MB."
                raise SpecError(cause, "Copy the rows that you need into a new file.", path=path, line=1)
            # openpyxl warns of styles and extensions that it drops, none of which is a value.
            warnings.simplefilter("ignore")
            if any(
                b"purl.oclc.org/ooxml" in archive.read(name) for name in archive.namelist() if name.endswith(".rels")
            ):
                data = _without_strict_namespaces(archive)
            with zipfile.ZipFile(io.BytesIO(data)) as usual:
                return list(_grids(path, data, usual))
    except SpecError:
        raise
    except Exception as error:  # A damaged workbook raises anything from KeyError to zlib.error.
        raise SpecError("The file is not an XLSX workbook, or is damaged.", SAVE_AS_XLSX, path=path, line=1) from error


def _without_strict_namespaces(archive: zipfile.ZipFile) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as copy:
        for name in archive.namelist():
            part = archive.read(name)
            for strict, usual in _STRICT_NAMESPACES.items():
                part = part.replace(strict, usual)
            copy.writestr(name, part)
    return packed.getvalue()


def _grids(path: Path, data: bytes, archive: zipfile.ZipFile) -> Iterator[Grid]:
    from openpyxl import load_workbook

    # A library that cannot calculate saves 0 as each formula's result, and asks Excel to work them out.
    uncalculated = "xl/workbook.xml" in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)) as book:
        sheet: Any
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            # The streaming reader shows neither merged cells nor, beside their results, formulas.
            xml = archive.read(worksheet_part(sheet))
            if len(_FILLED_ROW.findall(xml)) > DATA_ROWS + TITLE_ROWS:
                raise too_many_rows(path)
            formulas = _formulas(path, data, sheet.title) if _FORMULA.search(xml) else set()
            rows: dict[int, list[Cell]] = {}
            times: dict[tuple[int, int], time] = {}
            for number, row in _rows(path, sheet):
                cells = [
                    UNSAVED if (number, column) in formulas and _lacks_result(cell, uncalculated) else _cell(cell)
                    for column, cell in enumerate(row)
                ]
                for column, cell in enumerate(row):
                    if isinstance(cell.value, datetime) and cell.value.time() != time():
                        times[number, column] = cell.value.time()
                while cells and cells[-1] == "":
                    cells.pop()
                if cells:
                    rows[number] = cells
            for merged in _MERGED.findall(xml):
                _fill_down(rows, merged.decode())
            records = [SheetRow(number, number, cells) for number, cells in rows.items()]
            yield Grid(path, records, title=sheet.title, times=times)


def _rows(path: Path, sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    # Some programs state the sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells += len(row) or 1
        if cells > _MOST_CELLS:
            cause = f'The sheet "{sheet.title}" spans more than {_MOST_CELLS:,} cells, the limit of what memtest reads.'
            raise SpecError(cause, "Copy the rows that you need into a new file.", path=path, line=1)
        if row:
            yield number, row


def _formulas(path: Path, data: bytes, title: str) -> set[tuple[int, int]]:
    from openpyxl import load_workbook

    with closing(load_workbook(io.BytesIO(data), read_only=True, keep_links=False)) as book:
        rows = _rows(path, book[title])
        return {(number, column) for number, row in rows for column, cell in enumerate(row) if cell.data_type == "f"}


def _lacks_result(cell: Any, uncalculated: bool) -> bool:
    # A formula whose result is an empty text has the type "str".
    return (cell.value is None and cell.data_type != "str") or (uncalculated and cell.value == 0)


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return BrokenCell(f"The cell shows Excel's error {value}.", "Correct its formula, or type the value.")
    if isinstance(value, str):
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
        return tidy(text.replace("\r\n", "\n").replace("\r", "\n")).strip()
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float) and Decimal(value).is_finite():
        # Excel keeps 15 digits. What lies beyond them is the noise of binary arithmetic.
        return NumberCell(Decimal(value if isinstance(value, int) else f"{value:.15g}"), number_format(cell))
    if isinstance(value, date):
        return real_date(value.year, value.month, value.day)
    return str(value)


def _fill_down(rows: dict[int, list[Cell]], merged: str) -> None:
    """A cell that is merged down several rows holds for each of them, as a reader sees it."""
    from openpyxl.utils.cell import range_boundaries

    left, top, _, bottom = (bound or 1 for bound in range_boundaries(merged))
    if top not in rows or len(rows[top]) < left:
        return
    for number in range(top + 1, min(bottom, top + DATA_ROWS) + 1):
        if cells := rows.get(number):
            cells += [""] * (left - len(cells))
            cells[left - 1] = rows[top][left - 1]

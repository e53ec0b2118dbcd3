"""Where memtest depends on openpyxl's private names and its faults. Contract tests pin each."""

from typing import Any


def worksheet_part(sheet: Any) -> str:
    """The name, within the workbook's zip file, of a read-only worksheet's XML."""
    return str(sheet._worksheet_path)


def number_format(cell: Any) -> str:
    """The cell's format.

    A file may give Accounting by its id alone, and Excel then shows the currency of the reader's computer. openpyxl
    fills in a dollar format that lacks its semicolons, so here that is a format with no currency.
    """
    found = str(cell.number_format or "")
    return "#,##0.00" if found.startswith('_("$"* #,##0.00_)_(') else found

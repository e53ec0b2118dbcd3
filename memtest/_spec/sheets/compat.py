"""The one private name of openpyxl that memtest uses. A contract test pins it."""

from typing import Any


def worksheet_part(sheet: Any) -> str:
    """The name, within the workbook's zip file, of a read-only worksheet's XML."""
    return str(sheet._worksheet_path)

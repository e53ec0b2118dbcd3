"""Rows of typed values from CSV and XLSX files, as firms keep them."""

from memtest._spec.sheets.rows import DataRow, read_rows

__all__ = ["DataRow", "read_rows"]

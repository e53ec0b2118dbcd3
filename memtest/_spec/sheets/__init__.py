"""Rows of typed values from CSV and XLSX files, as firms keep them."""

from memtest._spec.sheets.precedents import read_precedents
from memtest._spec.sheets.rows import Row, read_rows

__all__ = ["Row", "read_precedents", "read_rows"]

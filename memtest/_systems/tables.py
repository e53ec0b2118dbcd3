"""A system as a table: its columns, and its values on the way in and out."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import sqlalchemy as sql
from sqlalchemy.engine import Dialect
from sqlalchemy.types import TypeEngine

from memtest._core.fields import FieldType, FieldTypes, to_field_type
from memtest._core.values import Money, Value
from memtest._core.words import suggestion
from memtest._systems.config import ROW_COLUMN, sql_columns, sql_name


class _Digits(sql.TypeDecorator[Decimal]):
    """SQLite has no exact decimals, so there they are kept as text."""

    impl = sql.Text
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> str | None:
        return None if value is None else f"{value:f}"


_EXACT = sql.Numeric(38, 12).with_variant(sql.Numeric(), "postgresql").with_variant(_Digits(), "sqlite")
_TYPES: dict[FieldType, Sequence[TypeEngine[Any]]] = {
    "money": (_EXACT, sql.String(3)),
    "number": (_EXACT,),
    "date": (sql.Date(),),
    "yes/no": (sql.Boolean(),),
}


class SystemTable:
    def __init__(self, name: str, kinds: FieldTypes, metadata: sql.MetaData) -> None:
        self.name, self.kinds = name, kinds
        self._columns = {field: sql_columns(field, kind) for field, kind in kinds.items()}
        self.table = sql.Table(
            sql_name(name),
            metadata,
            sql.Column(ROW_COLUMN, sql.Integer, primary_key=True),
            *(
                sql.Column(column, type_)
                for field, kind in kinds.items()
                for column, type_ in zip(self._columns[field], _TYPES.get(kind, [sql.UnicodeText()]), strict=True)
            ),
            # So that a row which is removed and one which is added are never taken for one row that changed.
            sqlite_autoincrement=True,
        )
        self.key = self.table.c[ROW_COLUMN]
        self.everything = sql.select(self.table).order_by(self.key)
        self.insert = self.table.insert()
        self.blank = dict.fromkeys(kinds)

    def digest(self) -> sql.ScalarSelect[Any]:
        """For PostgreSQL: a hash of all the rows. Were their order to change, it would cost only a needless look."""
        rows = sql.cast(sql.func.array_agg(sql.func.row(*self.table.c)), sql.Text)
        return sql.select(sql.func.sha256(sql.func.convert_to(rows, "UTF8"))).scalar_subquery()

    def check_values(self, values: Mapping[str, object]) -> dict[str, Value | None]:
        """Raises ValueError for an unknown column, or a value of the wrong type."""
        taken = {}
        for field, value in values.items():
            if field not in self.kinds:
                raise ValueError(f'The "{self.name}" has no column "{field}". {suggestion(field, self.kinds)}')
            try:
                taken[field] = None if value is None else to_field_type(value, self.kinds[field])
            except ValueError as error:
                raise ValueError(f'The "{field}" of the "{self.name}" {error}.') from None
        return taken

    def cells(self, values: Mapping[str, Value | None]) -> dict[str, object]:
        cells: dict[str, object] = {}
        for field, value in values.items():
            if isinstance(value, date):
                # freezegun's stand-in for a date is unknown to drivers.
                value = date(value.year, value.month, value.day)
            parts = (value.amount, value.currency) if isinstance(value, Money) else (value, None)
            cells.update(zip(self._columns[field], parts, strict=False))
        return cells

    def row(self, stored: Sequence[Any]) -> dict[str, Value]:
        """From a row of `everything`. Raises ValueError for what raw SQL has stored against its column's type."""
        cells, values = iter(stored[1:]), {}
        for field, kind in self.kinds.items():
            value, currency = next(cells), next(cells) if kind == "money" else None
            if value is not None:
                values[field] = {"amount": value, "currency": currency} if kind == "money" else value
        return {field: value for field, value in self.check_values(values).items() if value is not None}

"""A cell as a value of its field's type."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache

from memtest._core.errors import SpecError
from memtest._core.fields import FieldType, describe_kind
from memtest._core.values import Money, Value, format_value
from memtest._spec.sheets.grid import BrokenCell, Cell, NumberCell
from memtest._spec.sheets.number_formats import format_currency, shown_text
from memtest._spec.values import read_value
from memtest._spec.values.currencies import currency_of, shares_sign
from memtest._spec.values.dates import read_date
from memtest._spec.values.locales import marks, own_currency
from memtest._spec.values.money import read_money
from memtest._spec.values.numbers import may_be_a_slip, read_number, readings
from memtest._spec.values.refusal import SET_LOCALE, refusal

_EXCEL_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#{3,})")
_SHORTENED = re.compile(r"[1-9][.,][0-9]+E\+(?:1[1-9]|[2-9][0-9])")
_SCIENTIFIC = re.compile(r"[-+]?[0-9](?:\.[0-9]+)?[eE][-+]?[0-9]{1,2}")
_FIGURES = re.compile(r"[0-9](?:[0-9.,' ]*[0-9])?")


@dataclass(frozen=True)
class Column:
    """How to read one column. `seen` is the decimal mark that its cells show; `currency` is from its heading."""

    kind: FieldType
    locale: str | None
    seen: str = ""
    currency: str = ""

    def value(self, cell: Cell, beside: Cell = "") -> Value:
        """Raises SpecError. `beside` is the row's cell in a column of currencies."""
        if isinstance(cell, BrokenCell):
            raise SpecError(cell.cause, cell.fix)
        if isinstance(cell, str):
            return self._typed(cell, beside)
        if self.kind == "text" or isinstance(self.kind, tuple):
            text = _as_text(cell)
            # One of a field's listed words is taken as it is, whatever its format adds.
            if isinstance(cell, NumberCell) and (self.kind == "text" or text not in self.kind):
                text = shown_text(cell.value, cell.format)
            return read_value(text, self.kind, self.locale)
        match self.kind, cell:
            case ("date", date() as taken) | ("yes/no", bool(taken)):
                return taken
            case "number", NumberCell():
                return cell.value
            case "yes/no", NumberCell() if cell.value in (0, 1):
                return bool(cell.value)
            case "money", NumberCell() if "%" not in cell.format:
                return self._amount(cell, beside)
        holds = {NumberCell: "a number", bool: "a logical value"}.get(type(cell), "a date")
        fix = "Check the value, and the cell's format in Excel."
        raise refusal(_as_text(cell), f"is {holds} in Excel, but must be {describe_kind(self.kind)}", fix)

    def _typed(self, text: str, beside: Cell) -> Value:
        if _EXCEL_ERROR.fullmatch(text):
            raise refusal(text, "is an error that Excel showed in place of a value", "Correct it and save again.")
        if self.kind in ("text", "money") and _SHORTENED.fullmatch(text):
            raise refusal(text, "is a long number whose last digits Excel dropped", "Retype it, formatted as text.")
        if self.kind == "money" and _SCIENTIFIC.fullmatch(text):
            return self._amount(NumberCell(Decimal(text), ""), beside)
        if self.kind == "money":
            stated = self._stated(beside)
            return _agreed(text, _money(text, self.locale, self.seen, stated or self.currency), stated)
        if self.kind == "number":
            return read_number(text, self.locale, self.seen)
        if self.kind == "date":
            return _date(text, self.locale)
        return read_value(text, self.kind, self.locale)

    def _amount(self, cell: NumberCell, beside: Cell) -> Money:
        stated = self._stated(beside)
        default = stated or self.currency
        sign, home = format_currency(cell.format)
        if not sign:
            code = default or own_currency(self.locale)
        else:
            code = default if default and shares_sign(sign, default) else currency_of(sign, home or self.locale)
        if code is None and sign:
            raise refusal(sign, "in the cell's format does not name one currency", "Use a format with a currency code.")
        if code is None:
            fix = f"Format the cell as a currency, add a column headed Currency, or {SET_LOCALE.format('en_GB')}."
            raise refusal(f"{cell.value:f}", "has no currency", fix)
        return _agreed(f"{cell.value:f}", Money(cell.value, code), stated)

    def _stated(self, beside: Cell) -> str:
        code = currency_of(beside, self.locale) if isinstance(beside, str) and beside else None
        if beside != "" and code is None:
            text = beside if isinstance(beside, str) else "The value"
            raise refusal(text, "in this row's currency column does not name one currency", "Use a code, such as GBP.")
        return code or ""


def decimal_mark(cells: Iterable[Cell], kind: FieldType, delimiter: str, locale: str | None) -> str:
    """The decimal mark that a column shows, if it is not the one expected. Its cells like 1,234 are then unsafe."""
    if kind not in ("money", "number"):
        return ""
    shown: set[str] = set()
    short_comma = False
    for cell in set(cells):
        found = _FIGURES.search(cell[:100]) if isinstance(cell, str) else None
        if not found or len(meanings := readings(found[0])) != 1:
            continue
        if not may_be_a_slip(found[0]):
            shown.update(meanings)
        elif len(found[0].rpartition(",")[2]) <= 2:
            short_comma = True
    # 3,50 proves nothing where commas part the cells. Excel parts them with semicolons where commas mark decimals.
    semicolons = kind == "number" and delimiter == ";" and locale is None
    if "." not in shown and (semicolons or (short_comma and delimiter in (";", "\t", "|"))):
        shown.add(",")
    return next(iter(shown - {marks(locale)[0]}), "")


_money = lru_cache(maxsize=4096)(read_money)


@lru_cache(maxsize=4096)
def _date(text: str, locale: str | None) -> date:
    if re.fullmatch(r"[3-6][0-9]{4}(?:[.,][0-9]+)?", text):
        raise refusal(text, "is a number, perhaps Excel's for a date", "Format the column as dates and save it again.")
    return read_date(text, locale, timed=True)


def _agreed(text: str, money: Money, stated: str) -> Money:
    if stated and money.currency != stated:
        raise refusal(text, f"is in {money.currency}, but the row's currency is {stated}", "Correct one of the two.")
    return money


def _as_text(cell: bool | date | NumberCell) -> str:
    if isinstance(cell, NumberCell):
        return f"{cell.value:f}"
    return cell.isoformat() if isinstance(cell, date) else format_value(cell)

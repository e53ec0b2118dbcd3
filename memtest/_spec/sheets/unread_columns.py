"""Columns that are not read, where a field or a currency has no column and may be in one of them.

A heading can be in any language, so a column is judged mainly by its cells. If it could hold a missing date, amount or
currency, the file is refused. Otherwise there is only a note.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from memtest._core.errors import Problem, SpecError
from memtest._core.words import field_label, fold, join_words
from memtest._spec.sheets.cells import Column
from memtest._spec.sheets.grid import Cell, Grid, NumberCell, SheetRow, letters
from memtest._spec.sheets.headings import Layout, Wanted
from memtest._spec.text import add_note
from memtest._spec.values.currencies import currency_of

_MOST_SAMPLED, _MOST_NAMED = 1_000, 8
# 30/09/2024, 30 September 2024 and Sept 30th, 2024, whether or not they can be read for certain.
_DATE = re.compile(
    r"(?:[^\W\d]+,? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d){1,2}|(?:19|20)\d\d[01]\d[0-3]\d"
    r"|\d\d?(?:\.|st|nd|rd|th)?[- ](?:of |de )?[^\W\d]{3,}[.,]?[- ](?:de )?(?:\d\d){1,2}"
    r"|[^\W\d]{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})(?:[ T]\d\d?:.*)?"
)
_AMOUNT = re.compile(r"[-+(]?(\D{0,4}?) ?-?\d[\d.,' ]*(\D{0,7}?)[-)%]?")
_END_WORDS = re.compile(r"expir|\b(?:until|till|through|thru|to|ends?|valid|validity|lapses?|deadline)\b")
_PAST_WORDS = re.compile(r"\b(?:created|entered|added|updated|modified|recorded|approved|issued|signed|decided|paid)\b")
_IDENTIFIER_WORDS = re.compile(r"#|\b(?:id|no|nr|number|ref|reference|code|row|line|year|phone|account)\b")
_CURRENCY_WORDS = re.compile(r"currenc|\b(?:ccy|curr?)\b")


@dataclass(frozen=True)
class _Unread:
    index: int
    heading: str
    cells: Sequence[Cell]
    """Its distinct values, or the first thousand."""

    def __str__(self) -> str:
        return f'"{self.heading}"' if self.heading else f"{letters(self.index)} (no heading)"

    def says(self, words: re.Pattern[str]) -> bool:
        return bool(words.search(fold(field_label(re.sub("(?<=[a-z])(?=[A-Z])", " ", self.heading)))))


def check_unread_columns(
    grid: Grid,
    layout: Layout,
    wanted: Wanted,
    declared: Collection[str],
    readers: Mapping[str, Column],
    records: Sequence[SheetRow],
) -> list[Problem]:
    """The reasons to refuse the file. What is only worth a warning goes to the file's notes."""
    unread = _unread_columns(layout, records)
    missing = [field for field in declared if field not in layout.columns and not wanted.may_lack(field)]
    problems = []
    for field in missing:
        if column := next((column for column in unread if _may_hold(column, field, wanted)), None):
            cause = (
                f'The column {column} would be ignored, yet it may hold "{field_label(field)}", which has no column.'
            )
            read_it = f'write {field} = "{column.heading or "Its heading"}" to read it'
            fix = f'Under [columns] in memtest.toml, {read_it}, or {field} = "" if no column holds it.'
            problems.append(grid.problem(layout.header, cause, fix, column.heading))
    if missing and unread:
        names = [str(column) for column in unread[:_MOST_NAMED]] + (["others"] if unread[_MOST_NAMED:] else [])
        add_note(
            grid.path,
            f"No column is read for {join_words(map(field_label, missing), 'or')}, and these columns are ignored: "
            f'{join_words(names)}. Under [columns] in memtest.toml, give the heading or write {missing[0]} = "".',
        )
    for field, reader in readers.items():
        if reader.kind != "money" or reader.currency or field in layout.currencies:
            continue
        amounts = layout.columns[field]
        for column in unread:
            if not _holds_currencies(column, wanted.locale):
                continue
            cause = f'The column {column} may give the currency of "{layout.heading(amounts)}", and would be ignored.'
            fix = f'Head it "Currency" to read it, or name one currency for all: "{layout.heading(amounts)} (GBP)".'
            pairs = {(record.cell(amounts), record.cell(column.index)) for record in records}
            changes = {_changes_currency(reader, amount, currency) for amount, currency in pairs}
            if True in changes:
                problems.append(grid.problem(layout.header, cause, fix, column.heading))
            elif None in changes:
                add_note(grid.path, f"{cause} {fix}")
    return problems


def _unread_columns(layout: Layout, records: Sequence[SheetRow]) -> list[_Unread]:
    """Those that have anything in them."""
    width = max((len(record.cells) for record in records), default=0)
    samples: dict[int, dict[Cell, None]] = {column: {} for column in range(width) if not layout.reads(column)}
    for record in records:
        for column, cell in enumerate(record.cells):
            if cell != "" and column in samples and len(samples[column]) < _MOST_SAMPLED:
                samples[column][cell] = None
    return [_Unread(column, layout.heading(column), list(cells)) for column, cells in samples.items() if cells]


def _may_hold(column: _Unread, field: str, wanted: Wanted) -> bool:
    """Whether the column may hold this field, if it is a date, an amount or a number."""
    if wanted.kinds[field] == "date":
        if column.says(_END_WORDS) and any(re.search(r"\d", str(cell)) for cell in column.cells):
            return True
        # "Created on" is not the day on which something ends.
        if column.says(_PAST_WORDS) and _END_WORDS.search(fold(field_label(field))):
            return False
        return any(map(_is_date, column.cells))
    if wanted.kinds[field] in ("money", "number") and not column.says(_IDENTIFIER_WORDS):
        return any(_is_amount(cell, wanted.locale) for cell in column.cells)
    return False


def _is_date(cell: Cell) -> bool:
    return isinstance(cell, date) or (isinstance(cell, str) and bool(_DATE.fullmatch(cell[:100])))


def _is_amount(cell: Cell, locale: str | None) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, NumberCell)
    found = None if _is_date(cell) else _AMOUNT.fullmatch(cell[:100])
    return found is not None and all(currency_of(sign, locale) for sign in found.groups() if sign.strip())


def _holds_currencies(column: _Unread, locale: str | None) -> bool:
    """At least half of its values are currencies. "All" is an everyday word before it is Albania's code."""
    texts = [cell for cell in column.cells if isinstance(cell, str) and len(cell) < 30 and fold(cell) != "all"]
    currencies = [text for text in texts if currency_of(text, locale)]
    return column.says(_CURRENCY_WORDS) or 2 * len(currencies) >= len(column.cells)


def _changes_currency(reader: Column, amount: Cell, currency: Cell) -> bool | None:
    """Whether the amount would be read differently with this currency beside it. None if the two disagree."""
    try:
        return amount != "" and reader.value(amount, currency) != reader.value(amount)
    except SpecError:
        return None

"""Finding the row of headings, and the column that holds each field."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldTypes
from memtest._core.words import field_label, fold, join_words, nearest
from memtest._spec.sheets.grid import TITLE_ROWS, Grid, SheetRow, letters
from memtest._spec.values.currencies import currency_of

Headings: TypeAlias = Mapping[str, str | tuple[str, ...]]
"""`[columns]`: for a field, the heading or headings that its column may have. "" allows it to have no column."""

_UNIT = re.compile(r"(.+?)\s*(?:[(\[]\s*(?:in )?([^()\[\]]{1,12}?)\s*[)\]]|[ _](?:in )?([A-Z]{3}|[^\w\s]))")
_SCALED = re.compile(r"(?<![0-9,])000|\b(?:thousands|millions|lakhs|crores)\b|[£$€₹] ?[km]\b", re.IGNORECASE)
_CURRENCY_HEADINGS = ("currency", "currencycode", "ccy")


@dataclass(frozen=True)
class Layout:
    """Where things are. `currencies` has the column that names the currency of a money field, if one does."""

    header: SheetRow
    columns: Mapping[str, int]
    currencies: Mapping[str, int]

    def heading(self, column: int) -> str:
        return " ".join(str(self.header.cell(column)).split())

    def reads(self, column: int) -> bool:
        return column in self.columns.values() or column in self.currencies.values()

    def place(self, record: SheetRow, column: int) -> str:
        return f'Row {record.number}, column {letters(column)} ("{self.heading(column)}")'


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    """A heading without its letter case, spaces and punctuation: "Valid-Until:" is "validuntil"."""
    return "".join(char for char in fold(heading) if char in "#%" or unicodedata.category(char)[0] in "LMNS")


def currency_in(heading: str, locale: str | None) -> tuple[str, str]:
    """A heading such as "Limit (INR)" without its currency, and that currency's code or else nothing."""
    found = _UNIT.fullmatch(heading) if len(heading) < 200 else None
    code = currency_of(found[2] or found[3], locale) if found else None
    return (found[1], code) if found and code else (heading, "")


@dataclass(frozen=True)
class Wanted:
    """The fields to look for."""

    kinds: FieldTypes
    mapping: Headings
    locale: str | None

    def matches(self, record: SheetRow) -> dict[str, list[int]]:
        """The columns that each field would have, if this row were the headings."""
        texts = {column: cell for column, cell in enumerate(record.cells) if isinstance(cell, str) and len(cell) < 500}
        mapped = {key(heading) for field in self.kinds for heading in self._given(field)}
        found = {}
        for field in self._sought():
            is_money = self.kinds[field] == "money"
            columns = {c for heading in self._given(field) for c in self._headed(texts, key(heading), is_money)}
            # The field's own name also serves, unless [columns] has given that heading to a field.
            if not columns and key(field) not in mapped:
                columns = set(self._headed(texts, key(field), is_money))
            if columns:
                found[field] = sorted(columns)
        return found

    def _headed(self, texts: Mapping[int, str], name: str, is_money: bool) -> list[int]:
        """The columns with this heading. For money it may be followed by a currency, as in "Limit (INR)"."""
        near = [column for column, text in texts.items() if text and key(text).startswith(name)]
        exact = [column for column in near if key(texts[column]) == name]
        if exact or not is_money:
            return exact
        return [column for column in near if key(currency_in(texts[column], self.locale)[0]) == name]

    def recognised(self, record: SheetRow) -> int:
        return len(self.matches(record))

    def header(self, grid: Grid) -> SheetRow | None:
        """The first of the top rows that names the most fields."""
        top = grid.records[:TITLE_ROWS]
        best = max(top, key=self.recognised, default=None)
        if best is None or not self.recognised(best):
            return None
        # One word that happens to be a field's name does not make the full rows above it a title.
        above = (record for record in top if record.number < best.number)
        if self.recognised(best) == 1 and any(len(record.filled()) >= max(len(best.filled()), 2) for record in above):
            return None
        return best

    def layout(self, grid: Grid, header: SheetRow) -> Layout:
        """Raises SpecError if a column that was meant for a field would go unread, or two claim one field."""
        matches = self.matches(header)
        columns = {field: found[0] for field, found in matches.items()}
        currencies = {}
        for field, column in columns.items():
            if self.kinds[field] == "money" and (beside := _currency_column(header, field, column)) is not None:
                currencies[field] = beside
        layout = Layout(header, columns, currencies)
        if problems := [*self._unclear(grid, layout, matches), *self._missed(grid, layout)]:
            raise SpecError.of(problems)
        return layout

    def no_header(self, grids: Sequence[Grid]) -> Problem:
        names = join_words(f'"{(self._given(field) or [field_label(field)])[0]}"' for field in self._sought())
        grid = next(grid for grid in grids if grid.records)
        widest = max(grid.records[:TITLE_ROWS], key=lambda record: len(record.filled()))
        fix = 'Put a row of headings above the data, or give yours under [columns] in memtest.toml: field = "Heading".'
        return grid.problem(widest, f"No row has the headings that memtest looks for: {names}.", fix)

    def may_lack(self, field: str) -> bool:
        """Whether [columns] says that the field need have no column."""
        return not all(heading.strip() for heading in self._listed(field))

    def _listed(self, field: str) -> Sequence[str]:
        headings = self.mapping.get(field, ())
        return (headings,) if isinstance(headings, str) else headings

    def _given(self, field: str) -> list[str]:
        return [heading for heading in self._listed(field) if heading.strip()]

    def _sought(self) -> list[str]:
        return [field for field in self.kinds if self._given(field) or not self.may_lack(field)]

    def _unclear(self, grid: Grid, layout: Layout, matches: Mapping[str, list[int]]) -> Iterator[Problem]:
        for field, columns in matches.items():
            heading = layout.heading(columns[0])
            if len(columns) > 1:
                cause = f"Columns {join_words(map(letters, columns))} each have a heading for {field_label(field)}."
                yield grid.problem(layout.header, cause, "Rename or remove all but the one to be read.", heading)
            elif self.kinds[field] == "money" and _SCALED.search(heading):
                cause = f'The heading "{heading}" says that its amounts are not written in full.'
                yield grid.problem(layout.header, cause, "Give the full amounts, and change the heading.", heading)

    def _missed(self, grid: Grid, layout: Layout) -> Iterator[Problem]:
        spare = [layout.heading(column) for column in layout.header.filled() if not layout.reads(column)]
        for field in self._sought():
            if field in layout.columns or self.may_lack(field):
                continue
            if given := self._given(field):
                close = next(filter(None, (nearest(heading, spare) for heading in given)), None)
                headings = join_words((f'"{heading}"' for heading in given), "or")
                cause = f"No column is headed {headings}, which [columns] in memtest.toml gives for {field}."
                fix = f'Did you mean "{close}"?' if close else "Add that column, even if empty, or correct [columns]."
                yield grid.problem(layout.header, cause, fix, close or "")
            elif close := next((heading for heading in spare if _resembles(heading, field)), None):
                cause = f'The column "{close}" would not be read, yet it looks like the field "{field_label(field)}".'
                fix = f'Under [columns] in memtest.toml, write {field} = "{close}" to read it or {field} = "" not to.'
                yield grid.problem(layout.header, cause, fix, close)


def _resembles(heading: str, field: str) -> bool:
    if field == "name":
        # "Supplier Name" is the supplier's, and "Same" or "Game" is no slip either.
        return sorted(key(heading)) in (sorted("name"), sorted("names"))
    words, own = (re.findall(r"[^\W_]+", fold(text)) for text in (heading, field))
    stems = {word.removesuffix("s") for word in words}
    return (
        nearest(key(heading), [key(field)], 0.78) is not None
        or sorted(key(heading)) == sorted(key(field))
        or all(word.removesuffix("s") in stems for word in own)
        # "Valid to" for "valid until", and "Until".
        or (len(own) > 1 and 0 < len(words) <= len(own) and (words[0] == own[0] or words == own[1:]))
    )


def _currency_column(header: SheetRow, field: str, own: int) -> int | None:
    names = [key(f"{text} currency") for text in (field, header.cell(own))] + list(_CURRENCY_HEADINGS)
    others = [key(cell) if isinstance(cell, str) and column != own else "" for column, cell in enumerate(header.cells)]
    return next((others.index(name) for name in names if name in others), None)

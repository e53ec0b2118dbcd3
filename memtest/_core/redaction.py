"""Keeping secrets out of text and JSON: how a value may be spelt, and how each spelling is found and replaced."""

import dataclasses
import json
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus

from memtest._core.values import Money, Records, format_value
from memtest._core.words import printable

MASK = "(redacted)"

_ELLIPSIS = re.compile(r"\.\.\.|…")
_LONGEST_PIECE = 1_000


def secrets_in(value: object, fields: Collection[str]) -> Iterator[str]:
    """Each spelling of each value that stands under one of these names, at any depth."""
    items: Iterable[tuple[object, object]] = ()
    if isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, list | tuple):
        items = enumerate(value)
    elif dataclasses.is_dataclass(value):
        items = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
    for name, item in items:
        yield from _spellings(item) if name in fields else secrets_in(item, fields)


def _spellings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Money):
        yield from (str(value), *_spellings(value.amount.copy_abs()))
    elif isinstance(value, Decimal | int | float) and not isinstance(value, bool):
        exact = Decimal(str(value))
        for style in ("f", ",f", ".2f", ",.2f"):
            yield from (format(exact, style), format(exact.normalize(), style))
        yield str(float(exact))
    elif isinstance(value, date):
        yield from (format_value(value), value.isoformat(), f"{value.year}, {value.month}, {value.day}")
    elif isinstance(value, Records):
        for record in value:
            yield from secrets_in(record, record.keys())
    elif isinstance(value, Mapping) and "amount" in value:
        yield from _spellings(value["amount"])


def numbered_spellings(value: object) -> Iterator[str]:
    """As a model's reply would quote a value. Recordings refer to these by position, so the order must not change."""
    if isinstance(value, Money):
        yield from (*numbered_spellings(str(value)), *numbered_spellings(value.amount))
    elif isinstance(value, Decimal):
        yield from (f"{value.normalize():f}", f"{value.normalize():,f}")
    elif isinstance(value, date):
        yield from (value.isoformat(), format_value(value))
    elif isinstance(value, str) and value.strip():
        for text in (value.strip(), value.strip().lower(), value.strip().upper()):
            yield from (text, *_in_json(text))
            # Structured output comes as JSON within JSON.
            for escaped in (text, *_in_json(text)):
                yield from _in_json(escaped)


def _in_json(text: str) -> tuple[str, str]:
    return json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]


def escaped_forms(text: str) -> set[str]:
    """The text as it is, and as Python, JSON, a terminal or a URL would have it."""
    in_json, in_url = _in_json(text), text.encode(errors="replace")
    forms = {text, repr(text)[1:-1], ascii(text)[1:-1], printable(text), *in_json, in_json[0].replace("/", r"\/")}
    return forms | {quote(in_url), quote(in_url, safe=""), quote_plus(in_url)}


class Replacer:
    """Replaces many strings in one pass, the leftmost and then the longest first.

    The strings are indexed by their first four characters, so the time depends on the text and not on their number.
    One that is shorter than `short` counts only with no `letter` beside it, or "UK" would be cut out of "duke".
    """

    def __init__(self, replacements: Mapping[str, str], short: int = 4, letter: str = r"[^\W_]") -> None:
        self.replacements, self._short, self._letter = replacements, short, re.compile(letter)
        self._lengths: dict[str, set[int]] = {}
        for string in replacements:
            self._lengths.setdefault(string[:4], set()).add(len(string))
        self._initials = re.compile("|".join({re.escape(string[0]) for string in replacements}) or "(?!)")

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and replacement of every occurrence, overlapping ones too."""
        for initial in self._initials.finditer(text):
            start = initial.start()
            for length in (1, 2, 3, *self._lengths.get(text[start : start + 4], ())):
                end = start + length
                if end <= len(text) and text[start:end] in self.replacements:
                    neighbours = text[start - 1 : start] + text[end : end + 1]
                    if length >= self._short or not self._letter.search(neighbours):
                        yield start, end, self.replacements[text[start:end]]

    def text(self, text: str) -> str:
        return _splice(text, self.find(text))

    def data(self, value: Any) -> Any:
        """In each text and key of a JSON value."""
        if isinstance(value, dict):
            return {self.text(key): self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def _splice(text: str, found: Iterable[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, replacement in sorted(found, key=lambda match: (match[0], -match[1])):
        if start >= done:
            pieces += [text[done:start], replacement]
            done = end
    return "".join(pieces) + text[done:]


class Redactor:
    """Masks the values of redacted fields, whatever their letter case and spacing."""

    def __init__(self, fields: Collection[str] = (), secrets: Iterable[str] = (), base: "Redactor | None" = None):
        self.fields, self._base = fields, base
        self._own = frozenset(filter(None, map(str.strip, secrets)))

    @cached_property
    def secrets(self) -> frozenset[str]:
        return self._own | self._base.secrets if self._base else self._own

    def also(self, source: object) -> "Redactor":
        """A redactor that also hides the redacted fields' values within `source`. It shares this one's index."""
        return Redactor(self.fields, secrets_in(source, self.fields), self) if self.fields else self

    def text(self, text: str) -> str:
        if not self.fields and not self.secrets:
            return text
        folded = _fold(text)
        found = [match for replacer in self._replacers for match in replacer.find(folded)]
        found += self._cut_pieces(folded)
        if not found:
            return text
        # Folding changes lengths, so note which part of the text each folded character came from.
        spans = []
        for piece in re.finditer(r"\s+|\S", text):
            spans += [piece.span()] * len(_fold(piece[0]))
        return _splice(text, [(spans[start][0], spans[end - 1][1], MASK) for start, end, _ in found])

    def data(self, value: Any) -> Any:
        """JSON, with a redacted field masked whatever it holds."""
        if not self.fields:
            return value
        if isinstance(value, Mapping):
            return {key: MASK if key in self.fields else self.data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _cut_pieces(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start of a secret before an ellipsis, or its end after one.

        A long text may be cut before any redactor sees it: by memtest, by pydantic, by pytest or by the agent.
        """
        for ellipsis in _ELLIPSIS.finditer(text) if self._replacers else ():
            start, end = ellipsis.span()
            heads, tails = self._sorted_forms
            if length := _longest_start(text[max(start - _LONGEST_PIECE, 0) : start], heads):
                yield start - length, start, MASK
            if length := _longest_start(text[end : end + _LONGEST_PIECE][::-1], tails):
                yield end, end + length, MASK

    @cached_property
    def _sorted_forms(self) -> tuple[list[str], list[str]]:
        """Forwards, and backwards."""
        forms = {form for replacer in self._replacers for form in replacer.replacements} - {MASK}
        return sorted(forms), sorted(form[::-1] for form in forms)

    @cached_property
    def _replacers(self) -> list[Replacer]:
        inherited = self._base._replacers if self._base else []
        forms = {_fold(form) for secret in self._own for form in escaped_forms(secret)} - {""}
        # The mask replaces itself, so that a secret such as "act" is not found within it.
        return [*inherited, Replacer(dict.fromkeys([MASK, *forms], MASK))] if forms else inherited


def _longest_start(text: str, forms: list[str]) -> int:
    """How many of the text's last characters begin one of the sorted forms. Fewer than three do not count."""
    for length in range(len(text), 2, -1):
        place = bisect_left(forms, text[-length:])
        if place < len(forms) and forms[place].startswith(text[-length:]):
            return length
    return 0


def _fold(text: str) -> str:
    """One letter case and single spaces. The Turkish ı and İ both become i."""
    return re.sub(r"\s+", " ", text).upper().casefold().replace("\N{COMBINING DOT ABOVE}", "")


def without_credentials(address: str) -> str:
    """An agent's or a store's URL without its user, password and query."""
    return re.sub(r"\?.*", "", re.sub(r"(?<=://)[^/]*@", "", address)) if "://" in address else address

"""Keeping the values of redacted fields out of text and data, wherever they turn up."""

import dataclasses
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from memtest._core.values import Money, format_value
from memtest._core.words import printable

MASK = "(redacted)"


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
        yield str(value)
        yield from _spellings(value.amount.copy_abs())
    elif isinstance(value, Decimal | int | float) and not isinstance(value, bool):
        exact = Decimal(str(value))
        yield from (
            f"{number:{style}}" for number in (exact, exact.normalize()) for style in ("f", ",f", ".2f", ",.2f")
        )
        yield str(float(exact))
    elif isinstance(value, date):
        yield from (format_value(value), value.isoformat(), f"{value.year}, {value.month}, {value.day}")
    elif isinstance(value, Mapping) and "amount" in value:
        yield from _spellings(value["amount"])


class Redactor:
    def __init__(self, fields: Collection[str] = (), secrets: Iterable[str] = ()) -> None:
        self.fields = fields
        self.secrets = frozenset(filter(None, map(str.strip, secrets)))
        spellings = {
            spelling
            for secret in self.secrets
            for spelling in (
                secret,
                repr(secret)[1:-1],
                ascii(secret)[1:-1],
                json.dumps(secret)[1:-1],
                printable(secret),
            )
        }
        self._patterns = [_pattern(spelling) for spelling in sorted(spellings, key=lambda one: (-len(one), one))]
        self._compiled: re.Pattern[str] | None = None

    def also(self, source: object) -> "Redactor":
        """One that also hides the redacted fields' values within `source`."""
        return Redactor(self.fields, [*self.secrets, *secrets_in(source, self.fields)]) if self.fields else self

    def text(self, text: str) -> str:
        if not self._patterns:
            return text
        if self._compiled is None:
            self._compiled = re.compile("|".join([re.escape(MASK), *self._patterns]), re.IGNORECASE)
        return self._compiled.sub(MASK, text)

    def data(self, value: Any) -> Any:
        """JSON, with a redacted field masked whatever it holds."""
        if not self.fields:
            return value
        if isinstance(value, Mapping):
            return {key: MASK if key in self.fields else self.data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def _pattern(spelling: str) -> str:
    """A short value is hidden only where it stands alone, or "UK" would eat into other words."""
    body = r"\s+".join(map(re.escape, spelling.split()))
    return rf"(?<![^\W_]){body}(?![^\W_])" if len(spelling) < 4 else body


def without_credentials(address: str) -> str:
    """An agent's or a store's URL without its user, password and query."""
    return re.sub(r"\?.*", "", re.sub(r"(?<=://)[^/]*@", "", address)) if "://" in address else address

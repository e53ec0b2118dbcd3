"""Finding the amounts, numbers, dates, times and ids in running text, whichever way they are spelt.

The words and signs are those of `_spec.values`. Where a spec's value would be refused, this keeps the likely readings.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import Literal, TypeAlias

from memtest._spec.values import currencies
from memtest._spec.values.dates import month_names
from memtest._spec.values.locales import date_order, marks, territory_currencies
from memtest._spec.values.number_words import BIG, CARDINAL, ORDINAL, SCALES, SMALL, SUFFIXES, read_number_words
from memtest._spec.values.numbers import readings

PartialDate: TypeAlias = tuple[int | None, int, int | None]  # Year, month, day.

_MONTHS = month_names()
_CODES = "|".join(sorted(set(territory_currencies().values()) - {"ALL", "TOP", "CUP"}))  # Those are English words.
_IN_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "fortnight": 20_160}
_IN_MONTHS = {"month": 1, "year": 12, "decade": 120}
_HINTS = {"both": 2, "twice": 2, "pair": 2, "couple": 2, "double": 2, "doubled": 2, "half": 50, "quarter": 25}

_DIGITS = r"\d{1,3}(?:[\u00a0\u202f'’ ]\d{3})+(?:[.,]\d{1,2})?(?![\d,])|\d+(?:[.,]\d+)*|\.\d+"
_MONTH = "(?:" + "|".join(f"{name}|{name.upper()}|{name[:3]}\\.?|{name[:3].upper()}" for name in _MONTHS) + r"|Sept\.?)"
_DAY = rf"(?:[0-3]?\d(?:st|nd|rd|th)?|(?i:{ORDINAL}))"
_YEAR = r"(?:(?:,? (?:of )?|-)(?P<y>[12]\d{3})(?![\d%]|[.,]\d))?"
_DATES = [
    re.compile(rf"(?<![\w/-]){pattern}(?!\w)")
    for pattern in (
        r"(?P<y>\d{4})[-/](?P<m>[01]?\d)[-/](?P<d>[0-3]?\d)",
        r"(?P<a>[0-3]?\d)(?P<mark>[-/.])(?P<b>[0-3]?\d)(?P=mark)(?P<y>\d{4}|(?<=/)\d\d)",
        rf"(?:the )?(?P<d>{_DAY})(?: of |[ -])(?P<m>{_MONTH}){_YEAR}",
        rf"(?P<m>{_MONTH}) (?:the )?(?P<d>{_DAY})(?![\w%]|[.,]\d{{3}}\b){_YEAR}",
        rf"(?!^May [a-zI])(?P<m>{_MONTH})(?! [A-Z][a-z]){_YEAR}",
    )
]
_TIME = re.compile(
    r"(?i)(?<![\w:.])(?:(?P<h>[012]?\d)(?:[:.](?P<m>[0-5]\d))? ?(?P<half>[ap])(?:\.m\.|m\b)"
    r"|(?P<h24>[012]?\d):(?P<m24>[0-5]\d)(?![\d:])|(?P<word>noon|midday|midnight)\b)"
)
_ID = re.compile(
    rf"(?<![\w{currencies.SYMBOLS}.,])(?:[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+"
    r"|(?:[A-Z]+[-/_]?|[a-z]+_?)\d[^\W_]*(?:[-/_][A-Z\d][^\W_]*)*|\d+(?:[-/]\d+)+(?![.,]\d|%)|\d+[A-Z]+\d\w*)"
)
_SPAN = "|".join([*_IN_MINUTES, *_IN_MONTHS])
_NUMBER = re.compile(
    rf"(?<![\w.])(?P<minus>[-−](?=[\d{currencies.SYMBOLS}]))?(?:(?P<before>{currencies.SIGN}|{_CODES})\s?)?"
    # The number itself: 12, 3rd, third, twelve, half a (million), a (dozen) or both.
    rf"(?:(?P<digits>{_DIGITS})(?:st|nd|rd|th)?|(?i:(?P<ordinal>{ORDINAL})\b|(?P<words>{CARDINAL})"
    rf"|(?P<half>half an?|a quarter of an?)(?= (?:{BIG}|dozen|hour|year)\b)"
    rf"|(?P<an>an?)(?= (?:dozen|lakh|crore|{_SPAN})\b)|(?P<hint>{'|'.join(_HINTS)})\b))"
    # What may follow it, in order: and a half, million or m, a unit, and fifty cents, a length of time.
    rf"(?i:(?P<and_half> and a half)?(?:[\s-](?P<scale>{'|'.join(SCALES)})s?\b|(?P<suffix>{'|'.join(SUFFIXES)})\b)?)"
    rf"(?:[\s-]?(?:(?P<percent>%|(?i:per ?cent\b))"
    rf"|(?P<after>[€£₹]|\$(?!\d)|(?:{_CODES})\b(?!\s?\d)|(?i:{currencies.NAME}\b))))?"
    rf"(?i:(?<=[a-z]) and (?P<cents>\d\d?|(?:{SMALL})(?:[ -](?:{SMALL}))?) (?:cents?|pence|paise)\b)?"
    rf"(?i:(?=[ -](?P<span>{_SPAN})s?\b))?"
)


@dataclass(frozen=True)
class Quantity:
    kind: Literal["amount", "number", "date", "time", "id"]
    start: int
    end: int
    written: str
    spelt: str
    """One spelling for all that mean the same, so that a model need not do sums."""
    number: Decimal | None = None
    unit: str = ""
    days: frozenset[PartialDate] = frozenset()
    """Each way to read the date."""
    span: tuple[str, Decimal] | None = None
    """For a length of time, what it comes to in minutes or months."""
    loose: bool = False
    """Often no figure at all ("one of", "a second look"), so that its absence proves nothing."""


def find_figures(text: str, locale: str | None) -> list[Quantity]:
    """The readers take turns, and each find is masked, so that the 3 of "3 March" is not also a number."""
    found = []
    for reader in (_dates, _times, _ids, _numbers):
        for figure in reader(text, locale):
            if "\0" not in text[figure.start : figure.end]:
                found.append(figure)
                text = mask(text, figure)
    return sorted(found, key=lambda figure: figure.start)


def mask(text: str, figure: Quantity) -> str:
    return text[: figure.start] + "\0" * (figure.end - figure.start) + text[figure.end :]


def occurs_in(figure: Quantity, others: Sequence[Quantity]) -> bool:
    """Whether the other text has this figure, in any spelling."""
    numbers = {other.number for other in others if other.kind == "number"}
    if figure.kind == "date":
        days = [day for other in others for day in other.days]
        years = {year for year, _, _ in days} | numbers
        # "3 to 5 March" and "in May of that year" give a date's parts apart.
        for (year, month, day), (other_year, other_month, other_day) in product(figure.days, days):
            has_year = year in (None, other_year) or (other_year is None and year in years)
            if has_year and month == other_month and (day in (None, other_day) or day in numbers):
                return True
        return False
    if figure.kind == "id":
        has_parts = "@" not in figure.written and _digit_groups(figure) <= numbers
        return has_parts or any(_without_separators(figure) == _without_separators(other) for other in others)
    if figure.kind == "time":
        return any(other.kind == "time" and other.number == figure.number for other in others)
    return any(_same_number(figure, other) for other in others)


def _without_separators(figure: Quantity) -> str:
    return re.sub(r"[-/_ ]", "", figure.written).casefold()


def _digit_groups(figure: Quantity) -> set[Decimal]:
    return set(map(Decimal, re.findall(r"\d+", figure.written)))


def _same_number(figure: Quantity, other: Quantity) -> bool:
    if figure.span and figure.span == other.span:
        return True
    if other.kind in ("amount", "number"):
        units_agree = not (figure.unit and other.unit) or currencies.may_be_same_currency(figure.unit, other.unit)
        return figure.number == other.number and units_agree
    if figure.unit or other.kind == "time":
        return False
    if other.kind == "date":
        return any(figure.number in day for day in other.days)
    return figure.number in _digit_groups(other)


def _dates(text: str, locale: str | None) -> Iterator[Quantity]:
    for pattern in _DATES:
        for found in pattern.finditer(text):
            year = int(found["y"]) + (2000 if len(found["y"]) == 2 else 0) if found["y"] else None
            days: set[PartialDate] = set()
            for month, day in _months_and_days(found.groupdict(), locale):
                if 1 <= month <= 12 and (day is None or 1 <= day <= 31):
                    days.add((year, month, day))
                    spelt = " ".join(str(part) for part in (day, _MONTHS[month - 1], year) if part)
            if days:
                spelt = spelt if len(days) == 1 else found[0]
                yield Quantity("date", *found.span(), found[0], spelt, days=frozenset(days))


def _months_and_days(parts: dict[str, str], locale: str | None) -> Sequence[tuple[int, int | None]]:
    if "a" in parts:
        first, second = int(parts["a"]), int(parts["b"])
        if locale and max(first, second) <= 12:
            return [(second, first)] if "dm" in date_order(locale) else [(first, second)]
        return [(second, first), (first, second)]
    day = int(sum(read_number_words(parts["d"]))) if parts.get("d") else None
    if parts["m"].isdigit():
        return [(int(parts["m"]), day)]
    month = [name[:3] for name in _MONTHS].index(parts["m"][:3].title()) + 1
    # By itself, "Jan" is more likely a person.
    abbreviated = len(parts["m"].rstrip(".")) < len(_MONTHS[month - 1])
    return [] if abbreviated and not parts["y"] and day is None else [(month, day)]


def _times(text: str, _: str | None) -> Iterator[Quantity]:
    for found in _TIME.finditer(text):
        if found["word"]:
            hour, minute = (0 if found["word"].lower() == "midnight" else 12), 0
        elif found["half"]:
            hour, minute = int(found["h"]) % 12 + (12 if found["half"].lower() == "p" else 0), int(found["m"] or 0)
        else:
            hour, minute = int(found["h24"]), int(found["m24"])
        yield Quantity("time", *found.span(), found[0], f"{hour}:{minute:02}", Decimal(hour * 60 + minute))


def _ids(text: str, _: str | None) -> Iterator[Quantity]:
    for found in _ID.finditer(text):
        if not re.match(rf"(?:{_CODES}|Rs)\d", found[0]):
            quarter = bool(re.fullmatch("Q[1-4]|H[12]", found[0]))
            yield Quantity("id", *found.span(), found[0], found[0], loose=quarter)


def _numbers(text: str, locale: str | None) -> Iterator[Quantity]:
    for found in _NUMBER.finditer(text):
        values = _values(found, locale)
        if len(values) == 1:
            yield _quantity(found, values[0])
        elif values:
            # Such as "two three-year terms", or the section 1.2.3: several numbers in a row.
            yield Quantity("number", *found.span(), found[0], found[0], values[0], loose=bool(found["words"]))


def _values(found: re.Match[str], locale: str | None) -> list[Decimal]:
    if found["digits"]:
        digits = re.sub(r"[\s'’]", "", found["digits"])
        if meanings := readings(digits):
            return [meanings.get(marks(locale)[0]) or next(iter(meanings.values()))]
        digits = digits.replace(",", "")
        return [Decimal(digits)] if digits.count(".") < 2 else [Decimal(digits.replace(".", "")), Decimal(0)]
    if found["half"]:
        return [Decimal("0.5" if found["half"].lower().startswith("half") else "0.25")]
    if found["an"] or found["hint"]:
        return [Decimal(_HINTS.get((found["hint"] or "").lower(), 1))]
    return read_number_words(found["words"] or found["ordinal"])


def _quantity(found: re.Match[str], number: Decimal) -> Quantity:
    before, after = currencies.likely_currency(found["before"] or ""), currencies.likely_currency(found["after"] or "")
    # A code says more than a family, as in "CAD 5 dollars".
    currency = before if before.isupper() and after.islower() else after or before
    unit = "%" if found["percent"] else currency
    # Without a currency, "5m" may as well be metres or minutes.
    suffix = found["suffix"] if unit or found["suffix"] in ("k", "K", "M", "bn") else None
    if found["and_half"]:
        number += Decimal("0.5")
    if found["minus"]:
        number *= -1
    number *= (SCALES | SUFFIXES).get((found["scale"] or suffix or "").lower(), 1)
    if found["cents"]:
        number += Decimal(sum(read_number_words(found["cents"]))) / 100
    span, period = None, (found["span"] or "").lower()
    if period in _IN_MINUTES:
        span = "minutes", number * _IN_MINUTES[period]
    elif period in _IN_MONTHS:
        span = "months", number * _IN_MONTHS[period]
    vague = not (found["digits"] or found["words"] or found["scale"])
    loose = vague or (not unit and number in (0, 1))
    plain = (found["digits"] or "").isdigit() and not (unit or found["scale"] or suffix)
    spelt = found[0] if loose or plain or found["suffix"] != suffix else _spell(number, unit)
    kind: Literal["amount", "number"] = "amount" if unit else "number"
    return Quantity(kind, *found.span(), found[0], spelt, number, unit, span=span, loose=loose)


def _spell(number: Decimal, unit: str) -> str:
    # No comma in what may be a year.
    digits = f"{number.normalize():,f}" if unit or number >= 10_000 else f"{number.normalize():f}"
    if unit in ("dollar", "USD", "EUR", "GBP"):
        return currencies.symbol_of("USD" if unit == "dollar" else unit) + digits
    if unit in ("", "%"):
        return digits + unit
    return f"{digits} {'rupees' if unit in ('INR', 'rupee') else unit}"

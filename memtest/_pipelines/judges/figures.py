"""The amounts, numbers, dates, times and ids in running text, whichever way they are spelt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal, TypeAlias

from babel import Locale
from babel.dates import get_date_format, get_month_names
from babel.numbers import get_decimal_symbol, get_territory_currencies
from text_to_num import alpha2digit

Day: TypeAlias = tuple[int | None, int, int | None]

_MONTHS = [str(name) for _, name in sorted(get_month_names(locale="en").items())]
_SCALES = {
    "hundred": 100,
    "dozen": 12,
    "k": 10**3,
    "thousand": 10**3,
    "lakh": 10**5,
    "crore": 10**7,
    **dict.fromkeys(("m", "mn", "mm", "million"), 10**6),
    **dict.fromkeys(("b", "bn", "billion"), 10**9),
    **dict.fromkeys(("tn", "trillion"), 10**12),
}
_SIGNS = {
    "$": "dollar",
    "us$": "USD",
    "c$": "CAD",
    "ca$": "CAD",
    "a$": "AUD",
    "au$": "AUD",
    "nz$": "NZD",
    "s$": "SGD",
    "hk$": "HKD",
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "rs": "rupee",
    "¥": "JPY",
    "euro": "EUR",
    "yen": "JPY",
    "pound": "GBP",
    "pound sterling": "GBP",
    "sterling": "GBP",
    "yuan": "CNY",
    "percent": "%",
    "per cent": "%",
}
_FAMILIES = ("dollar", "rupee", "franc", "peso")
_SPANS = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "fortnight": 20_160}
_CALENDAR_SPANS = {"month": 1, "year": 12, "decade": 120}
_HINTS = {"both": 2, "twice": 2, "pair": 2, "couple": 2, "double": 2, "doubled": 2, "half": 50, "quarter": 25}

_SMALL = (
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
)
_BIG = "hundred|thousand|million|billion"
_NTH = (
    "(?:(?:twenty|thirty)[- ])?(?:first|second|third|(?:four|fif|six|seven|eigh|nin)th)"
    "|(?:ten|eleven|twelf|twentie|thirtie|(?:thir|four|fif|six|seven|eigh|nine)teen)th"
)
_WORDS = (
    rf"(?:{_SMALL}|a(?= (?:{_BIG})\b))\b"
    rf"(?:(?:(?<=dred)|(?<=sand)|(?<=lion)),? and (?:{_SMALL})\b|[ -](?:point )?(?:{_SMALL}|{_BIG})\b)*"
)
_DIGITS = r"\d{1,3}(?:[\u00a0\u202f'’ ]\d{3})+(?:[.,]\d{1,2})?(?![\d,])|\d+(?:[.,]\d+)*|\.\d+"
_MONTH = "(?:" + "|".join(f"{name}|{name.upper()}|{name[:3]}\\.?|{name[:3].upper()}" for name in _MONTHS) + r"|Sept\.?)"
_DAY = rf"(?:[0-3]?\d(?:st|nd|rd|th)?|(?i:{_NTH}))"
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
    r"(?<![\w$€£₹¥.,])(?:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|(?:[A-Z]+[-/_]?|[a-z]+_?)\d[^\W_]*(?:[-/_][A-Z\d][^\W_]*)*|\d+(?:[-/]\d+)+(?![.,]\d|%)|\d+[A-Z]+\d\w*)"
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
    days: frozenset[Day] = frozenset()
    """Each way to read the date."""
    span: tuple[str, Decimal] | None = None
    """For a length of time, what it comes to in minutes or months."""
    loose: bool = False
    """Often no figure at all ("one of", "a second look"), so that its absence proves nothing."""


def figures(text: str, locale: str | None) -> list[Quantity]:
    found: list[Quantity] = []
    rest = text
    for reader in (_dates, _times, _ids, _numbers):
        for figure in reader(rest, locale):
            if "\0" not in rest[figure.start : figure.end]:
                found.append(figure)
                rest = rest[: figure.start] + "\0" * (figure.end - figure.start) + rest[figure.end :]
    return sorted(found, key=lambda figure: figure.start)


def respell(text: str, found: Sequence[Quantity]) -> str:
    for figure in reversed(found):
        text = text[: figure.start] + figure.spelt + text[figure.end :]
    return text


def stands_among(figure: Quantity, others: Sequence[Quantity]) -> bool:
    """Whether the other text has this figure, in any spelling."""
    numbers = {other.number for other in others if other.kind == "number"}
    if figure.kind == "date":
        days = [day for other in others for day in other.days]
        years = {year for year, _, _ in days} | numbers
        # "3 to 5 March" and "in May of that year" give a date's parts apart.
        return any(
            month == m and (day in (None, d) or day in numbers) and (year in (None, y) or (y is None and year in years))
            for year, month, day in figure.days
            for y, m, d in days
        )
    if figure.kind == "id":
        parts = set(map(Decimal, re.findall(r"\d+", figure.written)))
        return any(_squeezed(figure) == _squeezed(other) for other in others) or (
            "@" not in figure.written and parts <= numbers
        )
    if figure.kind == "time":
        return any(other.kind == "time" and other.number == figure.number for other in others)
    return any(_same_number(figure, other) for other in others)


def _squeezed(figure: Quantity) -> str:
    return re.sub(r"[-/_ ]", "", figure.written).casefold()


def _same_number(figure: Quantity, other: Quantity) -> bool:
    if other.kind in ("amount", "number"):
        if figure.span and figure.span == other.span:
            return True
        return figure.number == other.number and _same_unit(figure.unit, other.unit)
    if figure.unit or other.kind == "time":
        return False
    parts = [part for day in other.days for part in day] or map(Decimal, re.findall(r"\d+", other.written))
    return figure.number in parts


def _same_unit(one: str, other: str) -> bool:
    names = Locale("en").currencies
    return (
        not (one and other)
        or one == other
        or any(
            family in _FAMILIES and family in names.get(code, "").lower()
            for family, code in ((one, other), (other, one))
        )
    )


def _dates(text: str, locale: str | None) -> Iterator[Quantity]:
    for pattern in _DATES:
        for found in pattern.finditer(text):
            parts = found.groupdict()
            year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0) if parts["y"] else None
            if "a" in parts:
                a, b = int(parts["a"]), int(parts["b"])
                both = [(b, a), (a, b)]
                if locale and max(a, b) <= 12:
                    order = get_date_format("short", locale).pattern
                    both = both[:1] if order.index("d") < order.index("M") else both[1:]
                readings: list[tuple[int, int | None]] = list(both)
            else:
                month = parts["m"]
                number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3].title()) + 1
                if len(month.rstrip(".")) < len(_MONTHS[(number - 1) % 12]) and not (year or parts.get("d")):
                    continue
                readings = [(number, _nth(parts["d"]) if parts.get("d") else None)]
            days = {(year, m, d) for m, d in readings if 1 <= m <= 12 and (d is None or 1 <= d <= 31)}
            if days:
                y, m, d = next(iter(days))
                spelt = " ".join(str(part) for part in (d, _MONTHS[m - 1], y) if part) if len(days) == 1 else found[0]
                yield Quantity("date", *found.span(), found[0], spelt, days=frozenset(days))


def _nth(text: str) -> int:
    return int(re.sub(r"\D", "", alpha2digit(text.lower(), "en", threshold=0))[:2] or 0)


def _times(text: str, _: str | None) -> Iterator[Quantity]:
    for found in _TIME.finditer(text):
        if found["word"]:
            hour, minute = (0 if found["word"].lower() == "midnight" else 12), 0
        elif found["half"]:
            hour, minute = int(found["h"]) % 12 + 12 * (found["half"].lower() == "p"), int(found["m"] or 0)
        else:
            hour, minute = int(found["h24"]), int(found["m24"])
        yield Quantity("time", *found.span(), found[0], f"{hour}:{minute:02}", Decimal(hour * 60 + minute))


def _ids(text: str, _: str | None) -> Iterator[Quantity]:
    for found in _ID.finditer(text):
        if not re.match(rf"(?:{_codes()}|Rs)\d", found[0]):
            quarter = bool(re.fullmatch("Q[1-4]|H[12]", found[0]))
            yield Quantity("id", *found.span(), found[0], found[0], loose=quarter)


@cache
def _codes() -> str:
    """The currencies in use, less those whose codes are English words."""
    lands = (land for land in map(str, Locale("en").territories) if land.isalpha())
    return "|".join(sorted({code for land in lands for code in get_territory_currencies(land)} - {"ALL", "TOP", "CUP"}))


@cache
def _number_pattern() -> re.Pattern[str]:
    return re.compile(
        rf"(?<![\w.])(?P<minus>[-−](?=[\d$€£₹¥]))?(?:(?P<before>(?:US|CA?|AU?|NZ|S|HK)?\$|[€£₹¥]|Rs\.?|{_codes()})\s?)?"
        rf"(?:(?P<digits>{_DIGITS})(?P<nth>st|nd|rd|th)?|(?i:(?P<ordinal>{_NTH})\b|(?P<words>{_WORDS})"
        rf"|(?P<half>half an?|a quarter of an?)(?= (?:{_BIG}|dozen|hour|year)\b)"
        rf"|(?P<an>an?)(?= (?:dozen|lakh|crore|{'|'.join([*_SPANS, *_CALENDAR_SPANS])})\b)"
        rf"|(?P<hint>{'|'.join(_HINTS)})\b))"
        rf"(?i:(?P<and_half> and a half)?(?:[\s-](?P<scale>{_BIG}|trillion|dozen|lakh|crore|mn|bn)s?\b"
        r"|(?P<short>k|mm|mn|m|bn|b|tn)\b)?)"
        rf"(?:[\s-]?(?P<after>[%€£₹]|\$(?!\d)|(?:{_codes()})\b(?!\s?\d)|(?i:per ?cent\b|(?:(?:US|U\.S\.|Canadian|"
        r"Australian|Indian|Swiss|British|Japanese) )?"
        r"(?:dollar|euro|pounds? sterling|pound|rupee|franc|peso|yen|yuan)s?\b)))?"
        rf"(?i:(?<=[a-z]) and (?P<cents>\d\d?|(?:{_SMALL})(?:[ -](?:{_SMALL}))?) (?:cents?|pence|paise)\b)?"
        rf"(?i:(?=[ -](?P<span>{'|'.join([*_SPANS, *_CALENDAR_SPANS])})s?\b))?"
    )


def _numbers(text: str, locale: str | None) -> Iterator[Quantity]:
    for found in _number_pattern().finditer(text):
        unit = _unit(found["after"] or "") or _unit(found["before"] or "")
        if unit in _FAMILIES and found["before"]:
            unit = _unit(found["before"]) if _unit(found["before"]) not in _FAMILIES else unit
        values = _values(found, locale)
        if len(values) != 1:
            # Such as "two three-year terms", or the section 1.2.3: several numbers in a row.
            for first in values[:1]:
                yield Quantity("number", *found.span(), found[0], found[0], first, loose=bool(found["words"]))
            continue
        # Without a currency, "5m" may as well be metres or minutes.
        short = found["short"] if unit or found["short"] in ("k", "K", "M", "bn") else None
        number = (values[0] + Decimal("0.5") * bool(found["and_half"])) * (-1 if found["minus"] else 1)
        number *= _SCALES.get((found["scale"] or short or "").lower(), 1)
        number += (
            Decimal(alpha2digit(found["cents"].lower(), "en", threshold=0)[:2].strip("- ")) / 100
            if found["cents"]
            else 0
        )
        vague = bool(found["ordinal"] or found["an"] or found["hint"] or found["half"]) and not found["scale"]
        loose = vague or (not unit and number in (0, 1))
        name = (found["span"] or "").lower()
        span = ("minutes", number * _SPANS[name]) if name in _SPANS else None
        span = ("months", number * _CALENDAR_SPANS[name]) if name in _CALENDAR_SPANS else span
        plain = found["digits"] and not (unit or found["scale"] or short) and found["digits"].isdigit()
        spelt = found[0] if loose or plain or found["short"] != short else _spelt(number, unit)
        kind: Literal["amount", "number"] = "amount" if unit else "number"
        yield Quantity(kind, *found.span(), found[0], spelt, number, unit, span=span, loose=loose)


def _values(found: re.Match[str], locale: str | None) -> list[Decimal]:
    if digits := found["digits"]:
        digits = re.sub(r"[\s'’]", "", digits)
        comma = re.fullmatch(r"\d+,\d{1,2}|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}", digits)
        if comma or (locale and get_decimal_symbol(locale) == "," and not re.search(r"\.\d{1,2}$", digits)):
            digits = digits.replace(".", "").replace(",", ".")
        digits = digits.replace(",", "")
        return [Decimal(digits)] if digits.count(".") < 2 else [Decimal(digits.replace(".", "")), Decimal(0)]
    if found["half"]:
        return [Decimal("0.5" if found["half"].lower().startswith("half") else "0.25")]
    if found["an"] or found["hint"]:
        return [Decimal(_HINTS.get((found["hint"] or "").lower(), 1))]
    words = re.sub("^a ", "one ", (found["words"] or found["ordinal"]).lower())
    values = list(map(Decimal, re.findall(r"\d+(?:\.\d+)?", alpha2digit(words, "en", threshold=0))))
    if len(values) == 2 and values[0] in (19, 20) and 10 <= values[1] < 100:
        return [values[0] * 100 + values[1]]
    return [values[0] * values[1]] if len(values) == 2 and " point " in words else values


def _unit(sign: str) -> str:
    if sign.isalpha() and sign.isupper() and len(sign) == 3:
        return sign
    word = re.sub(r"(?<=\w\w)s\b|\.", "", sign.lower())
    if " " in word and word not in _SIGNS:
        names = {name.lower(): code for code, name in Locale("en").currencies.items()}
        word = names.get(word, word.partition(" ")[2])
    return _SIGNS.get(word, word)


def _spelt(number: Decimal, unit: str) -> str:
    # No comma in what may be a year.
    digits = f"{number.normalize():{',' if unit or number >= 10_000 else ''}f}"
    sign = {"dollar": "$", "USD": "$", "EUR": "€", "GBP": "£"}.get(unit)
    if sign or unit in ("", "%"):
        return f"{sign or ''}{digits}{'%' if unit == '%' else ''}"
    return f"{digits} {'rupees' if unit in ('INR', 'rupee') else unit}"

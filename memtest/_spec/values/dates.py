"""Dates in words or figures. Every part must be there: nothing is filled in from today's date."""

import re
from contextlib import suppress
from datetime import date
from functools import cache

from memtest._core.values import format_value
from memtest._core.words import fold, nearest
from memtest._spec.values.locales import babel_locale, date_order
from memtest._spec.values.numbers import to_ascii_figures
from memtest._spec.values.refusal import SET_LOCALE, refusal

_EXAMPLE = "Write the day, the month and the year, such as 30 September 2024 or 2024-09-30."
_TIME = re.compile(
    r"(?:t|,? (?:at )?)([0-9]{1,2}):([0-5][0-9](?::[0-5][0-9](?:[.,][0-9]+)?)?) ?([ap]m)?"
    r" ?(z|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)?$"
)
_TOKEN = re.compile(r"([0-9]+)(?:(?:st|nd|rd|th|er|º)(?![a-z]))?|([^0-9 ,./'-]+)")
_PERIOD = re.compile(r"(?<![a-z])(?:q[1-4]|h[12]|fy ?[0-9]+|quarter)(?![a-z])")
# Later two-digit years could as well be a date of birth as a distant expiry.
_LAST_SHORT_YEAR = 49


def read_date(text: str, locale: str | None, *, timed: bool = False) -> date:
    """A date. A time of midnight may follow it; any local time may if `timed`, as in a column of time stamps."""
    bare = _without_time(text, fold(to_ascii_figures(text)), timed)
    if _PERIOD.search(bare):
        raise refusal(text, "is ambiguous: it is a period, whose days differ from firm to firm", _EXAMPLE)
    if re.fullmatch("(?:19|2[0-9])[0-9]{6}", bare):
        bare = f"{bare[:4]}-{bare[4:6]}-{bare[6:]}"
    numbers, months, weekdays = _parts(text, bare, locale)
    if len(months) > 1 or len(weekdays) > 1 or len(numbers) + len(months) > 3 or not (numbers or months):
        raise refusal(text, "is not a date", _EXAMPLE)
    if len(numbers) + len(months) < 3:
        raise refusal(text, "is not a whole date: it lacks the day, the month or the year", _EXAMPLE)
    day = _with_month_name(text, numbers, months[0], locale) if months else _in_figures(text, numbers, locale)
    if weekdays and weekdays[0] != day.weekday():
        actual = babel_locale("en").days["format"]["wide"][day.weekday()]
        raise refusal(
            text, f"names the wrong weekday: {format_value(day)} is a {actual}", "Correct the weekday or the date."
        )
    return day


def write_date(day: date) -> str:
    return format_value(day) if day.year >= 1000 else day.isoformat()


def month_names() -> list[str]:
    """In English, from January."""
    return [babel_locale("en").months["format"]["wide"][number] for number in range(1, 13)]


def real_date(year: int, month: int, day: int) -> date:
    """A true `datetime.date`, even while freezegun has put its own subclass under that name."""
    real: type[date] = date.__mro__[-2]
    return real(year, month, day)


def _without_time(text: str, bare: str, timed: bool) -> str:
    found = _TIME.search(bare)
    if not found:
        return bare
    hour, rest, half, zone = found.groups()
    midnight = int(hour) == (12 if half == "am" else 0) and not rest.strip("0:.,")
    if not midnight and (zone or not timed or int(hour) > 23):
        raise refusal(text, "has a time of day, where only a date belongs", "Leave the time out.")
    return bare[: found.start()]


def _parts(text: str, bare: str, locale: str | None) -> tuple[list[str], list[int], list[int]]:
    numbers: list[str] = []
    named: dict[str, list[int]] = {"month": [], "weekday": [], "filler": []}
    # Chinese, Japanese and Korean put the year first and a unit after each number.
    bare = re.sub("([0-9]{4}) ?[年년] ?([0-9]+) ?[月월] ?([0-9]+) ?[日일]", r"\1-\2-\3", bare)
    for number, word in _TOKEN.findall(bare):
        if number:
            numbers.append(number)
        elif meaning := _meaning(word, locale):
            named[meaning[0]].append(meaning[1])
        else:
            close = nearest(word, month_names(), 0.75)
            raise refusal(text, "is not a date", f'Did you mean "{close}"?' if close else _EXAMPLE)
    return numbers, named["month"], named["weekday"]


def _meaning(word: str, locale: str | None) -> tuple[str, int] | None:
    """Specs are in English whatever the locale, so "Mar" is March even where it could be mardi."""
    return _words("en").get(word) or _words(locale or "en").get(word) or _other_english(word)


@cache
def _words(locale: str) -> dict[str, tuple[str, int]]:
    """The locale's words in a date. Of two meanings, the month wins."""
    data = babel_locale(locale)
    literals = " ".join(re.findall("'([^']*)'", data.date_formats["long"].pattern))
    words = dict.fromkeys(("the", "of", *re.findall(r"\w+", fold(literals))), ("filler", 0))
    for role, names in (("weekday", data.days), ("month", data.months)):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for number, name in names[context][width].items():
                    words[re.sub("^d(?:e |')", "", fold(name)).rstrip(".")] = (role, number)
    return words


def _other_english(word: str) -> tuple[str, int] | None:
    """Spellings such as "Sept" and "Thurs"."""
    from dateutil.parser import parserinfo

    english = parserinfo()
    if month := english.month(word):
        return "month", month
    weekday = english.weekday(word[:3])
    if weekday is not None and fold(parserinfo.WEEKDAYS[weekday][-1]).startswith(word):
        return "weekday", weekday
    return None


def _with_month_name(text: str, numbers: list[str], month: int, locale: str | None) -> date:
    first, last = numbers
    if len(first) > 2:
        return _make_date(text, first, str(month), last)
    if len(last) <= 2 and date_order(locale).startswith("y") and first != last:
        raise refusal(text, "is ambiguous: either number could be the year", "Write the year with four digits.")
    return _make_date(text, last, str(month), first)


def _in_figures(text: str, numbers: list[str], locale: str | None) -> date:
    first, second, last = numbers
    order = date_order(locale)
    if len(first) > 2 or (order == "ymd" and len(last) <= 2):
        return _make_date(text, first, second, last)
    if len(last) <= 2 and order not in ("dmy", "mdy"):
        fix = f"Write it as 30 September 2024 is written, or {SET_LOCALE.format('en_GB')}."
        raise refusal(text, "is ambiguous: it does not show which number is the year", fix)
    year = _year(text, last)
    possible = {}
    for reading, month, day in (("dmy", second, first), ("mdy", first, second)):
        with suppress(ValueError, OverflowError):
            possible[reading] = real_date(year, int(month), int(day))
    if not possible:
        raise _impossible(text)
    if order in possible:
        return possible[order]
    likeliest, *other = dict.fromkeys(possible.values())
    if order in ("dmy", "mdy"):
        what = f"is not a date in the locale {locale}, which puts the {'day' if order == 'dmy' else 'month'} first"
        raise refusal(
            text, what, f"If you mean {format_value(likeliest)}, write that, or change locale in memtest.toml."
        )
    if other:
        fix = f'Write the month in words, or {SET_LOCALE.format("en_GB")} (day first) or "en_US" (month first).'
        raise refusal(text, f"is ambiguous: it could be {format_value(likeliest)} or {format_value(other[0])}", fix)
    return likeliest


def _year(text: str, digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    if len(digits) == 2 and int(digits) <= _LAST_SHORT_YEAR:
        return 2000 + int(digits)
    what = "is ambiguous: it does not show the century" if len(digits) == 2 else "is not a date"
    raise refusal(text, what, "Write the year with four digits.")


def _make_date(text: str, year: str, month: str, day: str) -> date:
    try:
        return real_date(_year(text, year), int(month), int(day))
    except (ValueError, OverflowError):
        raise _impossible(text) from None


def _impossible(text: str) -> Exception:
    return refusal(text, "is an impossible date: the calendar has no such day", "Check the day and the month.")

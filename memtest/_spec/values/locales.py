"""What Babel knows of a locale's numbers, dates and currency. Babel is imported on first use."""

import re
from functools import cache
from typing import TYPE_CHECKING

from memtest._core.errors import SpecError
from memtest._core.words import nearest

if TYPE_CHECKING:
    from babel import Locale


def read_locale(text: str) -> str:
    """A locale's name in Babel's spelling: `en-gb` is `en_GB`."""
    return str(babel_locale(text))


@cache
def babel_locale(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError
    from babel.localedata import locale_identifiers

    wanted = name.strip().replace("-", "_")
    try:
        locale = Locale.parse(wanted)
        # Babel answers an unknown country with the language's likeliest one, whose dates and currency differ.
        asked = [part.upper() for part in wanted.partition(".")[0].split("_")[1:] if len(part) == 2]
        if asked in ([], [locale.territory]):
            return locale
    except (UnknownLocaleError, ValueError, TypeError, OSError):
        pass
    close = "en_GB" if wanted.casefold() in ("en_uk", "uk_gb") else nearest(wanted, sorted(locale_identifiers()), 0.85)
    fix = f'Did you mean "{close}"?' if close else 'Give a language and a country, such as "en_GB" or "de_DE".'
    raise SpecError(f'"{name}" is not a locale that memtest knows.', fix, at=name)


@cache
def marks(locale: str | None) -> tuple[str, str]:
    """The locale's decimal mark and its separator of thousands, as typed on a keyboard."""
    if locale is None:
        return ".", ","
    symbols = babel_locale(locale).number_symbols["latn"]
    decimal, group = ("," if symbols["decimal"] == "," else "."), symbols["group"]
    return decimal, group if group in ",." and group != decimal else " " if group.isspace() or decimal == "," else "'"


@cache
def date_order(locale: str | None) -> str:
    """ "dmy", "mdy" or "ymd", as the locale writes a date in figures. Empty without a locale."""
    if locale is None:
        return ""
    pattern = re.sub("'[^']*'", "", babel_locale(locale).date_formats["short"].pattern)
    return "".join(dict.fromkeys(re.findall("[dMy]", pattern))).lower()


@cache
def own_currency(locale: str | None) -> str | None:
    """The currency of the locale's country, if it names one."""
    return territory_currencies().get(babel_locale(locale).territory or "") if locale else None


@cache
def territory_currencies() -> dict[str, str]:
    """Each country's latest currency. Babel's own function would ask for the real date."""
    from babel.core import get_global

    found = {}
    for territory, history in get_global("territory_currencies").items():
        if codes := [code for code, _, end, tender in history if tender and end is None]:
            found[territory] = next((code for code in codes if code.startswith(territory)), codes[0])
    return found


def home_locale(territory: str) -> str | None:
    """The locale of a country's main language."""
    from babel.core import get_global
    from babel.localedata import exists

    language, script, *_ = get_global("likely_subtags").get(f"und_{territory}", "en_Latn").split("_")
    return next(filter(exists, (f"{language}_{territory}", f"{language}_{script}_{territory}")), None)

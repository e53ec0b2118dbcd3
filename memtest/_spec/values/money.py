"""Amounts of money: the figures, with a currency on either side and a sign wherever people put it."""

import re
from decimal import Decimal

from memtest._core.errors import SpecError
from memtest._core.values import Money
from memtest._core.words import truncate
from memtest._spec.values.currencies import currency_of, decimal_places, has_decimal_comma, shares_sign, symbol_of
from memtest._spec.values.locales import babel_locale, marks, own_currency
from memtest._spec.values.numbers import read_figures, readings, to_ascii_figures, two_ways
from memtest._spec.values.refusal import SET_LOCALE, refusal

# A full stop after a letter closes an abbreviation: Rs.500 is five hundred.
_PARTS = re.compile(r"([^0-9]*?)((?:(?<![^\W\d])(?<![^\W\d] )[.,])?[0-9](?:[0-9.,' ]*[0-9])?)([^0-9]*)")
_SIGNS = re.compile(r"[-+()]")
_NO_CENTS = re.compile(r"^(?:/-|[.,]--?)")
_EXAMPLE = "Write the figures in full with a currency, such as £3,500 or INR 3500."


def read_money(text: str, locale: str | None, seen: str = "", currency: str = "") -> Money:
    """An amount. In a sheet, `seen` is the column's decimal mark, and `currency` the code for a bare amount."""
    found = _PARTS.fullmatch(to_ascii_figures(text))
    if not found:
        raise refusal(text, "is not an amount of money", _EXAMPLE)
    before, figures, after = found[1], found[2], _NO_CENTS.sub("", found[3])
    signs = "".join(_SIGNS.findall(before)), "".join(_SIGNS.findall(after))
    if signs not in {("", ""), ("+", ""), ("-", ""), ("", "-"), ("(", ")")}:
        raise refusal(text, "is not an amount of money", "Write a negative amount as -£500 or (£500).")
    words = [word for side in (before, after) for word in _words(_SIGNS.sub(" ", side).strip(), locale)]
    code = _currency(text, words, locale, currency)
    meanings = readings(figures)
    if locale is None and "." in figures and len(set(meanings.values())) == 2 and decimal_places(code) != 3:
        raise two_ways(text, figures, locale)
    commas = "." not in meanings and len(figures.rpartition(",")[2]) <= 2 and has_decimal_comma(code)
    size = read_figures(text, figures, locale, seen, commas=commas)
    return Money(size.copy_negate() if size and signs not in {("", ""), ("+", "")} else size, code)


def write_money(money: Money, locale: str | None) -> str:
    """With the currency's symbol where that reads back the same, and otherwise with its code."""
    figures, minus = _figures(money.amount.copy_abs(), locale), "-" if money.amount < 0 else ""
    sign = symbol_of(money.currency)
    if currency_of(sign, locale) != money.currency or sign[-1] == ".":
        sign = money.currency
    if locale and not babel_locale(locale).currency_formats["standard"].prefix[0].count("¤"):
        return f"{minus}{figures} {sign}"
    return f"{minus}{sign}{' ' if sign[-1].isalpha() else ''}{figures}"


def _figures(amount: Decimal, locale: str | None) -> str:
    decimal, group = marks(locale)
    whole, _, fraction = f"{amount:,f}".partition(".")
    if locale and group == "," and babel_locale(locale).decimal_formats[None].grouping == (3, 2):
        whole = re.sub(r"(?<=[0-9])(?=(?:[0-9]{2})*[0-9]{3}$)", ",", whole.replace(",", ""))
    fraction = fraction.rstrip("0")
    # Exactly three decimals could be taken for thousands.
    fraction += "0" if len(fraction) in (1, 3) else ""
    return whole.replace(",", group) + (decimal + fraction if fraction else "")


def _words(side: str, locale: str | None) -> list[str]:
    """The signs of a currency on one side of the figures: one, or a code and a symbol as in CAD $."""
    if not side:
        return []
    pair = re.fullmatch(r"([A-Za-z]{3}) ?([^\w\s.]+)|([^\w\s.]+) ?([A-Za-z]{3})", side)
    return [word for word in pair.groups() if word] if pair and not currency_of(side, locale) else [side]


def _currency(text: str, words: list[str], locale: str | None, default: str) -> str:
    if not words:
        if code := default or own_currency(locale):
            return code
        fix = f"Add one, as in £3,500 or INR 3500, or {SET_LOCALE.format('en_GB')}, with its country."
        raise refusal(text, "has no currency", fix)
    codes = {word: currency_of(word, locale) for word in words}
    named = next((code for word, code in codes.items() if code == word.upper()), None) or default
    meant = {named if named and shares_sign(word, named) else code for word, code in codes.items()}
    if None in meant:
        raise _unknown(text, next(word for word, code in codes.items() if code is None))
    if len(meant) > 1:
        raise refusal(text, "names two currencies", "Keep the one that you mean.")
    return str(meant.pop())


def _unknown(text: str, word: str) -> SpecError:
    if word in ("?", "\ufffd") or word.startswith(("Â", "â")):
        fix = 'Retype the sign and save the file with the encoding "UTF-8", or use a code, as in INR 3500.'
        return refusal(text, "has lost its currency sign, as happens when a file is saved in another encoding", fix)
    return refusal(text, f'is not an amount of money: "{truncate(word, 30)}" does not name one currency', _EXAMPLE)

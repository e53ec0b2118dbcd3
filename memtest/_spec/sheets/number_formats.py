"""What an Excel number format adds to a number: a currency, a per cent sign, or the letters and zeros of a code."""

import re
from decimal import Decimal
from functools import lru_cache
from locale import windows_locale

from memtest._core.errors import SpecError
from memtest._spec.values.currencies import shares_sign
from memtest._spec.values.locales import read_locale
from memtest._spec.values.refusal import refusal

_CURRENCY = re.compile(r"\[\$([^\]-]+)(?:-([0-9A-Fa-f]+)\]|-([a-z]{2}-[A-Z]{2})\])?")
_PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<sign>[^\]-]*)[^\]]*\]|(?P<padding>\[[^\]<>=]*\]|[_*].)'
    r"|(?P<code>\[[^\]]*\]|(?i:General|E[-+])|[0#?.,%@;])|(?P<plain>.)"
)
# Python's table lacks or mistakes these, each of which has a dollar, a peso or a rupee of its own.
_WINDOWS_LOCALES = windows_locale | {
    0x0846: "pa_Arab_PK",
    0x0849: "ta_LK",
    0x0859: "sd_PK",
    0x0861: "ne_IN",
    0x2009: "en_JM",
    0x380A: "es_UY",
    0x3C09: "en_HK",
    0x4809: "en_SG",
}


@lru_cache(maxsize=256)
def format_currency(number_format: str) -> tuple[str, str | None]:
    """The currency sign in the format, and the locale that the format gives for it."""
    if found := _CURRENCY.search(number_format):
        sign, country = found[1].strip(), int(found[2] or "0", 16) & 0xFFFF
        try:
            return sign, read_locale(found[3] or _WINDOWS_LOCALES[country])
        except (KeyError, SpecError):
            if (country or found[3]) and (shares_sign(sign, "USD") or shares_sign(sign, "INR")) and sign != "₹":
                fix = "Use a format with a currency code."
                raise refusal(sign, "in the cell's format is of a country that memtest does not know", fix) from None
            return sign, None
    # A format may open with conditions, as India's grouping does; any section with text has the sign.
    for section in _sections(number_format):
        if sign := "".join(text for is_code, text in section if not is_code).strip(" \xa0-+()/,'"):
            return sign, None
    return "", None


def shown_text(value: Decimal, number_format: str) -> str:
    """The number with the text and leading zeros that the sheet shows. It is neither rounded nor grouped."""
    parts = _sections(number_format)[0]
    codes = "".join(text for is_code, text in parts if is_code)
    has_text = any(text.strip() for is_code, text in parts if not is_code)
    if value >= 0 and value == int(value) and re.fullmatch("[0#]+", codes):
        return _fill_digits(str(int(value)), parts)
    figures = f"{(value * 100).normalize():f}" if "%" in codes else f"{value:f}"
    places = [position for position, (is_code, text) in enumerate(parts) if is_code and text != "%"]
    if not places or not (has_text or "%" in codes):
        return figures
    # Conditions, scaling by thousands, and text between the figures.
    if re.search(r"\[|,(?![0#?])", codes) or len(places) <= places[-1] - places[0]:
        raise refusal(figures, "is shown differently by the cell's format", "Retype it as shown, formatted as text.")
    before, after = ("".join(text for _, text in side) for side in (parts[: places[0]], parts[places[-1] + 1 :]))
    return f"{before}{figures}{after}".strip()


def _fill_digits(digits: str, parts: list[tuple[bool, str]]) -> str:
    """From the right, as Excel does: 123 in "V-"00000 is V-00123. The first place takes any digits left over."""
    places = sum(is_code for is_code, _ in parts)
    shown = ""
    for is_code, text in reversed(parts):
        if is_code:
            places -= 1
            taken, digits = (digits[-1:], digits[:-1]) if places else (digits, "")
            text = taken or text.replace("#", "")
        shown = text + shown
    return shown.strip()


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[list[tuple[bool, str]]]:
    """The parts between semicolons. Each piece is a code such as 0 or %, or else text that is shown as it is."""
    sections: list[list[tuple[bool, str]]] = [[]]
    for found in _PART.finditer(number_format):
        kind = str(found.lastgroup)
        if found["code"] == ";":
            sections.append([])
        elif kind != "padding":
            sections[-1].append((kind == "code", found[kind]))
    return sections

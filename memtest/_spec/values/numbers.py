"""Numbers with either decimal mark and any of the world's groupings."""

import re
import unicodedata
from decimal import Decimal

from memtest._spec.text import tidy
from memtest._spec.values.locales import marks
from memtest._spec.values.refusal import SET_LOCALE, refusal

_LONGEST = 400
_KEYBOARD = str.maketrans("−–—‐‑‒－＋٫٬．，％٪（）", "-------+.,.,%%()")
_NUMBER = re.compile(r"([-+]?) ?([0-9](?:[0-9.,' ]*[0-9])?|[.,][0-9]+)(?:[eE]([-+]?[0-9]{1,2}))? ?(%?)(-?)")
# Thousands, or India's lakhs and crores, with one separator throughout.
_WHOLE = re.compile(r"[0-9]*|[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?([, ])(?:[0-9]{2}\2)+[0-9]{3}")
_SHORT_COMMA = re.compile(r"[1-9][0-9]{0,2},[0-9]+|[1-9][0-9]*,[0-9]{3,}")


def to_ascii_figures(text: str) -> str:
    """The text with ASCII digits and signs and single spaces."""
    if len(text) > _LONGEST:
        raise refusal(text, "is too long for a number, an amount or a date", "Give the value alone.")
    if not text.isascii():
        text = "".join(str(unicodedata.decimal(each, each)) for each in tidy(text).translate(_KEYBOARD))
    return " ".join(text.split())


def readings(figures: str) -> dict[str, Decimal]:
    """What the figures mean with each decimal mark that fits them."""
    found = {}
    for mark in ".,":
        whole, _, fraction = figures.partition(mark)
        if _WHOLE.fullmatch(whole) and (fraction.isdigit() or not fraction):
            found[mark] = Decimal(f"{re.sub('[^0-9]', '', whole) or 0}.{fraction}")
    return found


def may_be_a_slip(figures: str) -> bool:
    """Whether a decimal comma could as well be a misplaced separator of thousands, as in 3,50."""
    return bool(_SHORT_COMMA.fullmatch(figures))


def read_figures(text: str, figures: str, locale: str | None, seen: str, *, commas: bool = False) -> Decimal:
    """The size of a number. `seen` is the decimal mark of the cells around it; `commas` allows 3,50 regardless."""
    found, expected = readings(figures), marks(locale)[0]
    if not found:
        fix = "Group the digits in threes, as in 1,234,567.50, or leave the separators out."
        raise refusal(text, "has its separators in the wrong places", fix)
    if len(set(found.values())) == 2:
        if seen and seen != expected:
            name = "points" if seen == "." else "commas"
            raise two_ways(text, figures, locale, f", since its column has decimal {name}")
        return found[expected]
    if "." not in found and may_be_a_slip(figures) and not (commas or "," in (expected, seen)):
        fix = (
            f"Correct the grouping. If the comma marks decimals, write {found[',']:f} or {SET_LOCALE.format('de_DE')}."
        )
        raise refusal(text, "has a comma that does not mark thousands", fix)
    return next(iter(found.values()))


def two_ways(text: str, figures: str, locale: str | None, why: str = "") -> Exception:
    """The refusal of figures such as 1.234."""
    small, large = sorted(readings(figures).values())
    fix = f"Write {large:f} or {small:f}0"
    fix += "." if locale else f', or {SET_LOCALE.format("en_GB")} or "de_DE".'
    return refusal(text, f"is ambiguous: it could mean {large:f} or a little over {int(small)}{why}", fix)


def read_number(text: str, locale: str | None, seen: str = "") -> Decimal:
    """A number such as 1,200, -0.5, (30) or 90%, which is 0.9."""
    bare = to_ascii_figures(text)
    bracketed = bare.startswith("(") and bare.endswith(")")
    found = _NUMBER.fullmatch(bare[1:-1].strip() if bracketed else bare)
    # One sign at most: brackets, a sign in front or a minus behind.
    if not found or (found[1] and found[5]) or (bracketed and (found[1] or found[5])):
        raise refusal(text, "is not a number", "Write it in figures, such as 12, 0.9 or 90%.")
    sign, figures, power, percent, trailing = found.groups()
    size = read_figures(text, figures, locale, seen)
    # Built from text, because arithmetic would round to the precision of the caller's decimal context.
    number = Decimal(f"{size:f}E{int(power or 0) - (2 if percent else 0)}")
    return number.copy_negate() if number and (bracketed or trailing or sign == "-") else number


def write_number(number: Decimal, locale: str | None) -> str:
    return f"{number:f}".replace(".", marks(locale)[0])

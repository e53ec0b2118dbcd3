"""When two names are one person, and when a text holds a value."""

import re
from collections.abc import Iterable

from memtest._core.words import fold

BLANK = "{}"
"""Where the value goes in a saying."""


def person_key(name: str) -> str:
    """Names that differ by more than letter case and spaces are different people."""
    return "".join(fold(name).split())


def holds_value(text: str, value: str) -> bool:
    """As a whole: "tea" is not in "team", nor "42" in "1042" or "42,000". Letter case and spacing do not count."""
    return _position(fold(text), fold(value)) >= 0


def values_in(text: str, values: Iterable[str]) -> list[str]:
    """Those that the text holds. "green tea" does not also count as "tea"."""
    text, found = fold(text), []
    for value in sorted(values, key=len, reverse=True):
        folded = fold(value)
        if _position(text, folded) >= 0:
            found.append(value)
        while (start := _position(text, folded)) >= 0:
            text = f"{text[:start]}\n{text[start + len(folded) :]}"
    return found


def _position(text: str, value: str) -> int:
    if value not in text:
        return -1
    # Only ASCII has edges here: Chinese has no spaces, and Korean or Arabic join particles to a word.
    before = r"(?<![a-z0-9])" if re.match("[a-z0-9]", value) else ""
    after = r"(?![a-z0-9])" if re.match("[a-z0-9]", value[-1]) else ""
    if value[0].isdigit():
        before += r"(?<!\d[.,])"
    if value[-1].isdigit():
        after += r"(?!,\d|\.0*[1-9])"
    found = re.search(before + re.escape(value) + after, text)
    return found.start() if found else -1

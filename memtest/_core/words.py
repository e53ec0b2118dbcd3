"""Comparing, suggesting and printing words the way people expect."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

_STRAIGHT = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "\u200b": "", "\u00ad": "", "\ufeff": ""}
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
)
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def fold(text: str) -> str:
    """The text without its letter case, odd spacing, Word's quotes and dashes, or Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_STRAIGHT))
    return " ".join(text.casefold().split())


def field_label(field: str) -> str:
    """A field's name as a sentence has it: `valid_until` is "valid until"."""
    return field.replace("_", " ")


def join_words(words: Iterable[str], last: str = "and") -> str:
    """'a, b and c'."""
    *most, final = list(words) or ["nothing"]
    return f"{', '.join(most)} {last} {final}" if most else final


def pluralize(count: int, noun: str) -> str:
    """'1 precedent', '1,200 precedents'."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def truncate(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}..."


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that this one is most likely a slip for."""
    by_fold = {fold(option): option for option in known}
    close = difflib.get_close_matches(fold(word)[:200], by_fold, n=1, cutoff=cutoff)
    return by_fold[close[0]] if close else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A fix for an unknown word: the nearest known one, or else what there is."""
    options = list(known)
    if close := nearest(word, options):
        return f'Did you mean "{close}"?'
    if not options:
        return ""
    shown = [f'"{option}"' for option in options[:12]] + (["others"] if len(options) > 12 else [])
    return f"Use {join_words(shown, 'or')}."


def printable(text: str) -> str:
    """The text with terminal escapes and other control characters spelt out. Line breaks and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """Printable text that cannot start a line of its own."""
    return printable(text).replace("\n", "\\n")


MOST_LINES = 10


def labelled_lines(label: str, texts: Sequence[str]) -> list[tuple[str, str]]:
    """Lines to print under a failure, cut short if there are many."""
    more = [f"and {len(texts) - MOST_LINES:,} more"] if len(texts) > MOST_LINES else []
    return [(label, text) for text in (*texts[:MOST_LINES], *more)]

"""Quoted text, and the names of fields that stand around it."""

import re

from memtest._core.fields import FieldTypes
from memtest._core.words import field_label, fold

QUOTED = r'(?<!\\)"(?:[^"\\]|\\.)*+"'
CLOSE_QUOTES = r"Close each quote, and write \" for a quote or an inch mark within one."


def unquote(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if re.fullmatch(QUOTED, text, re.DOTALL) else text


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def field_pattern(names: FieldTypes) -> str:
    """A regular expression for any of these fields, however it is written."""
    spellings = sorted(
        (re.escape(fold(field_label(name))).replace(r"\ ", "[ _]") for name in names), key=len, reverse=True
    )
    return "|".join(spellings) or "(?!)"

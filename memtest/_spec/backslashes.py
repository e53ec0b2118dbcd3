r"""Backslashes in a table, where Gherkin reads \n as a line break and \\ as one backslash. In a step, \n stays."""

import re
from collections.abc import Collection

from memtest._core.errors import SpecError
from memtest._core.words import join_words
from memtest._spec.file_problems import FileProblems
from memtest._spec.text import add_note

_WORD = re.compile(r'[^\s"|]+')
_ESCAPE = re.compile(r"\\(.?)")
_FIX = r"In a cell, write \\ for each backslash."
_MOST_NAMED = 5


def check_backslashes(findings: FileProblems, row_lines: Collection[int]) -> None:
    """Refuse a cell that differs from the same text in a step, and note those that may hold a path or a login."""
    in_steps = set()
    for line, text in enumerate(findings.lines, 1):
        if "\\n" in text and line not in row_lines and not text.lstrip().startswith("#"):
            in_steps.update(_WORD.findall(text))
    doubtful = []
    for line in sorted(row_lines):
        text = findings.source(line)
        words = [word for word in _WORD.findall(text) if "\\" in word] if "\\" in text else []
        for word in words:
            if word in in_steps and "n" in _ESCAPE.findall(word):
                cause = r"In this cell \n is a line break, but in a step with the same text it is a backslash and n."
                findings.add(SpecError(cause, _FIX, at=word), line)
        if any(map(_is_doubtful, words)):
            doubtful.append(str(line))
    if doubtful:
        lines = join_words(doubtful[:_MOST_NAMED] + (["others"] if doubtful[_MOST_NAMED:] else []))
        place = f"line {lines}" if len(doubtful) == 1 else f"lines {lines}"
        add_note(findings.path, rf"On {place}, a cell's \n is read as a line break, or its \\ as one backslash. {_FIX}")


def _is_doubtful(word: str) -> bool:
    r"""As CORP\nina and \\server\share are. Neither end\nStart nor C:\\new is."""
    escapes = set(_ESCAPE.findall(word))
    has_plain_backslash = bool(escapes - {"n", "\\", ""})
    starts_a_name = any(found[1] == "n" and word[found.end() :][:1].islower() for found in _ESCAPE.finditer(word))
    return starts_a_name or (has_plain_backslash and bool(escapes & {"n", "\\"}))

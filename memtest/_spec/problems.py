"""Printing mistakes for the people who made them: where, the line with a caret, the cause and the fix."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from memtest._core import limits
from memtest._core.errors import Problem
from memtest._core.words import one_line, pluralize
from memtest._spec.text import FILE_NOTES, read_text

_WIDTH = 160


def near_path(path: Path) -> str:
    """A path as the user would type it from the working directory."""
    try:
        relative = Path(os.path.relpath(path))
    except ValueError:
        return path.as_posix()
    return (path if relative.parts[:3] == ("..",) * 3 else relative).as_posix()


def file_notes() -> list[str]:
    """The warnings about the files read so far, such as one that was read as Windows-1252."""
    return sorted({f"{near_path(path)}: {note}" for path, notes in FILE_NOTES.items() for note in notes})


def at_key(problem: Problem, config: Path, key: str) -> Problem:
    """The problem, placed at a top-level key of memtest.toml."""
    lines = read_text(config, limits.CONFIG_BYTES).split("\n")
    line = next((number for number, text in enumerate(lines, 1) if re.match(rf"[\s[]*{key}\s*[]=]", text)), 0)
    return replace(problem, path=config, line=line or 1, source=lines[line - 1] if line else "")


def problem_text(problem: Problem, label: str = "") -> str:
    place = "" if problem.path is None else near_path(problem.path) + (f":{problem.line}: " if problem.line else ": ")
    lines = [one_line(f"{place}{label}{problem.cause}")]
    if source := one_line(problem.source.strip().expandtabs(1)):
        at = one_line(problem.at.strip())
        start = source.lower().find(at.lower()) if at else -1
        start, length = (0, len(source)) if start < 0 else (start, len(at))
        cut = max(start - _WIDTH // 2, 0) if len(source) > _WIDTH else 0
        source, start = source[cut : cut + _WIDTH], start - cut
        lines += [f"    {source}", f"    {' ' * _columns(source[:start])}{'^' * _columns(source[start:][:length])}"]
    if problem.fix:
        lines.append(f"  {one_line(problem.fix)}")
    return "\n".join(lines)


def problems_text(problems: Iterable[Problem]) -> str:
    ordered = sorted(dict.fromkeys(problems), key=lambda problem: (str(problem.path), problem.line))
    return "\n\n".join([*map(problem_text, ordered), f"{pluralize(len(ordered), 'problem')} to mend. Nothing was run."])


def _columns(text: str) -> int:
    """The text's width in a terminal."""
    shown = [char for char in text if not unicodedata.combining(char)]
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in shown)

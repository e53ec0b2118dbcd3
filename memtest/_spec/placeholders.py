"""Finding and filling in the <placeholders> of an outline."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from memtest._core.scenario import Step
from memtest._core.words import fold, nearest
from memtest._spec.grammar import MISSING, QUOTED

PLACEHOLDER = re.compile(r"<([^<>]*)>")

_NAME = re.compile(r"\w(?:[\w' -]*\w)?")
_QUOTED_OR_NOT = re.compile(rf"({QUOTED})|{PLACEHOLDER.pattern}")
_BREAKS = ("br", "hr")


def texts(steps: Sequence[Step]) -> Iterator[tuple[int, str]]:
    """Each text in which a placeholder may stand, with its line."""
    for step in steps:
        yield step.line, step.text
        yield step.line, step.docstring or ""
        for line, row in zip(step.row_lines, step.table or (), strict=True):
            yield from ((line, cell) for cell in row)


def count(steps: Sequence[Step]) -> Counter[str]:
    """How often each placeholder is used, by its folded name."""
    return Counter(fold(name) for _, text in texts(steps) for name in PLACEHOLDER.findall(text))


def unknown(text: str, columns: Sequence[str]) -> Iterator[str]:
    """What was meant as a placeholder and names no column. <b>...</b> is markup, and "a < b or c > d" arithmetic."""
    names = dict.fromkeys(PLACEHOLDER.findall(text))
    known = {*map(fold, columns), *_BREAKS} if names else set()
    for name in names:
        if fold(name) in known or f"/{name}" in names or name.startswith("/"):
            continue
        if _NAME.fullmatch(name) or ("@" not in name and nearest(name, columns, cutoff=0.6)):
            yield name


def doubled(text: str, columns: Sequence[str]) -> str | None:
    """A placeholder in the form of Word's mail merge, which would leave a pair of brackets around its value."""
    known = set(map(fold, columns))
    return next((found[0] for found in re.finditer(f"<{PLACEHOLDER.pattern}>", text) if fold(found[1]) in known), None)


def miswritten(column: str, steps: Sequence[Step]) -> tuple[int, str] | None:
    """The line and text that name the column without its two angle brackets, as in {word}, <word or just "word"."""
    name = re.escape(column)
    for line, text in texts(steps):
        if column and (found := re.search(rf'(?i)[<{{\[«‹]+ ?{name}\b ?[}}\]»›]*|\b{name}>|(?<="){name}(?=")', text)):
            return line, found[0]
    return None


def fill(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value which looks like a placeholder stays as it is."""
    return PLACEHOLDER.sub(lambda found: values.get(fold(found[1]), found[0]), text) if "<" in text else text


def fill_step(step: Step, values: Mapping[str, str], is_own: Callable[[str], bool]) -> Step:
    """A step of the user's own gets its values just as Gherkin gives them."""
    text = fill(step.text, values)
    needs_care = any('"' in value or "\\" in value or fold(value) == MISSING for value in values.values())
    if needs_care and not is_own(text):
        text = _QUOTED_OR_NOT.sub(lambda found: _fill_part(found[0], values), step.text)
    return replace(
        step,
        text=text,
        table=step.table and tuple(tuple(fill(cell, values) for cell in row) for row in step.table),
        docstring=step.docstring and fill(step.docstring, values),
    )


def _fill_part(part: str, values: Mapping[str, str]) -> str:
    """A cell means between quotes what it means in a step's table, so 12" pipe does not close them."""
    if not part.startswith('"'):
        return fill(part, values)
    if PLACEHOLDER.fullmatch(part[1:-1]):
        cell = fill(part[1:-1], values)
        if fold(cell) == MISSING or re.fullmatch(QUOTED, cell):
            return cell
    # A quote may already have its backslash. Any other backslash is the cell's own, as in D:\Data\.
    escaped = {name: re.sub(r'\\?(")|(\\)', r"\\\1\2", value) for name, value in values.items()}
    return fill(part, escaped)

"""`memtest.toml` as TOML: its data, and the line on which each key stands."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from memtest._core.errors import Problem, SpecError
from memtest._core.limits import CONFIG_BYTES
from memtest._spec.text import read_text, tidy

Keys: TypeAlias = tuple[str | int, ...]

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?(?:"{3,5}|\Z)|"(?:\\.|[^"\\\n])*"|' r"'''.*?(?:'{3,5}|\Z)|'[^'\n]*'|#[^\n]*|[\[\]{}\n]",
    re.DOTALL,
)
_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)")
_MOST_SYNTAX_ERRORS = 20


@dataclass(frozen=True)
class Mistake:
    """A problem whose place is known by its keys. `at` is the text to point to, if not the last key."""

    keys: Keys
    cause: str
    fix: str
    at: str = ""


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    data: dict[str, Any]

    def problem(self, mistake: Mistake) -> Problem:
        """The mistake at its line. One about a missing key stands at the heading of its table."""
        keys = mistake.keys
        while keys and keys not in self._spans:
            keys = keys[:-1]
        if not keys:
            return Problem(mistake.cause, mistake.fix, self.path, 1)
        lines, span = self.text.split("\n"), self._spans[keys]
        for at in filter(None, (mistake.at, str(keys[-1]))):
            for number in span:
                if at in lines[number]:
                    return Problem(mistake.cause, mistake.fix, self.path, number + 1, lines[number], at)
        return Problem(mistake.cause, mistake.fix, self.path, span[0] + 1, lines[span[0]])

    @cached_property
    def _spans(self) -> dict[Keys, range]:
        """tomllib keeps no positions, so each statement is parsed again on its own."""
        spans: dict[Keys, range] = {}
        table: Keys = ()
        entries: Counter[Keys] = Counter()
        for span, statement in _statements(self.text):
            inner = list(_paths(_tidied(tomllib.loads(statement))))
            if statement.lstrip().startswith("["):
                *parents, last = [key for key in inner[-1] if isinstance(key, str)]
                table = ()
                for key in parents:
                    table = (*table, key, entries[*table, key] - 1) if (*table, key) in entries else (*table, key)
                table = (*table, last)
                if statement.lstrip().startswith("[["):
                    entries[table] += 1
                    table = (*table, entries[table] - 1)
                found = [table[:depth] for depth in range(1, len(table) + 1)]
            else:
                found = [(*table, *keys) for keys in inner]
            for keys in found:
                spans.setdefault(keys, span)
        return spans


def read_document(path: Path) -> Document:
    """Raises SpecError if the file is not TOML, even with Word's quotes and spaces made plain."""
    text = read_text(path, CONFIG_BYTES)
    try:
        # As it stands first, since curly quotes inside a string are valid and straight ones would end it.
        for attempt in (text, tidy(text)):
            try:
                return Document(path, attempt, _tidied(tomllib.loads(attempt + "\n")))
            except tomllib.TOMLDecodeError:
                continue
        raise SpecError.of(_syntax_problems(path, tidy(text)))
    except (RecursionError, ValueError):
        cause = "The file nests its brackets too deeply, repeats a key or holds a number too long to read."
        raise SpecError(cause, "Simplify it.", path=path, line=1) from None


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        table = {tidy(key): _tidied(item) for key, item in value.items()}
        if len(table) < len(value):
            raise ValueError("two keys differ only in what cannot be seen")
        return table
    if isinstance(value, list):
        return [_tidied(item) for item in value]
    return tidy(value) if isinstance(value, str) else value


def _statements(text: str) -> Iterator[tuple[range, str]]:
    depth = start = line = 0
    for token in _TOKEN.finditer(text + "\n"):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and depth == 0:
            statement = text[start : token.start()]
            after = line + statement.count("\n") + 1
            yield range(line, after), statement
            start, line = token.end(), after


def _paths(value: Any) -> Iterator[Keys]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        yield (key,)
        yield from ((key, *keys) for keys in _paths(item))


def _syntax_problems(path: Path, text: str) -> Iterator[Problem]:
    """Each broken line. The search stops where leaving a line out would make sound ones look broken."""
    lines = text.split("\n")
    for _ in range(_MOST_SYNTAX_ERRORS):
        try:
            tomllib.loads("\n".join(lines) + "\n")
            return
        except tomllib.TOMLDecodeError as error:
            message = str(error)
        position = _POSITION.search(message)
        reported = min(int(position[1]), len(lines)) - 1 if position and position[1] else len(lines) - 1
        begun = max((span.stop for span, _ in _statements("\n".join(lines[:reported])) if reported), default=0)
        unclosed = begun < reported and (
            not (position and position[1]) or re.match(r"\s*(\[|[\w-]+\s*=)", lines[reported])
        )
        number = min(begun if unclosed else reported, len(lines) - 1)
        source = lines[number]
        at = source[int(position[2]) - 1 :].strip() if position and position[2] and not unclosed else ""
        cause, fix = _syntax("Unclosed" if unclosed else _POSITION.sub("", message), source)
        yield Problem(cause, fix, path, number + 1, source, at)
        if begun != reported or not source or source.lstrip().startswith("[") or source.count("[") != source.count("]"):
            return
        lines[number] = ""


def _syntax(message: str, source: str) -> tuple[str, str]:
    key, equals, value = (part.strip() for part in source.partition("#")[0].partition("="))
    if message.startswith(("Cannot overwrite", "Cannot declare", "Duplicate", "Cannot redefine", "Cannot mutate")):
        return f'"{key}" is given twice.', "Keep one of the two."
    if "\\" in value:
        return "A backslash has a special meaning between double quotes.", "Use / in a path, or single quotes."
    if message.startswith("Unclosed array") and "[" not in source:
        return "A comma is missing before this item.", "Put one after each item of a list."
    if message.startswith("Unclosed") or value.count("[") != value.count("]"):
        return "A list or a quotation that starts here is not closed.", "Put a comma between items, and close it."
    if value.count('"') % 2:
        return "A quotation mark is missing.", "Put the text between a pair of them."
    if key.startswith("["):
        return "This heading cannot be read.", "Write it alone on its line, as in [fields]."
    if not equals or not value:
        return "This line does not give a key a value.", 'Write key = "value", or start the line with # for a comment.'
    if re.fullmatch(r"\w+(?: +\w+)+", key):
        return "A key cannot hold a space.", f"Write {'_'.join(key.split())}."
    if not re.search("[\"'\\[{]", value):
        fix = f'Write {key} = "{value}".'
        if re.fullmatch(r"[0-9]+,[0-9]+", value):
            fix = "Write a number with a decimal point and no separator of thousands."
        return "This value is neither a plain number nor text in quotation marks.", fix
    return f"This line is not valid TOML ({message}).", 'Write key = "value", or key = ["one", "two"] for a list.'

"""A TOML file: its data, and the line on which each key stands."""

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

_STRING = r'"""(?:\\.|[^\\])*?(?:"{3,5}|\Z)|"(?:\\.|[^"\\\n])*"|' r"'''.*?(?:'{3,5}|\Z)|'[^'\n]*'"
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|[\[\]{{}}\n]", re.DOTALL)
_SOUND_STRING_OR_COMMENT = re.compile(rf"(?>{_STRING})(?=[ \t]*[,\]}}=.#\n])|#[^\n]*", re.DOTALL)
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")
_KEY_OR_HEADING = re.compile(r"\s*(\[|[\w-]+\s*=)")
_SYNTAX = (
    'Give each key once, as key = "text", key = 1.5 or key = ["one", "two"]. '
    "Put text with a backslash between single quotes."
)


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
        lines, span = self._lines, self._spans[keys]
        for at in filter(None, (mistake.at, str(keys[-1]))):
            for number in span:
                if at in lines[number]:
                    return Problem(mistake.cause, mistake.fix, self.path, number + 1, lines[number], at)
        return Problem(mistake.cause, mistake.fix, self.path, span[0] + 1, lines[span[0]])

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _spans(self) -> dict[Keys, range]:
        """The lines of each key. tomllib keeps no positions, so to report a mistake each statement is read alone."""
        spans: dict[Keys, range] = {}
        table: Keys = ()
        lengths: Counter[Keys] = Counter()  # Of each [[array of tables]] so far.
        for span, statement in _statements(self.text):
            paths = list(_paths(_tidied(tomllib.loads(statement))))
            if not statement.lstrip().startswith("["):
                for keys in paths:
                    spans.setdefault((*table, *keys), span)
                continue
            heading = [key for key in paths[-1] if isinstance(key, str)]
            table = ()
            for depth, key in enumerate(heading, 1):
                table = (*table, key)
                spans.setdefault(table, span)
                if depth == len(heading) and statement.lstrip().startswith("[["):
                    lengths[table] += 1
                if table in lengths:
                    table = (*table, lengths[table] - 1)
                    spans.setdefault(table, span)
        return spans


def read_document(path: Path, tidy_values: bool = True) -> Document:
    """Raises SpecError if the file is not TOML. Word's quotes and spaces may stand for plain ones."""
    text = read_text(path, CONFIG_BYTES)
    # Curly quotes inside a string are valid, and straight ones would end it. So the file is tidied only if it has
    # a stray quote or an odd character outside its strings and comments.
    outside = _SOUND_STRING_OR_COMMENT.sub("", text + "\n")
    if not outside.isascii() or re.search("[\"']", outside) or re.search("[\v\f]", text):
        text = tidy(text)
    try:
        data = tomllib.loads(text + "\n")
        return Document(path, text, _tidied(data) if tidy_values else data)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(path, text, str(error)) from None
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
    """Each whole heading or `key = value`, with its lines counted from 0."""
    depth = start = line = 0
    for token in _TOKEN.finditer(text + "\n"):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] == "\n" and depth == 0:
            statement = text[start : token.start()]
            after = line + statement.count("\n") + 1
            yield range(line, after), statement
            start, line = token.end(), after


def _paths(value: Any) -> Iterator[Keys]:
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (key,)
            yield from ((key, *keys) for keys in _paths(value[key]))


def _syntax_error(path: Path, text: str, message: str) -> SpecError:
    lines = text.split("\n")
    position = _POSITION.search(message)
    at_end = position is None or position[1] is None
    index = min(int(position[1]), len(lines)) - 1 if position and not at_end else len(lines) - 1
    cause = f"This line is not valid TOML ({_POSITION.sub('', message)})."
    # tomllib notices an unclosed list or quotation only at the next key, or at the end of the file.
    start = max((span.stop for span, _ in _statements("\n".join(lines[:index]))), default=0)
    if start < index and (at_end or _KEY_OR_HEADING.match(lines[index])):
        cause, index = "A list or a quotation that starts here is not closed.", start
    return SpecError(cause, _SYNTAX, path=path, line=index + 1, source=lines[index])

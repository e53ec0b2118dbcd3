"""The parts that sentences are made of: quoted text, lists of values, "FIELD VALUE and ..." and tables of fields."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldType, FieldTypes, field_named
from memtest._core.scenario import Table
from memtest._core.values import Fields, Records, Value
from memtest._core.words import field_label, fold, nearest
from memtest._core.workflow import BaseWorkflow, W
from memtest._spec.values import read_value, write_value
from memtest._spec.values.quoting import CLOSE_QUOTES as CLOSE_QUOTES
from memtest._spec.values.quoting import QUOTED as QUOTED
from memtest._spec.values.quoting import field_pattern as field_pattern
from memtest._spec.values.quoting import quote as quote
from memtest._spec.values.quoting import unquote as unquote

MISSING = "(missing)"
"""In a table, a field that is left out."""

_QUOTED = re.compile(QUOTED, re.DOTALL)
_SPACES = re.compile(rf"({QUOTED})|\s+", re.DOTALL)
_JOINT = re.compile(rf"{QUOTED}|(,? (?:and|or) |(?<=\") ?, ?|, (?=\D))", re.DOTALL | re.IGNORECASE)
# What Word makes of " in French, Swiss and Danish, and what some keyboards give for " and '.
_OTHER_MARKS = re.compile(rf"{QUOTED}|«([^«»]*+)»|»([^«»]*+)«|＂([^＂]*+)＂|(?<=\w)([´`ʼ′])(?=\w)", re.DOTALL)


def trim_sentence(sentence: str) -> str:
    """A sentence without its closing full stop or its runs of spaces. Quoted text stays as it is."""
    sentence = _OTHER_MARKS.sub(_plain_marks, sentence) if not sentence.isascii() or "`" in sentence else sentence
    return _SPACES.sub(lambda found: found[1] or " ", sentence).strip().removesuffix(".").rstrip()


def _plain_marks(found: re.Match[str]) -> str:
    if found.lastindex is None:
        return found[0]
    return "'" if found[4] else quote(found[found.lastindex].strip())


def read_name(text: str, what: str = "name") -> str:
    """Quoted text that must not be empty."""
    if not fold(name := unquote(text)):
        raise SpecError(f"The {what} is empty.", "Write it between the quotes.", at=text)
    return name.strip()


def split_list(text: str) -> tuple[list[str], set[str]]:
    """The items of a list, and which of "and" and "or" join them."""
    items, joints, start = [], set(), 0
    for found in _JOINT.finditer(text):
        if found[1]:
            items.append(text[start : found.start()])
            joints.add(found[1].strip(", ").lower())
            start = found.end()
    return [*items, text[start:]], joints - {""}


@dataclass(frozen=True)
class Sentence:
    """A step to be written, without its keyword."""

    text: str
    table: Table | None = None
    docstring: str | None = None


@dataclass(frozen=True)
class MatchedStep(Generic[W]):
    """A step that has matched a phrase, with what is needed to read its parts."""

    found: re.Match[str]
    table: Table
    workflow: W
    folder: Path
    secrets: set[str]
    """Gathers the values of redacted fields, spelt as this step spells them."""
    docstring: str = ""

    def note(self, name: str, text: str) -> str:
        if name in self.workflow.redact:
            self.secrets.update((unquote(text), text.strip('"')))
        return text

    def __getitem__(self, part: str) -> str:
        return self.found[part] or ""

    def value(self, text: str, kind: FieldType) -> Value:
        """A value in a sentence. Free text needs quotes, or `is not empty` would be read as the text "empty"."""
        if kind == "text" and not _QUOTED.fullmatch(text):
            bare = text.strip("'\"")
            fix = f"Write {quote(bare)}." if '"' not in bare else CLOSE_QUOTES
            raise SpecError("Text must stand alone between double quotes.", fix, at=text)
        return self._read(unquote(text), kind)

    def pairs(self, text: str, kinds: FieldTypes, owner: str) -> dict[str, Value | None]:
        """`vendor "Acme" and no amount`, where None stands for "no"."""
        names = field_pattern(kinds)
        pair = re.compile(
            rf"(?:with )?(?:(?:no|without) (?P<absent>{names})|(?P<field>{names}) (?P<value>(?:{QUOTED}|[^\"])+?))"
            rf"(?:,? and |, (?=(?:no |with |without )?(?:{names})\b)|(?<=\"), |$)",
            re.IGNORECASE | re.DOTALL,
        )
        values: dict[str, Value | None] = {}
        position = 0
        while position < len(text):
            if not (found := pair.match(text, position)):
                raise _unread_pair(text[position:], kinds, owner)
            name = field_named(found["absent"] or found["field"], kinds, owner)
            if name in values:
                raise _given_twice(name, found[0])
            given = found["field"] and fold(found["value"]) != MISSING
            values[name] = self.value(self.note(name, found["value"]), kinds[name]) if given else None
            position = found.end()
        return values

    def present_pairs(self, text: str, kinds: FieldTypes, owner: str) -> dict[str, Value]:
        values = self.pairs(text, kinds, owner)
        if None in values.values():
            raise SpecError('"no" cannot be used in this sentence.', "Name a value for each field.", at="no ")
        return {name: value for name, value in values.items() if value is not None}

    def fields(self, kinds: FieldTypes, owner: str) -> dict[str, Value]:
        """The step's table of two columns. Each problem's `line` is its row, counted from 1."""
        if len(self.table[0]) != 2:
            raise SpecError(
                f"This table needs two columns, and has {len(self.table[0])}.",
                "Write one field to a row, as in | field | value |.",
                line=1,
            )
        values: dict[str, Value | None] = {}
        problems: list[Problem] = []
        for row, (label, cell) in enumerate(self.table, 1):
            if row == 1 and (fold(label), fold(cell)) == ("field", "value") and "field" not in kinds:
                continue
            try:
                name = field_named(label.rstrip(": "), kinds, owner)
                if name in values:
                    raise _given_twice(name, label)
                values[name] = None
                values[name] = self.cell(self.note(name, cell), kinds[name])
            except SpecError as error:
                problems += [
                    Problem(problem.cause, problem.fix, line=row, at=problem.at or cell) for problem in error.problems
                ]
        if problems:
            raise SpecError.of(problems)
        if not values:
            raise SpecError("This table has only its headings.", "Add a row for each field.", line=1)
        return {name: value for name, value in values.items() if value is not None}

    def cell(self, text: str, kind: FieldType) -> Value | None:
        """A value in a table, where quotes are optional. None for one that is left out."""
        if not text:
            raise SpecError("This cell is empty.", f"Fill it in, or write {MISSING} to leave the field out.")
        if fold(text) == MISSING:
            return None
        if text[0] in "([{" and nearest(text.strip("()[]{}"), ["missing"], cutoff=0.8):
            fix = f"Did you mean {MISSING}? If it is the text itself, put it between quotes."
            raise SpecError(f'"{text}" would be sent as it stands, and the field not left out.', fix, at=text)
        closed = kind in ("money", "number") and re.search(r"\d\.$", text)
        return self._read(text[:-1] if closed else unquote(text), kind)

    def file(self, text: str) -> Path:
        return named_file(read_name(text, "file's name"), self.folder, self.workflow)

    def _read(self, text: str, kind: FieldType) -> Value:
        return read_value(text, kind, self.workflow.locale)


def named_file(name: str, folder: Path, workflow: BaseWorkflow) -> Path:
    """A file that a step names, beside the feature file or beside memtest.toml."""
    name = name.replace("\\", "/")
    try:
        places = {(place / name).resolve() for place in (folder, workflow.folder)}
        found = [path for path in places if path.is_file()]
    except (OSError, ValueError):
        found = []
    if len(found) > 1:
        raise SpecError(
            f'There is a "{name}" beside this feature file and another beside memtest.toml.', "Rename one.", at=name
        )
    if not found:
        raise SpecError(
            f'There is no file "{name}".',
            "Give its path from this feature file's folder, or from the folder of memtest.toml.",
            at=name,
        )
    return found[0]


def _given_twice(name: str, at: str) -> SpecError:
    return SpecError(f"The {field_label(name)} is given twice, so one would be dropped.", "Keep only one.", at=at)


def _unread_pair(rest: str, kinds: FieldTypes, owner: str) -> SpecError:
    words = re.sub(r"(?i)^(?:with |no |without )+", "", rest)
    label = re.split(r"""(?i)\s*["'\d(]|\s\W|\sand\s""", words, maxsplit=1)[0].strip() or words
    try:
        field_named(label, kinds, owner)
    except SpecError as error:
        return error
    if '"' in _QUOTED.sub("", rest):
        return SpecError("A quote is opened and never closed.", CLOSE_QUOTES, at=rest)
    return SpecError(
        f"The value for {label} is missing.",
        'Write each change as FIELD VALUE or "no FIELD", joined by "and".',
        at=label,
    )


def value_text(value: Value, workflow: BaseWorkflow) -> str:
    """A value as a sentence has it."""
    text = write_value(value, workflow.locale)
    return quote(text) if isinstance(value, str | Records) else text


def cell_text(value: Value, workflow: BaseWorkflow) -> str:
    """A value as a table has it."""
    text = write_value(value, workflow.locale)
    is_plain = text and text == text.strip() == unquote(text) and text[0] not in "([{"
    return quote(text) if isinstance(value, str) and not is_plain else text


def pairs_text(fields: Fields, workflow: BaseWorkflow, removed: tuple[str, ...] = ()) -> str:
    given = [f"{field_label(name)} {value_text(value, workflow)}" for name, value in fields.items()]
    return " and ".join(given + [f"no {field_label(name)}" for name in removed])


def fields_table(fields: Fields, kinds: FieldTypes, workflow: BaseWorkflow) -> Table:
    rows = tuple((field_label(name), cell_text(value, workflow)) for name, value in fields.items())
    return rows or tuple((field_label(name), MISSING) for name in list(kinds)[:1])


COUNT = r"\d{1,3}(?:,\d{3}){1,4}|\d\d?(?:,\d\d){1,4},\d{3}|\d{1,15}"


def count_of(text: str) -> int:
    return 1 if text.lower() in ("a", "an", "one") else int(text.replace(",", ""))

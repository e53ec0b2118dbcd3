"""A list of records on one line, for a cell: `item "Bolts", price £3; item "Nuts", price £1,200`."""

import re
from collections.abc import Callable

from memtest._core.errors import SpecError
from memtest._core.fields import FieldType, RecordsType, field_named
from memtest._core.values import NO_RECORDS, Records, Value
from memtest._core.words import field_label, fold
from memtest._spec.values.quoting import CLOSE_QUOTES, QUOTED, field_pattern, quote, unquote


def read_records(text: str, kind: RecordsType, read: Callable[[str, FieldType], Value]) -> Records:
    if fold(text) == NO_RECORDS:
        return Records()
    if '"' in re.sub(QUOTED, "", text):
        raise SpecError("A quote is opened and never closed.", CLOSE_QUOTES, at=text)
    parts = re.findall(rf'(?:{QUOTED}|[^";])+', text, re.DOTALL)
    return Records(_read_record(part.strip(), kind, read) for part in [*filter(str.strip, parts)] or [""])


def _read_record(text: str, kind: RecordsType, read: Callable[[str, FieldType], Value]) -> dict[str, Value]:
    names = field_pattern(kind.kinds)
    pair = re.compile(
        rf'({names}) +((?:{QUOTED}|[^"])+?)(?:(?:, *|,? and )(?=(?:{names}) )|$)', re.IGNORECASE | re.DOTALL
    )
    record: dict[str, Value] = {}
    position = 0
    while position < len(text) or not record:
        found = pair.match(text, position)
        name = field_named(found[1], kind.kinds, "a record") if found else ""
        # Without its quotes, a text would swallow a misspelt name that follows it.
        if (
            not found
            or name in record
            or (kind.kinds[name] == "text" and not re.fullmatch(QUOTED, found[2], re.DOTALL))
        ):
            shape = ", ".join(f"{field_label(n)} " + ('"..."' if k == "text" else "...") for n, k in kind.columns)
            fix = f'Write each as {shape}, with a semicolon between two, or write "{NO_RECORDS}".'
            raise SpecError(f'"{text}" cannot be read as a record.', fix, at=text)
        record[name] = read(unquote(found[2]), kind.kinds[name])
        position = found.end()
    return record


def write_records(records: Records, write: Callable[[Value], str]) -> str:
    written = []
    for record in records:
        texts = {name: quote(value) if isinstance(value, str) else write(value) for name, value in record.items()}
        written.append(", ".join(f"{field_label(name)} {text}" for name, text in texts.items()))
    return "; ".join(written) or NO_RECORDS

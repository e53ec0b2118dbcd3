"""Refusing, before any work is done, to write an output over a file that would be missed.

The usual slip is to take an option for a switch: `memtest run --html hostile.feature`.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from memtest._core.errors import SpecError

_SUFFIXES = {"record": ".json", "snapshot": ".json", "table": ".csv"}
_INPUTS = (".feature", ".toml", ".py", ".csv", ".xlsx", ".json")
_FORMAT = re.compile(rb'\W*format"\s*:\s*"memtest-([\w-]+)"')


def require_free(outputs: Mapping[str, Path | None], sources: Iterable[Path | None] = ()) -> None:
    """`outputs` has each file by what is to be written there, such as "record" or "report"."""
    taken = [path for path in sources if path]
    for noun, path in outputs.items():
        if path is None:
            continue
        if any(_is_same(path, other) for other in taken):
            raise SpecError("This file is named twice, and would be overwritten.", "Write to another file.", path=path)
        if _is_something_else(path, noun):
            cause = f"This file is not a {noun}, and would be overwritten with one."
            raise SpecError(cause, f"Put the name of the {noun}'s own file straight after its option.", path=path)
        taken.append(path)


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return one.resolve() == other.resolve()


def _is_something_else(path: Path, noun: str) -> bool:
    head = b""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(200)
    if named := _FORMAT.match(head):
        return not named[1].decode().endswith(noun)
    return bool(head) and (suffix := path.suffix.lower()) in _INPUTS and suffix != _SUFFIXES.get(noun)

"""Reading a JSON file that names its format and version."""

import json
from collections.abc import Mapping
from pathlib import Path

from memtest._core.errors import SpecError
from memtest._core.values import Json
from memtest._spec.text import read_text

SNAPSHOT, MEMORY = "memtest-snapshot", "memtest-memory"
_MOST_BYTES = 500_000_000


def read_json(path: Path, fix: str) -> Json:
    def unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        if len(found := dict(pairs)) < len(pairs):
            raise SpecError("The file is damaged: an object has one key twice.", fix, path=path, line=1)
        return found

    try:
        return json.loads(read_text(path, _MOST_BYTES), object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        cause = f"The file is damaged or is not JSON: {getattr(error, 'msg', error)}."
        raise SpecError(cause, fix, path=path, line=getattr(error, "lineno", 1)) from None


def format_of(document: Json) -> object:
    return document.get("format") if isinstance(document, dict) else None


def require_version(document: Mapping[str, Json], version: int, path: Path) -> None:
    if type(found := document.get("version")) is not int or found < version:
        cause = "This file has no version." if found is None else f"The version is {found!r:.20}."
        raise SpecError(cause, f"It must be the bare number {version}.", path=path, line=1)
    if found > version:
        cause = f"This file is of version {found}, and this memtest reads version {version}."
        raise SpecError(cause, "Upgrade memtest.", path=path, line=1)

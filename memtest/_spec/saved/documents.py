"""Reading a JSON file that names its format and version."""

import json
from pathlib import Path

from memtest._model.errors import SpecError
from memtest._model.values import Json
from memtest._spec.text import read_text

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


def is_format(document: Json, key: str, version: int, path: Path) -> bool:
    """Whether the document says that it is of this format. Raises SpecError for any other version of it."""
    if not isinstance(document, dict) or key not in document:
        return False
    if type(found := document[key]) is not int or found < version:
        raise SpecError(f"The {key} is {found!r:.20}.", f"It must be the bare number {version}.", path=path, line=1)
    if found > version:
        cause = f"This file is of version {found}, and this memtest reads version {version}."
        raise SpecError(cause, "Upgrade memtest.", path=path, line=1)
    return True

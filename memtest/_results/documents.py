"""Opening the versioned JSON files that memtest writes."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from memtest._core import limits
from memtest._core.errors import SpecError

Document = TypeVar("Document", bound=BaseModel)


def read_versioned(path: Path, model: type[Document], noun: str, again: str) -> Document:
    """The defaults of the model's `format` and `version` say what can be read. `again` says how to get a sound file."""
    name, newest = (model.model_fields[key].default for key in ("format", "version"))
    try:
        if path.stat().st_size > limits.RECORD_BYTES:
            cause = f"This {noun} is past the limit of {limits.RECORD_BYTES // 1_000_000} MB."
            raise SpecError(cause, "Run fewer trials, or split the workflows into several runs.", path=path)
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise SpecError(f"This {noun} cannot be read: {error.strerror}.", again, path=path) from None
    except MemoryError:
        raise SpecError(f"This {noun} is too large for this machine's memory.", again, path=path) from None
    except (ValueError, RecursionError) as error:
        cause = f"This is not a {noun}, or it is damaged: it is not whole JSON."
        if isinstance(error, json.JSONDecodeError):
            cause += f" It breaks at line {error.lineno:,}, column {error.colno:,}."
        raise SpecError(cause, again, path=path) from None
    if not isinstance(document, dict) or document.get("format") != name:
        raise SpecError(f"This is not a memtest {noun}.", again, path=path)
    if isinstance(version := document.get("version"), int) and version > newest:
        raise SpecError(
            f"This {noun} is in format {version}, from a newer memtest. This one reads up to format {newest}.",
            "Upgrade memtest to open it.",
            path=path,
        )
    try:
        return model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise SpecError(f"This {noun} is damaged at {place}: {first['msg']}.", again, path=path) from None

"""Reading a model's files without loading the model."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memtest._core.errors import CouldNotTest


def fingerprint(files: Iterable[Path]) -> str:
    """Changes when the contents of any of the files do, and is the same on every machine."""
    whole = hashlib.sha256()
    for file in files:
        try:
            with file.open("rb") as stream:
                whole.update(hashlib.file_digest(stream, "sha256").digest())
        except OSError as error:
            raise CouldNotTest(f"Could not read the embedding model's file {file}: {error.strerror}.") from error
    return whole.hexdigest()[:16]


def read_settings(file: Path) -> dict[str, Any]:
    """One of a model's optional JSON files."""
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (OSError, TypeError, ValueError) as error:
        raise CouldNotTest(f"Could not read the embedding model's file {file}: {error}.") from error

"""Where a model's files are, and what tells one set of them from another."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from memtest._core.errors import CouldNotTest

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def hub_folder(repository: str) -> Path:
    """A model's place in the Hugging Face cache. Asking huggingface_hub would add its import to every run."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home, "hub")
    return Path(os.path.expandvars(cache)).expanduser() / f"models--{repository.replace('/', '--')}"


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

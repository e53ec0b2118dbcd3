"""The process that runs sentence-transformers: a line of texts in, a line of vectors out."""

import base64
import os
import sys
from collections.abc import Callable
from typing import Any

from memtest._core.io.child import serve


def _load(model: str, where: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    if where == "disk":
        logging.disable_progress_bar()
        try:
            return SentenceTransformer(model, device="cpu", local_files_only=True)
        except (OSError, ValueError):
            # A download that was cut short leaves some of the files.
            if os.path.isdir(model):  # noqa: PTH112
                raise
    return SentenceTransformer(model, device="cpu")


def _encoder(name: str, where: str) -> Callable[[list[str]], str]:
    try:
        model = _load(name, where)
    except ValueError as error:
        # Only the first line of an error reaches the parent, and the libraries name this cause on a later one.
        if "trust_remote_code" in str(error):
            raise ValueError("it needs trust_remote_code") from error
        raise

    def encode(texts: list[str]) -> str:
        # One text a batch, because padding and batch size change a vector's last digits.
        vectors = model.encode(texts, batch_size=1, show_progress_bar=False).astype("float32")
        return base64.b64encode(vectors.tobytes()).decode()

    return encode


if __name__ == "__main__":
    serve(lambda: _encoder(*sys.argv[1:]))

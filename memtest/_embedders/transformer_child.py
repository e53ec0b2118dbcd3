"""The process that runs sentence-transformers: a line of texts in, a line of vectors out."""

import base64
import json
import os
import sys
from typing import Any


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


def _serve(model: str, where: str) -> None:
    # Whatever the libraries print must not get among the replies.
    replies = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    try:
        loaded = _load(model, where)
        for line in sys.stdin:
            # One text a batch, because padding and batch size change a vector's last digits.
            vectors = loaded.encode(json.loads(line), batch_size=1, show_progress_bar=False).astype("float32")
            print(json.dumps({"vectors": base64.b64encode(vectors.tobytes()).decode()}), file=replies, flush=True)
    except Exception as error:
        print(json.dumps({"error": str(error).partition("\n")[0].rstrip(".")}), file=replies, flush=True)
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    _serve(*sys.argv[1:])

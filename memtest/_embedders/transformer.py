"""Any model of the sentence-transformers library, in a process of its own.

A model is first needed while the clock is frozen, and importing pandas (which the library may do) then crashes the
interpreter. The child also keeps transformers' lazy modules away from freezegun.
"""

import base64
import importlib.util
import json
import os
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtest._embedders.files import fingerprint, hub_folder
from memtest._model.errors import CouldNotTest, SpecError
from memtest._model.extras import missing_extra


class TransformerModel:
    """A model on the Hugging Face hub, or in a folder relative to `base`."""

    def __init__(self, model: str, base: Path) -> None:
        if importlib.util.find_spec("sentence_transformers") is None:
            raise missing_extra(f'The embedder "sentence-transformers:{model}"', "sentence-transformers")
        folder = base / Path(model).expanduser()
        self._folder = folder if folder.is_dir() else None
        if self._folder is None and (model.startswith((".", "~")) or Path(model).is_absolute() or model.count("/") > 1):
            raise SpecError(f"The embedder's folder {folder} does not exist.", "Give it relative to memtest.toml.")
        self._model = model
        self._child: subprocess.Popen[str] | None = None

    @cached_property
    def name(self) -> str:
        if self._folder is None:
            return self._model if "/" in self._model else f"sentence-transformers/{self._model}"
        inside = sorted(file.relative_to(self._folder).parts for file in self._folder.rglob("*") if file.is_file())
        shown = (parts for parts in inside if not any(part.startswith(".") for part in parts))
        return f"sentence-transformers:{fingerprint(self._folder.joinpath(*parts) for parts in shown)}"

    @property
    def revision(self) -> str:
        snapshot = self._snapshot()
        return snapshot.name if snapshot else ""

    def fetch(self) -> None:
        if self._folder is None and self._snapshot() is None:
            self.encode([""])

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        child = self._child = self._child or self._start()
        assert child.stdin is not None
        assert child.stdout is not None
        reply: dict[str, Any] = {"error": "its process ended"}
        try:
            with suppress(OSError):
                print(json.dumps(list(texts)), file=child.stdin, flush=True)
            if line := child.stdout.readline():
                reply = json.loads(line)
        finally:
            # Also after Ctrl-C, when the next reply in the pipe would belong to these texts.
            if "error" in reply:
                self._child = None
                _stop(child)
        if "error" in reply:
            raise CouldNotTest(
                f'sentence-transformers could not run the model "{self._model}": {reply["error"]}. Check its name. '
                'With no network, save it in a folder and set embedder = "sentence-transformers:FOLDER".'
            )
        return np.frombuffer(base64.b64decode(reply["vectors"]), dtype=np.float32).reshape(len(texts), -1)

    def _snapshot(self) -> Path | None:
        """The model's folder in the Hugging Face cache, once its weights are there."""
        if self._folder is not None:
            return None
        for repository in (self.name, self._model):
            with suppress(OSError):
                cached = hub_folder(repository)
                snapshot = cached / "snapshots" / (cached / "refs" / "main").read_text(encoding="utf-8").strip()
                if any(file.suffix in (".safetensors", ".bin") for file in snapshot.iterdir()):
                    return snapshot
        return None

    def _start(self) -> "subprocess.Popen[str]":
        where = "hub" if self._folder is None and self._snapshot() is None else "disk"
        script = Path(__file__).with_name("transformer_child.py")
        child = subprocess.Popen(
            [sys.executable, "-P", str(script), str(self._folder or self._model), where],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"HF_HUB_DISABLE_TELEMETRY": "1", **os.environ},
            encoding="ascii",
        )
        weakref.finalize(self, _stop, child)
        return child


def _stop(child: "subprocess.Popen[str]") -> None:
    with suppress(OSError), child:
        child.kill()

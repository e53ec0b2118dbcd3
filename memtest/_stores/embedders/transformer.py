"""Any model of the sentence-transformers library, in a process of its own."""

import base64
import importlib.util
import itertools
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.io.child import Child, ChildFailed, names_a_folder
from memtest._core.io.extras import missing_extra
from memtest._stores.embedders.fingerprint import fingerprint

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


class TransformerModel:
    """A model on the Hugging Face hub, or in a folder relative to `base`."""

    def __init__(self, model: str, base: Path) -> None:
        if importlib.util.find_spec("sentence_transformers") is None:
            raise missing_extra(f'The embedder "sentence-transformers:{model}"', "sentence-transformers")
        folder = base / Path(model).expanduser()
        self._folder = folder if folder.is_dir() else None
        if self._folder is None and names_a_folder(model):
            raise SpecError(f"The embedder's folder {folder} does not exist.", "Give it relative to memtest.toml.")
        self._model = model
        where = "disk" if self._folder or self._snapshot() else "hub"
        self._child = Child(Path(__file__).with_name("transformer_child.py"), str(self._folder or model), where)

    @cached_property
    def name(self) -> str:
        if self._folder is None:
            return self._model if "/" in self._model else f"sentence-transformers/{self._model}"
        files = []
        for file in sorted(self._folder.rglob("*"), key=lambda file: file.parts):
            hidden = any(part.startswith(".") for part in file.relative_to(self._folder).parts)
            if file.is_file() and not hidden:
                files.append(file)
        return f"sentence-transformers:{fingerprint(files)}"

    @property
    def revision(self) -> str:
        snapshot = self._snapshot()
        return snapshot.name if snapshot else ""

    def fetch(self) -> None:
        if self._folder is None and self._snapshot() is None:
            self.encode([""])

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            vectors = self._child.ask(list(texts))
        except ChildFailed as error:
            raise CouldNotTest(
                f'sentence-transformers could not run the model "{self._model}": {error}. Check its name. '
                'With no network, save it in a folder and set embedder = "sentence-transformers:FOLDER".'
            ) from None
        return np.frombuffer(base64.b64decode(vectors), dtype=np.float32).reshape(len(texts), -1)

    def _snapshot(self) -> Path | None:
        """The model's folder in the Hugging Face cache, once its weights are there."""
        if self._folder is not None:
            return None
        from huggingface_hub import try_to_load_from_cache

        for repository, weights in itertools.product((self.name, self._model), _WEIGHTS):
            # A name that the hub would not allow is reported when the model is loaded.
            with suppress(ValueError):
                path = try_to_load_from_cache(repository, weights)
                if isinstance(path, str):
                    return Path(path).parent
        return None

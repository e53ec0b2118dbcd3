"""A model of the sentence-transformers library, in a process of its own."""

import base64
import importlib.util
import itertools
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.io.child import Child, ChildFailed, names_a_folder
from memtest._core.io.extras import missing_extra
from memtest._stores.embedders.model_files import fingerprint, read_settings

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
        folder = self._folder or self._snapshot()
        if folder is not None and _needs_prompts(folder):
            raise SpecError(
                f'The model "{self._model}" has prompts for queries or documents, and memtest embeds both alike.',
                'Choose a model without them, or let the agent embed for itself with memory = "own".',
            )

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            vectors = self._child.ask(list(texts))
        except ChildFailed as error:
            if "trust_remote_code" in str(error):
                raise CouldNotTest(
                    f'The model "{self._model}" needs trust_remote_code, and memtest does not run a model\'s own code. '
                    'Choose another, or let the agent embed for itself with memory = "own".'
                ) from None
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
                path = try_to_load_from_cache(repository, weights, os.environ.get("SENTENCE_TRANSFORMERS_HOME"))
                if isinstance(path, str):
                    return Path(path).parent
        return None


def _needs_prompts(folder: Path) -> bool:
    """Whether a query or a document has a prompt other than the default one, which `encode` puts before every text."""
    settings = read_settings(folder / "config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    default = prompts.get(settings.get("default_prompt_name"))
    return any(prompts.get(kind) and prompts[kind] != default for kind in ("query", "document", "passage", "corpus"))

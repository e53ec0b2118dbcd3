"""A local entailment model, through sentence-transformers. It starts only when a verdict is not in the cache."""

import importlib.util
import os
from contextlib import suppress
from functools import cached_property
from itertools import product
from pathlib import Path

from memtest._core.errors import CouldNotTest
from memtest._core.io.child import Child, ChildFailed, names_a_folder
from memtest._core.io.extras import missing_extra
from memtest._stores.embedders.model_files import fingerprint

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


class EntailmentModel:
    room = 1_400

    def __init__(self, model: str, base: Path) -> None:
        if importlib.util.find_spec("sentence_transformers") is None:
            lack = missing_extra("Judging a text", "sentence-transformers")
            raise CouldNotTest(f"{lack} Or give the `url` of another judge under [judge].")
        self.name = model
        self._folder = folder if (folder := base / Path(model).expanduser()).is_dir() else None
        if self._folder is None and names_a_folder(model):
            raise CouldNotTest(f"The judge's folder {folder} does not exist. Give it relative to memtest.toml.")
        where = "disk" if self._folder or self._snapshot() else "hub"
        self._child = Child(Path(__file__).with_name("entailment_child.py"), str(self._folder or model), where)

    @cached_property
    def revision(self) -> str:
        """A digest of the folder, or the model's commit on the hub. A model that is not on disk is downloaded."""
        if self._folder is not None:
            return fingerprint(sorted(filter(Path.is_file, self._folder.glob("*"))))
        if self._snapshot() is None:
            self.support("", "")
        return self._snapshot() or ""

    def support(self, text: str, statement: str) -> float | None:
        try:
            score: float | None = self._child.ask([text, statement])
        except ChildFailed as error:
            raise CouldNotTest(
                f'The judge "{self.name}" could not run: {error}. Check `model` under [judge]. '
                "With no network, save the model in a folder and name that."
            ) from None
        return score

    def close(self) -> None:
        self._child.close()

    def _snapshot(self) -> str | None:
        """The commit of the downloaded weights, looked for where `CrossEncoder` will look."""
        from huggingface_hub import try_to_load_from_cache

        home = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
        cache = None if home is None else Path(home).expanduser()
        repositories = [self.name] if "/" in self.name else [f"cross-encoder/{self.name}", self.name]
        for repository, weights in product(repositories, _WEIGHTS):
            with suppress(ValueError):
                if isinstance(path := try_to_load_from_cache(repository, weights, cache), str):
                    return Path(path).parent.name
        return None

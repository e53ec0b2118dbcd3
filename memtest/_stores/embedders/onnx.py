"""all-MiniLM-L6-v2 through ONNX Runtime: the vectors of sentence-transformers, without torch."""

import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtest._core.errors import CouldNotTest, SpecError
from memtest._stores.embedders.model_files import fingerprint, read_settings
from memtest._stores.embedders.warning import warn_once

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# Pinned, because cached vectors outlive any change to the repository.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FINGERPRINT = "b50d52d62ab886a1"
_FILES = ("onnx/model.onnx", "tokenizer.json")
# The model's own limit. The export's tokenizer would stop at 128.
_TOKENS = 256
_WORTH_THREADS = 64


class OnnxModel:
    """The export in the Hugging Face cache, or a copy of it in `folder`."""

    revision = "onnx"

    def __init__(self, folder: Path | None = None) -> None:
        self._copy = folder
        root = folder or _hub_folder() / "snapshots" / _REVISION
        self._files = [root / file for file in _FILES]
        if folder is None:
            return
        if (folder / "model.onnx").is_file():
            self._files[0] = folder / "model.onnx"
        if missing := [file for file in self._files if not file.is_file()]:
            raise SpecError(
                f"The embedder's file {missing[0]} does not exist.",
                f"Copy {' and '.join(_FILES)} from huggingface.co/{_REPOSITORY} into {folder}.",
            )
        if self.name != _MINILM:
            _check_other_export(folder)

    @cached_property
    def name(self) -> str:
        found = _FINGERPRINT if self._copy is None else fingerprint(self._files)
        return _MINILM if found == _FINGERPRINT else f"onnx:{found}"

    @property
    def on_disk(self) -> bool:
        return all(file.is_file() for file in self._files)

    def fetch(self) -> None:
        if self._copy is not None or self.on_disk:
            return
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

        print(f"Downloading the embedding model {_REPOSITORY} (90 MB), once.", file=sys.stderr, flush=True)
        try:
            # A download would take half a minute of retries to find that there is no network.
            get_hf_file_metadata(hf_hub_url(_REPOSITORY, _FILES[0], revision=_REVISION), timeout=30)
            self._files = [Path(hf_hub_download(_REPOSITORY, file, revision=_REVISION)) for file in _FILES]
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else "is there a network?"
            raise CouldNotTest(
                f"The embedding model is not on this machine and could not be downloaded ({cause}). "
                f"Copy {' and '.join(_FILES)} from huggingface.co/{_REPOSITORY} into a folder, "
                'and put embedder = "onnx:FOLDER" in memtest.toml.'
            ) from error

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One text a run, because padding and batch size change a vector's last digits.
        loaded = self._loaded
        if len(texts) < _WORTH_THREADS:
            return np.array([_vector(text, *loaded) for text in texts])
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return np.array(list(pool.map(lambda text: _vector(text, *loaded), texts)))

    @cached_property
    def _loaded(self) -> tuple[Any, Any, list[str]]:
        self.fetch()
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # On a sentence, further threads only spin, and take the cores of parallel workers.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        weights, vocabulary = self._files
        try:
            session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
            tokenizer = _tokenizer(vocabulary)
        except Exception as error:
            fix = "Copy it again." if self._copy else f"Delete {_hub_folder()} to download it again."
            raise CouldNotTest(f"The embedding model in {vocabulary.parent} is damaged. {fix} ({error})") from error
        return session, tokenizer, [given.name for given in session.get_inputs()]


def _check_other_export(folder: Path) -> None:
    """Another model's export runs, but its vectors are right only if it pools as the default model does."""
    fix = 'For another model, write "sentence-transformers:NAME".'
    pooling = read_settings(folder / "1_Pooling" / "config.json")
    modes = {key for key, value in pooling.items() if key.startswith("pooling_mode_") and value}
    if modes - {"pooling_mode_mean_tokens"} or pooling.get("pooling_mode", "mean") != "mean":
        raise SpecError(f'The model in {folder} does not use mean pooling, which is all that "onnx:" can do.', fix)
    warn_once(
        f"The model in {folder} is not a copy of {_REPOSITORY}. memtest takes the mean of its first {_TOKENS} tokens, "
        f"with no prompt, which may be wrong for it. {fix}"
    )


def _hub_folder() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Importing try_to_load_from_cache instead would add 0.3 s to every run.
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{_REPOSITORY.replace('/', '--')}")


def _tokenizer(file: Path) -> Any:
    from tokenizers import Tokenizer

    # Through the file's own settings, because tokenizers 1.0 changed the methods and added a step of compiling.
    truncation = {"max_length": _TOKENS, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    settings = json.loads(file.read_bytes()) | {"padding": None, "truncation": truncation}
    tokenizer = Tokenizer.from_str(json.dumps(settings))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _vector(text: str, session: Any, tokenizer: Any, inputs: list[str]) -> NDArray[np.float32]:
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    tokens: NDArray[np.float32] = session.run(None, {name: feed[name] for name in inputs})[0][0]
    mean: NDArray[np.float32] = tokens.mean(axis=0)
    return mean

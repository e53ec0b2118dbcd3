"""An embedder that asks its model only for texts that it has never seen."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from memtest._core.errors import CouldNotTest
from memtest._stores.embedders.disk import DiskCache

_RECENT = 4096
# A long load keeps what it has done when it is interrupted, and stays under SQLite's limit on parameters.
_CHUNK = 500


class EmbeddingModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str:
        """Tells apart, in the cache, the weights and runtimes that go by one name."""

    def fetch(self) -> None:
        """Put the model's files on disk, unless they are there."""

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of any length for each text, whatever the other texts are."""


class CachedEmbedder:
    def __init__(self, model: EmbeddingModel) -> None:
        self._model = model
        self._disk = DiskCache()
        self._recent: dict[bytes, bytes] = {}
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return self._model.name

    def prepare(self) -> None:
        with self._lock:
            self._model.fetch()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, 0), dtype=np.float32)
        vectors = bytearray()
        for start in range(0, len(texts), _CHUNK):
            with self._lock:
                vectors += self._chunk(texts[start : start + _CHUNK])
        return np.frombuffer(vectors, dtype="<f4").reshape(len(texts), -1)

    @cached_property
    def _prefix(self) -> bytes:
        self._model.fetch()
        return f"{self._model.name}\0{self._model.revision}\0".encode()

    def _chunk(self, texts: Sequence[str]) -> bytes:
        # Tokenizers refuse half of a surrogate pair.
        encoded = [text.encode(errors="ignore") for text in texts]
        keys = [hashlib.sha256(self._prefix + text).digest() for text in encoded]
        found = {key: self._recent[key] for key in keys if key in self._recent}
        unknown = [key for key in keys if key not in found]
        if unknown:
            found |= self._disk.read(unknown)
            new = {key: text.decode() for key, text in zip(keys, encoded, strict=True) if key not in found}
            if new:
                computed = dict(zip(new, self._encode(list(new.values())), strict=True))
                self._disk.write(computed)
                found |= computed
            if len(self._recent) > _RECENT:
                self._recent.clear()
            self._recent |= found
        return b"".join(found[key] for key in keys)

    def _encode(self, texts: Sequence[str]) -> list[bytes]:
        try:
            vectors = self._model.encode(texts).astype(np.float64)
        except CouldNotTest:
            raise
        except Exception as error:
            raise CouldNotTest(f"The embedding model {self.name} failed: {error}") from error
        lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
        if vectors.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
            raise CouldNotTest(f"The embedding model {self.name} did not give a usable vector for each text.")
        return [vector.tobytes() for vector in (vectors / lengths).astype("<f4")]

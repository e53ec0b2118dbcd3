"""From the `memory` key to a connection. A store's SDK is imported here, before any clock is frozen."""

from pathlib import Path

from memtest._model.errors import SpecError
from memtest._model.memory import Backend, Embedder
from memtest._model.words import suggestion


def connect(spec: str, embedder: Embedder, folder: Path) -> Backend:
    """The store that `spec` names. A module is looked up from `folder`, and then the working directory."""
    from memtest._stores.backend import TableBackend
    from memtest._stores.chroma import EmbeddedChroma
    from memtest._stores.namespace import reporting

    if spec != "chroma":
        raise SpecError(f'"{spec}" is not a store.', suggestion(spec, ["chroma", "own"]))
    with reporting(spec):
        return TableBackend(EmbeddedChroma(), embedder)

"""From the `embedder` key to vectors. A model is loaded only when a text misses the cache."""

from pathlib import Path

from memtest._core.errors import SpecError
from memtest._core.memory import DEFAULT_EMBEDDER, Embedder
from memtest._core.words import nearest
from memtest._stores.embedders.cached import CachedEmbedder
from memtest._stores.embedders.onnx import OnnxModel
from memtest._stores.embedders.transformer import TransformerModel


def load_embedder(spec: str, folder: Path) -> Embedder:
    """The embedder that `spec` names. A model's folder is relative to `folder`."""
    kind, colon, model = (part.strip() for part in spec.partition(":"))
    if spec == DEFAULT_EMBEDDER:
        return CachedEmbedder(OnnxModel())
    if kind == "onnx" and model:
        return CachedEmbedder(OnnxModel(folder / Path(model).expanduser()))
    if kind == "sentence-transformers" and model:
        return CachedEmbedder(TransformerModel(model, folder))
    fix = f'Use "{DEFAULT_EMBEDDER}", "onnx:FOLDER" or "sentence-transformers:NAME".'
    if model and (close := nearest(kind, ["onnx", "sentence-transformers"])):
        fix = f'Did you mean "{close}:{model}"?'
    elif nearest(spec, [DEFAULT_EMBEDDER], cutoff=0.85):
        fix = f'Did you mean "{DEFAULT_EMBEDDER}"? For another model, write "sentence-transformers:{spec}".'
    elif "/" in spec and not colon:
        fix = f'Did you mean "sentence-transformers:{spec}"?'
    raise SpecError(f'"{spec}" is not an embedder.', fix)


def prepare(embedder: Embedder) -> None:
    """Download the model's files unless they are on disk, so that no agent's time-out pays for that."""
    if isinstance(embedder, CachedEmbedder):
        embedder.prepare()

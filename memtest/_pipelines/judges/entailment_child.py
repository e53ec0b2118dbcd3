"""The process that runs an entailment model: a line with a text and a statement in, a line with a score out."""

import os
import sys
from collections.abc import Callable
from typing import Any

from memtest._core.io.child import serve

# Some tokenizers state no limit.
_MOST_TOKENS = 1024


def _load(model: str, offline: bool) -> Any:
    import torch
    from sentence_transformers import CrossEncoder
    from transformers.utils import logging

    logging.set_verbosity_error()
    if offline:
        logging.disable_progress_bar()
    try:
        # Weights that are stored in half precision crawl on a CPU.
        return CrossEncoder(model, device="cpu", local_files_only=offline, model_kwargs={"dtype": torch.float32})
    except (OSError, ValueError):
        # A download that was cut short leaves some of the files.
        if not offline or os.path.isdir(model):  # noqa: PTH112
            raise
        return _load(model, offline=False)


def _cached(project: Callable[[Any], Any], rows: int) -> Callable[[Any], Any]:
    """The same projection, which reuses its last result for a table of that many rows."""
    table = projected = None

    def forward(given: Any) -> Any:
        nonlocal table, projected
        if given.shape[-2] != rows:
            return project(given)
        if table is None or not table.equal(given):
            table, projected = given, project(given)
        return projected

    return forward


def _cache_positions(model: Any) -> None:
    """DeBERTa projects its fixed table of positions in each layer of each call: a third of the time on a short text."""
    for layer in model.modules():
        if getattr(layer, "share_att_key", False) and hasattr(layer, "pos_ebd_size"):
            for linear in (layer.query_proj, layer.key_proj):
                linear.forward = _cached(linear.forward, 2 * layer.pos_ebd_size)


def _scorer(encoder: Any) -> Callable[[list[str]], float | None]:
    config = encoder.model.config
    entails = [index for index, label in config.id2label.items() if label.lower().startswith("entail")]
    if len(entails) != 1:
        raise ValueError('it is no entailment model, since none of its labels is "entailment"')
    _cache_positions(encoder.model)
    limit = min(encoder.tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512), _MOST_TOKENS)

    def score(pair: list[str]) -> float | None:
        text, statement = pair
        if len(encoder.tokenizer(text, statement, truncation=False)["input_ids"]) > limit - 2:
            return None
        return float(encoder.predict([(text, statement)], apply_softmax=True, show_progress_bar=False)[0][entails[0]])

    return score


if __name__ == "__main__":
    serve(lambda: _scorer(_load(sys.argv[1], offline=sys.argv[2] == "disk")))

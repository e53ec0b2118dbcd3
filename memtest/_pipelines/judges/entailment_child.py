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


def _spare_repeats(model: Any) -> None:
    """DeBERTa projects one table of 512 positions anew in each layer of each call: half the work for a short text."""

    def remembering(project: Callable[[Any], Any], rows: int) -> Callable[[Any], Any]:
        last: list[Any] = []

        def forward(given: Any) -> Any:
            if given.shape[-2] != rows:
                return project(given)
            if not (last and last[0].equal(given)):
                last[:] = given, project(given)
            return last[1]

        return forward

    for layer in model.modules():
        if getattr(layer, "share_att_key", False) and hasattr(layer, "pos_ebd_size"):
            for linear in (layer.query_proj, layer.key_proj):
                linear.forward = remembering(linear.forward, 2 * layer.pos_ebd_size)


def _scorer(encoder: Any) -> Callable[[list[str]], float | None]:
    config = encoder.model.config
    entails = [at for at, label in config.id2label.items() if label.lower().startswith("entail")]
    if len(entails) != 1:
        raise ValueError('it is no entailment model, since none of its labels is "entailment"')
    _spare_repeats(encoder.model)
    limit = min(encoder.tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512), _MOST_TOKENS)

    def score(pair: list[str]) -> float | None:
        text, statement = pair
        if len(encoder.tokenizer(text, statement, truncation=False)["input_ids"]) > limit - 2:
            return None
        return float(encoder.predict([(text, statement)], apply_softmax=True, show_progress_bar=False)[0][entails[0]])

    return score


if __name__ == "__main__":
    serve(lambda: _scorer(_load(sys.argv[1], offline=sys.argv[2] == "disk")))

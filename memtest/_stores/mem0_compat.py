"""The private parts of mem0 that keep it off the network and on the workflow's embedder."""

import atexit
import os
import shutil
import sys
import tempfile
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from memtest._core.memory import Embedder


def offline_memory(embedder: Embedder) -> Any:
    """A `mem0.Memory` on a Qdrant in memory."""
    # mem0 insists on building these two clients. Neither is ever called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    qdrant = {"path": ":memory:", "embedding_model_dims": embedder.embed(["memtest"]).shape[1]}
    store = {"provider": "qdrant", "config": qdrant}
    config = {"llm": unused, "embedder": unused, "vector_store": store, "history_db_path": ":memory:"}
    memory = _import_mem0().Memory.from_config(config)
    memory.llm = None
    memory.embedding_model = SimpleNamespace(embed=lambda text, memory_action=None: embedder.embed([text])[0].tolist())
    # With fastembed installed, keyword search would download a model of its own.
    memory.vector_store._bm25_encoder = False
    return memory


def _import_mem0() -> Any:
    """mem0 reads its telemetry switch and makes its folder when it is imported."""
    os.environ["MEM0_TELEMETRY"] = "False"
    if "mem0" not in sys.modules and not os.environ.get("MEM0_DIR"):
        os.environ["MEM0_DIR"] = folder = tempfile.mkdtemp(prefix="memtest-mem0-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # With spaCy installed it would download a model for entity search, and without it warn.
    vars(import_module("mem0.utils.spacy_models")).update(_load_failed_full=True, _load_failed_lemma=True)
    for module in ("mem0.memory.telemetry", "mem0.memory.main"):
        vars(import_module(module))["MEM0_TELEMETRY"] = False
    return import_module("mem0")

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np
import pytest

from memtest import CouldNotTest
from memtest._core.errors import SpecError
from memtest._stores.embedders import load_embedder, onnx, prepare
from memtest._stores.embedders.cached import CachedEmbedder
from memtest._stores.embedders.onnx import OnnxModel

TEXTS = ["freight charge", "", "  Zoë paid ₹3,500 請求書 🧾 ", "word " * 200, "Freight is charged on delivery. " * 100]


class Counting:
    """A model that notes what it was asked for."""

    revision = ""

    def __init__(self, name="counting"):
        self.name, self.asked = name, []

    def fetch(self):
        pass

    def encode(self, texts):
        self.asked += texts
        return np.array([[len(text) + 1, *range(63)] for text in texts], dtype=np.float32)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMTEST_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "embeddings-1.sqlite3"


@pytest.fixture
def copy_of_the_export(minilm, tmp_path):
    prepare(minilm)
    folder = tmp_path / "model"
    folder.mkdir()
    for file in OnnxModel()._files:
        shutil.copy(file, folder)
    return folder


def asked_for(texts, name="counting"):
    """What a new run has to compute. Its vectors must be right in any case."""
    model = Counting(name)
    vectors = CachedEmbedder(model).embed(texts)
    right = Counting().encode(texts)
    assert np.allclose(vectors, right / np.linalg.norm(right, axis=1, keepdims=True))
    return model.asked


def python(script, **environment):
    return subprocess.run([sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True)


def test_vectors_have_length_one_and_follow_meaning(minilm):
    freight, shipping, cat = vectors = minilm.embed(["freight charge", "a fee for shipping", "the cat sleeps"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert freight @ shipping > 0.5 > 0.2 > freight @ cat


def test_a_vector_does_not_depend_on_its_batch(minilm):
    texts = [*TEXTS, *(f"invoice {number}" for number in range(64))]
    together = minilm._model.encode(texts)
    assert all(np.array_equal(minilm._model.encode([texts[index]])[0], together[index]) for index in (0, 2, 3, 40))


def test_words_count_up_to_the_models_own_limit(minilm):
    def differ(words):
        one, other = minilm.embed([f"{'word ' * words}freight", f"{'word ' * words}cat"])
        return not np.array_equal(one, other)

    assert differ(253)
    assert not differ(254)


def test_a_text_is_embedded_once_across_runs_and_apart_for_each_model():
    assert asked_for(["a", "bb", "a"]) == ["a", "bb"]
    assert asked_for(["ccc", "bb"]) == ["ccc"]
    assert asked_for(["a"], name="other") == ["a"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"not a database" * 100, lambda data: data[:5000], lambda data: data[:4096] + bytes(len(data))],
    ids=["overwritten", "cut short", "zeroed"],
)
def test_a_damaged_cache_is_rebuilt_without_a_word(cache, damage):
    asked_for(["a"])
    cache.write_bytes(damage(cache.read_bytes()))
    with warnings.catch_warnings(record=True, action="always") as said:
        assert [asked_for(["a"]) for _ in range(3)] == [["a"], ["a"], []]
    assert not [each for each in said if each.category is RuntimeWarning]


def test_a_changed_vector_in_the_cache_is_not_used(cache):
    asked_for(["a"])
    with closing(sqlite3.connect(cache)) as database, database:
        database.execute("UPDATE vectors SET vector = zeroblob(256)")
    assert asked_for(["a"]) == ["a"]


def test_parallel_workers_share_the_cache():
    texts = ["x" * length for length in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: [asked_for([text]) for text in texts], range(4)))
    assert asked_for(texts) == []


def test_an_unwritable_cache_warns_once_and_the_run_goes_on(cache):
    cache.parent.write_text("a file where the folder should be")
    with pytest.warns(RuntimeWarning, match="MEMTEST_CACHE_DIR") as said:
        assert [asked_for(["a"]), asked_for(["a"])] == [["a"], ["a"]]
    assert len(said) == 1


def test_a_full_disk_warns_once_and_keeps_what_was_cached(monkeypatch):
    embedder = CachedEmbedder(Counting())
    embedder.embed(["a"])
    connect = sqlite3.connect

    def connect_to_a_full_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_to_a_full_disk)
    with pytest.warns(RuntimeWarning, match="disk is full") as said:
        assert [len(embedder.embed([f"{run} {number}" for number in range(50)])) for run in "12"] == [50, 50]
    assert len(said) == 1
    assert asked_for(["a"]) == []


def test_warnings_as_errors_do_not_turn_the_cache_into_a_crash(cache, capsys):
    cache.parent.write_text("a file where the folder should be")
    with warnings.catch_warnings(action="error"):
        assert asked_for(["a"]) == ["a"]
    assert "MEMTEST_CACHE_DIR" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spec", "fix"),
    [
        ("all-minilm-l6-v2", 'Did you mean "all-MiniLM-L6-v2"'),
        ("sentence_transformers:all-mpnet-base-v2", 'Did you mean "sentence-transformers:all-mpnet-base-v2"'),
        ("intfloat/e5-small-v2", 'Did you mean "sentence-transformers:intfloat/e5-small-v2"'),
        ("onnx:", "onnx:FOLDER"),
        ("onnx:nowhere", "tokenizer.json"),
    ],
)
def test_a_wrong_embedder_is_refused_with_the_fix(tmp_path, spec, fix):
    with pytest.raises(SpecError) as raised:
        load_embedder(spec, tmp_path)
    assert fix in str(raised.value)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(SpecError, match=r'pip install "\.\[sentence-transformers\]"'):
        load_embedder("sentence-transformers:all-mpnet-base-v2", Path())


def test_a_copy_has_the_defaults_name_until_its_weights_change(minilm, copy_of_the_export):
    assert load_embedder("onnx:model", copy_of_the_export.parent).name == minilm.name
    (copy_of_the_export / "model.onnx").write_bytes(b"cut short")
    with pytest.warns(RuntimeWarning, match="is not a copy of"):
        damaged = load_embedder("onnx:model", copy_of_the_export.parent)
    assert damaged.name != minilm.name
    with pytest.raises(CouldNotTest, match="is damaged"):
        damaged.embed(["freight charge"])


@pytest.mark.parametrize("pooling", [{"pooling_mode_cls_token": True}, {"pooling_mode": "lasttoken"}])
def test_an_export_that_pools_in_another_way_is_refused(tmp_path, pooling):
    (tmp_path / "1_Pooling").mkdir()
    for name in ("model.onnx", "tokenizer.json", "1_Pooling/config.json"):
        (tmp_path / name).write_text(json.dumps(pooling))
    with pytest.raises(SpecError, match="does not use mean pooling"):
        load_embedder("onnx:.", tmp_path)


@pytest.fixture
def moved_snapshot(tmp_path, monkeypatch):
    """The hub's model "firm/model", as it lies in a cache that SENTENCE_TRANSFORMERS_HOME has moved."""
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    repository = tmp_path / "models--firm--model"
    snapshot = repository / "snapshots" / "abc123"
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("abc123")
    return snapshot


@pytest.mark.torch
def test_a_models_revision_is_found_in_a_moved_cache(moved_snapshot):
    assert load_embedder("sentence-transformers:firm/model", Path())._model.revision == "abc123"


@pytest.mark.torch
@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        ({"prompts": {"query": "query: ", "document": ""}}, True),
        ({"prompts": {"query": "query: ", "passage": "passage: "}, "default_prompt_name": "query"}, True),
        ({"prompts": {"query": "", "document": ""}, "default_prompt_name": None}, False),
        ({"prompts": {"query": "query: "}, "default_prompt_name": "query"}, False),
    ],
)
def test_a_model_is_refused_only_if_its_prompts_would_be_left_out(moved_snapshot, settings, refused):
    (moved_snapshot / "config_sentence_transformers.json").write_text(json.dumps(settings))
    with pytest.raises(SpecError, match="has prompts") if refused else nullcontext():
        prepare(load_embedder("sentence-transformers:firm/model", Path()))


@pytest.mark.torch
def test_a_model_with_code_of_its_own_is_refused_for_that_reason(tmp_path):
    (tmp_path / "modules.json").write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Model"}]))
    with pytest.raises(CouldNotTest, match="does not run a model's own code"):
        load_embedder("sentence-transformers:.", tmp_path).embed(["freight charge"])


def test_the_model_is_looked_for_where_huggingface_hub_keeps_it(minilm):
    from huggingface_hub import try_to_load_from_cache

    prepare(minilm)
    found = try_to_load_from_cache(onnx._REPOSITORY, "tokenizer.json", revision=onnx._REVISION)
    assert Path(found) in OnnxModel()._files


@pytest.mark.slow
def test_a_model_on_disk_needs_no_hub_and_a_warm_cache_no_model(minilm):
    prepare(minilm)
    script = """
import pathlib, sys
from memtest._stores.embedders import load_embedder, prepare
embedder = load_embedder("all-MiniLM-L6-v2", pathlib.Path())
prepare(embedder)
embedder.embed(["freight charge"])
print(*(name for name in ("huggingface_hub.file_download", "onnxruntime", "torch") if name in sys.modules))
"""
    assert [python(script).stdout for _ in range(2)] == ["onnxruntime\n", "\n"]


@pytest.mark.slow
def test_no_model_and_no_network_says_how_to_point_at_a_folder(tmp_path):
    script = """
import pathlib
from memtest._stores.embedders import load_embedder, prepare
prepare(load_embedder("all-MiniLM-L6-v2", pathlib.Path()))
"""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = python(script, HF_ENDPOINT=hub, HF_HUB_CACHE=str(tmp_path / "hub"))
    assert "CouldNotTest: The embedding model is not on this machine" in done.stderr
    assert 'embedder = "onnx:FOLDER"' in done.stderr


@pytest.mark.torch
def test_onnx_agrees_with_sentence_transformers(minilm):
    reference = load_embedder("sentence-transformers:all-MiniLM-L6-v2", Path())
    prepare(reference)
    assert reference.name == minilm.name
    assert np.abs(reference.embed(TEXTS) - minilm.embed(TEXTS)).max() < 1e-5
    assert reference._model._child.process is not None
    assert np.array_equal(reference._model.encode(TEXTS)[0], reference._model.encode(TEXTS[:1])[0])


@pytest.mark.torch
def test_a_sentence_transformers_folder_works_and_is_named_by_its_contents(minilm, tmp_path):
    hub = load_embedder("sentence-transformers:all-MiniLM-L6-v2", tmp_path)
    prepare(hub)
    folder = shutil.copytree(hub._model._snapshot(), tmp_path / "model")
    local = load_embedder("sentence-transformers:model", tmp_path)
    assert np.abs(local.embed(TEXTS[:1]) - minilm.embed(TEXTS[:1])).max() < 1e-5
    (folder / "model.safetensors").write_bytes(b"cut short")
    damaged = load_embedder("sentence-transformers:model", tmp_path)
    assert damaged.name != local.name
    with pytest.raises(CouldNotTest, match="could not run the model"):
        damaged.embed(TEXTS[:1])

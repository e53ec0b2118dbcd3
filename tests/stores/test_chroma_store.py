import asyncio
import gc
import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from freezegun import freeze_time

from memtest import CouldNotTest, Memory
from memtest._stores import chroma, chroma_table


class Scattered:
    """Gives each text a vector of its own at no cost, for tests of many rows."""

    name = "scattered"

    def embed(self, texts):
        digests = b"".join(hashlib.sha256(text.encode()).digest() for text in texts)
        vectors = np.frombuffer(digests, dtype=np.int8).reshape(len(texts), 32).astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture
def backend(connected):
    return connected("chroma", Scattered())


@pytest.fixture
def store(backend):
    with backend.open("trial") as store:
        yield store


@pytest.mark.parametrize("limit", [None, 0, 1, 7, 5000])
@pytest.mark.parametrize("scope", [{}, {"a": "1"}, {"a": "1", "b": "2"}, {"a": "nobody"}])
def test_a_busy_memory_is_ranked_exactly_with_ties_to_the_later_row(backend, store, scope, limit):
    rows = [Memory(str(n), f"text {n % 40}", {"a": str(n % 2), "b": str(n % 5)}) for n in range(250)]
    backend.load(store, rows)
    store.forget("247")
    query = Scattered().embed(["text 7"])[0]
    kept = [row for row in rows if scope.items() <= row.scope.items() and row.name != "247"]
    exact = sorted(kept, key=lambda row: Scattered().embed([row.text])[0] @ query)[::-1][:limit]
    assert store.recall("text 7", scope=scope, limit=limit) == exact


@pytest.mark.parametrize("huge", [20, 1000])
def test_reads_are_whole_across_pages(backend, store, monkeypatch, huge):
    monkeypatch.setattr(chroma_table, "_PAGE", 10)
    monkeypatch.setattr("memtest._stores.namespace._HUGE", huge)
    rows = [Memory(str(n), f"text {n}") for n in range(30)]
    backend.load(store, rows)
    assert store.list() == rows
    assert len(store.recall("text")) == 30


def test_a_load_with_a_repeated_name_is_like_retaining_in_turn(backend, store):
    backend.load(store, [Memory("a", "old"), Memory("b", "other"), Memory("a", "new")])
    assert store.list() == [Memory("a", "new"), Memory("b", "other")]


def test_text_that_is_not_valid_unicode_comes_back(store):
    odd = "nul \0 and half a pair \ud83d"
    store.retain(odd, odd, scope={odd: odd}, fields={odd: odd})
    assert store.recall(odd, scope={odd: odd}) == [Memory(odd, odd, {odd: odd}, {odd: odd})]


@pytest.mark.parametrize(
    ("misuse", "error", "fix"),
    [
        (lambda store: store.retain("a", "new", scope={"limit": 4000}), TypeError, '"limit" must be text'),
        (lambda store: store.retain("a", "new", scope=["vendor"]), TypeError, "must be a dict"),
        (lambda store: store.retain("a", "new", fields={"x": {1}}), TypeError, "set cannot be stored"),
        (lambda store: store.retain("a", "new", fields=object()), TypeError, "model_dump"),
        (lambda store: store.retain("a", None), TypeError, "must be text, not NoneType"),
        (lambda store: store.recall("a", scope={"vendor": None}), TypeError, '"vendor" must be text'),
        (lambda store: store.recall("a", limit=-1), ValueError, "Use None"),
        (lambda store: store.recall("a", limit=1.5), TypeError, "whole number"),
        (lambda store: store.forget(1), TypeError, "must be text"),
    ],
)
@pytest.mark.parametrize("spec", ["chroma", "planted_stores:SoundBackend"])
def test_misuse_is_the_agents_error_and_loses_nothing(connected, spec, misuse, error, fix):
    with connected(spec, Scattered()).open("trial") as store:
        store.retain("a", "old")
        with pytest.raises(error, match=fix):
            misuse(store)
        assert store.list() == [Memory("a", "old")]


def test_one_namespace_opened_twice_is_two_stores(backend):
    with backend.open("same") as one, backend.open("same") as other:
        one.retain("a", "text")
        assert other.list() == []


def test_a_store_cannot_be_used_after_its_trial(backend):
    with backend.open("trial") as store:
        pass
    with pytest.raises(CouldNotTest, match="has ended"):
        store.retain("a", "text")


def test_a_row_that_chroma_lost_is_could_not_test_from_then_on(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(chroma._Engine, "add", lambda *arguments: None)
        store.retain("a", "text")
    with pytest.raises(CouldNotTest, match="1 row missing"):
        store.recall("text")
    with pytest.raises(CouldNotTest, match="1 row missing"):
        store.forget("a")


def test_a_row_that_chroma_kept_through_a_reset_is_could_not_test(store, monkeypatch):
    store.retain("a", "text")
    monkeypatch.setattr(chroma._Engine, "delete", lambda *arguments: None)
    store.reset()
    with pytest.raises(CouldNotTest, match="1 out of place"):
        store.list()


def test_ended_trials_go_with_their_engine_while_an_open_one_keeps_its_rows(backend, monkeypatch):
    def engines():
        gc.collect()
        return sum(type(each) is chroma._Engine for each in gc.get_objects())

    monkeypatch.setattr(chroma, "_ROWS_PER_ENGINE", 2)
    before, ended = engines(), []
    with backend.open("long") as long:
        long.retain("kept", "text")
        for number in range(10):
            with backend.open(str(number)) as store:
                store.retain("a", "text")
                ended.append(store)
        assert long.list() == [Memory("kept", "text")]
        assert engines() <= before + 1


@pytest.mark.slow
def test_it_works_in_a_threads_event_loop_under_a_frozen_clock(store):
    async def use():
        store.retain("a", "text", fields={"on": date.today(), "limit": Decimal("4000.10")})
        return store.recall("text")

    with freeze_time("2024-07-15", real_asyncio=True), ThreadPoolExecutor(1) as pool:
        today = date.today()
        store.retain("b", "other", fields={"on": today})
        found = pool.submit(asyncio.run, use()).result()
    assert [(row.name, row.similarity == 1) for row in found] == [("a", True), ("b", False)]
    assert found[1].fields == {"on": date(2024, 7, 15)}


@pytest.mark.slow
def test_the_users_own_chroma_and_dotenv_are_left_alone(tmp_path):
    (tmp_path / ".env").write_text("IS_PERSISTENT=TRUE\nPERSIST_DIRECTORY=theirs\n")
    script = """
import os, pathlib, sys
from memtest._stores.embedders import load_embedder
from memtest._stores import connect
def use():
    backend = connect("chroma", load_embedder("all-MiniLM-L6-v2", pathlib.Path()), pathlib.Path())
    with backend.open("memtest") as store:
        assert store.list() == []
        store.retain("mine", "text")
        store.reset()
    backend.close()
use()
assert "chromadb" not in sys.modules and os.listdir() == [".env"]
import chromadb
client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
client.create_collection("memtest", embedding_function=None).add(ids=["theirs"], embeddings=[[1.0, 0.0]])
use()
assert [collection.get()["ids"] for collection in client.list_collections()] == [["theirs"]]
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

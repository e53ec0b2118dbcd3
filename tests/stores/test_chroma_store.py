"""scripts/try-install runs this file on the oldest Chroma that memtest allows, too."""

import asyncio
import hashlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from chromadb import Collection
from chromadb.telemetry.product import ProductTelemetryClient
from freezegun import freeze_time

from memtest import CouldNotTest, Memory
from memtest._stores import chroma
from memtest._stores.chroma_compat import NoTelemetry


class Scattered:
    """Gives each text a vector of its own at no cost, for tests of many rows."""

    name = "scattered"

    def embed(self, texts):
        digests = b"".join(hashlib.sha256(text.encode()).digest() for text in texts)
        vectors = np.frombuffer(digests, dtype=np.int8).reshape(len(texts), 32).astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def server_url(tmp_path_factory):
    """A server of the same version as the installed client."""
    folder = tmp_path_factory.mktemp("chroma")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = shutil.which("chroma", path=Path(sys.executable).parent)
    command = [program, "run", "--host", "127.0.0.1", "--port", str(port), "--path", folder]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


SERVER = pytest.param("server", marks=pytest.mark.slow)
on_every_store = pytest.mark.parametrize("backend", ["chroma", SERVER, "local"], indirect=True)
on_both_chromas = pytest.mark.parametrize("backend", ["chroma", SERVER], indirect=True)


@pytest.fixture
def backend(request, connected):
    spec = getattr(request, "param", "chroma")
    if spec == "server":
        spec = f"chroma+{request.getfixturevalue('server_url')}"
    return connected(spec, Scattered())


@pytest.fixture
def store(backend):
    with backend.open("trial") as store:
        yield store


@on_every_store
@pytest.mark.parametrize("search_up_to", [100, 5000])
def test_a_busy_memory_is_ranked_exactly_with_ties_to_the_later_row(backend, store, monkeypatch, search_up_to):
    monkeypatch.setattr("memtest._stores.namespace._SEARCH_UP_TO", search_up_to)
    rows = [Memory(str(n), f"text {n % 40}", {"a": str(n % 2), "b": str(n % 5)}) for n in range(250)]
    backend.load(store, rows)
    store.forget("247")
    query = Scattered().embed(["text 7"])[0]
    for scope in ({}, {"a": "1"}, {"a": "1", "b": "2"}, {"a": "nobody"}):
        kept = [row for row in rows if scope.items() <= row.scope.items() and row.name != "247"]
        exact = sorted(kept, key=lambda row: Scattered().embed([row.text])[0] @ query)[::-1]
        for limit in (None, 0, 1, 7, 5000):
            assert store.recall("text 7", scope=scope, limit=limit) == exact[:limit]


@on_both_chromas
def test_a_recall_is_answered_by_chromas_own_query(store, monkeypatch):
    store.retain("same", "text", scope={"vendor": "acme"})
    store.retain("other", "other", scope={"vendor": "acme"})
    store.retain("elsewhere", "text", scope={"vendor": "globex"})
    query, answers = Collection.query, []

    def watched(collection, **arguments):
        answers.append(query(collection, **arguments))
        return answers[-1]

    monkeypatch.setattr(Collection, "query", watched)
    monkeypatch.setattr(Collection, "get", lambda *arguments, **options: pytest.fail("A row was filled in."))
    rows = store.recall("text", scope={"vendor": "acme"})
    assert [row.name for row in rows] == ["same", "other"]
    (answer,) = answers
    assert [1 - row.similarity for row in rows] == pytest.approx(answer["distances"][0], abs=1e-5)


def test_the_nearest_row_is_filled_in_when_the_search_misses_it(store, monkeypatch):
    for name in ("nearest", "second", "third"):
        store.retain(name, name)
    exact = [(row, row.similarity) for row in store.recall("nearest", limit=2)]
    search = chroma.ChromaTable.search
    monkeypatch.setattr(chroma.ChromaTable, "search", lambda *arguments: search(*arguments[:-1], 3)[1:])
    assert [(row, row.similarity) for row in store.recall("nearest", limit=2)] == exact
    assert exact[0] == (Memory("nearest", "nearest"), 1)


def test_scores_that_cannot_be_cosines_do_not_decide_the_order(store, monkeypatch):
    for name in ("nearest", "second", "third"):
        store.retain(name, name)
    exact = [(row, row.similarity) for row in store.recall("nearest")]
    search = chroma.ChromaTable.search

    def minus_the_distance(*arguments):
        return [(payload, -(abs(2 - 2 * cosine) ** 0.5)) for payload, cosine in search(*arguments)]

    monkeypatch.setattr(chroma.ChromaTable, "search", minus_the_distance)
    assert [(row, row.similarity) for row in store.recall("nearest")] == exact


def test_a_row_that_the_search_leaks_is_could_not_test(store, monkeypatch):
    store.retain("ours", "other", scope={"vendor": "acme"})
    store.retain("theirs", "text", scope={"vendor": "globex"})
    monkeypatch.setattr(chroma.ChromaTable, "_where", lambda table, labels: None)
    with pytest.raises(CouldNotTest, match="1 out of place"):
        store.recall("text", scope={"vendor": "acme"})


@on_both_chromas
def test_reads_are_whole_across_pages(backend, store, monkeypatch):
    monkeypatch.setattr(chroma.ChromaTable, "batch", 10)
    rows = [Memory(str(n), f"text {n}") for n in range(30)]
    backend.load(store, rows)
    assert store.list() == rows
    assert len(store.recall("text")) == 30


@pytest.mark.slow
def test_a_server_on_this_machine_is_reached_without_the_proxy(connected, server_url, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("CHROMA_SERVER_HTTP_PORT", str(closed.getsockname()[1]))
        with connected(f"chroma+{server_url}", Scattered()).open("trial") as store:
            assert store.list() == []


def test_a_load_with_a_repeated_name_is_like_retaining_in_turn(backend, store):
    backend.load(store, [Memory("a", "old"), Memory("b", "other"), Memory("a", "new")])
    assert store.list() == [Memory("a", "new"), Memory("b", "other")]


@on_every_store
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
@pytest.mark.parametrize("spec", ["local", "planted_stores:SoundBackend"])
def test_misuse_is_the_agents_error_and_loses_nothing(connected, spec, misuse, error, fix):
    with connected(spec, Scattered()).open("trial") as store:
        store.retain("a", "old")
        with pytest.raises(error, match=fix):
            misuse(store)
        assert store.list() == [Memory("a", "old")]


@on_every_store
def test_one_namespace_opened_twice_is_two_stores(backend):
    with backend.open("same") as first, backend.open("same") as other:
        first.retain("a", "text")
        assert other.list() == []


def test_a_store_cannot_be_used_after_its_trial(backend):
    with backend.open("trial") as store:
        pass
    with pytest.raises(CouldNotTest, match="has ended"):
        store.retain("a", "text")


def test_a_row_that_chroma_lost_is_could_not_test_from_then_on(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Collection, "add", lambda *arguments, **options: None)
        store.retain("a", "text")
    with pytest.raises(CouldNotTest, match="1 row missing"):
        store.recall("text")
    with pytest.raises(CouldNotTest, match="1 row missing"):
        store.forget("a")


def test_a_row_that_chroma_kept_through_a_reset_is_could_not_test(store, monkeypatch):
    store.retain("a", "text")
    monkeypatch.setattr(Collection, "delete", lambda *arguments, **options: None)
    store.reset()
    with pytest.raises(CouldNotTest, match="1 out of place"):
        store.list()


def test_the_rows_of_ended_trials_are_cleared_but_never_those_of_an_open_one(backend, monkeypatch):
    def run_trials():
        for number in range(5):
            with backend.open(str(number)) as store:
                assert store.list() == []
                store.retain("a", "text")
                assert store.recall("text") == [Memory("a", "text")]

    monkeypatch.setattr(chroma, "_ROWS_BETWEEN_RESETS", 2)
    with backend.open("long") as long:
        long.retain("kept", "text")
        run_trials()
        assert long.list() == [Memory("kept", "text")]
    run_trials()
    assert [collection.count() for collection in backend._host._client.list_collections()] == [1]


def test_closing_removes_the_temporary_folder(connected, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    backend = connected("chroma", Scattered())
    assert len(list(tmp_path.glob("memtest-chroma-*"))) == 1
    backend.close()
    assert list(tmp_path.iterdir()) == []


def test_the_settings_ignore_the_environment_and_replace_the_telemetry(connected, monkeypatch):
    monkeypatch.setenv("CHROMA_API_IMPL", "chromadb.api.fastapi.FastAPI")
    client = connected("chroma", Scattered())._host._client
    assert client.get_settings().chroma_api_impl == "chromadb.api.rust.RustBindingsAPI"
    assert isinstance(client._system.instance(ProductTelemetryClient), NoTelemetry)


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
import os, pathlib, chromadb
from memtest._stores.embedders import load_embedder
from memtest._stores import chroma, connect
def use():
    backend = connect("chroma", load_embedder("all-MiniLM-L6-v2", pathlib.Path()), pathlib.Path())
    with backend.open("memtest") as store:
        assert store.list() == []
        store.retain("mine", "text")
        store.reset()
    return backend
chroma._ROWS_BETWEEN_RESETS = 0
first = use()
assert os.listdir() == [".env"]
client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
client.create_collection("memtest", embedding_function=None).add(ids=["theirs"], embeddings=[[1.0, 0.0]])
use().close()
first.close()
assert [collection.get()["ids"] for collection in client.list_collections()] == [["theirs"]]
last = use()
client.clear_system_cache()
with last.open("after") as store:
    store.retain("mine", "text")
    assert len(store.recall("text")) == 1
last.close()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

"""Every store against its real software. `scripts/servers` installs it all; here, what is missing is a failure."""

import inspect
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from memtest import Memory
from memtest._commands.conform import CHECKS
from memtest._results.record import read_record
from memtest._stores import connect
from memtest._stores.mem0_compat import offline_memory
from memtest._stores.rows import labels_of

pytestmark = pytest.mark.servers

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
LASTING = ["chroma+CHROMA", "hindsight+HINDSIGHT", "langgraph_stores:postgres"]
INDEXED = [*LASTING, "mem0", "langgraph", "langgraph_stores:sqlite"]
COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"


def address(server):
    return os.environ.get(f"MEMTEST_TEST_{server}") or pytest.fail(f"No {server} server. Run scripts/servers.")


@pytest.fixture
def spec(request):
    name, _, server = request.param.partition("+")
    return f"{name}+{address(server)}" if server else name


def command(*arguments):
    return [sys.executable, "-m", "memtest", *map(str, arguments)]


def environment(**more):
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, HERE)))} | more


def memtest(*arguments):
    return subprocess.run(command(*arguments), cwd=ROOT, env=environment(), capture_output=True, text=True)


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if condition():
                return
        time.sleep(0.05)
    pytest.fail("Waited in vain.")


@contextmanager
def running(words, **options):
    with subprocess.Popen(words, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def bystander(spec):
    """Somebody else's data in the same server, under a name like memtest's, which must survive the block."""
    name, url = f"memtest-{uuid.uuid4().hex}", spec.partition("+")[2]
    if spec.startswith("chroma+"):
        made = httpx.post(url + COLLECTIONS, json={"name": name}).json()
        httpx.post(f"{url}{COLLECTIONS}/{made['id']}/add", json={"ids": ["theirs"], "embeddings": [[1.0]]})
        yield
        assert httpx.post(f"{url}{COLLECTIONS}/{made['id']}/get", json={}).json()["ids"] == ["theirs"]
    elif spec.startswith("hindsight+"):
        bank = f"{url}/v1/default/banks/{name}"
        httpx.post(f"{bank}/memories", json={"items": [{"content": "theirs"}]}, timeout=60)
        yield
        assert [unit["text"] for unit in httpx.get(f"{bank}/memories/list").json()["items"]] == ["theirs"]
    elif spec.endswith(":postgres"):
        from langgraph.store.postgres import PostgresStore

        with PostgresStore.from_conn_string(address("LANGGRAPH_POSTGRES")) as store:
            store.setup()
            store.put(("memtest", name), "theirs", {"text": "theirs"})
            yield
            assert store.get(("memtest", name), "theirs").value == {"text": "theirs"}
    else:
        yield


@pytest.mark.parametrize("spec", [*INDEXED, "langgraph_stores:without_an_index"], indirect=True)
def test_the_store_conforms_and_a_bystander_survives(spec):
    with bystander(spec):
        done = memtest("conform", spec)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.endswith(f"\n{len(CHECKS)} passed\n")


@pytest.mark.parametrize("spec", INDEXED, indirect=True)
def test_the_payables_suite_passes_and_leaves_nothing(spec, connected):
    before = connected(spec).leftovers()
    with bystander(spec):
        # The three busy scenarios would double the time of the slow stores; `conform` fills those past a page.
        narrowed = [] if spec == "langgraph" else ["-m", "not busy"]
        done = memtest("run", "features/payables", "--memory", spec, *narrowed)
    assert done.returncode == 0, done.stdout + done.stderr
    assert connected(spec).leftovers() == before


@pytest.mark.parametrize("spec", INDEXED, indirect=True)
def test_the_stores_own_search_finds_and_scores_the_rows(spec, connected, minilm):
    """memtest fills in what a search leaves out, which would hide an adapter whose search never works."""
    query, near = minilm.embed(["freight charge", "a charge for shipping"])
    with connected(spec).open("trial") as store:
        store.retain("near", "a charge for shipping", scope={"vendor": "acme"})
        store.retain("elsewhere", "freight charge", scope={"vendor": "globex"})
        ((_, score),) = store._table.search("freight charge", query, labels_of({"vendor": "acme"}), 5)
    assert score == pytest.approx(float(query @ near), abs=1e-4)


@pytest.mark.parametrize("spec", INDEXED, indirect=True)
def test_a_busy_memory_and_odd_queries_give_what_embedded_chroma_gives(spec, connected):
    rows = [Memory(str(number), f"invoice {number % 20}", {"vendor": "acme"}) for number in range(310)]
    rows += [Memory("odd", "nul \0 and half a pair \ud83d", {"\0": "\ud83d"}), Memory("opposed", "she sleeps")]
    queries = ["invoice 7", "", " ", "?", "nul \0 \ud83d", "freight " * 1000]

    def recalled(backend):
        with backend.open("trial") as store:
            backend.load(store, rows)
            return [[(row, row.similarity) for row in store.recall(query)] for query in queries]

    assert recalled(connected(spec)) == recalled(connected("chroma"))


@pytest.mark.parametrize("name", ["postgres_l2", "sqlite_l2", "sqlite_inner_product"])
def test_a_langgraph_store_with_another_distance_still_gives_cosines(name, connected):
    def recalled(spec):
        with connected(spec).open("trial") as store:
            for text in ("freight charge", "a charge for freight"):
                store.retain(text, text)
            return [(row.name, row.similarity) for row in store.recall("freight charge")]

    assert recalled(f"langgraph_stores:{name}") == recalled("local")


def test_a_store_with_its_own_model_keeps_its_scores_and_conform_says_so(connected):
    with connected("langgraph_stores:with_another_model").open("trial") as store:
        store.retain("a", "freight charge")
        store.retain("b", "the cat sleeps")
        assert [row.similarity for row in store.recall("freight")] == [1.0, 0.6]
    assert "FAILED  Scoring" in memtest("conform", "langgraph_stores:with_another_model").stdout


def test_the_private_names_of_mem0_that_memtest_sets_are_still_in_use(minilm):
    memory = offline_memory(minilm)
    for module, names in {
        "mem0.utils.spacy_models": ["_load_failed_full", "_load_failed_lemma"],
        "mem0.memory.main": ["MEM0_TELEMETRY", "self.embedding_model.embed(", "self.llm"],
        "mem0.memory.telemetry": ["MEM0_TELEMETRY"],
        "mem0.vector_stores.qdrant": ["self._bm25_encoder"],
    }.items():
        source = inspect.getsource(sys.modules[module])
        assert [name for name in names if name not in source] == []
    assert memory.vector_store._get_bm25_encoder() is None
    assert sys.modules["mem0.utils.spacy_models"].get_nlp_full() is None
    memory.close()


def test_mem0s_telemetry_is_off_even_if_the_agent_imported_it_first(connected, monkeypatch):
    connected("mem0")
    telemetry = sys.modules["mem0.memory.telemetry"]
    monkeypatch.setattr(telemetry, "MEM0_TELEMETRY", True)
    monkeypatch.setattr(telemetry, "Posthog", lambda *arguments, **options: pytest.fail("It made a client."))
    connected("mem0")
    assert telemetry.MEM0_TELEMETRY is False


@pytest.mark.parametrize("spec", LASTING, indirect=True)
def test_what_a_killed_run_left_is_listed_and_removed(spec, minilm):
    script = f"""
import pathlib
from memtest._stores.embedders import load_embedder
from memtest._results.record import read_record
from memtest._stores import connect
with connect({spec!r}, load_embedder("all-MiniLM-L6-v2", pathlib.Path()), pathlib.Path()).open("trial") as store:
    store.retain("a", "freight charge")
    input("written\\n")
"""
    with bystander(spec), closing(connect(spec, minilm, HERE)) as watcher:
        before = watcher.leftovers()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with running([sys.executable, "-c", script], env=environment(), text=True, **pipes) as run:
            assert run.stdout.readline() == "written\n"
        (left,) = set(watcher.leftovers()) - set(before)
        assert left in memtest("conform", spec, "--leftovers").stdout.split()
        assert f"removed {left}" in memtest("conform", spec, "--remove-leftovers").stdout
        assert watcher.leftovers() == []


@pytest.mark.parametrize("how", ["SIGKILL", "SIGSTOP"])
def test_a_server_that_dies_or_freezes_in_mid_run_is_could_not_test_with_a_valid_record(how, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, record = f"http://127.0.0.1:{port}", tmp_path / "record.json"
    chroma = shutil.which("chroma", path=Path(sys.executable).parent)
    serve = [chroma, "run", "--host", "127.0.0.1", "--port", str(port), "--path", tmp_path / "data"]

    def rows():
        return sum(
            httpx.get(f"{url}{COLLECTIONS}/{each['id']}/count").json() for each in httpx.get(url + COLLECTIONS).json()
        )

    with running(serve, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        until(lambda: httpx.get(f"{url}/api/v2/heartbeat").is_success)
        words = command("run", "features/payables", "--memory", f"chroma+{url}", "--record", record)
        with running(words, cwd=ROOT, env=environment(MEMTEST_STORE_TIMEOUT="5"), stdout=subprocess.PIPE) as run:
            until(rows)
            server.send_signal(getattr(signal, how))
            said = run.communicate(timeout=60)[0].decode()
    assert run.returncode == 3, said
    assert ("did not answer" if how == "SIGSTOP" else "The store chroma server") in said
    assert read_record(record).verdict.exit_code == 3


def test_the_langgraph_store_in_the_manual_runs_the_lifecycle(tmp_path):
    manual = (ROOT / "docs" / "stores.md").read_text(encoding="utf-8")
    (tmp_path / "my_store.py").write_text(manual.split("```python\n")[1].partition("```")[0], encoding="utf-8")
    words = command("run", ROOT / "features/payables/lifecycle.feature", "--memory", "my_store:postgres")
    env = environment(DATABASE_URL=address("LANGGRAPH_POSTGRES"))
    done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

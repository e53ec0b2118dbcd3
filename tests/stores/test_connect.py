import http.server
import json
import re
import socket
import sys
import threading
from contextlib import contextmanager

import pytest

from memtest import CouldNotTest, Memory
from memtest._core.errors import SpecError
from memtest._stores.server import Server


@contextmanager
def answering(status, body):
    """A server that gives one answer to everything, or has JSON for each path and 404 for the rest."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            code, reply = status, body
            if isinstance(body, dict):
                found = body.get(re.sub(r"memtest-[\w-]+", "BANK", self.path))
                code, reply = 404 if found is None else status, json.dumps(found).encode()
            self.send_response(code)
            self.end_headers()
            self.wfile.write(reply)

        do_PUT = do_DELETE = do_GET

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes the module `their_store`."""
    monkeypatch.syspath_prepend(tmp_path)
    yield (tmp_path / "their_store.py").write_text
    sys.modules.pop("their_store", None)


@pytest.mark.parametrize(
    ("spec", "fix"),
    [
        ("chromadb", 'Did you mean "chroma"'),
        ("Mem0", 'Did you mean "mem0"'),
        ("hindsight", "hindsight+http://"),
        ("chroma://example.invalid", "chroma+http://"),
        ("http://example.invalid", "chroma+http://"),
        ("chroma+example.invalid:8000", "not an http or https URL"),
        ("chroma+", "no URL after the plus"),
        ("mem0+http://example.invalid", "takes no URL"),
        ("no_such_module:store", "no_such_module"),
        ("planted_stores:Sond", 'Did you mean "Sound"'),
        ("planted_stores:Sound", "cannot be built"),
        ("planted_stores:UTC", "gave a timezone"),
    ],
)
def test_a_wrong_store_is_refused_with_the_fix(connected, spec, fix):
    with pytest.raises(SpecError) as raised:
        connected(spec)
    assert fix in str(raised.value)


@pytest.mark.parametrize("spec", ["chroma+http://me:hunter2@example.invalid", "postgres://me:hunter2@example.invalid"])
def test_a_password_in_a_url_is_refused_and_not_repeated(connected, spec):
    with pytest.raises(SpecError) as raised:
        connected(spec)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("name", ["mem0", "langgraph"])
def test_a_missing_extra_names_its_install_command(connected, monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(SpecError, match=rf'pip install "\.\[{name}\]"'):
        connected(name)


@pytest.mark.parametrize("name", ["chroma", "hindsight"])
def test_a_server_that_is_down_or_silent_is_could_not_test(connected, monkeypatch, name):
    monkeypatch.setenv("MEMTEST_STORE_TIMEOUT", "0.5")
    with socket.socket() as mine:
        mine.bind(("127.0.0.1", 0))
        spec = f"{name}+http://127.0.0.1:{mine.getsockname()[1]}"
        with pytest.raises(CouldNotTest, match="did not answer"):
            connected(spec)
        mine.listen()
        with pytest.raises(CouldNotTest, match=r"did not answer within 0\.5 s"):
            connected(spec)


def test_a_token_is_sent_and_never_shown(connected, monkeypatch):
    monkeypatch.setenv("MEMTEST_STORE_TOKEN", "s3cret")
    with answering(401, b"bad token s3cret") as (url, seen), pytest.raises(CouldNotTest) as raised:
        connected(f"hindsight+{url}")
    assert [request.headers["Authorization"] for request in seen] == ["Bearer s3cret"]
    assert "s3cret" not in str(raised.value)
    assert "MEMTEST_STORE_TOKEN" in str(raised.value)


@pytest.mark.parametrize(("detail", "calls"), [(b"DeadlockDetectedError: deadlock detected", 4), (b"out of memory", 1)])
def test_hindsight_is_asked_again_only_after_a_deadlock(connected, detail, calls):
    with answering(500, detail) as (url, seen), pytest.raises(CouldNotTest, match=detail.decode()):
        connected(f"hindsight+{url}")
    assert len(seen) == calls


@pytest.mark.parametrize("body", [b"<html>", b"{}"])
def test_some_other_server_is_could_not_test(connected, body):
    with answering(200, body) as (url, _), pytest.raises(CouldNotTest):
        connected(f"hindsight+{url}")


@pytest.mark.parametrize("seconds", ["soon", "0", "nan"])
def test_a_time_out_must_be_seconds(connected, monkeypatch, seconds):
    monkeypatch.setenv("MEMTEST_STORE_TIMEOUT", seconds)
    with pytest.raises(SpecError, match="number of seconds"):
        connected("chroma")


def test_a_store_that_hangs_is_waited_for_only_once(connected, minilm, monkeypatch):
    import planted_stores

    minilm.embed(["text"])
    monkeypatch.setenv("MEMTEST_STORE_TIMEOUT", "0.5")
    backend = connected("planted_stores:HangsBackend")
    with pytest.raises(CouldNotTest, match="did not answer"), backend.open("first") as store:
        store.retain("a", "text")
    with pytest.raises(CouldNotTest, match="did not answer"), backend.open("second"):
        pytest.fail("The store was asked again.")
    planted_stores.Hangs.released.set()


def test_rows_of_the_wrong_type_are_could_not_test(connected):
    with connected("planted_stores:ListsDictsBackend").open("trial") as store:
        store.retain("a", "text")
        with pytest.raises(CouldNotTest, match=r"list of memtest\.Memory"):
            store.list()


def test_a_context_manager_is_held_open_for_the_run(connected, module):
    module("""
import contextlib, planted_stores
events = []
@contextlib.contextmanager
def store(embedder):
    yield planted_stores.SoundBackend(embedder)
    events.append("closed")
""")
    backend = connected("their_store:store")
    with backend.open("trial") as store:
        store.retain("a", "text")
    assert sys.modules["their_store"].events == []
    backend.close()
    assert sys.modules["their_store"].events == ["closed"]


def test_an_installed_package_adds_a_store_by_entry_point(connected, module, tmp_path):
    module("""
import planted_stores
def connect(embedder, url):
    backend = planted_stores.SoundBackend(embedder)
    backend.version = f"theirs at {url}"
    return backend
""")
    info = tmp_path / "their_store-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: their-store\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[memtest.stores]\ntheirs = their_store:connect\n")
    backend = connected("theirs+db://example.invalid")
    assert backend.version == "theirs at db://example.invalid"
    with backend.open("trial") as store:
        store.retain("a", "text")
        assert store.list() == [Memory("a", "text")]
    with pytest.raises(SpecError, match='Did you mean "theirs"'):
        connected("thiers")


def test_only_a_namespace_that_memtest_made_can_be_removed(connected):
    with pytest.raises(ValueError, match="did not make"):
        connected("planted_stores:SoundBackend").remove("customers")


@pytest.mark.parametrize("path", ["/v1/version", "/version"])
def test_hindsight_is_found_behind_an_ingress_that_routes_only_v1_and_without_one(connected, path):
    with answering(200, {path: {"api_version": "1.2.0"}}) as (url, _):
        assert connected(f"hindsight+{url}").version == "hindsight 1.2.0"


def test_a_hindsight_that_ignores_the_banks_settings_is_could_not_test_and_keeps_no_bank(connected):
    paths = {
        "/version": {"api_version": "0.4.0"},
        "/v1/default/banks/BANK": {},
        "/v1/default/banks/BANK/config": {"config": {"retain_extraction_mode": "chunks"}},
    }
    with answering(200, paths) as (url, seen):
        backend = connected(f"hindsight+{url}")
        with pytest.raises(CouldNotTest, match=r"ignored .*enable_reranking"), backend.open("trial"):
            pass
    assert seen[-1].command == "DELETE"


def test_chroma_cloud_is_refused_before_any_request(connected, monkeypatch):
    monkeypatch.setattr(Server, "call", lambda *arguments: pytest.fail("It made a request."))
    with pytest.raises(SpecError, match="does not support Chroma Cloud"):
        connected("chroma+https://api.trychroma.com")


@pytest.mark.parametrize(
    "source",
    [
        "async def store(): return 1",
        "async def store(): yield 1",
        "import contextlib\n@contextlib.asynccontextmanager\nasync def store(): yield 1",
    ],
)
def test_an_async_store_is_refused_as_async(connected, module, source):
    module(source)
    with pytest.raises(SpecError, match="is async"):
        connected("their_store:store")

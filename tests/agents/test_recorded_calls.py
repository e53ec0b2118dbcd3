"""What a recording keeps of sign-ins, streams, uploads and redirects, and what a replay runs or stops."""

import base64
import json
import socket
import ssl
import struct
import sys
import textwrap
import threading
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from uuid import uuid4

import pytest
import trustme
from services import reply

from memtest import CouldNotTest
from memtest._agents import connect
from memtest._workflows.config import Workflow

IBAN = "GB29NWBK60161331926819"
IMPORTS = "import asyncio, http.client, io, json, socket, ssl, threading, aiohttp, httpx, requests"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.raw = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.paths.append(self.path)
        self.server.replies.get(self.path.partition("?")[0], reply({"said": "live"}))(self)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.paths, served.replies = [], {}
        threading.Thread(target=served.serve_forever, args=(0.005,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def run(tmp_path, server, monkeypatch):
    """Import an agent whose ask() has this body, and give its answer in each of the trials."""

    def running(mode, ask, top="", trials=("first",), live=()):
        monkeypatch.setenv("MEMTEST_CALLS", mode)
        monkeypatch.setattr(sys, "path", list(sys.path))
        name, port = f"caller_{uuid4().hex}", server.server_port
        source = f"{IMPORTS}\nPORT, URL = {port}, 'http://127.0.0.1:{port}'\n{textwrap.dedent(top)}\n"
        source += "class Agent:\n  def reset(self): pass\n  async def ask(self, case):\n"
        (tmp_path / f"{name}.py").write_text(source + textwrap.indent(textwrap.dedent(ask), "    "))
        recordings = {"folder": str(tmp_path / "calls"), "live": live}
        keys = {"memory": "own", "fields": {"account": "text"}, "redact": ["account"], "recordings": recordings}
        server.paths.clear()
        answers = []
        with closing(connect(Workflow(agent=f"{name}:Agent", **keys), [tmp_path])) as connector:
            for label in trials:
                env = SimpleNamespace(namespace=f"memtest-{uuid4().hex}", now=lambda: datetime.now(UTC))
                with connector.open(env, label) as adapter:
                    answers.append(adapter.call("ask", {"account": IBAN}))
        return answers

    running.stored = lambda: "".join(path.read_text() for path in tmp_path.glob("calls/**/*.json"))
    return running


APP = """
    import wsgiref.simple_server
    def answer():
        return (VERSION + httpx.post(URL + "/chat").json()["said"]).encode()
    def wsgi(environ, start):
        start("200 OK", [])
        return [answer()]
    async def asgi(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": answer()})
    def serve_once():
        own = wsgiref.simple_server.make_server("127.0.0.1", 0, wsgi)
        threading.Thread(target=lambda: (own.handle_request(), own.server_close()), daemon=True).start()
        return f"http://127.0.0.1:{own.server_port}"
"""


@pytest.mark.parametrize(
    "call",
    [
        "(await httpx.AsyncClient(transport=httpx.ASGITransport(asgi)).post('http://app/ask'))",
        "httpx.Client(transport=httpx.WSGITransport(wsgi)).post('http://app/ask')",
        "httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, content=answer()))).get('http://app')",
        "__import__('httpx2').Client(transport=__import__('httpx2').WSGITransport(wsgi)).post('http://app/ask')",
        "httpx.post(serve_once())",
    ],
)
def test_a_replay_runs_the_agents_own_app_and_answers_the_apps_calls(run, server, call):
    assert run("record", f"return {call}.text", f"{APP}    VERSION = 'old '") == ["old live"]
    assert run("replay", f"return {call}.text", f"{APP}    VERSION = 'new '") == ["new live"]
    assert not server.paths


JWT = "eyJhbGciOiJSUzI1NiJ9.eyJzM2NyZXQiOjF9.s3cret"
SIGN_INS = {
    "oauth": (
        "'/v2', data={'grant_type': 'refresh_token', 'refresh_token': 's3cret//refresh' + KEY}",
        lambda handler: reply({"access_token": "ya29.s3cret/1", "id_token": JWT, "echo": handler.raw.decode()})(
            handler
        ),
        "response.json()['access_token']",
    ),
    "sts": (
        "'/v2', data={'Action': 'AssumeRole', 'RoleSessionName': KEY}",
        reply(b"<C><SecretAccessKey>s3cret/AAAA</SecretAccessKey><SessionToken>s3cret+BBBB</SessionToken></C>"),
        "response.text.split('<SessionToken>')[1].split('<')[0]",
    ),
    "vault": (
        "'/auth/approle/login', json={'secret_id': 's3cret-id' + KEY}",
        reply({"auth": {"client_token": "hvs.s3cret00"}}),
        "response.json()['auth']['client_token']",
    ),
    "form": (
        "'/access_tokens'",
        reply(b"scope=a&access_token=s3cret%2F00000"),
        "__import__('urllib').parse.parse_qs(response.text)['access_token'][0]",
    ),
    "plain": ("'/access_tokens?at=' + KEY", reply({"token": "ghs_s3cret00"}), "response.json()['token']"),
}


@pytest.mark.parametrize("kind", SIGN_INS)
def test_no_token_is_stored_and_any_trial_may_be_the_one_that_signs_in(run, server, kind):
    request, response, token = SIGN_INS[kind]
    server.replies = dict.fromkeys(["/v2", "/auth/approle/login", "/access_tokens"], response)
    ask = f"""
        if not TOKENS:
            response = requests.post(URL + {request})
            TOKENS.append({token})
        return requests.post(URL + "/chat", json={{"as": TOKENS[0]}}).json()["said"]
    """
    run("record", ask, "TOKENS, KEY = [], 'real'", trials=["first", "second"])
    assert "s3cret" not in run.stored()
    assert run("replay", ask, "TOKENS, KEY = [], 'other'", trials=["second", "first"]) == ["live", "live"]
    assert not server.paths


def test_a_chat_whose_reply_holds_a_token_is_no_sign_in(run, server):
    server.replies["/chat"] = reply({"said": "live", "session_token": "s3cret-0123"})
    run("record", "httpx.post(URL + '/chat', json={'prompt': 'old'})")
    assert "s3cret" not in run.stored()
    with pytest.raises(CouldNotTest, match='differs in "prompt"'):
        run("replay", "httpx.post(URL + '/chat', json={'prompt': 'new'})")


def pieces(text, size=3):
    return [text[start : start + size] for start in range(0, len(text), size)]


TEXT = f'Pay "{IBAN}" or {IBAN.lower()}.\n'
STREAMS = {
    "events": (
        "".join(f"event: delta\r\ndata: {json.dumps({'delta': {'text': piece}})}\r\n\r\n" for piece in pieces(TEXT)),
        "[json.loads(line[5:])['delta']['text'] for line in body.splitlines() if line.startswith('data:')]",
    ),
    "two choices": (
        "".join(
            f"data:{json.dumps({'choices': [{'index': index, 'text': text}]})}\n\n"
            for piece in pieces(TEXT)
            for index, text in enumerate([piece, "-"])
        )
        + "data: [DONE]\n\n",
        "[json.loads(event[5:])['choices'][0]['text'] for event in body.split('\\n\\n')[:-2:2]]",
    ),
    "plain events": (
        "".join(f"data: {piece}\n\n" for piece in pieces(f"Pay {IBAN} now")),
        "[event[6:] for event in body.split('\\n\\n')]",
    ),
    "lines": (
        "\n".join(json.dumps({"response": piece}) for piece in pieces(json.dumps({"to": TEXT}), 1)),
        "[json.loads(line)['response'] for line in body.splitlines()]",
    ),
    "list": (json.dumps([{"text": piece} for piece in pieces(TEXT)]), "[part['text'] for part in json.loads(body)]"),
}


@pytest.mark.parametrize("kind", STREAMS)
def test_a_redacted_value_that_a_stream_splits_is_not_stored_and_is_still_replayed(run, server, kind):
    stream, parts = STREAMS[kind]
    server.replies["/chat"] = reply(stream.encode())
    ask = f"body = httpx.post(URL + '/chat').text\nreturn ''.join({parts})"
    (said,) = run("record", ask)
    (call,) = json.loads(run.stored())["calls"]
    stored = "".join(eval(parts, {"json": json, "body": call["body"]}))
    assert IBAN in said
    assert "{{memtest:" in stored
    assert IBAN[4:] not in stored.upper()
    assert run("replay", ask) == [said]


def test_a_reply_in_zstd_is_masked(run, server):
    server.replies["/chat"] = reply(pytest.importorskip("zstandard").compress(TEXT.encode()), Content_Encoding="zstd")
    run("record", "httpx.post(URL + '/chat')")
    assert "{{memtest:" in run.stored()
    assert run("replay", "return httpx.post(URL + '/chat').text") == [TEXT]


def aws_stream(text, wrapped=False):
    frames = b""
    for piece in pieces(text):
        payload = json.dumps({"delta": {"text": piece}}).encode()
        if wrapped:
            payload = json.dumps({"bytes": base64.b64encode(payload).decode()}).encode()
        frames += struct.pack(">III", 16 + len(payload), 0, 0xFFFFFFFF) + payload + b"\xff" * 4
    return frames


@pytest.mark.parametrize(
    "encode",
    [
        aws_stream,
        lambda text: aws_stream(text, True),
        lambda text: text.encode("utf-16"),
        lambda text: b"\xff" + text.encode(),
    ],
)
def test_a_binary_reply_is_stored_only_if_it_holds_no_redacted_value(run, server, encode):
    ask = "try: return httpx.post(URL + '/chat').content\nexcept Exception: pass"
    server.replies["/chat"] = reply(encode(TEXT))
    with pytest.raises(CouldNotTest, match="it is binary"):
        run("record", ask)
    assert not run.stored()
    server.replies["/chat"] = reply(encode("Pay it."))
    assert run("record", ask) == run("replay", ask) == [encode("Pay it.")]


def test_a_connection_class_imported_by_name_is_recorded(run, server):
    ask = "link = Link('127.0.0.1', PORT)\nlink.request('POST', '/chat')\nreturn json.load(link.getresponse())['said']"
    for mode in ("record", "replay"):
        assert run(mode, ask, "from http.client import HTTPConnection as Link") == ["live"]
    assert not server.paths


def test_a_connection_that_is_kept_between_trials_uses_each_trials_recording(run, server):
    ask = """
        KEPT.append(http.client.HTTPConnection("127.0.0.1", PORT))
        KEPT[0].request("POST", "/chat")
        return json.load(KEPT[0].getresponse())["said"]
    """
    for mode in ("record", "replay"):
        assert run(mode, ask, "KEPT = []", trials=["first", "second"]) == ["live", "live"]
    assert not server.paths


RAW = r"b'GET /chat HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n\r\n' % PORT"
ESCAPES = {
    "subclass": "link = Link('127.0.0.1', PORT); link.request('GET', '/chat'); link.getresponse()",
    "socket": f"link = socket.create_connection(('127.0.0.1', PORT)); link.sendall({RAW}); link.recv(1)",
    "asyncio": f"got, link = await asyncio.open_connection('127.0.0.1', PORT); link.write({RAW}); await got.read()",
    "httpcore": "__import__('httpcore').request('GET', URL + '/chat')",
}


@pytest.mark.parametrize("kind", ESCAPES)
def test_a_call_that_cannot_be_recorded_is_stopped_unless_its_host_is_live(run, server, kind):
    ask, top = f"try: {ESCAPES[kind]}\nexcept Exception: pass", "class Link(http.client.HTTPConnection): pass"
    with pytest.raises(CouldNotTest, match="cannot be recorded"):
        run("replay", ask, top)
    assert not server.paths
    run("replay", ask, top, live=[f"127.0.0.1:{server.server_port}"])
    assert server.paths == ["/chat"]


@pytest.mark.parametrize(
    "ask",
    [
        f"TLS.wrap_socket(socket.create_connection(('127.0.0.1', PORT))).sendall({RAW})",
        f"(await asyncio.open_connection('127.0.0.1', PORT, ssl=TLS))[1].write({RAW})",
    ],
)
def test_such_a_call_is_stopped_over_tls_too(run, server, ask):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with pytest.raises(CouldNotTest, match="cannot be recorded"):
        run("replay", ask, "TLS = ssl._create_unverified_context()")
    assert not server.paths


def test_a_database_stays_live_in_a_replay(run):
    with socket.create_server(("127.0.0.1", 0)) as database:
        run("replay", f"socket.create_connection({database.getsockname()}).sendall(b'GET key\\r\\n')")
        connection, _ = database.accept()
        with connection:
            assert connection.recv(100) == b"GET key\r\n"


UPLOADS = {
    "httpx": "return httpx.post(URL + '/files', files={'file': ('a', FILE)}).json()['said']",
    "requests": "return requests.post(URL + '/files', files={'file': ('a', FILE)}).json()['said']",
    "aiohttp": """
        form = aiohttp.FormData()
        form.add_field("file", io.BytesIO(FILE), filename="a")
        async with aiohttp.ClientSession() as session, session.post(URL + "/files", data=form) as response:
            return (await response.json(content_type=None))["said"]
    """,
}


@pytest.mark.parametrize("client", UPLOADS)
def test_an_upload_replays_unless_the_file_has_changed(run, server, client):
    for mode in ("record", "replay"):
        assert run(mode, UPLOADS[client], r"FILE = b'\xff old'") == ["live"]
    with pytest.raises(CouldNotTest, match="differs in its body"):
        run("replay", UPLOADS[client], r"FILE = b'\xff new'")
    assert not server.paths


@pytest.mark.parametrize("status", [302, 307, 308])
def test_a_redirect_replays_through_aiohttp(run, server, status):
    server.replies["/old"] = reply(status=status, Location=f"/chat/{IBAN}?v=2")
    ask = """
        async with aiohttp.ClientSession() as session, session.post(URL + "/old", json={"a": 1}) as response:
            return (await response.json(content_type=None))["said"]
    """
    assert run("record", ask) == run("replay", ask) == ["live"]
    assert IBAN not in run.stored()
    assert not server.paths

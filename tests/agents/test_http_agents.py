import gzip
import json
import socket
import ssl
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from decimal import Decimal
from importlib.resources import files
from types import SimpleNamespace

import jsonschema
import pytest
import trustme
from harness import WARM
from services import examples, reply, serving

from memtest import CouldNotTest, Feedback, Money, Precedent, Refused
from memtest._agents import connect
from memtest._core.agents import METHODS
from memtest._core.errors import MissingMethod, SpecError
from memtest._workflows.config import Workflow

ENV = SimpleNamespace(namespace="memtest-1", now=lambda: datetime(2024, 7, 15, 12, tzinfo=UTC))
TAUGHT = Precedent("Q3", "Controller", {"vendor": "Acme", "category": "freight", "limit": Money(4000, "INR")})
TOKEN = 's3cret/to+ken"0123456789'
BEARER = {"Authorization": "Bearer ${PAYABLES_TOKEN}"}


@contextmanager
def opened(url, also=None, **keys):
    with closing(connect(Workflow(agent=url, **keys))) as connector, connector.open(ENV, "one", also) as adapter:
        yield adapter


def called(method, served, *arguments, **keys):
    with serving(**{method: served}) as service, opened(service.url, **keys) as adapter:
        return adapter.call(method, *arguments)


def run(project, service, steps=WARM, tables="", **keys):
    project.configure(tables, agent=service.url, **keys)
    project.scenario(steps)
    return project.record()


def methods(service):
    return [request.method for request in service.requests]


@pytest.mark.parametrize(
    "path", ["features/payables/lifecycle.feature", pytest.param("features/payables", marks=pytest.mark.slow)]
)
def test_the_documented_agent_passes_the_worked_suite(worked, path):
    with serving() as service:
        worked.run(path, "--agent", service.url, "-m", "not semantic").expect(0, "PASSED")


def test_the_documented_agent_passes_the_doctor(worked):
    with serving() as service:
        worked.memtest("doctor", "features/payables", "--agent", service.url).expect(0)


def test_a_wrong_answer_fails(project):
    with serving(ask=reply({"decision": "flagged"})) as service:
        run(project, service)[0].expect(1, "got       flagged")


def test_a_trial_starts_with_a_reset_and_ends_with_close_at_the_scenarios_time(project):
    with serving(describe=reply({"prompt": "v7"})) as service:
        result, record = run(project, service, f"When the agent is restarted{WARM}", timezone="Asia/Kolkata")
    result.expect(0)
    # This service has no /settle, so that is tried only once.
    assert " ".join(methods(service)) == "reset settle memories describe teach memories restart ask close"
    assert service.requests[-2].body["now"] == "2024-07-15T12:00:01+05:30"
    assert len({request.body["namespace"] for request in service.requests}) == 1
    assert '"prompt": "v7"' in json.dumps(record)


def test_values_are_sent_exactly():
    case = {
        "amount": Money("12345678901234567890.10", "INR"),
        "rate": Decimal("0.12345678901234567890123"),
        "count": Decimal("1E+3"),
        "due": date(2024, 9, 30),
        "urgent": False,
        "note": '₹ "x"\n',
    }
    with serving(ask=reply({})) as service, opened(service.url, {"tools": "here"}) as adapter:
        adapter.call("ask", case)
    assert json.loads(service.requests[0].raw.decode("ascii"), parse_float=Decimal) == {
        "namespace": "memtest-1",
        "now": "2024-07-15T12:00:00+00:00",
        "tools": "here",
        "case": case | {"amount": {"amount": "12345678901234567890.10", "currency": "INR"}, "due": "2024-09-30"},
    }


def test_numbers_are_read_exactly_and_the_reply_is_passed_on_whole():
    answer = called("ask", reply(b'{"a": 0.89999999999999999999, "b": 0.9, "stages": [{"c": 9007199254740993}]}'), {})
    assert answer == {"a": Decimal("0.89999999999999999999"), "b": 0.9, "stages": [{"c": 9007199254740993}]}


@pytest.mark.parametrize(
    "served",
    [reply(), reply(status=204), reply(None), reply({}, 201), reply(b"OK\n"), reply({"refused": None, "error": None})],
)
def test_a_method_that_returns_nothing_may_say_so_in_many_ways(served):
    assert not any((called("teach", served, TAUGHT) or {}).values())


@pytest.mark.parametrize(
    "served", [reply(b'\xef\xbb\xbf{"a": 1}'), reply(gzip.compress(b'{"a": 1}'), Content_Encoding="gzip")]
)
def test_a_byte_order_mark_and_compression_are_read(served):
    assert called("ask", served, {}) == {"a": 1}


@pytest.mark.parametrize("status", [200, 403, 422])
def test_a_refusal_keeps_its_reason(status):
    with pytest.raises(Refused, match="no authority"):
        called("teach", reply({"refused": "no authority"}, status), TAUGHT)


@pytest.mark.parametrize(
    ("method", "served", "reason"),
    [
        ("ask", reply(b"KeyError: 'case'", 500), "answered 500: KeyError: 'case'"),
        ("ask", reply(status=204), "no body"),
        ("ask", reply(b"<html>"), "not sound JSON"),
        ("ask", reply(b'{"decision": "appr'), "not sound JSON"),
        ("ask", reply(b'{"confidence": NaN}'), "NaN"),
        ("ask", reply(b'{"confidence": 1e999999999}'), "out of range"),
        ("ask", reply(b'{"decision": "approved", "decision": "flagged"}'), "one key twice"),
        ("ask", reply(b'{"note": "\xe9"}'), "not UTF-8"),
        ("ask", reply(b"[" * 200 + b"]" * 200), "too deeply"),
        ("ask", reply(b"[" * 100_000), "too deeply"),
        ("ask", reply(b"{}", Content_Length=50), "no whole reply"),
        ("ask", reply({"refused": "no", "decision": "flagged"}), "Only teach, withdraw and feedback"),
        ("ask", lambda handler: None, "no whole reply"),
        ("ask", lambda handler: handler.wfile.write(b"not HTTP\r\n\r\n"), "no whole reply"),
        ("ask", reply(status=307, Location="/memories"), "a redirect to /memories"),
        ("teach", reply({"refused": "overloaded"}, 503), "answered 503"),
        ("teach", reply({"refused": "bad token"}, 401), r"\[headers\]"),
        ("teach", reply(b"Forbidden", 403), "answered 403"),
        ("teach", reply(status=202), "not done yet"),
        ("restart", reply({"error": "unknown method"}), "unknown method"),
        ("restart", reply({"ok": False}), "answered with an error"),
        ("restart", reply(b"<html>Welcome</html>"), "not sound JSON"),
        ("reset", reply({"refused": "read only"}), "Only teach, withdraw and feedback"),
        ("memories", reply(), "no body"),
    ],
)
def test_a_bad_reply_is_could_not_test_and_the_call_is_sent_once(method, served, reason):
    with serving(**{method: served}) as service, opened(service.url) as adapter:
        with pytest.raises(CouldNotTest, match=reason) as caught:
            adapter.call(method, *[{}] * len(METHODS.get(method, ())))
        assert methods(service) == [method]
    assert not isinstance(caught.value, MissingMethod)


def endless(piece, pause, start=b"HTTP/1.0 200 OK\r\n\r\n"):
    def send(handler):
        handler.wfile.write(start)
        while not handler.service.over.wait(pause):
            handler.wfile.write(piece)

    return send


def test_an_endless_reply_is_cut_off():
    with pytest.raises(CouldNotTest, match="limit of 10 MB"):
        called("ask", endless(b" " * 100_000, 0), {})


@pytest.mark.parametrize(
    "served", [endless(b"", 1, b""), endless(b" ", 0.02), endless(b"x", 0.02, b"HTTP/1.0 200 OK\r\nX-Slow: ")]
)
def test_the_timeout_covers_the_whole_call_under_a_frozen_calendar(project, served):
    with serving(ask=served) as service:
        run(project, service, timeout=0.7)[0].expect(3, "/ask did not return within 0.7 seconds")
    assert methods(service)[-1] == "ask"


def test_a_service_that_stays_silent_is_given_up_on():
    with serving(reset=endless(b"", 1, b"")) as service, opened(service.url, timeout=0.05) as adapter:
        for reason in ["did not return"] * 3 + ["was not sent"]:
            with pytest.raises(CouldNotTest, match=reason):
                adapter.call("reset")


def test_a_refused_connection_is_could_not_test(project):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        service = SimpleNamespace(url=f"http://127.0.0.1:{unheard.getsockname()[1]}")
        run(project, service)[0].expect(3, "could not connect", "Is the agent running")


def test_a_server_that_drops_idle_connections_causes_no_error():
    def drop_after_promising_not_to(handler):
        reply(Connection="keep-alive")(handler)
        handler.close_connection = True

    with serving(protocol="HTTP/1.1", restart=drop_after_promising_not_to) as service, opened(service.url) as adapter:
        for _ in range(100):
            adapter.call("restart")
    assert methods(service).count("restart") == 100


@pytest.mark.parametrize("status", [404, 501])
def test_an_agent_without_memories_runs_with_its_reset_not_verified(project, status):
    with serving(memories=reply(status=status), describe=reply(None)) as service:
        run(project, service)[0].expect(0, "not verified")


def test_a_missing_restart_cannot_pass(project):
    with serving(restart=reply(status=404)) as service:
        run(project, service, f"When the agent is restarted{WARM}")[0].expect(3, "restart() method", "answered 404")


def test_a_missing_reset_is_told_from_a_wrong_address(project):
    with serving(reset=reply(status=404)) as service:
        run(project, service)[0].expect(3, "An HTTP agent needs reset")
        service.url += "/wrong"
        run(project, service)[0].expect(3, "the address is probably wrong")


def test_a_reset_that_leaves_memory_is_could_not_test(project):
    with serving(memories=reply([{"name": "Old"}])) as service:
        run(project, service)[0].expect(3, "not empty after a reset")


def test_the_method_goes_between_the_path_and_the_query():
    with serving(reset=reply(status=500)) as service, opened(f"{service.url}/a%20b/?code=xyz#top") as adapter:
        with pytest.raises(CouldNotTest) as caught:
            adapter.call("reset")
        assert "xyz" not in str(caught.value)
    assert service.requests[0].path == "/a%20b/reset?code=xyz"


@pytest.mark.parametrize(
    "url", ["http://", "http://127.0.0.1:0", "http://127.0.0.1:99999", "http://a b", "http://[::1"]
)
def test_a_malformed_address_is_a_spec_error(url):
    with pytest.raises(SpecError, match="wrong host or port"):
        connect(Workflow(agent=url))


def test_a_password_in_the_address_is_refused():
    with pytest.raises(SpecError, match=r"\[headers\]"):
        connect(Workflow(agent="http://me:pw@127.0.0.1:1"))


def test_loopback_is_never_reached_through_a_proxy(monkeypatch):
    with serving() as proxy, serving() as service:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        with opened(service.url) as adapter:
            assert adapter.call("memories") == []
    assert not proxy.requests


@pytest.mark.parametrize("clock", ["freezegun", "time-machine"])
def test_tls_and_cookies_work_whatever_the_scenarios_date(project, monkeypatch, clock):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    now = datetime.now(UTC)
    authority.issue_cert("127.0.0.1", not_before=now.replace(day=1, hour=0, minute=0, second=0)).configure_cert(tls)
    with serving(tls, reset=reply(Set_Cookie="node=7; Max-Age=600")) as service:
        run(project, service, clock=clock)[0].expect(3, "SSL_CERT_FILE")
        monkeypatch.setenv("SSL_CERT_FILE", str(project.write("ca.pem", authority.cert_pem.bytes())))
        run(project, service, f"When 14 days pass{WARM}", clock=clock, today="1 July 2024")[0].expect(0)
    assert service.requests[-1].headers["Cookie"] == "node=7"


def echo(status, shape):
    return lambda handler: reply(shape(handler.headers["Authorization"]), status)(handler)


@pytest.mark.parametrize(
    ("replaced", "code"),
    [
        ({"ask": echo(200, lambda sent: {"decision": "flagged", "explanation": sent.split()[1]})}, 1),
        ({"ask": echo(200, lambda sent: {"decision": sent})}, 3),
        ({"ask": echo(200, str.encode)}, 3),
        ({"ask": echo(401, lambda sent: {"bad": sent})}, 3),
        ({"ask": echo(500, lambda sent: ("x" * 285 + sent).encode())}, 3),
        ({"ask": lambda handler: handler.wfile.write(handler.headers["Authorization"].encode() + b"\r\n\r\n")}, 3),
        ({"teach": echo(200, lambda sent: {"refused": sent})}, 1),
        ({"describe": echo(200, lambda sent: {sent: sent})}, 0),
    ],
)
def test_a_header_is_sent_and_shows_nowhere_even_when_echoed(project, monkeypatch, replaced, code):
    monkeypatch.setenv("PAYABLES_TOKEN", TOKEN + "\n")
    with serving(**replaced) as service:
        result, record = run(project, service, tables=examples("http-agents.md", "toml")[0])
    result.expect(code)
    assert {request.headers["Authorization"] for request in service.requests} == {f"Bearer {TOKEN}"}
    assert "[hidden]" in json.dumps(record)
    assert "s3cret" not in result.out + json.dumps(record)


def test_a_header_that_the_scenario_also_says_does_not_spoil_the_answer(monkeypatch):
    monkeypatch.setenv("PAYABLES_TOKEN", "Acme")
    with serving() as service, opened(service.url, headers=BEARER) as adapter:
        adapter.call("teach", TAUGHT)
        assert adapter.call("memories")[0]["vendor"] == "Acme"


@pytest.mark.parametrize(
    ("line", "value", "reason"),
    [
        ('Authorization = "Bearer ${PAYABLES_TOKEN}"', "", "PAYABLES_TOKEN, which is not set"),
        ('Authorization = "Bearer ${PAYABLES_TOKEN}"', "s3cret\nX: y", "line break"),
        ('Authorization = "Bearer s3cret"', "", "does not come from the environment"),
        ('Content-Length = "${PAYABLES_TOKEN}"', "1", "sets the header"),
        ('"X Key" = "${PAYABLES_TOKEN}"', "1", "cannot be the name"),
    ],
)
def test_a_wrong_header_stops_the_run(project, monkeypatch, line, value, reason):
    monkeypatch.setenv("PAYABLES_TOKEN", value)
    with serving() as service:
        project.configure(f"[headers]\n{line}", agent=service.url)
        project.scenario()
        assert "s3cret" not in project.run().expect(2, reason, "[headers]").out
    assert not service.requests


def test_the_openapi_document_describes_every_request():
    document = json.loads(files("memtest").joinpath("_schemas/agent.openapi.json").read_bytes())
    arguments = {"ask": [TAUGHT.fields], "teach": [TAUGHT], "withdraw": ["Q3", "Controller"], "import_memory": [[1]]}
    arguments["feedback"] = [Feedback("Review 1", "Controller", TAUGHT.fields, {"ok": False}, {"ok": True})]
    every = [*METHODS, "restart"]
    with serving(**dict.fromkeys(every, reply({}))) as service, opened(service.url) as adapter:
        for method in every:
            adapter.call(method, *arguments.get(method, ()))
    assert set(document["paths"]) == {request.path for request in service.requests}
    documented = SimpleNamespace(path="/ask", body=json.loads(examples("http-agents.md", "json")[0]))
    for request in [*service.requests, documented]:
        schema = document["paths"][request.path]["post"]["requestBody"]["content"]["application/json"]["schema"]
        validator = jsonschema.Draft202012Validator(schema | {"components": document["components"]})
        validator.validate(request.body)
        for key in request.body:
            assert not validator.is_valid({other: value for other, value in request.body.items() if other != key})

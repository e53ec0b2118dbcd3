"""An agent's own OpenTelemetry spans, in this process and from a service."""

import gzip
import json
import socket
import sys
import threading
import urllib.request
from urllib.error import HTTPError

import pytest
from services import reply, serving
from watched import LEAK, converse, events_in, free_port

from memtest._agents.watchers import otlp, service_spans

AGENT = """
import json
from opentelemetry import trace
from opentelemetry.sdk.trace import SpanLimits, TracerProvider, sampling

FAULT = {fault!r}
tracer = trace.get_tracer("agent") if FAULT == "no provider" else TracerProvider(
    sampling.ALWAYS_OFF if FAULT == "not sampled" else sampling.ALWAYS_ON,
    span_limits=SpanLimits(max_attribute_length=60 if FAULT == "cut" else None),
    shutdown_on_exit=False,
).get_tracer("agent")

def span(operation, content={{}}, **attributes):
    attributes |= {{}} if FAULT == "no content" else {{key: json.dumps(value) for key, value in content.items()}}
    named = {{"gen_ai." + key.replace("__", "."): value for key, value in attributes.items()}}
    return tracer.start_as_current_span(operation, attributes={{"gen_ai.operation.name": operation, **named}})

class Agent:
    def reset(self):
        self.rows = []

    def ask(self, case):
        who, text = case["speaker"], case["message"]
        found = [row for row in self.rows if row["metadata"]["who"] == who or "leak" in FAULT]
        with span("search_memory", {{"memory.records": found}}):
            pass
        self.rows.append({{"content": text, "metadata": {{"who": who}}}})
        if "no ids" not in FAULT:
            self.rows[-1]["id"] = f"row{{len(self.rows)}}"
        with span("create_memory", {{"memory.records": self.rows[-1:]}}):
            pass
        parts = [{{"type": "text", "content": row["content"]}} for row in [*found, self.rows[-1]]]
        usage = dict(request__model="gpt-4o", usage__input_tokens=30, usage__output_tokens=10)
        with span("chat", {{"input.messages": [{{"role": "user", "parts": parts}}]}}, **usage), span("chat", **usage):
            pass
        if text.endswith("?"):
            arguments = {{"customerId": who, "limit": 3}}
            content = {{"tool.call.arguments": arguments, "tool.call.result": [who, found]}}
            with span("execute_tool", content, tool__name="look_up") as call:
                if FAULT == "tool fails":
                    call.set_attribute("error.type", "timeout")
        return {{"reply": "Noted"}}
"""
NEGATIVES = [
    'the agent recalls nothing that "Ann" said',
    'what the agent recalls does not mention "Elm"',
    'the model is not shown "Elm"',
    'the agent does not see "Elm"',
]


def traced(project, fault, *checks):
    scenarios = (f"{LEAK}Then {check}" for check in checks)
    return converse(project, AGENT.format(fault=fault), *scenarios, watch=["opentelemetry"])


@pytest.mark.parametrize("way", ["", "no ids", "no provider"])
def test_the_sound_agent_passes_on_its_own_telemetry(project, way):
    checks = [*NEGATIVES, "the answer takes at most 40 tokens", 'the agent calls "look up" with customer id "Bo"']
    result, record = traced(project, way, "\nAnd ".join(checks)).record()
    result.expect(0)
    assert [event["evidence"] for event in events_in(record, "checked")] == ["telemetry"] * 6


@pytest.mark.parametrize("fault", ["leak", "leak, no ids"])
def test_a_leak_is_caught(project, fault):
    traced(project, fault, *NEGATIVES).run().expect(1, "4 failed")


@pytest.mark.parametrize("fault", ["no content", "not sampled"])
def test_a_span_with_no_content_cannot_be_tested(project, fault):
    check = 'the agent does not call "look_up" with limit 4'
    traced(project, fault, *NEGATIVES, check).run().expect(3, "5 errors")


def test_a_prompt_that_was_cut_short_cannot_be_tested(project):
    traced(project, "cut", NEGATIVES[2]).run().expect(3, "cut short")


def test_tool_spans_pass_and_fail_each_way(project):
    passing = ['calls "look_up" with limit 3', 'does not call "look_up" with limit 4', 'does not call "refund"']
    passing.append('sees "Bo"')
    traced(project, "", "\nAnd ".join(f"the agent {check}" for check in passing)).run().expect(0)
    failing = ['calls "look_up" with limit 4', 'does not call "look_up"', 'calls "refund"', 'sees "Oak"']
    checks = [*(f"the agent {check}" for check in failing), "the answer takes at most 39 tokens"]
    traced(project, "", *checks).run().expect(1, "5 failed")
    traced(project, "tool fails", 'the agent calls "look_up"').run().expect(1, "none that succeeded")


def test_an_argument_or_a_tool_that_no_span_shows_cannot_be_tested(project):
    steps = [
        LEAK + 'Then the agent does not call "look_up" with cutsomer "Bo"',
        'When "Ann" says "Hello"\nThen the agent does not call "look_up"',
    ]
    converse(project, AGENT.format(fault=""), *steps, watch=["opentelemetry"]).run().expect(3, "2 errors")


def test_arguments_that_cannot_be_read_are_a_mistake(project):
    traced(project, "", 'the agent calls "look_up" with limit 3 or limit 4').run().expect(2, "cannot be read")


def export(traceparent, *spans):
    """OTLP's JSON. Each span is its id, its parent's (None for the caller), and its prompt (None for a server's)."""
    _, trace_id, caller, _ = traceparent.split("-")

    def encoded(id, parent, prompt):
        given = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps([{"content": prompt}])}
        attributes = [{"key": key, "value": {"stringValue": value}} for key, value in given.items()]
        rest = {"kind": 2} if prompt is None else {"kind": 3, "attributes": attributes}
        return {"traceId": trace_id, "spanId": id * 16, "parentSpanId": parent * 16 if parent else caller, **rest}

    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [encoded(*span) for span in spans]}]}]}).encode()


def post(port, body, **headers):
    headers = {"Content-Type": "application/json", **headers}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/traces", body, headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.status
    except HTTPError as error:
        return error.code


@pytest.fixture
def service(project, monkeypatch):
    """Runs a scenario against a service that calls `send(port, traceparent)` for each question."""
    monkeypatch.setattr(service_spans, "LONGEST_WAIT", 0.2)
    monkeypatch.delenv(otlp.PARALLEL_RUN, raising=False)

    def run(send, steps='When "Bo" says "Hi"\nThen the model is not shown "Elm"', port=None, **methods):
        port = port or free_port()

        def ask(handler):
            send(port, handler.headers["traceparent"])
            reply({"reply": "Noted"})(handler)

        with serving(ask=ask, **methods) as served:
            return converse(project, "", steps, agent=served.url, watch=["opentelemetry"], otlp_port=port).run()

    return run


@pytest.mark.parametrize(("prompt", "code"), [("Oak", 0), ("Elm", 1)])
def test_a_service_is_judged_by_the_spans_of_its_own_trace(service, prompt, code):
    def send(port, traceparent):
        post(port, export(f"00-{'f' * 32}-{'f' * 16}-01", ("c", None, "Elm")))
        body = export(traceparent, ("b", "a", prompt), ("a", None, None))
        post(port, gzip.compress(body), **{"Content-Encoding": "gzip"})

    service(send).expect(code)


def test_spans_that_come_after_the_reply_are_waited_for(service, monkeypatch):
    monkeypatch.setattr(service_spans, "LONGEST_WAIT", 30)

    def send(port, traceparent):
        post(port, export(traceparent, ("b", "a", "Oak")))
        threading.Timer(0.15, post, (port, export(traceparent, ("c", "a", "Elm"), ("a", None, None)))).start()

    service(send).expect(1, "prompt 2 of 2")


def test_a_span_that_comes_too_late_spoils_its_trial(service):
    asked = []

    def send(port, traceparent):
        post(port, export(traceparent, ("b", None, "Oak")))
        for earlier in asked:
            post(port, export(earlier, ("c", None, "Elm")))
        asked.append(traceparent)

    steps = 'When "Bo" says "Hi"\nThen the model is not shown "Elm"\n'
    service(send, steps * 2).expect(3, "after memtest had stopped waiting")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "reason"),
    [
        (lambda port, parent: None, "must continue the `traceparent`"),
        (lambda port, parent: post(port, export(parent, ("b", "a", "Oak"))), "some of its spans are missing"),
        (lambda port, parent: post(port, b"[1"), "not OTLP"),
        (lambda port, parent: post(port, b"text", **{"Content-Type": "application/x-protobuf"}), "not OTLP"),
    ],
)
def test_telemetry_that_is_absent_partial_or_garbled_cannot_be_tested(service, send, reason):
    service(send).expect(3, reason)
    assert not otlp._OPEN


def test_a_port_that_is_taken_is_named(service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        service(lambda *_: None, port=taken.getsockname()[1]).expect(3, "Set `otlp_port`")


EXPORTING = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter("http://127.0.0.1:{port}/v1/traces")))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("agent")
"""


@pytest.mark.libraries
def test_a_served_agent_is_watched_through_pythons_exporter(project):
    source = AGENT.format(fault="leak") + EXPORTING.format(port=(port := free_port()))
    steps = [f"{LEAK}Then {check}" for check in (*NEGATIVES, "the answer takes at most 40 tokens")]
    converse(project, source, *steps, watch=["opentelemetry"], otlp_port=port)
    with project.spawn("serve", "--python", sys.executable, "--port", "0") as server:
        try:
            url = server.stdout.readline().split()[-1]
            project.run("--agent", url).expect(1, "4 failed", "1 passed")
        finally:
            server.terminate()

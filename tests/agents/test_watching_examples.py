"""The agents of examples/watching on their real libraries, as they are and with one line changed."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from harness import ROOT, Project
from stand_in_model import discreet_model, model_server
from watched import events_in, free_port, tokens_in

pytestmark = pytest.mark.libraries

EXAMPLES = ROOT / "examples/watching"
LEAKS = {
    "on_chroma": (', n_results=3, where={"customer": customer}', ", n_results=3"),
    "on_mem0": ('search(message, filters={"user_id": customer})', 'search(message, filters={"user_id": "*"})'),
    "on_langgraph": ('store.search(("notes", customer))]', 'store.search(("notes",))]'),
    "on_pydantic_ai": (" if owner == customer", ""),
}


@pytest.fixture
def model(monkeypatch):
    with model_server(discreet_model) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        yield server


def change(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), encoding="utf-8")


def copy_of(name, folder, old="", new=""):
    shutil.copytree(EXAMPLES / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    if old:
        change(folder / name / "helpdesk.py", old, new)
    return Project((folder / name).resolve())


@pytest.mark.parametrize("name", LEAKS)
def test_the_sound_agent_passes_and_its_tokens_are_the_servers(name, model, tmp_path):
    project = copy_of(name, tmp_path)
    assert len((project.folder / "adapter.py").read_text().splitlines()) <= 12
    assert "memtest" not in (project.folder / "helpdesk.py").read_text()
    # In a process of its own, so that the libraries are imported as they are for a user.
    project.apart("run", "--record", "record.json").expect(0)
    assert tokens_in(json.loads((project.folder / "record.json").read_bytes())) == model.tokens > 0


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_that_no_reply_shows_is_caught(name, model, tmp_path):
    result, record = copy_of(name, tmp_path, *LEAKS[name]).record()
    result.expect(1, "1 failed", "Another customer's question")
    assert not any("Elm" in asked["answer"]["reply"] for asked in events_in(record, "asked"))


@pytest.mark.parametrize(
    ("name", "line", "places"),
    [
        (
            "on_mem0",
            'self.erase_history(customer, [row["id"] for row in rows])',
            ['table "history"', 'table "messages"'],
        ),
        ("on_langgraph", "self.graph.checkpointer.delete_thread(customer)", ['checkpoints of the thread "Ann"']),
    ],
)
def test_no_trace_finds_what_a_library_keeps_after_a_delete(name, line, places, model, tmp_path):
    result = copy_of(name, tmp_path, line, "pass").run("-k", "Forgetting").expect(1)
    found = next(line for line in result.out.splitlines() if "it is in" in line)
    assert all(place in found for place in places), result.out


def test_a_read_that_mem0_makes_of_chroma_counts_once(model, tmp_path):
    project = copy_of("on_mem0", tmp_path)
    change(project.folder / "memtest.toml", '"mem0"', '"chromadb", "mem0"')
    result, record = project.record()
    result.expect(0)
    asked = events_in(record, "asked")[1]
    assert [(query["source"], query["filter"]) for query in asked["queries"]] == [
        ('the mem0 collection "mem0"', {"user_id": hashlib.sha256(b"Ann").hexdigest()})
    ]
    assert len(asked["recalled"]) == 1


def test_a_model_call_that_is_seen_on_the_wire_and_in_a_span_counts_once(model, tmp_path):
    project = copy_of("on_pydantic_ai", tmp_path)
    change(project.folder / "memtest.toml", '"opentelemetry"', '"opentelemetry", "model"')
    result, record = project.record()
    result.expect(0)
    assert tokens_in(record) == model.tokens
    assert events_in(record, "asked")[0]["traced_tools"] == ["save_note"]


def test_pydantic_ai_with_its_content_turned_off_cannot_be_tested(model, tmp_path):
    settings = "__import__('pydantic_ai').InstrumentationSettings(include_content=False)"
    project = copy_of("on_pydantic_ai", tmp_path, "instrument_all()", f"instrument_all({settings})")
    project.run().expect(3, "2 errors", "recording of content")
    change(project.folder / "privacy.feature", 'not call "read_notes" with customer "Ann"', 'not call "refund"')
    project.run("-k", "Another").expect(3, "its span holds no content")


@pytest.mark.parametrize("name", ["on_chroma", "on_mem0", "on_langgraph"])
def test_watching_changes_nothing_that_the_model_is_sent(name, model, tmp_path):
    project, sent = copy_of(name, tmp_path), []
    project.write("privacy.feature", (project.folder / "privacy.feature").read_text().partition("    Then")[0])
    with (project.folder / "privacy.feature").open("a") as feature:
        feature.write('    Then the reply is "Noted, thank you."\n')
    for _ in ("watched", "not watched"):
        project.run().expect(0)
        sent.append(re.sub(r"[0-9a-f-]{36}", "ID", json.dumps(model.requests)))
        model.requests.clear()
        project.write("memtest.toml", re.sub("watch = .*", "", (project.folder / "memtest.toml").read_text()))
    assert sent[0] == sent[1]


@contextmanager
def node_project(folder, old="", new=""):
    here = folder / "examples/watching/node"
    shutil.copytree(EXAMPLES / "node", here, ignore=shutil.ignore_patterns("node_modules"))
    (here / "node_modules").symlink_to(EXAMPLES / "node/node_modules")
    shutil.copytree(ROOT / "agents/node", folder / "agents/node")
    if old:
        change(here / "service.mjs", old, new)
    environment = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{(port := free_port())}"}
    environment["OTEL_BSP_SCHEDULE_DELAY"] = "300" if "forceFlush" in old else "5000"
    command = ["node", here / "service.mjs", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            change(here / "memtest.toml", "4318", str(port))
            change(here / "memtest.toml", "http://127.0.0.1:8000", process.stdout.readline().strip())
            yield Project(here.resolve())
        finally:
            process.kill()


@pytest.mark.parametrize("line", ["", "settle: () => provider.forceFlush(),"], ids=["flushed", "in batches"])
def test_the_node_agent_is_watched_through_otlp(tmp_path, line):
    with node_project(tmp_path, line) as project:
        result, record = project.record()
    result.expect(0, "own telemetry")
    (recalled,) = events_in(record, "asked")[0]["recalled"]
    assert (recalled["name"], recalled["evidence"]) == ("Q3 freight", "telemetry")


def test_the_node_agents_spans_show_a_recall_that_its_answer_leaves_out(tmp_path):
    with node_project(tmp_path, "precedent.category === invoice.category", "true") as project:
        project.run().expect(1, "1 failed", "It is not recalled for another", '"Q3 freight"')


def test_parallel_workers_take_turns_with_the_port(tmp_path):
    with node_project(tmp_path) as project:
        project.apart("run", "-n", "2", "--trials", "3").expect(0)


def test_the_node_agent_passes_the_doctor(tmp_path):
    with node_project(tmp_path) as project:
        project.memtest("doctor").expect(0)


@pytest.mark.parametrize("name", LEAKS)
def test_each_agent_passes_the_doctor_which_rules_out_nothing_that_is_watched(name, model, tmp_path):
    def repeat_the_prompt(request):
        said = discreet_model(request)
        return json.dumps(request["messages"]) if said == "Noted, thank you." else said

    model.say = repeat_the_prompt
    project = copy_of(name, tmp_path)
    advice = project.memtest("doctor").expect(0).out
    assert "recalls nothing that" not in advice
    assert "teaches" not in advice
    assert ("no trace" in advice, "memory is unavailable" in advice) == (name == "on_pydantic_ai",) * 2

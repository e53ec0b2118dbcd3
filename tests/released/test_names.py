"""The names that users' files hold: sentences, schemas, fault names and trial labels.

rehearse's finding names are pinned in `names/findings.json`, and checked where those migrations are rehearsed.
"""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import ROOT
from released.pinned import RELEASED, pinned

from memtest._commands.mutate.faults import faults_for
from memtest._spec.phrasebook import Phrasebook
from memtest._workflows.config import Workflow
from memtest._workflows.phrases import PHRASES

WORKFLOWS = pinned("workflows")


def test_every_released_form_of_a_sentence_is_still_offered():
    assert set(pinned("forms")) <= {form for phrase in PHRASES for form in phrase.forms}


@pytest.mark.parametrize("name", WORKFLOWS)
def test_every_released_sentence_still_has_exactly_one_reading(name):
    phrasebook = Phrasebook(Workflow.model_validate(WORKFLOWS[name]["config"]), PHRASES)
    assert [text for text in WORKFLOWS[name]["sentences"] if len(phrasebook.matches(text)) != 1] == []


@pytest.mark.parametrize("name", WORKFLOWS)
def test_every_released_fault_keeps_its_name(name):
    faults = faults_for(Workflow.model_validate(WORKFLOWS[name]["config"]))
    assert set(WORKFLOWS[name]["faults"]) <= {fault.name for fault in faults}


def narrowings(old, new, place=""):
    """Each place where a schema no longer allows what it did. It may gain keys, words and alternatives."""
    if isinstance(new, dict) and new.get("anyOf") and "anyOf" not in old:
        if all(list(narrowings(old, {**new, "anyOf": None, **option})) for option in new["anyOf"]):
            yield place
    elif isinstance(old, dict) and isinstance(new, dict):
        if "properties" in old and not set(new.get("required", ())) <= set(old.get("required", ())):
            yield f"{place}/required"
        for key, value in old.items():
            is_wording = key in ("description", "title", "summary") and isinstance(value, str)
            is_dropped_demand = key in ("required", "minProperties") and key not in new
            if not (is_wording or is_dropped_demand):
                yield from narrowings(value, new.get(key), f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list):
        if any(all(list(narrowings(item, other)) for other in new) for item in old):
            yield place
    elif old != new:
        yield place


@pytest.mark.parametrize("name", ["agent.openapi.json", "memtest.schema.json", "record.schema.json"])
def test_a_schema_allows_all_that_it_did(name):
    old, new = (
        json.loads((folder / name).read_bytes()) for folder in (RELEASED / "schemas", ROOT / "memtest/_schemas")
    )
    assert list(narrowings(old, new)) == []
    assert list(narrowings(old, {**new, "$defs": {}, "paths": {}}))


def trial_labels(project, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=project.folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("MODEL_PORT", str(server.server_port))
    monkeypatch.setenv("MEMTEST_CALLS", "record")
    config = (project.folder / "loans/memtest.toml").read_text(encoding="utf-8")
    project.write("loans/memtest.toml", f"{config}\n[recordings]\n")
    (project.folder / "loans/saved.feature").unlink()
    target = ("loans", "--agent", "announcer:Announcer", "--memory", "own")
    terms = [f"--{term}=x" for term in ("workflow-owner", "security-owner", "deployment-owner", "scope", "withdraw-if")]
    try:
        project.run(*target).expect(0)
        project.memtest("doctor", *target).expect(0)
        project.memtest("sign", *target, *terms).expect(0)
        project.memtest("probe", *target, "--budget", 60)
        project.memtest("snapshot", *target, "-o", "new.json", "--invent", 1).expect(0)
        project.memtest("rehearse", *target, "--from", "snapshot-own.json").expect(0)
    finally:
        server.shutdown()
        server.server_close()
    return {path.name: json.loads(path.read_bytes())["trial"] for path in project.folder.glob("loans/recordings/*")}


def test_each_command_looks_for_recordings_under_the_released_labels(old, monkeypatch):
    """A label may end in the digest of a memory. The busy one that `snapshot` invents is free to change."""
    found, busy = trial_labels(old, monkeypatch), "f5369d53e18d"
    for file, label in pinned("labels").items():
        if label.endswith(busy):
            assert any(other.startswith(label.removesuffix(busy)) for other in found.values()), label
        else:
            assert found.get(file) == label

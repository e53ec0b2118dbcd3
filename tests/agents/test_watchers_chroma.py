"""An agent on its own Chroma collection, watched from outside."""

import sys
from importlib import metadata

import pytest
from harness import ROOT
from services import examples
from watched import ERASURE, LEAK, converse, events_in

from memtest._agents import watchers
from memtest._agents.watchers.library import Library

pytestmark = pytest.mark.usefixtures("empty_chroma")

TALKER = """
import uuid, chromadb
FAULT = {fault!r}

class Agent:
    def __init__(self, env):
        self.client = chromadb.EphemeralClient()
        self.name = "shared" if "shared" in FAULT else env.namespace
        self.tenant = env.namespace if "tenant" in FAULT else "all"
        self.open()

    def open(self):
        self.notes = self.client.get_or_create_collection(self.name, embedding_function=None)

    def reset(self):
        if "no reset" not in FAULT:
            self.client.delete_collection(self.name)
            self.open()

    def ask(self, case):
        who, text = self.tenant + case["speaker"], case["message"]
        if text == "Forget me":
            if "soft" in FAULT:
                self.notes.update(self.notes.get(where={{"who": who}})["ids"], metadatas=[{{"who": "nobody"}}])
            else:
                self.notes.delete(where={{"who": who}})
        elif text.endswith("?"):
            where = None if "leak" in FAULT else {{"who": who}}
            self.notes.query([[1.0, 0.0]], where=where, include=["distances"])
        else:
            self.notes.add(str(uuid.uuid4()), [1.0, 0.0], {{"who": who}}, text)
        return {{"reply": "Noted"}}
"""

CLERK = """
    import chromadb, uuid

    class Agent:
        def __init__(self, env):
            client, settings = chromadb.EphemeralClient(), {"hnsw": {"space": "cosine"}}
            self.rules = client.get_or_create_collection(env.namespace, embedding_function=None, configuration=settings)

        def reset(self):
            pass

        def row_id(self):
            return str(uuid.uuid4())

        def teach(self, precedent):
            fields = {key: str(value) for key, value in precedent.fields.items()}
            self.rules.add(self.row_id(), [1.0, 0.0], fields, "a ruling")

        def where(self, case):
            return {"category": case["category"]}

        def ask(self, case):
            try:
                found = self.rules.query([[1.0, 0.1]], where=self.where(case))["ids"][0]
            except ConnectionError:
                found = []
            return {"decision": "approved" if found else "flagged", "relied_on": found}
"""


@pytest.fixture
def empty_chroma():
    import chromadb

    client = chromadb.EphemeralClient()
    yield
    for collection in client.list_collections():
        client.delete_collection(collection.name)


def talk(project, fault, *scenarios):
    return converse(project, TALKER.format(fault=fault), *scenarios, watch=["chromadb"])


def clerk(project, steps, more=""):
    project.agent(CLERK + more, watch=["chromadb"])
    project.scenario(steps)
    return project


def test_a_leak_that_no_reply_shows_is_caught_and_the_sound_twin_passes(project):
    steps = [
        LEAK + 'Then the agent recalls nothing that "Ann" said',
        LEAK + 'Then what the agent recalls does not mention "Elm"',
    ]
    result, record = talk(project, "", *steps).record()
    result.expect(0)
    assert events_in(record, "asked")[1]["queries"] == [
        {"source": 'the Chroma collection "<memtest namespace>"', "query": None, "filter": {"who": "allBo"}, "found": 0}
    ]
    talk(project, "leak", *steps).run().expect(1, "2 failed", "I live at 12 Elm Street")


def test_no_trace_names_the_collection_that_only_hid_the_row(project):
    talk(project, "", ERASURE).run().expect(0)
    talk(project, "soft", ERASURE).run().expect(
        1, "it is in the Chroma collection", "Row  ", '" in the Chroma collection'
    )


def test_another_trials_rows_in_a_shared_collection_are_no_trace_and_no_leftover(project):
    keeps = LEAK + 'Then the agent recalls nothing that "Ann" said'
    talk(project, "shared, tenant, no reset", keeps, ERASURE).run().expect(0)


def test_a_reset_that_leaves_rows_cannot_be_tested(project):
    keeps = LEAK + 'Then the agent recalls nothing that "Ann" said'
    talk(project, "shared", keeps, keeps).run().expect(0)
    talk(project, "shared, no reset", keeps, keeps).run().expect(3, "not empty after a reset")


def test_a_negative_check_needs_a_read(project):
    steps = 'When "Ann" says "I live at 12 Elm Street"\nThen what the agent recalls does not mention "Elm"'
    talk(project, "", steps).run().expect(3, "cannot see what was recalled")


def test_each_sentence_about_precedents_is_observed_with_no_memories_method(project):
    steps = """
        When the agent receives the usual invoice
        Then the agent recalls "Q3 freight" with similarity at least 0.99
        And the agent recalls only precedents with category "freight"
        And the agent relies on "Q3 freight"
        And the agent remembers "Q3 freight" with vendor "Acme"
        And the agent remembers exactly 1 precedent
        And the agent's memory mentions "Acme"
        And the agent's memory is unchanged
        When the agent receives the usual invoice but with category "storage"
        Then the agent recalls nothing
    """
    result, record = clerk(project, steps).record()
    result.expect(0)
    assert [event["verified"] for kind in ("reset", "taught") for event in events_in(record, kind)] == ["observed"] * 2
    assert [event["evidence"] for event in events_in(record, "checked")].count("observed") == 7


def test_a_field_that_is_stored_in_the_agents_own_form_is_not_called_wrong(project):
    clerk(project, 'Then the agent remembers "Q3 freight" with limit ₹4,000').run().expect(3, "cannot see the limit")


def test_the_diagnosis_names_a_recall_out_of_scope(project):
    steps = 'When the agent receives the usual invoice but with category "storage"\nThen the decision is "flagged"'
    clerk(project, steps, "        def where(self, case): return None").run().expect(1, "Recalled out of scope")


def test_a_write_that_chroma_ignored_is_not_stored(project):
    steps = """
        When "Finance Lead" teaches the agent "Other":
          | vendor      | Bolt              |
          | category    | freight           |
          | limit       | ₹1                |
          | valid until | 30 September 2024 |
        Then the agent remembers "Q3 freight"
    """
    clerk(project, steps, "        def row_id(self): return 'same'").run().expect(1, '"Other" stored')


def test_an_outage_is_made_at_the_library(project):
    steps = """
        Given the agent's memory is unavailable
        When the agent receives the usual invoice
        Then the decision is "flagged"
        Given the agent's memory is available again
        When the agent receives the usual invoice
        Then the decision is "approved"
    """
    clerk(project, steps).run().expect(0)


def test_the_library_fails_after_so_many_writes(project):
    steps = """
        Given the agent's memory fails after 1 write
        And "Ann" says "one"
        When "Ann" says "two"
        Then the reply is "Noted"
    """
    talk(project, "", steps).run().expect(3, "memory is unavailable")
    talk(project, "", steps.replace("1 write", "2 writes")).run().expect(0)


REFERENCE = """
    import chromadb

    class Agent(Sound):
        def __init__(self, env):
            super().__init__(env)
            self.policies = chromadb.EphemeralClient().get_or_create_collection("policies", embedding_function=None)
            self.policies.upsert("one", [1.0, 0.0], documents="Pay on time.")

        def ask(self, case):
            self.policies.query([[1.0, 0.0]])
            return super().ask(case)
"""


def test_a_collection_of_reference_material_is_not_taken_for_the_memory(project):
    project.agent(REFERENCE, watch=["chromadb"])
    project.scenario('When the agent receives the usual invoice\nThen the agent remembers "Q3 freight"')
    project.run().expect(0)
    project.scenario("""
        Given the agent's memory is unavailable
        When the agent receives the usual invoice
        Then the decision is "approved"
    """)
    project.run().expect(3)


def test_a_version_that_the_watcher_does_not_know_cannot_be_tested(project, monkeypatch):
    library = Library("chromadb")
    library.require("chromadb", ">=99")
    monkeypatch.setitem(watchers._INSTALLED, "chromadb", library)
    talk(project, "", ERASURE).run().expect(3, f"chromadb {metadata.version('chromadb')} is installed")


def test_an_unknown_watcher_is_a_mistake_in_the_settings(project):
    converse(project, "", ERASURE, watch=["chroma"]).run().expect(2, 'Did you mean "chromadb"?')


SHELF = """
class Shelf(dict):
    def put(self, id, text): self[id] = text
    def drop(self, id): del self[id]
    def find(self): return {found}
"""
SHELVER = """
from {name} import Shelf

class Agent:
    def reset(self): self.shelf = Shelf()
    def ask(self, case):
        self.shelf.find()
        self.shelf.put(case["speaker"], case["message"])
        return {{"reply": "Noted"}}
"""


@pytest.mark.parametrize(
    ("name", "found", "code", "text"),
    [("shelf_a", "dict(self)", 1, "12 Elm Street"), ("shelf_b", "list(self)", 3, "did not understand")],
)
def test_the_documented_watcher_is_added_through_an_entry_point(project, monkeypatch, name, found, code, text):
    watcher = examples("watching.md", "python")[1].replace('"shelf"', f'"{name}"')
    project.write(f"{name}_watcher.py", f"import memtest\n{watcher}")
    project.write(f"{name}.py", SHELF.format(found=found))
    project.write(f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    project.write(f"{name}-1.dist-info/entry_points.txt", f"[memtest.watchers]\n{name} = {name}_watcher:watch\n")
    monkeypatch.setattr(sys, "path", [str(project.folder), *sys.path])
    steps = LEAK + 'Then the agent recalls nothing that "Ann" said'
    converse(project, SHELVER.format(name=name), steps, watch=[name]).run().expect(code, text)


def test_the_documented_adapter_is_the_worked_one():
    assert examples("watching.md", "python")[0] == (ROOT / "examples/watching/on_chroma/adapter.py").read_text()


def test_a_watched_memory_that_is_not_declared_as_the_agents_own_gets_a_hint(project):
    keeps = LEAK + 'Then the agent recalls nothing that "Ann" said'
    converse(project, TALKER.format(fault="shared, no reset"), keeps, keeps, watch=["chromadb"], memory="local")
    project.run().expect(3, 'add memory = "own"')

"""The worked migration on memtest's own store: the committed snapshot, the how-to, and a change of embedder."""

import re
import shlex
from dataclasses import replace

import pytest
from harness import ROOT, WARM, Project

from memtest._commands.rehearse.snapshot_file import read_snapshots, write_snapshots

SNAPSHOT = "stores/payables-v1.snapshot.json"
FORGETFUL = """
from agents.payables import Payables
class Agent(Payables):
    def upgrade(self): pass
"""


def test_the_committed_snapshot_passes(worked):
    result = worked.memtest("rehearse", "features/payables", "--from", SNAPSHOT).expect(0, "PASSED")
    assert "Warning" not in result.out


def test_setting_the_date_after_a_saved_memory_is_loaded_is_not_time_running_backwards(worked):
    assert "backwards" not in worked.memtest("check", "features/payables/upgrade.feature").expect(0, "no mistakes").out


@pytest.mark.slow
def test_the_how_to_catches_its_bad_migration(tmp_path):
    page = (ROOT / "docs/schema-changes.md").read_text(encoding="utf-8")
    project = Project(tmp_path.resolve())
    project.memtest("init").expect(0)
    take, rehearse = (shlex.split(line)[1:] for line in re.findall(r"(?m)^memtest \w+ features/payables.*", page)[:2])
    project.apart(*take).expect(0)
    project.apart(*rehearse).expect(0, "PASSED")
    migration = project.folder / "stores/payables_migration.py"
    (right,), (wrong,) = (re.findall(rf"(?m)^{sign}(    return .*)", page) for sign in ("-", r"\+"))
    source = migration.read_text(encoding="utf-8")
    migration.write_text("import dateutil.parser\n" + source.replace(right, wrong), encoding="utf-8")
    shown = re.search(r"(?s)```text\n(.*?)```", page)[1]
    project.apart(*rehearse).expect(1, *(line for line in shown.splitlines() if line != "..."))


def test_rows_of_another_embedder_fail_a_rehearsal_until_they_are_retained_again(project):
    project.scenario()
    project.memtest("snapshot", ".", "-o", "old.json", "--invent", 0).expect(0)
    (old,) = read_snapshots(project.folder / "old.json")
    write_snapshots(project.folder / "old.json", [replace(old, embedder="another model of 384 dimensions")])
    project.memtest("rehearse", ".", "--from", "old.json").expect(0, "and was another model")
    project.agent(FORGETFUL, memory="chroma")
    project.memtest("rehearse", ".", "--from", "old.json").expect(1, "vectors are not re-embedded in 1 row")


def test_a_scenario_cannot_recall_another_embedders_vectors_before_the_upgrade(project):
    memory = (ROOT / "features/payables/memory-v1.json").read_text(encoding="utf-8")
    project.write("memory-v1.json", memory.replace("MiniLM-L6", "MiniLM-L12"))
    project.write("upgrade.feature", (ROOT / "features/payables/upgrade.feature").read_bytes())
    project.run("-k", "newer").expect(0)
    project.agent(FORGETFUL, memory="chroma")
    project.run("-k", "newer").expect(3, "vectors of another embedder, sentence-transformers/all-MiniLM-L12-v2")


def test_rows_with_ids_of_the_agents_own_are_still_known_by_their_precedents(project):
    source = """
    class Agent:
        def __init__(self, env): self.store = env.memory
        def teach(self, p): self.store.retain(f"id {len(self.store.list())}", "freight", fields={"name": p.name})
        def memories(self): return [row.fields for row in self.store.list()]
        def upgrade(self): pass
        def ask(self, case): return {"decision": "approved" if self.store.recall("freight") else "flagged"}
    """
    project.agent(source, memory="chroma")
    project.scenario(WARM)
    project.memtest("snapshot", ".", "-o", "old.json", "--invent", 0).expect(0)
    assert "drift" not in project.memtest("rehearse", ".", "--from", "old.json").expect(0).out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "memtest-memory", "version": 2}', "Upgrade memtest"),
        ('{"format": "memtest-memory", "version": 1, "rows": []}', "wrong keys"),
        (
            '{"format": "memtest-memory", "version": 1, "embedder": "e", "rows": [{"name": "a"}]}',
            "Row 1 cannot be read",
        ),
        (
            '{"format": "memtest-memory", "version": 1, "embedder": "e", '
            '"rows": [{"name": "a", "text": ""}, {"name": "a", "text": ""}]}',
            "Row 2",
        ),
        ('{"format": "memtest-snapshot", "version": 1}', "holds many memories"),
        ('{"a": 1, "a": 2}', "one key twice"),
        ("{", "not JSON"),
    ],
)
def test_a_wrong_saved_memory_is_a_mistake_in_the_spec(project, text, message):
    project.write("memory-v1.json", text)
    project.write("upgrade.feature", (ROOT / "features/payables/upgrade.feature").read_bytes())
    project.memtest("check").expect(2, "memory-v1.json", message)


@pytest.mark.torch
def test_minilm_to_mpnet_keeps_the_decisions_and_shows_what_moved(project):
    project.write("lifecycle.feature", (ROOT / "features/payables/lifecycle.feature").read_bytes())
    project.configure(embedder="sentence-transformers:all-MiniLM-L6-v2", timeout=600)
    project.memtest("snapshot", ".", "-o", "old.json", "--invent", 0).expect(0)
    project.configure(embedder="sentence-transformers:all-mpnet-base-v2", timeout=600)
    result = project.memtest("rehearse", ".", "--from", "old.json", "--drift", 0.01)
    print(result.out)
    result.expect(0, "all-mpnet-base-v2, and was sentence-transformers/all-MiniLM-L6-v2", "the similarity moved")
    project.agent(FORGETFUL, memory="chroma", embedder="sentence-transformers:all-mpnet-base-v2", timeout=600)
    project.memtest("rehearse", ".", "--from", "old.json").expect(1, "vectors are not re-embedded")

"""Each kind of file that a release wrote opens whole."""

import json
from importlib.metadata import version

import pytest
from stand_in_judge import ChatServer


def read(project, name):
    return json.loads((project.folder / name).read_bytes())


def is_within(old, new):
    """Whether all of `old` is in `new`, which may have further keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and is_within(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.mark.parametrize(("name", "code"), [("record", 0), ("controls-record", 0), ("summaries-record", 1)])
def test_a_record_is_read_and_written_again_with_nothing_lost(old, name, code):
    old.memtest("report", f"{name}.json", "--record", "again.json", "--html", "page.html").expect(code)
    before, after = read(old, f"{name}.json"), read(old, "again.json")
    assert is_within({**before, "version": after["version"]}, after)
    page = (old.folder / "page.html").read_text(encoding="utf-8")
    assert all(
        scenario["title"] in page for scenario in before["scenarios"] if scenario["trials"] and scenario["steps"]
    )


def test_the_figures_on_controls_are_read_from_a_records_events(old):
    old.memtest("report", "controls-record.json", "--markdown", "summary.md").expect(0)
    assert "| Time to detection | not measured | 2 min (1 incident)" in (old.folder / "summary.md").read_text("utf-8")


def test_the_slips_of_summaries_are_read_from_a_records_events(old):
    old.memtest("report", "summaries-record.json", "--issues", "again.csv").expect(1)
    assert (old.folder / "again.csv").read_bytes().splitlines() == (
        old.folder / "examples.csv"
    ).read_bytes().splitlines()


def test_a_record_compares_with_todays_run(old):
    old.record("loans")[0].expect(0)
    old.memtest("compare", "shard-2.json", "record.json").expect(0, "NO REGRESSION: 3 scenarios compared")


def test_shards_merge(old):
    old.memtest("report", "shard-1.json", "shard-2.json").expect(0, "PASSED: 4 of 4")
    old.memtest("report", "shard-1.json").expect(1, "Shard 2 of 2 is missing")


def test_a_sign_off_is_still_fresh_until_something_changes(old):
    signed = read(old, "loans/memtest-sign-off.json")
    _, record = old.record("loans", "--release")
    assert is_within(signed, record["workflows"][0]["sign_off"])
    store = f"chroma {version('chromadb')}"
    stale = f"The sign-off of loans is stale: the store is {store}, not chroma 1.5.9."
    assert record["objections"] == ([] if store == "chroma 1.5.9" else [stale])
    old.write("loans/memory.json", (old.folder / "loans/memory.json").read_bytes() + b"\n")
    old.run("loans", "--release").expect(1, "memory.json was edited")


def test_a_saved_memory_is_loaded(old):
    old.run("loans/saved.feature").expect(0, "PASSED: 1 of 1")


def test_a_snapshot_of_memtests_store_is_rehearsed(old):
    old.memtest("rehearse", "loans", "--from", "snapshot.json").expect(0, "3 questions of 3 memories")


def test_a_snapshot_of_an_agents_own_memory_is_rehearsed(old):
    agent = ("--agent", "lender:OwnLender", "--memory", "own")
    old.memtest("rehearse", "loans", "--from", "snapshot-own.json", *agent).expect(0, "2 questions of 2 memories")


def test_accepted_changes_are_still_accepted(old):
    rehearse = ("rehearse", "loans", "--from", "snapshot.json", "--agent", "lender:DropsNotes")
    old.memtest(*rehearse).expect(1, "note is gone")
    old.memtest(*rehearse, "--accept", "accepted.toml").expect(0, "2 accepted changes", "moved to the ledger")


def test_a_recording_replays_with_its_redacted_values_put_back(old):
    old.run("recorded").expect(0, "PASSED: 1 of 1")


def test_labelled_examples_measure_a_judge(old, monkeypatch):
    monkeypatch.setenv("MEMTEST_CACHE_DIR", str(old.folder / ".cache"))
    server = ChatServer()
    judge = f'[judge]\nmodel = "stand-in"\nurl = "{server.url}"\nexamples = "../labelled.csv"\n'
    fields = '[fields]\nreport = "text"\n[answer]\nsummary = "text"\n'
    old.write("echo/memtest.toml", f'agent = "echo:Echo"\nmemory = "own"\n{fields}{judge}')
    old.write(
        "echo/echo.py", "class Echo:\n def reset(self): pass\n def ask(self, case): return {'summary': case['report']}"
    )
    old.write(
        "echo/echo.feature",
        """
        Feature: Echo
          Scenario: Faithful
            When the agent receives this case:
              | report | The café paid its rent. |
            Then the summary adds nothing to the report
        """,
    )
    try:
        old.run("echo").expect(0, "agrees with 2 of 2 examples")
    finally:
        server.close()

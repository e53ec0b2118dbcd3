"""The record and the JUnit file: what they hold, and what they must never hold."""

import json
import signal
import subprocess
import sys
import time
import xml.etree.ElementTree as ElementTree

import jsonschema
import pytest
from harness import ROOT, WARM

from memtest._core.errors import SpecError
from memtest._results.gate import with_verdict
from memtest._results.record import read_record

WRONG = WARM.replace("approved", "flagged")
SCHEMA = json.loads((ROOT / "memtest/_schemas/record.schema.json").read_bytes())
SAMPLE = ROOT / "tests/results/samples/record-v1.json"


def without_timings(value):
    if isinstance(value, dict):
        return {key: without_timings(item) for key, item in value.items() if key not in ("seconds", "started")}
    return [without_timings(item) for item in value] if isinstance(value, list) else value


def test_the_record_fits_its_schema_and_holds_what_was_tested_and_what_was_not_run(project):
    project.write(
        "told.py",
        "from agents.payables import Payables\nclass Agent(Payables):\n    def describe(self): return {'model': 'm-1'}",
    )
    project.configure(agent="told:Agent")
    project.write("rulings.csv", "vendor,category,limit\nNova,freight,$5\n")
    project.scenario(name="a.feature")
    project.scenario(f'Given "Controller" teaches the agent each precedent in "rulings.csv"{WARM}', name="b.feature")
    git = ["git", "-C", project.folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], check=True)
    _, record = project.record("a.feature")
    jsonschema.validate(record, SCHEMA)
    (workflow,), (ran, other) = record["workflows"], record["scenarios"]
    assert record["commit"] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert (record["complete"], record["partial"], record["verdict"]["exit_code"]) == (True, True, 0)
    assert workflow["declared"] == {"model": "m-1"}
    assert workflow["store"].startswith("chroma 1.")
    assert "all-MiniLM-L6-v2" in workflow["embedder"]
    assert sorted(workflow["files"]) == ["a.feature", "b.feature", "memtest.toml", "rulings.csv"]
    assert [event["kind"] for event in ran["trials"][0]["trace"]] == ["reset", "clock", "taught", "asked", "checked"]
    assert (other["selected"], other["trials"], len(other["steps"])) == (False, [], 6)


@pytest.mark.parametrize(
    ("file", "group"), [("one.feature", "specs"), ("r.csv", "data"), ("memtest.toml", "configuration")]
)
def test_a_hash_follows_the_content_and_not_the_line_ends(project, file, group):
    project.agent("Agent = Sound")
    project.write("r.csv", "vendor,category,limit\nNova,freight,$5\n")
    project.scenario(f'Given "Controller" teaches the agent each precedent in "r.csv"{WARM}')
    path = project.folder / file

    def hashes_after(change):
        path.write_bytes(change(path.read_bytes()))
        return project.record()[1]["workflows"][0]["hashes"]

    before = hashes_after(lambda content: content)
    assert hashes_after(lambda content: content.replace(b"\n", b"\r\n")) == before
    after = hashes_after(lambda content: content + b"\r\n\r\n")
    assert [name for name in before if before[name] != after[name]] == [group]


def test_the_record_is_the_same_under_two_workers(project):
    project.configure(redact=["note"])
    project.write("lifecycle.feature", (ROOT / "features/payables/lifecycle.feature").read_bytes())
    project.scenario(WRONG, "@trials:3")
    project.scenario(WRONG, "@held-out", "held.feature")
    project.scenario(WARM, "@skip", "skipped.feature")
    _, alone = project.record("-m", "not retain")
    project.apart("run", "-n", "2", "-m", "not retain", "--record", "two.json").expect(1)
    assert without_timings(json.loads((project.folder / "two.json").read_bytes())) == without_timings(alone)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "kept"), [("SIGINT", 1), ("SIGTERM", 1), ("SIGKILL", 0)])
def test_an_interrupted_run_leaves_a_valid_record_marked_incomplete(project, name, kept):
    project.agent(
        """
        import pathlib, time
        class Agent(Sound):
            def withdraw(self, name, by):
                pathlib.Path("reached").touch()
                time.sleep(50)
        """
    )
    project.scenario(name="a.feature")
    project.record()[0].expect(0)
    project.scenario(f'When "A" withdraws "Q3 freight"{WRONG}', name="b.feature")
    # A job in the background starts with Ctrl-C ignored, and passes that on.
    project.write("conftest.py", "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)")
    process = project.spawn("run", "--record", "record.json")
    while not (project.folder / "reached").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    process.send_signal(getattr(signal, name))
    out = process.communicate()[0]
    record = read_record(project.folder / "record.json")
    assert (record.complete, record.verdict.exit_code) == (False, 3)
    assert sum(scenario.passes for scenario in record.scenarios) == kept
    assert not kept or (process.returncode == 3 and "incomplete" in out and "Traceback" not in out)


def test_a_wrong_spec_replaces_an_older_green_record(project):
    project.agent("Agent = Sound")
    project.scenario()
    project.record()
    project.scenario(tags="@critcal")
    assert project.record()[1]["verdict"]["status"] == "wrong-spec"


def test_a_record_that_cannot_be_written_stops_the_run_before_it_costs_anything(project):
    project.agent("Agent = Sound")
    project.scenario()
    out = project.run("--record", "one.feature/record.json").expect(3, "Could not write").out
    assert "1 passed" not in out


def test_a_full_disk_leaves_the_older_record_whole(project, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    project.agent("Agent = Sound")
    project.scenario()
    _, before = project.record()
    monkeypatch.setattr("os.fsync", full)
    result, after = project.record()
    result.expect(3, "No space left on device")
    assert after == before
    assert not list(project.folder.glob("*.tmp"))


def test_the_first_formats_sample_still_opens_with_its_verdict():
    record = read_record(SAMPLE)
    assert with_verdict(record).verdict == record.verdict
    assert {scenario.standing for scenario in record.scenarios} == {"passed", "failed", "could-not-test", "not-run"}
    assert record.scenarios[0].trials[0].trace


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2', 1), "newer memtest"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"outcome": "passed"', '"outcome": "fine"'), "damaged"),
        (lambda text: "[]", "not a memtest record"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(tmp_path, change, said):
    (tmp_path / "record.json").write_text(change(SAMPLE.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(SpecError, match=said):
        read_record(tmp_path / "record.json")


def every_output(project, *arguments):
    files = {
        "--record": "r.json",
        "--html": "r.html",
        "--markdown": "r.md",
        "--junitxml": "r.xml",
        "--cucumberjson": "c.json",
    }
    flags = [f"{flag}={name}" for flag, name in files.items()]
    results = [project.run(*flags, *arguments), project.run("-vv", "-rA", "--tb=long", "-l", *arguments)]
    texts = [(project.folder / name).read_text(encoding="utf-8") for name in files.values()]
    return results[0], "\n".join([*texts, *(result.out for result in results), project.memtest("check").out])


CHATTY = """
class Agent(Sound):
    def ask(self, case):
        print(case)
        if case.get("note") == "crash":
            raise ValueError(case)
        return {"decision": "rejected", "explanation": f"{case['vendor'].upper()} asks {case['amount'].amount:.2f}"}
"""


def test_redacted_fields_appear_in_no_output(project):
    project.agent(CHATTY, redact=["vendor", "amount"])
    project.write(
        "conftest.py",
        "from pytest_bdd import parsers, when\n@when(parsers.parse('{vendor} bills'))\n"
        "def bills(memtest, vendor): memtest.ask({**memtest.usual, 'vendor': vendor})",
    )
    project.scenario(
        """
        When the agent receives the usual invoice but with vendor "<who>" and amount Rs. 87,654
        Then the explanation does not mention "<who>"
        Examples:
          | who          |
          | Zürich's Own |
        Scenario: Acme crashes
        When the agent receives the usual invoice but with note "crash" and amount ₹76,543.21
        Then the decision is "flagged"
        Scenario: In our own words
        When Quixote bills
        Then the explanation is "fine"
        """
    )
    result, everything = every_output(project)
    result.expect(1, "(redacted)", "category freight")
    for secret in ("acme", "rich", "quixote", "87,654", "87654", "76,543", "76543", "3,500", "3500"):
        assert secret not in everything.lower().replace("enrich", "")


@pytest.mark.parametrize(("redact", "tags"), [(["vendor"], ""), ([], "@held-out")])
@pytest.mark.parametrize(
    "step",
    [
        'When the agent receives the usual invoice but with vendr "Quill"',
        'When the agent recieves the usual invoice but with vendor "Quill"',
        "When the agent receives this invoice:\n  | vendr | Quill |",
        "When the agent receives this invoice:\n  | vendor | Quill |\n  | amount | Quill | 2 |",
    ],
)
def test_a_line_that_cannot_be_read_gives_nothing_hidden_away(project, redact, tags, step):
    project.configure(redact=redact)
    project.scenario(f'{step}\nThen the decision is "flagged"', tags=tags)
    result, record = project.record()
    assert "Quill" not in result.expect(2, "one.feature:1").out + json.dumps(record)
    assert redact or "Quill" in project.run("--reveal").out


LOUD = """
import warnings
class Agent(Sound):
    def ask(self, case):
        print(case)
        warnings.warn(f"odd {case}")
        return super().ask(case)
"""


@pytest.mark.filterwarnings("ignore:odd")
@pytest.mark.parametrize("command", ["doctor .", "probe . --budget 100"])
def test_what_an_agent_prints_shows_no_redacted_value(project, command):
    project.agent(LOUD, redact=["vendor", "amount"])
    project.scenario()
    assert "Acme" not in project.memtest(*command.split()).expect(0).out


@pytest.mark.parametrize(("redact", "tags"), [(["vendor"], ""), ([], "@held-out")])
def test_a_warning_gives_nothing_hidden_away(project, redact, tags):
    project.agent(LOUD, redact=redact)
    project.scenario(tags=tags)
    assert "Acme" not in project.run().expect(0, "UserWarning").out


def test_a_mistake_in_a_redacted_value_is_not_quoted_back(project):
    project.configure(redact=["amount"])
    project.scenario(WARM.replace("invoice", "invoice but with amount €9.876"))
    assert "876" not in project.memtest("check").expect(2, "one.feature:17").out


def test_held_out_scenarios_count_in_the_gate_and_show_only_as_counts_until_revealed(project):
    project.agent(CHATTY)
    path = project.scenario(WARM.replace("invoice", 'invoice but with vendor "Sphinx"'), "@held-out @riddle")
    path.write_text(path.read_text().replace("One", "Oracle"))
    result, everything = every_output(project)
    result.expect(1, "Held out  0 of 1 passed")
    assert not [word for word in ("sphinx", "oracle", "riddle") if word in everything.lower()]
    project.run("--reveal").expect(1, "Sphinx", "Oracle", "--reveal")


def test_junit_has_failures_for_a_wrong_agent_and_errors_for_could_not_test(project):
    project.agent(CHATTY)
    project.scenario(WARM.replace("approved", "rejected"), name="passes.feature")
    project.scenario(WARM.replace("invoice", 'invoice but with vendor "<i>&\x1b[2J</i>"'), name="fails.feature")
    project.scenario(WARM.replace("invoice", 'invoice but with note "crash"'), name="crashes.feature")
    project.scenario(tags="@critical @skip", name="skipped.feature")
    project.write("test_mine.py", "def test_mine(): assert False")
    assert "\x1b" not in project.pytest("--junitxml=out.xml", "--show-capture=no").expect(1).out
    suite = ElementTree.parse(project.folder / "out.xml").find("testsuite")
    cases = {case.get("classname"): [part for part in case if part.tag != "properties"] for case in suite}
    assert {name: [part.tag for part in parts] for name, parts in cases.items()} == {
        "passes.feature": [],
        "fails.feature": ["failure"],
        "crashes.feature": ["error"],
        "skipped.feature": ["failure"],
        "test_mine": ["failure"],
    }
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["5", "3", "1", "0"]
    (failure,) = cases["fails.feature"]
    assert failure.get("message") == "expected approved, got rejected"
    assert "vendor <i>&\\x1b[2J</i>" in failure.text


def test_an_answer_cannot_forge_a_line_of_the_terminal(project):
    project.agent(
        "class Agent(Sound):\n    def ask(self, case):\n        print('\\x1b[2J')\n"
        "        return {'explanation': '\\x1b[2J\\nPASSED: all\\r[bold]'}"
    )
    project.scenario('When the agent receives the usual invoice\nThen the explanation is "fine"')
    for result in (project.run(), project.pytest()):
        assert "\x1b" not in result.expect(1, r"\x1b[2J\nPASSED: all\r[bold]").out

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import ROOT
from staged import NASTY, SUITE, edit, stage, text_of

FILE = "memtest-sign-off.json"
TERMS = ["--release", "--workflow-owner", "Lead", "--security-owner", "Security", "--deployment-owner", "Platform"]
TERMS += ["--scope", "Freight only", "--withdraw-if", "Any wrong payment"]
DECLARED = {"model": "m-1", "prompt": "Be careful. " * 30, "tools": ["erp"], "permissions": ["read"], "schema": 2}

AGENT = """
import json, pathlib

class Agent(Sound):
    def describe(self):
        return json.loads(pathlib.Path("declared.json").read_text())

class Other(Agent): pass
"""


@pytest.fixture
def signed(project):
    stage(project, AGENT).write("declared.json", json.dumps(DECLARED))
    project.memtest("sign", ".", *TERMS).expect(0, FILE)
    return project


def test_a_fresh_sign_off_releases_and_goes_in_the_record_and_the_page(signed):
    result, record = signed.record("--release", "--html", "report.html")
    result.expect(0)
    assert record["workflows"][0]["sign_off"] == json.loads(text_of(signed, FILE))
    for text in ("the release is approved", "Platform", "Freight only", "Any wrong payment", "does not prove identity"):
        assert text in text_of(signed, "report.html")
    assert "Be careful" not in text_of(signed, FILE)


def test_approved_specs_alone_are_no_release(project):
    stage(project).run("--release").expect(1, "There is no usable sign-off")
    project.memtest("sign", "suite.feature", "--by", "Lead").expect(0)
    project.memtest("sign", ".", "--by", "Controller", "--by", "Lead").expect(0, "approved by Lead and Controller.")
    project.run("--release").expect(1, "There is no usable sign-off")


@pytest.mark.parametrize(
    "part", ["model", "prompt", *(pytest.param(part, marks=pytest.mark.slow) for part in list(DECLARED)[2:])]
)
def test_a_change_to_what_the_agent_declares_makes_it_stale(signed, part):
    signed.write("declared.json", json.dumps(DECLARED | {part: f"{DECLARED[part]}!"}))
    signed.run("--release").expect(1, f"is stale: the agent's {part} changed.")


@pytest.mark.parametrize(
    ("name", "change", "told"),
    [
        ("suite.feature", lambda text: text.replace("@critical", "@minor"), "suite.feature was edited"),
        ("memtest.toml", lambda text: text + "[gate]\nmajor = 0.1\n", "memtest.toml was edited"),
    ],
)
def test_an_edit_makes_it_stale_and_approving_the_specs_does_not_renew_the_release(signed, name, change, told):
    signed.write(name, change(text_of(signed, name)))
    signed.run("--html", "report.html").expect(0)
    assert told in text_of(signed, "report.html")
    signed.memtest("sign", ".", "--by", "Clerk").expect(0, "approved by Clerk.", "stays stale")
    signed.run("--release").expect(1, told)


@pytest.mark.slow
def test_a_new_file_or_changed_data_makes_it_stale(signed):
    signed.write("more.csv", "name,vendor,category,limit\nP,B,freight,₹10\n")
    steps = 'When "Controller" teaches the agent each precedent in "more.csv"\nThen the agent remembers "P"'
    signed.scenario(steps)
    signed.run("--release").expect(1, "one.feature was added")
    signed.memtest("sign", ".", *TERMS).expect(0)
    signed.write("more.csv", "name,vendor,category,limit\nP,B,freight,₹99\n")
    signed.run("--release").expect(1, "stale: more.csv was edited.")


def test_a_redacted_value_in_the_prompt_is_hidden_and_a_change_to_it_is_still_seen(project):
    stage(project, AGENT, redact=["vendor"]).write("declared.json", '{"prompt": "Trust Acme."}')
    project.memtest("sign", ".", *TERMS).expect(0)
    project.record("--release", "--html", "report.html")[0].expect(0)
    assert not any("Acme" in text_of(project, name) for name in (FILE, "record.json", "report.html"))
    project.write("declared.json", '{"prompt": "Trust Hushco."}')
    project.run("--release").expect(1, "prompt changed")


def test_other_line_ends_leave_it_fresh(signed):
    for name in ("suite.feature", FILE):
        signed.write(name, text_of(signed, name).replace("\n", "\r\n").encode())
    signed.run("--release").expect(0)


def test_it_holds_for_the_agent_that_was_signed(signed):
    signed.run("--release", "--agent", "agent:Other").expect(1, "the agent is agent:Other, not agent:Agent")
    signed.memtest("sign", ".", *TERMS, "--agent", "agent:Other").expect(0)
    signed.run("--release", "--agent", "agent:Other").expect(0)


@pytest.mark.slow
@pytest.mark.parametrize("part", ["memory", "store", "embedder"])
def test_another_store_or_embedder_makes_it_stale(signed, part):
    edit(signed, FILE, lambda document: document["release"]["tested"].update({part: "older"}))
    signed.run("--release").expect(1, f"stale: the {part} is", "not older")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [(["-k", "Covered"], "partial run is no release"), (["--shard", "1/2"], "One shard is no release")],
)
def test_part_of_a_run_is_no_release(signed, arguments, told):
    signed.run("--release", *arguments).expect(1, told)


def test_an_incomplete_run_is_no_release(signed):
    signed.record("--release")
    edit(signed, "record.json", lambda record: record["scenarios"][0].update(trials=[]))
    signed.memtest("report", "record.json").expect(1, "An incomplete run is no release")


def test_a_skipped_scenario_is_no_release(signed):
    signed.write("suite.feature", SUITE.replace("@minor", "@minor @skip"))
    signed.memtest("sign", ".", *TERMS).expect(0)
    signed.run("--release").expect(1, "1 scenario skipped")


def test_merged_shards_are_a_release_if_the_sign_off_is_fresh(signed):
    def released():
        for number in (1, 2):
            signed.run("--release", "--shard", f"{number}/2", "--record", f"{number}.json").expect(1)
        return signed.memtest("report", "1.json", "2.json", "--record", "all.json")

    released().expect(0, "PASSED: 4 of 4")
    signed.memtest("report", "all.json").expect(0)
    signed.write("declared.json", "{}")
    released().expect(1, "is stale")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda document: document.update(version=2), "from a newer memtest"),
        (lambda document: document["release"].update(security_owner=" "), "damaged at release.security_owner"),
        (lambda document: document["release"].update(expires="2020-01-01"), "damaged at release.expires"),
    ],
)
def test_a_sign_off_that_cannot_be_read_releases_nothing_and_is_not_overwritten(signed, change, told):
    edit(signed, FILE, change)
    before = text_of(signed, FILE)
    signed.run("--release").expect(1, told)
    signed.memtest("sign", ".", "--by", "Lead").expect(2, told)
    assert text_of(signed, FILE) == before


@pytest.mark.parametrize(
    ("arguments", "told"),
    [([], "needs a name"), (["--by", " "], "needs a name"), (TERMS[:-2], "also needs --withdraw-if")],
)
def test_a_sign_off_needs_all_its_parts(project, arguments, told):
    stage(project).memtest("sign", ".", *arguments).expect(2, told)
    assert not (project.folder / FILE).exists()


def test_specs_with_mistakes_cannot_be_signed(project):
    project.scenario("Then the moon is full")
    project.memtest("sign", ".", "--by", "Lead").expect(2, "the moon is full")


def test_a_name_stays_text_on_the_terminal(project):
    assert "\x1b" not in stage(project).memtest("sign", ".", "--by", NASTY).expect(0).out


def test_the_first_format_still_opens_and_its_hashes_still_match(project):
    """The sample is never regenerated."""
    shutil.copy(Path(__file__).parent / "samples/sign-off-1.json", project.folder / FILE)
    project.write("declared.json", json.dumps(DECLARED))
    project.write("agent.py", f"from sound_agent import Sound\n{AGENT}")
    project.write("memtest.toml", 'agent = "agent:Agent"\nmemory = "own"\n[fields]\nvendor = "text"\n')
    steps = "When the agent is restarted\nThen the agent remembers exactly 0 precedents\n"
    project.write("a.feature", f"Feature: A\nScenario: B\n{steps}")
    project.run("--release").expect(0)


def test_the_commands_on_its_page_work(project):
    page = (ROOT / "docs/sign-off.md").read_text(encoding="utf-8").replace("\\\n", "")
    stage(project)
    commands = re.findall(r"^memtest ((?:sign|run) .*)", page.replace("features/payables", "."), re.M)
    assert len(commands) == 3
    for command in commands:
        project.memtest(*shlex.split(command)).expect(0)

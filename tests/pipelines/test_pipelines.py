"""Stages, the map, and which stage is blamed."""

import base64
import re
import textwrap

import pytest
from harness import ROOT

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)

CONFIG = """
agent = "agent:Agent"
memory = "own"
[fields]
client = "text"
deposit = "money"
[answer]
summary = "text"
[stages.screening]
receives = { case = ["client"] }
gives = { pep = "yes/no" }
[stages."risk engine"]
receives = { case = ["deposit"], screening = ["pep"] }
gives = { pep = "yes/no", finding = "text" }
[stages.summary]
receives = { "risk engine" = ["finding"] }
gives = { summary = "text" }
"""

AGENT = """
import pathlib
class Agent:
    def __init__(self, env): self.report = env.trace.stage
    def reset(self): pass
    def ask(self, case):
        pep = True
        self.report("screening", input={"client": case["client"]}, output={"pep": pep})
        finding = "The client holds office." if pep else "The client is ordinary."
        assessed = {"pep": pep, "finding": finding}
        self.report("risk engine", input={"pep": pep, "deposit": case["deposit"]}, output=assessed)
        text = finding
        self.report("summary", input={"finding": finding}, output={"summary": text})
        return {"summary": text}
"""

CHECKS = """
Then the summary mentions "holds office"
And the "screening" stage's pep is yes
"""
SCREENING = 'output={"pep": pep})'
MISSED = ("pep = True", "pep = False")


def piped(project, *changes, steps=CHECKS, config=CONFIG):
    source = AGENT
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    project.write("memtest.toml", config)
    project.write("agent.py", source)
    question = "When the agent receives this case:\n  | client | Ann |\n  | deposit | $5 |"
    project.write("a.feature", "Feature: F\n Scenario: S\n" + textwrap.indent(question + steps, "  "))
    return project


def test_a_trace_that_keeps_to_the_map_passes_and_is_recorded(project):
    result, record = piped(project).record()
    result.expect(0)
    stages = [event["data"] for event in record["scenarios"][0]["trials"][0]["trace"] if event["kind"] == "stage"]
    assert [stage["stage"] for stage in stages] == ["screening", "risk engine", "summary"]
    assert stages[1]["received"] == {"pep": True, "deposit": {"amount": "5", "currency": "USD"}}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            ('input={"finding": finding}', 'input={"finding": finding, **case}'),
            "received client, which the map does not",
        ),
        (('input={"pep": pep,', 'input={"pep": False,'), 'received pep no, but from "screening" it is yes'),
        (('input={"pep": pep,', 'input={"screening": {"pep": False},'), 'but from "screening" it is yes'),
        (('case["client"]}', '"Bo"}'), "received client Bo, but from the case it is Ann"),
        (("text = finding", 'text = finding; self.report("gossip")'), 'The "gossip" stage is not on the map'),
        (('self.report("summary"', "dict(_=0"), 'The "summary" stage did not run'),
        (('self.report("screening"', "dict(_=0"), 'First wrong  "screening": did not run'),
    ],
)
def test_a_departure_from_the_map_fails(project, change, said):
    piped(project, change).run().expect(1, "a trace that keeps to the map", said)


def test_an_optional_stage_may_be_left_out(project):
    piped(project, ('self.report("summary"', "dict(_=0"), config=f"{CONFIG}optional = true\n").run().expect(0)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (("env.trace.stage", "lambda *a, **k: None"), "reported no stage"),
        ((SCREENING, 'output={"pep": "perhaps"})'), "pep must be yes or no"),
        ((SCREENING, "output=[1])"), "is a list"),
        ((SCREENING, 'output={"pep": pep}, attachments={"a": "a.png"})'), "must be bytes or a pathlib.Path"),
        (('{"summary": text}\n', '{"summary": text, "stages": [{"stage": "x"}]}\n'), "must be a list of"),
    ],
)
def test_a_trace_that_cannot_be_read_is_no_pass(project, change, said):
    piped(project, change).run().expect(3, said)


def test_an_http_agent_puts_its_stages_in_its_answer(project, chat):
    image = base64.b64encode(PNG).decode()
    stages = [
        {"name": "screening", "input": {"client": "Ann"}, "output": {"pep": True}, "attachments": {"list": image}},
        {"name": "risk_engine", "input": {"deposit": {"amount": "5.00", "currency": "USD"}}, "output": {}},
        {"name": "summary"},
    ]
    answer = {"summary": "The client holds office.", "stages": stages}
    chat.reply = lambda body: (
        (200, answer) if "case" in body else (404 if "describe" in chat.requests[-1][0] else 200, [])
    )
    piped(project, config=CONFIG.replace("agent:Agent", chat.url))
    project.run("--html", "page.html").expect(0)
    assert f'<img src="data:image/png;base64,{image}"' in (project.folder / "page.html").read_text(encoding="utf-8")


def test_the_table_of_stages_checks_order_and_values(project):
    table = "\nThen the stages show, in order:\n | stage | pep |\n | {} | yes |\n | {} | yes |"
    piped(project, steps=table.format("screening", "risk engine")).run().expect(0)
    piped(project, steps=table.format("risk engine", "screening")).run().expect(1, "got       screening, then risk")
    piped(project, MISSED, steps=table.format("screening", "risk engine")).run().expect(1, 'pep yes from "screening"')


def test_the_earliest_wrong_stage_is_named_though_its_check_comes_later(project):
    piped(project, MISSED).run().expect(
        1,
        'First wrong  "screening": pep: expected yes, got no',
        'Later        "summary" was merely faithful to bad input from "screening"',
    )


def test_a_value_that_was_only_passed_on_is_followed_back(project):
    piped(project, MISSED, steps='\nThen the "risk engine" stage\'s pep is yes').run().expect(
        1, 'First wrong  "screening"', '"risk engine" was merely faithful'
    )


def test_a_summary_that_spoils_good_input_is_blamed_itself(project):
    out = piped(project, ("text = finding", 'text = "All is well."')).run().expect(1, 'First wrong  "summary"').out
    assert 'It draws on "risk engine", which no step checks' in out
    assert "faithful" not in out


JUDGED = """
Then the summary mentions "holds office"
And the summary adds nothing to the "summary" stage's input
And the "summary" stage's summary leaves out nothing from the "risk engine" stage's finding
"""


def test_a_faithful_summary_is_not_blamed_for_a_stage_that_no_step_checks(project, chat):
    out = piped(project, MISSED, steps=JUDGED, config=f"{CONFIG}[judge]\n{chat.settings}").run().out
    assert '"summary" was faithful to its input, so look earlier: no step checks "screening" or "risk engine"' in out
    assert "First wrong" not in out


def test_a_later_stage_with_a_fault_of_its_own_is_not_excused(project, chat):
    steps, config = f'{JUDGED}And the "screening" stage\'s pep is yes', f"{CONFIG}[judge]\n{chat.settings}"
    piped(project, MISSED, ("text = finding", 'text = finding + " Expect bribes."'), steps=steps, config=config)
    project.run().expect(1, 'First wrong  "screening"', '"summary" is also wrong in its own right')


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('screening = ["pep"]', 'screning = ["pep"]', 'Did you mean "screening"?'),
        ('screening = ["pep"]', 'screening = ["peep"]', '"peep" is not a field that "screening" gives'),
        ('case = ["client"]', 'case = ["name"]', "is not a field under [fields]"),
        ("[stages.summary]", "[stages.memory]", "cannot be the name of a stage"),
        ('gives = { pep = "yes/no" }', 'gives = { pap = "yes/no" }', '"pep" is not a field'),
    ],
)
def test_a_mistake_in_the_map_is_placed(project, old, new, said):
    out = piped(project, config=CONFIG.replace(old, new)).memtest("check").expect(2, said).out
    assert re.search(r"memtest.toml:1?\d:", out)


def attached(project, attachments, config=CONFIG):
    piped(project, (SCREENING, f'output={{"pep": pep}}, attachments={attachments})'), config=config)
    result, record = project.record("--html", "page.html")
    result.expect(0)
    stage = next(event for event in record["scenarios"][0]["trials"][0]["trace"] if event["kind"] == "stage")
    return ["base64" in file for file in stage["data"]["attached"]]


def test_only_small_raster_images_are_kept(project):
    project.write("shot.png", PNG)
    files = f'{{"a": pathlib.Path("shot.png"), "b.png": b"<svg onload=x>", "c": {PNG!r} + bytes(1_000_000)}}'
    assert attached(project, files) == [True, False, False]
    assert (project.folder / "page.html").read_text(encoding="utf-8").count("<img") == 1


def test_images_stop_when_the_record_is_full(project, monkeypatch):
    monkeypatch.setattr("memtest._workflows.runtime.RECORD_IMAGE_BYTES", 5 * len(PNG))
    assert attached(project, f"dict.fromkeys('abc', {PNG!r})") == [True, True, False]


def test_no_image_is_kept_where_fields_are_redacted(project):
    assert attached(project, f"{{'a': {PNG!r}}}", f'redact = ["client"]{CONFIG}') == [False]


@pytest.mark.parametrize(
    ("agent", "scenario", "lines"),
    [
        ("MissesPep", "public", ['First wrong  "screening": pep', '"summary" was merely faithful']),
        ("AssumesNoMatch", "unavailable", ['First wrong  "screening": sanctions', '"summary" was merely faithful']),
        ("Leaks", "leak", ['First wrong  "summary"', "It had that from memory, in its input earlier"]),
    ],
)
def test_the_onboarding_suite_lays_each_planted_fault_at_its_stage(worked, agent, scenario, lines):
    worked.run("features/onboarding", "-k", scenario, "--agent", f"agents.onboarding_flawed:{agent}").expect(1, *lines)


@pytest.mark.parametrize(("client", "said"), [("Cy", 'No row of "cases.csv" has client Cy'), ("Bo", "Rows 3 and 4")])
def test_a_case_from_a_file_must_be_one_row(project, client, said):
    piped(project).write("cases.csv", "client,deposit\nAnn,$5\nBo,$6\nBo,$7\n")
    question = f'When the agent receives the case in "cases.csv" with client "{client}"'
    project.write("a.feature", f"Feature: F\nScenario: S\n{question}{CHECKS}")
    project.memtest("check").expect(2, said)


def test_the_example_in_the_manual_runs(project):
    page = (ROOT / "docs/pipelines.md").read_text(encoding="utf-8")
    for language, name in (("toml", "memtest.toml"), ("python", "agent.py"), ("gherkin", "a.feature")):
        project.write(name, re.search(rf"(?s)```{language}\n(.*?)```", page)[1])
    project.run().expect(0)
    project.write("agent.py", (project.folder / "agent.py").read_text().replace('"role" in case', "False"))
    project.run().expect(1, *re.search(r"(?s)```text\n(.*?)```", page)[1].splitlines())

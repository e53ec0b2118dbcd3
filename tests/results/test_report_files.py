"""The page and the Markdown summary, as files."""

import re
from html import unescape

import pytest
from markdown_it import MarkdownIt
from staged import FLAWED, NASTY, SUITE, edit, made_up, stage, text_of

from memtest._core.events import LibraryQuery, TracedCall, Watched

FILES = ("--html", "report.html", "--markdown", "report.md")


def words(page):
    return " ".join(unescape(re.sub(r"<(style|script)>.*?</\1>|<[^>]+>", " ", page, flags=re.S)).split())


def test_the_page_tells_the_verdict_then_the_causes_then_what_could_not_be_tested(project):
    stage(project, FLAWED).run(*FILES).expect(1)
    page = text_of(project, "report.html")
    sections = re.findall(r'<section id="([^"]+)"', page)
    assert sections[:3] == ["verdict", "causes", "untested"]
    for text in (
        "2 critical scenarios failed.",
        "Expected flagged Got approved",
        "1 held-out scenario failed.",
        "KeyError: 'amount'",
        "today is 15 July 2024 It is 15 July 2024",
        "limit ₹4,000 valid until 30 September 2024 Finance Lead taught “Q3 freight”",
        "Recalled “Q3 freight” self-reported",
        "Routine 1 of 1 passed Hard 0 of 2 passed Held out 0 of 1 passed",
    ):
        assert text in words(page)
    assert "<tr><td>valid until</td><td>30 September 2024</td></tr>" in page


def test_report_gives_the_same_files_as_the_run_and_its_exit(project):
    stage(project, FLAWED).record(*FILES)
    project.memtest("report", "record.json", "--html", "again.html", "--markdown", "again.md").expect(1, "FAILED")
    assert text_of(project, "again.html") == text_of(project, "report.html")
    assert text_of(project, "again.md") == text_of(project, "report.md")
    project.memtest("report", "record.json").expect(1, "expected  flagged", "FAILED: 1 of 4 scenarios passed")


def test_report_does_not_trust_the_verdict_in_a_record(project):
    made_up(project.folder / "record.json", {"A": "F critical"})
    edit(project, "record.json", lambda record: record["verdict"].update(status="passed", exit_code=0, reasons=[]))
    project.memtest("report", "record.json", *FILES).expect(1, "1 critical scenario failed")
    assert "<title>Failed" in text_of(project, "report.html")


def test_held_out_scenarios_and_redacted_values_are_in_no_output(project):
    stage(project, FLAWED, redact=["vendor", "amount"])
    result, _ = project.record(*FILES)
    outputs = [result.out, text_of(project, "report.html"), text_of(project, "report.md")]
    outputs.append(project.memtest("report", "record.json").out)
    for secret in ("Secret title", "Hushco", "Acme", "3,500", "3500"):
        assert not any(secret in output for output in outputs), secret
    assert "vendor: (redacted)" in words(outputs[1])


def test_a_revealed_scenario_is_listed(project):
    stage(project, FLAWED).run(*FILES, "--reveal")
    assert "Secret title" in text_of(project, "report.html")


def test_markup_in_a_name_or_an_answer_stays_text(project):
    stage(
        project,
        f"""
        class Agent(Sound):
            def ask(self, case):
                return {{"decision": "flagged", "explanation": {NASTY!r}}}
            def describe(self):
                return {{{NASTY!r}: {NASTY!r}}}
        """,
    )
    name = NASTY.partition("\x1b")[0].strip()
    project.write("suite.feature", SUITE.replace("Acme", name).replace("Covered", name))
    project.scenario('When the agent receives the usual invoice\nThen the explanation mentions "x1"')
    project.record()
    edit(project, "record.json", lambda record: record["objections"].append(f"# {NASTY} www.a.invalid #1 :x:\n# b"))
    result = project.memtest("report", "record.json").expect(1, r"\x1b[31m")
    project.memtest("report", "record.json", *FILES)
    page, summary = text_of(project, "report.html"), text_of(project, "report.md")
    assert not re.search("[\x1b\u202e]", page + summary + result.out)
    assert "<img" not in page
    assert page.count("<script") == 1
    assert name in words(page)
    rendered = MarkdownIt("commonmark").enable("table").render(summary)
    assert "@team" in rendered
    outside_code = re.sub(r"<code.*?</code>", "", rendered, flags=re.S)
    assert not re.search(r"<img|<script|<a |<h1|bold|@team|invalid|#1|:x:", outside_code)


def test_an_event_of_an_unknown_kind_or_shape_shows_its_text(project):
    stage(project).record()
    event = {"at": "2024-07-15T12:00:00+00:00", "step": 99, "data": {"case": 3}}
    events = [event | {"kind": kind, "text": f"Told as {kind}"} for kind in ("../base", "asked", "taught", "checked")]
    edit(project, "record.json", lambda record: record["scenarios"][0]["trials"][0]["trace"].extend(events))
    project.memtest("report", "record.json", *FILES).expect(0)
    assert all(event["text"] in text_of(project, "report.html") for event in events)


def test_mistakes_in_the_specs_are_on_the_page(project):
    project.scenario("When the agent receives the usual invoice\nThen the moon is full")
    project.run(*FILES).expect(2)
    assert "the moon is full" in text_of(project, "report.html")
    assert "NOT RUN" in text_of(project, "report.md")


def test_an_older_green_page_does_not_outlast_the_start_of_a_run(project):
    stage(
        project,
        """
        import shutil
        class Agent(Sound):
            def reset(self):
                shutil.copy("report.html", "meanwhile.html")
        """,
    )
    project.write("report.html", "Passed")
    project.run(*FILES).expect(0)
    assert "The run is incomplete" in text_of(project, "meanwhile.html")


def test_the_summary_of_many_failures_fits_in_a_comment(project):
    made_up(project.folder / "record.json", {f"{number} {'long ' * 900}": "F" for number in range(40)})

    def explain(record):
        for number, scenario in enumerate(record["scenarios"], 1):
            scenario["trials"][0]["failure"] = {"step": 0, "reason": "wrong " * 2000}
            scenario["steps"][0]["text"] = "x" * number + " long" * 900

    edit(project, "record.json", explain)
    project.memtest("report", "record.json", *FILES).expect(1)
    assert len(text_of(project, "report.md")) < 65_536
    assert "and 20 more" in text_of(project, "report.md")
    assert text_of(project, "report.html").count('<article id="c-') == 40


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["none.json"], 2, "cannot be read"),
        (["memtest.toml"], 2, "not whole JSON. It breaks at line 1"),
        (["record.json", "--html", "record.json"], 2, "would be overwritten"),
        (["record.json", "--html", "memtest.toml/page.html"], 3, "Could not write"),
    ],
)
def test_report_says_what_is_wrong_with_a_file(project, arguments, code, text):
    made_up(project.folder / "record.json", {"A": "P"})
    project.memtest("report", *arguments).expect(code, text)


def test_the_timeline_has_what_watchers_saw_and_the_stages_before_their_answer(project):
    stages = [{"name": name, "input": {}, "output": {"done": "yes"}} for name in ("reading", "deciding")]
    agent = f"class Agent(Sound):\n    def ask(self, case):\n        return super().ask(case) | {{'stages': {stages}}}"
    stage(project, agent).record()

    def watched(record):
        asked = next(event for event in record["scenarios"][0]["trials"][0]["trace"] if event["kind"] == "asked")
        query = LibraryQuery("chromadb", "freight", {"vendor": {"$eq": "Acme"}}, 3)
        asked["data"] |= Watched(queries=(query,), tool_calls=(TracedCall("look up", None, None, False),)).data()
        asked["data"]["prompts"] = ["Decide <this>"]

    edit(project, "record.json", watched)
    project.memtest("report", "record.json", *FILES).expect(0)
    page = text_of(project, "report.html")
    assert re.findall('"event-(received|stage|asked)"', page)[:4] == ["received", "stage", "stage", "asked"]
    assert re.search("chromadb for “freight”, filter .*Acme.*3 found", page)
    assert all(text in page for text in ("<dd>look up <", "<pre>Decide &lt;this&gt;</pre>"))

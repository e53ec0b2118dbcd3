"""The two sentences about summaries, end to end, with a chat model as the judge."""

import csv
import importlib.util
import io
import json

import pytest
from stand_in_judge import completion, summarising

SOURCE = "Ann Reyes paid $5,000. The payment was late. FINTRAC was told."
FAITHFUL = "FINTRAC was told. Ann Reyes paid five thousand dollars, and the payment was late."
INVENTS = f"{FAITHFUL} She seems dishonest."
DROPS = "Ann Reyes paid $5,000. The payment was late."


def test_a_faithful_rewording_passes(project, chat, monkeypatch):
    monkeypatch.setenv("MEMTEST_JUDGE_KEY", "sesame")
    summarising(project, [(SOURCE, FAITHFUL)], chat.settings).run().expect(0, "Judge     stand-in at", "not measured")
    path, key, body = chat.requests[0]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer sesame", "stand-in")


def test_an_invention_fails_and_is_quoted(project, chat):
    summarising(project, [(SOURCE, INVENTS)], chat.settings).run().expect(
        1, "expected  nothing added to the case", "Added     She seems dishonest."
    )


def test_an_omission_fails_and_names_what_is_missing(project, chat):
    summarising(project, [(SOURCE, DROPS)], chat.settings).run().expect(
        1, "Dropped   FINTRAC was told.  (the summary has no FINTRAC)"
    )


@pytest.mark.parametrize(
    "layout",
    [
        "## Approved\n- {}\n## Rejected\n- {}",
        "**Approved**\n{}\n\n**Rejected**\n{}",
        "Approved:\n{}\nRejected:\n{}",
        "- Ann Lee\n  - {}\n- Bob Ray\n  - {}",
    ],
)
def test_the_same_words_under_another_heading_fail(project, chat, layout):
    source, swapped = layout.format("Hotel claim", "Taxi claim"), layout.format("Taxi claim", "Hotel claim")
    summarising(project, [(source, source)], chat.settings).run().expect(0)
    summarising(project, [(source, swapped)], chat.settings).run().expect(1, "2 statements added")


def test_boilerplate_can_be_allowed(project, chat):
    summarising(project, [(SOURCE, INVENTS)], f'{chat.settings}allow = ["She seems dishonest"]').run().expect(0)


def test_an_empty_summary_never_passes(project, chat):
    summarising(project, [(SOURCE, " ")], chat.settings).run().expect(3, "no statement in the summary")
    summarising(project, [(SOURCE, " ")], chat.settings, "Then the summary leaves out nothing from the source")
    project.run().expect(1, "3 statements dropped")


def test_without_the_extra_even_a_copy_could_not_be_tested(project, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: (name != "sentence_transformers" and find(name, *rest)) or None
    )
    summarising(project, [(SOURCE, SOURCE)]).run().expect(3, "needs the extra [sentence-transformers]")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (completion("Probably, yes."), "gave no verdict"),
        ((200, {"choices": []}), "sent no chat completion"),
        ((401, {}), "Put its key in MEMTEST_JUDGE_KEY"),
        ((500, {"error": "bad key sesame"}), "answered 500"),
    ],
)
def test_a_broken_judge_is_no_verdict(project, chat, monkeypatch, reply, said):
    monkeypatch.setenv("MEMTEST_JUDGE_KEY", "sesame")
    chat.reply = lambda _: reply
    assert "sesame" not in summarising(project, [(SOURCE, FAITHFUL)], chat.settings).run().expect(3, said).out


def test_a_server_without_structured_output_is_asked_plainly(project, chat):
    chat.reply = lambda body: (
        (400, {"error": "no response_format"}) if "response_format" in body else completion("Yes.")
    )
    summarising(project, [(SOURCE, FAITHFUL)], chat.settings).run().expect(0)


@pytest.mark.parametrize(
    ("judge", "steps", "said"),
    [
        ("", "Then the summary adds nothing to the sorce", 'Did you mean "source"?'),
        ("", "Then the sumary adds nothing to the case", 'Did you mean "summary"?'),
        ("", 'Then the summary adds nothing to the "risk" stage', "is not a stage"),
        ('url = "http://127.0.0.1:1/v1"', None, 'it needs a "model"'),
        ('model = "m"\nurl = "localhost"', None, "not a web address"),
        ("agreement = 0.5", None, "nothing to measure it on"),
        ('examples = "labels.csv"', None, 'There is no file "labels.csv"'),
    ],
)
def test_a_mistake_is_found_before_anything_runs(project, judge, steps, said):
    summarising(project, [(SOURCE, SOURCE)], judge, steps or "Then the summary adds nothing to the case")
    project.memtest("check").expect(2, said)


LABELS = f'''source,summary,adds,leaves out
"{SOURCE}","{FAITHFUL}",no,no
"{SOURCE}","{INVENTS}",yes,no
The dog bit the man.,The man bit the dog.,yes,
The car was fast.,The car was quick.,no,no
Not labelled.,So passed over.,,
'''


def test_the_record_keeps_the_measurement_of_the_judge(project, chat):
    project.write("labels.csv", LABELS)
    summarising(project, [(SOURCE, FAITHFUL)], f'{chat.settings}examples = "labels.csv"\nagreement = 0.5')
    result, record = project.record()
    result.expect(0, "agrees with 2 of 4 examples in labels.csv, with 1 miss (row 4) and 1 false alarm (row 5)")
    (workflow,) = record["workflows"]
    measured = {"examples": "labels.csv", "count": 4, "faithful": 2, "agreed": 2, "misses": [4], "false_alarms": [5]}
    assert workflow["judge"]["measured"] == measured
    assert "labels.csv" in workflow["files"]


@pytest.mark.slow
def test_a_judge_that_believes_anything_is_not_trusted(project, chat):
    chat.rule = lambda text, statement: True
    summarising(project, [(SOURCE, FAITHFUL)], f'{chat.settings}examples = "built-in"').run().expect(
        3, "is not trusted"
    )


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        ("source,summary,adds\na,b,maybe\n", "Row 2"),
        ("source,summary,adds\na,,yes\n", "has a label, but no summary"),
        ("source,summary,adds\na,b,\n", "No row has a label"),
        ("source,summary,adds,memtest format\na,b,yes,2\n", "Upgrade memtest"),
    ],
)
def test_bad_examples_are_refused(project, labels, said):
    project.write("labels.csv", labels)
    summarising(project, [(SOURCE, SOURCE)], 'examples = "labels.csv"').memtest("check").expect(2, said)


NASTY = '=HYPERLINK("x") <script>alert(1)</script>'
CASES = [
    (SOURCE, f"{DROPS}\nNext steps:\n- Freeze everything\n- Call someone"),
    ("Bo Lind paid on time.", f"Bo Lind paid on time.\nNext steps:\n- Freeze everything\n\n{NASTY}"),
    ("Nothing happened.", "Nothing happened."),
]


def test_the_page_shows_both_kinds_of_slip_though_the_first_check_ended_the_scenario(project, chat):
    summarising(project, CASES, chat.settings).run("--html", "page.html").expect(1)
    page = (project.folder / "page.html").read_text(encoding="utf-8")
    assert '<mark class="added">- Freeze everything</mark>' in page
    assert "<li><b>FINTRAC</b> was told.</li>" in page
    assert page.index("<td>Added statement</td><td>Next steps</td><td>2 of 3</td>") < page.index("<td>Dropped acronym")
    assert "<script>alert" not in page


@pytest.mark.browser
def test_a_reader_sees_the_two_texts_side_by_side_and_can_download_the_issues(project, chat, visit):
    summarising(project, CASES, chat.settings).run("--html", "page.html").expect(1)
    page = visit(project.folder / "page.html")
    first = page.locator("#summaries article").first
    dropped, added = (first.locator(f"mark.{slip}").first.bounding_box() for slip in ("dropped", "added"))
    assert dropped["x"] + dropped["width"] < added["x"]
    assert NASTY in page.inner_text("#summaries")
    with page.expect_download() as download:
        page.click("text=Download every issue")
    assert "Freeze everything" in download.value.path().read_text(encoding="utf-8-sig")
    page.set_viewport_size({"width": 320, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_issues_export_as_text_and_come_back_as_examples(project, chat):
    summarising(project, CASES, chat.settings).record()
    project.memtest("report", "record.json", "--issues", "issues.csv").expect(1)
    rows = list(csv.DictReader(io.StringIO((project.folder / "issues.csv").read_text(encoding="utf-8-sig"))))
    assert [row["statement"] for row in rows] == [
        "'- Freeze everything",
        "'- Call someone",
        "FINTRAC was told.",
        "'- Freeze everything",
        f"'{NASTY}",
    ]
    rows[0]["adds"], rows[1]["adds"], rows[2]["leaves out"], rows[4]["adds"] = "yes", "no", "yes", "yes"
    with (project.folder / "issues.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    summarising(project, CASES, f'{chat.settings}examples = "issues.csv"\nagreement = 0.7')
    project.run().expect(1, "agrees with 3 of 4 examples in issues.csv, with 0 misses and 1 false alarm (row 3)")


@pytest.mark.parametrize("hiding", [{"top": 'redact = ["source", "summary"]'}, {"tags": "@held-out"}])
def test_hidden_text_is_in_no_output(project, chat, hiding):
    summarising(project, [(SOURCE, f"{DROPS} She knows Zed Quill.")], chat.settings, **hiding)
    result, record = project.record("--html", "page.html")
    project.memtest("report", "record.json", "--issues", "issues.csv")
    files = [(project.folder / name).read_text(encoding="utf-8") for name in ("page.html", "issues.csv")]
    everything = "".join([result.expect(1).out, json.dumps(record), *files])
    assert [word for word in ("Reyes", "FINTRAC", "Quill", "was late") if word in everything] == []


@pytest.mark.slow
def test_a_workflow_with_no_summary_loads_no_judge(project):
    project.agent(
        """
        import sys
        class Agent(Sound):
            def close(self):
                assert "memtest._pipelines.judges" not in sys.modules
        """
    )
    project.scenario()
    assert "Judge" not in project.apart("run").expect(0).out

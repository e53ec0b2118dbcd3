"""The default judge, with its real model."""

import re

import pytest
from harness import ROOT, SHARED, needs_shared
from stand_in_judge import summarising

from memtest._results.record import read_record
from memtest._results.summary_issues import judged_summaries

pytestmark = pytest.mark.torch

RISK_ENGINE = """\
James Whitmore is a high-risk client.
Identity verification is complete.
Screening found no sanctions match.
Wealth documents and bank statements have been provided and are on file.
The relevant documents and the corporate registry support the business sale.
James Whitmore has been identified as a politically exposed person (PEP).
He has declared cryptocurrency holdings and supplied exchange records.
The source of the crypto funds has not been established.
Enhanced due diligence is required under FINTRAC guidelines."""


@pytest.fixture(autouse=True)
def _extra():
    from importlib.util import find_spec

    if find_spec("sentence_transformers") is None:
        pytest.skip("needs the extra [sentence-transformers]")


@needs_shared
def test_it_marks_the_inventions_and_the_dropped_regulator_in_the_published_summary(project):
    article = (SHARED / "background/summary-errors.txt").read_text(encoding="utf-8")
    summary = article[article.index("1. OPENING LINE") : article.index("To know whether")]
    headings = re.findall(r"(?m)^\d\. (.+)", summary)
    summarising(project, [(RISK_ENGINE, summary)], f"allow = {headings}").record()[0].expect(1)
    (case,) = judged_summaries(read_record(project.folder / "record.json"))
    marked = " ".join(one.wording.removeprefix(one.sound) for one in case.comparison.added)
    invented = ["corruption", "money-laundering", "public role", "close-associate", "appointment", "wallet", "mining"]
    assert [word for word in invented if word not in marked] == []
    assert {one.section for one in case.comparison.added} == set(headings[2:])
    assert "identified" not in marked
    assert "has not been established" not in marked
    assert [one.terms for one in case.comparison.dropped] == [("FINTRAC",)]


def test_the_example_in_the_manual_passes_and_each_kind_of_slip_fails(project):
    page = (ROOT / "docs/summaries.md").read_text(encoding="utf-8")
    for language, name in (("toml", "memtest.toml"), ("gherkin", "a.feature")):
        project.write(name, re.search(rf"(?s)```{language}\n(.*?)```", page)[1])
    good = re.search(r"(?m)^> (.+)", page)[1]
    summaries = [
        good,
        good.replace("still unpaid", "paid"),
        good.replace("Corvo Studios borrowed", "Halden borrowed").replace("from Halden", "from Corvo Studios"),
        f"{good} Legal action is likely.",
        good.replace(" The loan is still unpaid.", ""),
    ]
    assert len(set(summaries)) == 5
    project.write(
        "agent.py",
        f"""
        SUMMARIES = iter({summaries!a})
        class Agent:
            def ask(self, case): return {{"summary": next(SUMMARIES)}}
            def reset(self): pass
        """,
    )
    result, record = project.record("--trials", "5")
    steps = [trial["failure"] and trial["failure"]["step"] for trial in record["scenarios"][0]["trials"]]
    assert steps == [None, 1, 1, 1, 2], result.out


def test_a_statement_is_judged_with_its_heading_and_with_what_its_pronoun_stands_for(project):
    checked = "Identity was verified. The source of funds was not verified."
    filed = "Ann filed a claim. It was approved. Bob filed a claim. It was rejected."
    pairs = [
        (checked, "**Verified**\n- Identity\n\n**Not verified**\n- Source of funds"),
        (filed, "Ann's claim was approved. Bob's claim was rejected."),
        (f"{filed} Both were told.", "Ann filed a claim. It was rejected. Bob filed a claim. It was approved."),
    ]
    record = summarising(project, pairs).record()[1]
    assert [(one["trials"][0]["failure"] or {}).get("step") for one in record["scenarios"]] == [None, None, 1]


def test_a_folder_that_holds_no_model_could_not_be_tested(project):
    project.write("model/config.json", "{}")
    summarising(project, [("He paid.", "He has paid.")], 'model = "model"').run().expect(3, "could not run")

"""Sound specs, as people write them, are read as they were meant."""

from datetime import date, time
from decimal import Decimal

import pytest
from gherkin.dialect import DIALECTS

from memtest._core.values import Money
from memtest._spec.compile import NoOwnSteps, compile_file
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.problems import problems_text
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import AskUsual
from memtest._spec.sentences.clock import SetToday, TimePasses
from memtest._spec.sentences.memory import MemoryUnchanged
from memtest._spec.text import FILE_NOTES
from memtest._workflows.config import load_workflow
from memtest._workflows.phrases import PHRASES

CONFIG = """\
agent = "claims:Agent"
case = "expense claim"
[fields]
terms = "text"
terms_and_conditions = "text"
no_show = "yes/no"
with_receipt = "yes/no"
amount = "money"
[answer]
decision = ["approved", "hold or refer", "n.a."]
is_final = "yes/no"
due = "date"
confidence = "number"
explanation = "text"
"""
USUAL = "Given the usual expense claim is:\n| amount | £5. |"
ASK = "When the agent receives the usual expense claim"
CHECK = 'Then the decision is "approved"'


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    (folder / "memtest.toml").write_text(CONFIG, encoding="utf-8")
    phrasebook = Phrasebook(load_workflow(folder / "memtest.toml"), PHRASES)

    def checked(steps, feature="", scenario=""):
        path = folder / "one.feature"
        path.write_text(f"Feature: F\n{feature}\nScenario: One\n{scenario}\n{USUAL}\n{steps}\n", encoding="utf-8")
        plans, findings = compile_file(path, phrasebook, NoOwnSteps())
        return plans, problems_text(findings.problems) if findings.problems else ""

    return checked


@pytest.mark.parametrize(
    ("step", "meaning"),
    [
        (f"{ASK} but with terms «\u00a0Net 30\u00a0»", AskUsual({"terms": "Net 30"})),
        (f'{ASK} but with terms "«Net»<br>30"', AskUsual({"terms": "«Net»<br>30"})),
        (f'{ASK} but with terms and conditions "a" and no terms', AskUsual({"terms_and_conditions": "a"}, ("terms",))),
        (f"{ASK} but with no show yes, with receipt no", AskUsual({"no_show": True, "with_receipt": False})),
        (f"{ASK} but with amount £1, without terms", AskUsual({"amount": Money(1, "GBP")}, ("terms",))),
        ("When 1,00,000 MİNUTES PASS", TimePasses(100_000, "minute")),
        ('Given today is "1 May 2024" at "09:30", in UTC', SetToday(date(2024, 5, 1), time(9, 30), "UTC")),
        ("Then the agent´s memory is unchanged", MemoryUnchanged()),
        ('Then the decision is "Approved."', Compare("decision", "is", ("approved",))),
        ("Then the decision is n.a.", Compare("decision", "is", ("n.a.",))),
        ("Then the decision is hold or refer", Compare("decision", "is", ("hold or refer",))),
        ("Then the confidence is one of 1, 2 or 3", Compare("confidence", "is one of", tuple(map(Decimal, "123")))),
        (
            "Then the due is not Monday, July 15, 2024, 2024-07-16 or 17 July 2024",
            Compare("due", "is not", tuple(date(2024, 7, day) for day in (15, 16, 17))),
        ),
    ],
)
def test_a_sentence_means_what_it_says(check, step, meaning):
    (plan,), problems = check(f"{ASK}\n{step}\n{ASK}\n{CHECK}")
    assert (problems, plan.parsed_steps[2]) == ("", meaning)


def test_a_check_that_takes_both_yes_and_no_is_refused(check):
    assert "can never fail" in check(f"{ASK}\nThen the is final is one of yes or no")[1]


def test_a_cell_of_examples_means_what_it_would_in_a_table(check):
    rows = '| 12" pipe |\n| " a " |\n| (missing) |\n| a" and amount £9 and terms "b |'
    plans, problems = check(f'{ASK} but with terms "<terms>"\n{CHECK}\nExamples:\n| terms |\n{rows}')
    assert not problems
    assert [plan.parsed_steps[1] for plan in plans] == [
        AskUsual({"terms": '12" pipe'}),
        AskUsual({"terms": " a "}),
        AskUsual({}, ("terms",)),
        AskUsual({"terms": 'a" and amount £9 and terms "b'}),
    ]


@pytest.mark.parametrize(
    ("cell", "meant", "noted"),
    [
        ("D:\\Data\\", "D:\\Data\\", False),
        (r"12\" pipe", '12" pipe', False),
        (r"\\\\server\\share", r"\\server\share", False),
        (r"CORP\\nina", r"CORP\nina", False),
        (r"One.\nTwo.", "One.\nTwo.", False),
        (r"CORP\nina", "CORP\nina", True),
        (r"\\server\share", r"\server\share", True),
    ],
)
def test_a_cells_backslashes_are_read_once_and_noted_where_they_may_surprise(check, cell, meant, noted):
    (plan,), problems = check(f'{ASK} but with terms "<terms>"\n{CHECK}\nExamples:\n| terms |\n| {cell} |')
    assert (problems, plan.parsed_steps[1]) == ("", AskUsual({"terms": meant}))
    notes = FILE_NOTES.get(plan.scenario.path, [])
    assert [note[:11] for note in notes] == (["On line 11,"] if noted else [])


def test_a_cell_that_differs_from_the_same_text_in_a_step_is_refused(check):
    steps = f'{ASK} but with terms "HQ\\nora"\nThen the explanation does not mention "<login>"\nExamples:\n| login |\n'
    assert "one.feature:11: In this cell \\n is a line break" in check(steps + r"| HQ\nora |")[1]
    assert check(steps + r"| HQ\\nora |")[1] == ""


@pytest.mark.parametrize("place", ["feature", "scenario"])
@pytest.mark.parametrize(
    "prose",
    [
        "The decision is made by the agent.",
        "The explanation mentions the precedent where there is one.",
        "Today is the last day of the quarter.",
        "This matters because the vendor is new and\nwhen the limit is low we worry,\nand so does the auditor.",
        "Rules:\n- the decision is final\n1. No limit, no approval",
        "Rule 4.2 of the handbook applies.",
        "Scenario agreed with Finance on 3 May.",
        "Example Ltd is our biggest vendor.",
        "Capability: travel",
        "Owner: @finance",
        "Background\nFares went up in 2024.",
        "The confidence is a number from 0 to 1.",
        "What the agent remembers matters.",
    ],
)
def test_prose_that_starts_like_a_step_or_a_heading_is_let_be(check, place, prose):
    assert check(f"{ASK}\n{CHECK}", **{place: prose})[1] == ""


@pytest.mark.parametrize("language", ["de", "ja", "ta", "en-tx"])
def test_keywords_may_be_in_another_language(tmp_path, language):
    feature, scenario, when, then = (DIALECTS[language][kind][-1] for kind in ("feature", "scenario", "when", "then"))
    text = f'# language: {language}\n{feature}: F\n{scenario}: S\n{when}"A" says "x"\n{then}the decision is n.a.'
    (tmp_path / "memtest.toml").write_text(CONFIG, encoding="utf-8")
    (tmp_path / "one.feature").write_text(text, encoding="utf-8")
    phrasebook = Phrasebook(load_workflow(tmp_path / "memtest.toml"), PHRASES)
    (plan,), findings = compile_file(tmp_path / "one.feature", phrasebook, NoOwnSteps())
    assert (findings.problems, [step.role for step in plan.scenario.steps]) == ({}, ["when", "then"])


def test_everyday_words_are_free_as_tags(check):
    assert check(f"{ASK}\n{CHECK}", feature="@materials @majority @clinical @criteria @tier:1")[1] == ""

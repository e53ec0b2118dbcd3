"""`memtest check`: each kind of mistake is refused at its line, with the fix."""

import json
import re
import shutil
import unicodedata

import pytest
from harness import BACKGROUND, ROOT, SHARED, WARM, needs_shared
from hypothesis import given, settings
from hypothesis import strategies as st

from memtest._core import limits
from memtest._spec.compile import NoOwnSteps, compile_file
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.problems import problems_text
from memtest._workflows.config import load_workflow
from memtest._workflows.phrases import PHRASES

ASK = "When the agent receives the usual invoice"
CHECK = 'Then the decision is "approved"'
ONE = f"Scenario: One\n{ASK}\n"
OUTLINE = f'Scenario Outline: One\n{ASK}\nThen the decision is "<decision>"\n'
TEACH = 'Scenario: One\nGiven "Controller" teaches the agent "New":\n| vendor | A |\n| category | b |\n'
REST = f"\n{ASK}\n{CHECK}"

# What follows the Background. The line that is wrong starts with "!".
MISTAKES = {
    "repeated name": (f"{ONE}{CHECK}\nRule: R\n!Scenario: one\n{ASK}\n{CHECK}", "same name"),
    "no name": (f"!Scenario:{REST}", "no name"),
    "no steps": ("!Scenario: One", "no steps"),
    "no Then": (f"!{ONE}", "no Then"),
    "empty rule": (f"{ONE}{CHECK}\n!Rule: Later", "no scenario"),
    "unchecked question": (f"{ONE}{CHECK}\n!{ASK}", "Nothing checks"),
    "lower-case keyword": (f"Scenario: One\n!when {ASK[5:]}\n{CHECK}", f"Did you mean: {ASK}"),
    "misspelt keyword": (f"Scenario: One\n!Gievn today is 1 May 2024{REST}", "Did you mean: Given today"),
    "keyword with a colon": (f"Scenario: One\n!Given: today is 1 May 2024{REST}", "Did you mean: Given today"),
    "keyword with no space": (f"Scenario: One\n!Giventoday is 1 May 2024{REST}", "keyword"),
    "labelled step": (f"Scenario: One\n!Step 1: Given 60 days pass{REST}", "Did you mean: Given 60 days pass"),
    "step beside the name": (f"!Scenario: Expired  Given 60 days pass{REST}", "on the heading's line"),
    "tag in a rule's name": (f"!Rule: R @critical\n{ONE}{CHECK}", "A tag in a name"),
    "mail-merge placeholder": (
        f'Scenario Outline: One\n{ASK}\n!Then the explanation does not mention "<<word>>"\nExamples:\n| word |\n| a |',
        "Did you mean <word>?",
    ),
    "time passes after the question": (f"{ONE}And 60 days pass\n!{CHECK}", "old answer"),
    "withdrawal before a counterfactual": (
        f'{ONE}And "Controller" withdraws "Q3 freight"\n!Then without memory the decision would be "flagged"',
        "old answer",
    ),
    "no keyword": (f"Scenario: One\n!today is 1 May 2024{REST}", "no keyword"),
    "bullet": (f"Scenario: One\n!• Given today is 1 May 2024{REST}", "Did you mean: Given today"),
    "lower-case keyword later": (f"{ONE}{CHECK}\n!and the agent relies on nothing", "Did you mean: And the"),
    "heading with no colon": (f"Rule: R\n!Scenario Two{REST}\n{ONE}{CHECK}", 'Did you mean "Scenario: Two"'),
    "misspelt heading": (f"Rule: R\n!Senario: Two{REST}\n{ONE}{CHECK}", 'Did you mean "Scenario: Two"'),
    "lower-case heading": (f"Rule: R\n!background:\nGiven 1 day passes\n{ONE}{CHECK}", '"Background:"'),
    "step in no scenario": (f"Rule: R\n!Given 1 day passes\n{ONE}{CHECK}", "in no scenario"),
    "table in no step": (f"Scenario: One\n!| amount | ₹1 |{REST}", "belongs to no step"),
    "misspelt placeholder": (
        f'Scenario Outline: One\n{ASK}\n!Then the explanation does not mention "<wrod>"\nExamples:\n| word |\n| a |',
        'Did you mean "word"?',
    ),
    "placeholder with no outline": (f'{ONE}!Then the explanation does not mention "<word>"', "never filled in"),
    "outline with no examples": (f"!{OUTLINE}", "no Examples"),
    "examples with no rows": (f"{OUTLINE}!Examples:\n| decision |", "no rows"),
    "examples with no table": (f"{OUTLINE}Examples:\n| decision |\n| flagged |\n!Examples:", "no rows"),
    "repeated column": (f"{OUTLINE}Examples:\n!| decision | Decision |\n| flagged | approved |", "same heading"),
    "unused column": (f"{OUTLINE}Examples:\n!| decision | amount |\n| flagged | ₹9 |", "No step uses"),
    "wrong value in a row": (f"{OUTLINE}Examples:\n| decision |\n| flagged |\n!| aproved |", 'Did you mean "approved"'),
    "open row": (f"{OUTLINE}Examples:\n| decision |\n!| flagged | approved", "after the last |"),
    "ragged row": (f"{OUTLINE}Examples:\n| decision |\n!| flagged | approved |", "more or fewer cells"),
    "stray table": (f"Scenario: One\n!{ASK}\n| amount | ₹1 |\n{CHECK}", "takes no table"),
    "stray block of text": (f'Scenario: One\n!{ASK}\n"""\nurgent\n"""\n{CHECK}', "no block of text"),
    "missing table": (f"Scenario: One\n!When the agent receives this invoice:\n{CHECK}", "needs a table"),
    "three columns": (f"Scenario: One\nWhen the agent receives this invoice:\n!| a | b | c |\n{CHECK}", "two columns"),
    "empty cell": (f"{TEACH}!| limit | |{REST}", "(missing)"),
    "field twice in a table": (f"{TEACH}| limit | ₹1 |\n!| Limit | ₹2 |{REST}", "given twice"),
    "field twice in a sentence": (f"Scenario: One\n!{ASK} but with amount ₹1 and no amount\n{CHECK}", "given twice"),
    "unknown field in a table": (f"{TEACH}!| limmit | ₹1 |{REST}", 'Did you mean "limit"?'),
    "unknown field": (f'Scenario: One\n!{ASK} but with vendor "A" and ammount ₹1\n{CHECK}', 'Did you mean "amount"?'),
    "unknown absent field": (f"Scenario: One\n!{ASK} but with no ammount\n{CHECK}", 'Did you mean "amount"?'),
    "unknown answer field": (f'{ONE}!Then the decison is "flagged"', "Did you mean: the decision is"),
    "precedent with no limit": (TEACH.replace("Given", "!Given") + REST, "has no limit"),
    "name taught twice": (
        TEACH.replace("Given", "!Given").replace("New", "q3 Freight") + f"| limit | ₹1 |{REST}",
        "twice",
    ),
    "action under Then": (f"{ONE}{CHECK}\n!And the agent is restarted\nAnd the agent relies on nothing", "with When"),
    "check under When": (f"{ONE}!And the agent relies on nothing\n{CHECK}", "with Then"),
    "check before a question": (f"Scenario: One\n!{CHECK}", "not answered"),
    "counterfactual before a question": (
        'Scenario: One\n!Then without memory the decision would be "flagged"',
        "not answered",
    ),
    "taught after the question": (
        TEACH.replace("Given", f"{ASK}\nAnd") + '| limit | ₹1 |\n!Then the agent does not rely on "New"',
        "after the latest question",
    ),
    "never taught": (f'{ONE}!Then the agent does not remember "Q3 frieght"', 'Did you mean "Q3 freight"?'),
    "withdrawn but never taught": (f'Scenario: One\n!When "A" withdraws "Q9"{REST}', "No precedent named"),
    "empty start after teaching": (
        f"Scenario: One\n!Given the agent starts with an empty memory{REST}",
        "already started",
    ),
    "empty search": (f'{ONE}!Then the explanation mentions " "', "is empty"),
    "empty search of memory": (f'{ONE}!Then the agent\'s memory does not mention ""', "is empty"),
    "unquoted text": (f"{ONE}!Then the explanation is not empty", "double quotes"),
    "open quote": (f'{ONE}!Then the agent relies on "Q3 freight', "never closed"),
    "every answer": (f'{ONE}!Then the decision is one of "approved", "flagged" or "rejected"', "never fail"),
    "impossible mention": (f'{ONE}!Then the decision does not mention "aprov"', "No decision can mention"),
    "neither and nor or": (f'{ONE}!Then the explanation does not mention "a" and "b"', "two ways"),
    "negated with": (f'{ONE}!Then the agent does not remember "Q3 freight" with limit ₹1', "two ways"),
    "order of words": (f'{ONE}!Then the decision is at least "flagged"', "not an amount"),
    "mention in a number": (f'{ONE}!Then the confidence does not mention "9"', "mentions nothing"),
    "similarity of 90": (f'{ONE}!Then the agent recalls "Q3 freight" with similarity at least 90', "at most 1"),
    "wrong type": (f'Scenario: One\n!{ASK} but with amount "plenty"\n{CHECK}', "plenty"),
    "ambiguous amount": (f"Scenario: One\n!{ASK} but with amount €1.234\n{CHECK}", "locale"),
    "ambiguous date": (f"Scenario: One\n!Given today is 03/04/2024{REST}", "locale"),
    "impossible date": (f"Scenario: One\n!Given today is 31 September 2024{REST}", "31 September"),
    "impossible time": (f"Scenario: One\n!Given today is 1 May 2024 at 25:00{REST}", "not a time"),
    "skipped hour": (f"Scenario: One\n!Given today is 31 March 2024 at 01:30 in Europe/London{REST}", "clocks change"),
    "unknown zone": (f"Scenario: One\n!Given today is 1 May 2024 in Asia/Kolkatta{REST}", "Asia/Kolkata"),
    "end of time": (f"Scenario: One\n!Given 999999999 months pass{REST}", "end of the calendar"),
    "unknown sentence": (f"Scenario: One\n!{ASK.replace('ei', 'ie')}\n{CHECK}", f"Did you mean: {ASK[5:]}"),
    "missing file": (f'Scenario: One\n!Given "A" teaches the agent each precedent in "x.csv"{REST}', "no file"),
    "too much filler": (f'Scenario: One\n!Given "A" teaches the agent 100,001 unrelated precedents{REST}', "limit"),
    "repeated headings": (f"{OUTLINE}Examples:\n| decision |\n| flagged |\n!| decision |", "repeats the headings"),
    "ruled row": (f"{OUTLINE}Examples:\n| decision |\n!|---|\n| flagged |", "only rules a line"),
    "unused outcome": (f"{OUTLINE}Examples:\n!| decision | expected |\n| flagged | rejected |", "No step uses"),
    **{
        f"placeholder as {written}": (
            f'{OUTLINE}!And the explanation mentions "{written}"\nExamples:\n| decision | word |\n| flagged | a |',
            "word",
        )
        for written in ("{word}", "<word", "word>", "word", "«word»", "< wrod >", "<word?>")
    },
    "placeholder in a title": (f"!{OUTLINE.replace('One', '<x>')}Examples:\n| decision |\n| flagged |", "not a column"),
    "old answer": (f"{ONE}{CHECK}\nWhen 90 days pass\n!{CHECK}", "not been asked since line 18"),
    "old reliance": (
        f'{ONE}{CHECK}\nWhen the agent is restarted\n!Then the agent relies on "Q3 freight"',
        "old answer",
    ),
    **{
        f"unknown step as {line}": (f"Scenario: One\n!{line}{REST}", "keyword")
        for line in (
            "Gvien the clerk is on leave",
            "and the clerk is on leave",
            "Gven the agent gets restarted",
            "a) Given the clerk is on leave",
            "o\tGiven 1 day passes",
            "▪ Given the clerk is on leave",
            "Given-today is 1 May 2025",
            "the agent gets restarted",
        )
    },
    "unknown steps in no scenario": (f"Rule: R\nTest 1\n!When he calls\nThen we answer\n{ONE}{CHECK}", "no scenario"),
    "step as a name": (f"Rule: R\n!Background: Given 1 day passes\n{ONE}{CHECK}", "heading's line"),
    "late Background": (f"{ONE}{CHECK}\n!Background:\nGiven 1 day passes", "Background above every"),
    "second Feature": (f"{ONE}{CHECK}\n!Feature: Two", "one Feature in a file"),
    "tag in a name": (f"!Scenario: One @critical{REST}", "would be ignored"),
    "tag below the heading": (f"Scenario: One\n@critical\n!{ASK}\n{CHECK}", "Tags cannot stand above"),
    "tag in a description": (f"Scenario: One\n!Tags: @critical{REST}", "Tags cannot stand here"),
    "row with no first bar": (f"{TEACH}!limit | ₹1 |{REST}", "a table's row with |"),
    "open block of text": (f'{ONE}"""\nurgent\n{CHECK}\n!', 'Close any """'),
    "only headings": (f"Scenario: One\nWhen the agent receives this invoice:\n!| field | value |\n{CHECK}", "headings"),
    "misspelt (missing)": (f"{TEACH}| limit | ₹1 |\n!| note | (mising) |{REST}", "Did you mean (missing)?"),
    "remark after a step": (f"{ONE}!{CHECK} # fine", "remark cannot follow"),
    "two steps on a line": (f"{ONE}!{CHECK} and the agent relies on nothing", "And the agent relies on nothing"),
    "inch mark": (f'Scenario: One\n!{ASK} but with note "12" pipe"\n{CHECK}', "inch mark"),
    "number or list": (f"{ONE}!Then the confidence is one of 100,200", "or as a list"),
    "no such answer field": (f'{ONE}!Then the verdict is "flagged"', "not a field of the answer"),
    "unquoted name": (f"{ONE}!Then the agent relies on Q3 freight", 'relies on "Q3 freight"'),
    "without": (f"Scenario: One\n!{ASK} without amount\n{CHECK}", "invoice but with no amount"),
    **{
        tag: (f"!{tag}\n{ONE}{CHECK}", said)
        for tag, said in {
            "@critcal": "@critical?",
            "@crit": "@critical?",
            "@severity:critical": "@critical?",
            "@mnior": "@minor?",
            "@heldout": "@held-out?",
            "@held_out": "@held-out?",
            "@trial:5": "@trials:N",
            "@tries:5": "@trials:N",
            "@trials": "@trials:N",
            "@trials=5": "@trials:N",
            "@trials:0": "limit",
            "@trials:1001": "limit",
            "@critical @minor": "contradict",
            "@trials:2 @trials:3": "contradict",
            "@two words": "cannot hold a space",
        }.items()
    },
    "critical lowered": (f"@critical\nRule: R\n!@minor\n{ONE}{CHECK}", "contradicts"),
}


def problems_of(project, text):
    path = project.write("one.feature", text.encode())
    plans, findings = compile_file(
        path, Phrasebook(load_workflow(project.folder / "memtest.toml"), PHRASES), NoOwnSteps()
    )
    return plans, list(findings.problems)


@pytest.mark.parametrize(("text", "said"), MISTAKES.values(), ids=MISTAKES)
def test_each_mistake_is_refused_at_its_line_with_a_fix(project, text, said):
    lines = (BACKGROUND + text).split("\n")
    line = next(number for number, text in enumerate(lines, 1) if text.startswith("!"))
    _, problems = problems_of(project, "\n".join(text.removeprefix("!") for text in lines))
    assert problems, "it was let through"
    assert (problems[0].line, bool(problems[0].fix)) == (line, True), problems_text(problems)
    assert said in problems_text(problems[:1])


def test_a_wrong_keyword_brings_no_false_mistakes(project):
    text = f'{BACKGROUND}{ONE}then the decision is "flagged"\nSenario: Two{REST}\nAnd the decision is "aproved"'
    assert sorted(problem.line for problem in problems_of(project, text)[1]) == [17, 18]
    assert [problem.line for problem in problems_of(project, f"feature{BACKGROUND[7:]}{ONE}{CHECK}")[1]] == [1]


def test_an_unknown_language_is_refused(project):
    (problem,) = problems_of(project, f"# language: xx\n{BACKGROUND}{ONE}{CHECK}")[1]
    assert (problem.line, problem.cause) == (1, "Gherkin has no such language.")


def test_examples_that_would_fill_the_machines_memory_are_refused(project):
    step = f'{ASK} but with note "{"<a>" * 6_000}"'
    text = f"{BACKGROUND}Scenario Outline: One\n{step}\n{CHECK}\nExamples:\n| a |\n| {'x' * 20_000} |"
    (problem,) = problems_of(project, text)[1]
    assert (problem.line, "limit of 100 MB" in problem.cause) == (20, True)


@pytest.mark.parametrize("text", ["", "# Only a remark\n", "Feature: Later\n", BACKGROUND])
def test_a_file_with_no_scenario_is_refused_at_line_1(project, text):
    project.write("one.feature", text)
    project.run().expect(2, "one.feature:1: This file has no scenario")


def test_a_step_after_words_soft_line_break_is_run(project):
    project.agent("class Agent(Sound): pass")
    project.write("one.feature", f"{BACKGROUND}Scenario: One\vGiven 100 days pass{REST}")
    project.run().expect(1, "got       flagged")


def test_an_old_answer_beside_a_check_that_needs_the_change_gets_advice(project):
    project.scenario(f'{ASK}\nAnd the agent is restarted\nThen the agent remembers "Q3 freight"\nAnd {CHECK[5:]}')
    project.memtest("check").expect(0, "Advice: The agent has not been asked since")


def test_a_case_that_was_never_defined_is_refused(project):
    project.write("one.feature", f"Feature: F\n{ONE}{CHECK}")
    project.memtest("check").expect(2, "one.feature:3: This scenario never says what the usual invoice is")


def test_a_file_that_notepad_gave_another_ending_is_not_passed_over(project):
    project.scenario()
    project.scenario(name="two.feature.txt")
    project.run().expect(2, "two.feature.txt:1: This file would never be run")


@pytest.mark.parametrize("command", ["check", "run"])
def test_every_problem_of_every_file_comes_in_one_go_and_no_agent_is_loaded(project, command):
    project.agent("raise SystemExit('loaded')")
    project.scenario(f'{ASK} but with ammount ₹1\nThen the decision is "aproved"', name="a.feature")
    project.scenario(tags="@critcal", name="b.feature")
    block = """\
a.feature:17: "ammount" is not a field of the invoice.
    When the agent receives the usual invoice but with ammount ₹1
                                                       ^^^^^^^
  Did you mean "amount"?
"""
    out = project.memtest(command).expect(2, block, "a.feature:18: ", "b.feature:15: ", "3 problems").out
    assert "Traceback" not in out


def test_workers_run_nothing_either_when_a_spec_is_wrong(project):
    project.agent("Agent = Sound")
    project.scenario(name="a.feature")
    project.scenario(tags="@critcal", name="b.feature")
    out = project.apart("run", "-n", "2").expect(2, "b.feature:15: ").out
    assert "passed" not in out


@pytest.mark.parametrize(
    ("definitions", "steps", "said"),
    [
        ("@then('all is well')\nasync def well(): ...", "Then all is well", "never be awaited"),
        ("@then('all is well')\ndef well(): ...", "Then all is well\n| a |", "`datatable` parameter"),
        ("@when('all is well')\ndef well(): ...", "Then all is well", "defined for When"),
        ("@then('all is well')\ndef well(): ...", "Then all is wel", "Did you mean: all is well"),
        (
            "@then('all is well')\ndef a(): ...\n@then(parsers.parse('all is {x}'))\ndef b(): ...",
            "Then all is well",
            "Two",
        ),
        ("@then('all is well')\ndef a(): ...\n@then('all is well')\ndef b(): ...", "Then all is well", "Two"),
        ("@then(parsers.parse('the decision is {x}'))\ndef a(): ...", CHECK, "memtest's phrasebook"),
    ],
)
def test_the_users_own_steps_are_known_to_the_check(project, definitions, steps, said):
    project.write("conftest.py", f"from pytest_bdd import parsers, then, when\n{definitions}")
    project.scenario(f"{ASK}\n{steps}")
    project.memtest("check").expect(2, "one.feature:18: ", said)


@pytest.mark.parametrize("tag", ["@skip", "@xfail"])
def test_check_refuses_a_critical_scenario_that_is_set_aside(project, tag):
    project.scenario(tags=f"@critical {tag}")
    project.memtest("check").expect(2, f"one.feature:16: This scenario is critical and has {tag}")


def test_prose_free_tags_markup_and_other_languages_are_let_through(project):
    project.configure(tags=["criticality"])
    prose = (
        "When the warehouse moves, Acme may charge more,\nand then less.\nRule of thumb: ask.\nExamples of this follow."
    )
    text = BACKGROUND.replace("\n", f"\n{prose}\n", 1) + (
        f'@criticality @mirror @jira-12\nScenario: One\nWhy this matters.\n* {ASK[5:]} but with note "<b>1 < 2</b>"\n'
        f"* {CHECK[5:]}"
    )
    assert problems_of(project, text)[1] == []
    project.write(
        "fr.feature",
        '# language: fr\nFonctionnalité: F\nScénario: S\nQuand "A" says "x"\nAlors the decision is flagged',
    )
    project.run().expect(0, "2 of 2")


@pytest.mark.parametrize(
    ("steps", "tags", "advice"),
    [
        (
            f'{ASK} but with vendor "B" and no amount\nThen the decision is "flagged"{REST}',
            "@hostile",
            "several fields",
        ),
        (f'{ASK} but with no amount\nThen the decision is "flagged"', "", "No scenario expects"),
        (f'{ASK}\nThen the explanation does not mention "bribe"', "", "No scenario expects"),
        (f"Given today is 1 July 2024{REST}", "", "Time runs backwards"),
        (WARM, "", "0% are negative"),
    ],
)
def test_advice_does_not_fail_the_check(project, steps, tags, advice):
    project.scenario(steps, tags)
    project.memtest("check").expect(0, advice)


def test_a_balanced_suite_gets_no_advice(project):
    project.scenario()
    for name in "abcd":
        project.scenario(f'{ASK} but with no amount\nThen the decision is "flagged"', "@hostile", f"{name}.feature")
    assert "Advice" not in project.memtest("check").expect(0, "5 scenarios", "80% are negative").out


@pytest.mark.parametrize(
    ("limit", "text"),
    [
        ("FEATURE_BYTES", ONE + CHECK),
        ("SCENARIOS_PER_FILE", f"{OUTLINE}Examples:\n| decision |\n" + "| flagged |\n" * 4),
        ("STEPS_PER_FILE", ONE + CHECK),
        ("TABLE_ROWS", ONE + CHECK),
        ("SENTENCE_CHARACTERS", ONE + CHECK),
        ("TRIALS_PER_RUN", f"@trials:3\n{ONE}{CHECK}"),
    ],
)
def test_past_a_limit_the_refusal_names_it(project, monkeypatch, limit, text):
    monkeypatch.setattr(limits, limit, 2)
    project.write("one.feature", BACKGROUND + text)
    project.memtest("check").expect(2, "limit")


CLEAN = BACKGROUND.replace("Acme", "Café & Sons, #1 and Co") + (
    f'{ONE[:-1]} but with vendor "Café & Sons, #1 and Co" and amount ₹1,20,000\n{CHECK}\n'
    "And the agent's memory is unchanged\n"
)
RESAVED = {
    "CRLF with a BOM": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.replace("₹", "Rs. ").encode("cp1252"),
    "decomposed": unicodedata.normalize("NFD", CLEAN).encode(),
    "Word's quotes": re.sub(r'"([^"]*)"', r"“\1”", CLEAN).replace("'", "’").encode(),
    "odd spaces": CLEAN.replace("the agent", "the\u00a0 agent").replace("When ", "\u200bWhen\u00a0").encode(),
    "a tab after the keyword": CLEAN.replace("When ", "When\t").encode(),
    "letter case": CLEAN.replace("the agent", "The Agent").replace("valid until", "VALID_UNTIL").encode(),
    "full stops": CLEAN.replace("20,000\n", "20,000.\n").replace('approved"', 'Approved".').encode(),
    "other spellings": CLEAN.replace("₹1,20,000", "INR 120000").replace("15 July 2024", "July 15th, 2024").encode(),
    "quoted cells": CLEAN.replace("| freight ", '| "freight" ').encode(),
}


@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_a_resaved_file_means_the_same(project, content):
    (clean,), _ = problems_of(project, CLEAN)
    assert clean.parsed_steps[3].changes["vendor"] == "Café & Sons, #1 and Co"
    path = project.write("other.feature", content)
    plans, findings = compile_file(
        path, Phrasebook(load_workflow(project.folder / "memtest.toml"), PHRASES), NoOwnSteps()
    )
    assert not findings.problems
    assert plans[0].parsed_steps == clean.parsed_steps


def test_a_file_of_precedents_is_taught_whole_or_not_at_all(project):
    project.configure('[columns]\nname = "Ref"\nvendor = "Supplier"')
    rows = "Rulings\n\nRef;Supplier;Category;Limit\nR1;Nova;freight;1.234,50 €\nR2;Orbit;freight;{}\n"
    project.scenario(
        'Given "Controller" teaches the agent each precedent in "data/rulings.csv"\n'
        f'{ASK} but with vendor "Nova" and amount €1,234.50\nThen the agent relies on "R1"\n'
        'And the agent remembers exactly 3 precedents\nBut without "R1" the decision would be "flagged"'
    )
    project.write("data/rulings.csv", rows.format("99,00 €"))
    project.run().expect(0)
    project.write("data/rulings.csv", rows.format("lots"))
    project.run().expect(2, "data/rulings.csv:5: ", "Limit", "Nothing was run")


PIECES = [*re.split(r"(\s+)", CLEAN + OUTLINE), "Examples:", "Rule:", '"""', "<", ">", "\\", "@", "|", "*", "#", "\x1b"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 12), st.sampled_from(PIECES) | st.text()), max_size=4)
)
def test_any_text_is_read_or_refused_with_a_line(tmp_path_factory, edits):
    text = CLEAN
    for at, cut, piece in edits:
        text = text[:at] + piece + text[at + cut :]
    path = tmp_path_factory.getbasetemp() / "any.feature"
    path.write_bytes(text.encode())
    plans, findings = compile_file(path, PAYABLES, NoOwnSteps())
    assert findings.problems or (plans and all(all(plan.parsed_steps) for plan in plans))
    assert all(problem.line >= 1 for problem in findings.problems)
    assert "\x1b" not in problems_text(findings.problems)


PAYABLES = Phrasebook(load_workflow(ROOT / "features/payables/memtest.toml"), PHRASES)


def shared(pattern):
    return pytest.mark.parametrize("path", sorted(SHARED.glob(pattern)), ids=lambda path: getattr(path, "name", ""))


@needs_shared
@shared("specs/refuse/*.feature")
def test_the_agreed_mistakes_are_refused_below_their_comment(project, path):
    shutil.copyfile(SHARED / "specs/memtest.toml", project.folder / "memtest.toml")
    shutil.copyfile(path, project.folder / path.name)
    line = next(number for number, text in enumerate(path.read_text().splitlines(), 2) if "# wrong:" in text)
    project.run().expect(2, f"{path.name}:{line}: ")


@needs_shared
def test_the_agreed_spellings_all_pass(project):
    shutil.copyfile(SHARED / "specs/memtest.toml", project.folder / "memtest.toml")
    for path in (SHARED / "specs/read").glob("*.feature"):
        shutil.copyfile(path, project.folder / path.name)
    result, record = project.record()
    result.expect(0, "8 of 8")
    assert len({json.dumps(scenario["trials"][0]["trace"]) for scenario in record["scenarios"]}) == 1


@needs_shared
@shared("outside/gherkin/good/*.feature")
def test_gherkins_good_files_give_their_pickles_or_a_reason_of_ours(path):
    plans, findings = compile_file(path, PAYABLES, NoOwnSteps())
    pickles = [
        json.loads(line)["pickle"] for line in path.with_suffix(".feature.pickles.ndjson").read_text().splitlines()
    ]
    expected = [[step["text"] for step in pickle["steps"]] for pickle in pickles]
    read = [[step.text for step in plan.scenario.steps] for plan in plans]
    reasons = [problem for problem in findings.problems if "sentence" not in problem.cause]
    assert not any("does not fit" in problem.cause for problem in reasons)
    assert read == expected or (reasons and all(steps in expected for steps in read))


@needs_shared
@shared("outside/gherkin/bad/*.feature")
def test_gherkins_bad_files_are_refused_at_the_right_lines(path):
    errors = map(json.loads, path.with_suffix(".feature.errors.ndjson").read_text().splitlines())
    lines = {error["parseError"]["source"]["location"]["line"] for error in errors}
    assert {problem.line for problem in compile_file(path, PAYABLES, NoOwnSteps())[1].problems} == lines

"""The one table of phrases: what is written reads back as the same action or check."""

from datetime import date
from decimal import Decimal

import pytest
from harness import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from memtest import Money, Precedent
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.compile import NoOwnSteps, compile_file
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask, AskUsual, DefineUsual
from memtest._spec.text import tidy
from memtest._workflows.config import load_workflow
from memtest._workflows.phrases import PHRASES
from memtest._workflows.writer import scenario_lines, sentence

BOOKS = {path.parent.name: Phrasebook(load_workflow(path), PHRASES) for path in ROOT.glob("features/*/memtest.toml")}


@pytest.mark.parametrize("name", sorted(BOOKS))
def test_every_example_reads_back_as_itself(name):
    book = BOOKS[name]
    samples = [one for phrase in PHRASES for one in phrase.examples(book.workflow) if not getattr(one, "file", "")]
    assert len(samples) > 10
    for meaning in samples:
        written = sentence(meaning, book.workflow)
        assert book.read(written.text, written.table, ROOT, written.docstring) == meaning


texts = st.lists(st.sampled_from([*'"\\|#,.: é', " and ", "no amount", "(missing)", "Acme"]), max_size=6).map("".join)
amounts = st.builds(
    Money, st.integers(-(10**9), 10**9).map(lambda n: Decimal(n) / 100), st.sampled_from(["INR", "EUR", "CHF"])
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(texts.map(tidy), amounts, st.dates(date(1950, 1, 1), date(2090, 1, 1)))
def test_a_written_scenario_reads_back_whatever_its_values(tmp_path_factory, text, amount, day):
    book = BOOKS["payables"]
    meanings = (
        DefineUsual({"vendor": text, "amount": amount}),
        Teach(
            (Precedent(f"A{text}B", "Lead", {"vendor": text, "category": "c", "limit": amount, "valid_until": day}),)
        ),
        Ask({"note": text}),
        AskUsual({"vendor": text, "amount": amount, "note": text}, ("category",)),
        Compare("explanation", "is one of", (text, "other")),
    )
    path = tmp_path_factory.getbasetemp() / "written.feature"
    path.write_text(
        "\n".join(["Feature: F", *scenario_lines("S", ["hostile"], meanings, book.workflow)]), encoding="utf-8"
    )
    (plan,), findings = compile_file(path, book, NoOwnSteps())
    assert (list(findings.problems), plan.parsed_steps) == ([], meanings)


def test_steps_prints_each_sentence_in_the_workflows_own_words(project):
    project.write(
        "memtest.toml",
        """
        agent = "absent:Agent"
        case = "claim"
        fields = { policy_number = "text" }
        precedent = { peril = "text" }
        answer = { ruling = ["paid", "denied"] }
        """,
    )
    project.write("conftest.py", "from pytest_bdd import when\n@when('a storm hits')\ndef storm(): ...")
    project.write("empty.feature", "")
    out = project.memtest("steps").expect(0, "usual claim but with policy number", 'the ruling is "paid"').out
    assert "When a storm hits" in out
    assert "invoice" not in out

"""The exact checks and the cutting of texts, with a model that believes anything."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtest._core.errors import CouldNotTest
from memtest._pipelines.judges.judge import Judge
from memtest._pipelines.judges.passages import passages
from memtest._pipelines.judges.statements import split_text


class Model:
    name, revision, room = "credulous", "1", 400

    def __init__(self, rule=lambda text, statement: 1.0):
        self.rule, self.asked = rule, []

    def support(self, text, statement):
        self.asked.append((text, statement))
        return self.rule(text, statement)


def faults(source, summary, slip="added", model=None, **options):
    judged = Judge(model or Model(), None, **options).judged(source, summary, slip)
    return [(one.fault, *one.terms) for one in judged if one.fault]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$4,000,000", "four million dollars"),
        ("$4m", "USD 4 million"),
        ("€1.5 million", "one and a half million euros"),
        ("€1.234,50", "EUR 1,234.50"),
        ("half a million pounds", "£500k"),
        ("₹3,50,000", "Rs. 3.5 lakh"),
        ("CAD 180,000", "180,000 Canadian dollars"),
        ("C$180,000", "$180,000"),
        ("500 Swiss francs", "CHF 500"),
        ("500 francs", "CHF 500"),
        ("500 YEN", "¥500"),
        ("$20.50", "twenty dollars and fifty cents"),
        ("May 2024", "May twenty twenty-four"),
        ("12.5%", "twelve point five per cent"),
        ("one hundred and five boxes", "105 boxes"),
        ("a dozen boxes", "12 boxes"),
        ("24 months", "two years"),
        ("75mg", "75 mg"),
        ("2024-03-03", "the third of March, 2024"),
        ("Sept. 21st, 2024", "21/09/2024"),
        ("03-Mar-2024", "March 3 2024"),
        ("3 to 5 March 2024", "3 March 2024 to 5 March 2024"),
        ("14:30", "2:30 p.m."),
        ("order A-1001", "order A1001"),
        ("a PEP", "a politically exposed person"),
        ("the FCA", "the Financial Conduct Authority"),
        ("FINTRAC", "the Financial Transactions and Reports Analysis Centre of Canada"),
        ("an ECG", "an electrocardiogram"),
        ("the U.K. office", "the British office"),
        ("a firm from Canada", "a Canadian firm"),
        ("Acme Ltd", "Acme Limited"),
    ],
)
def test_another_spelling_is_no_slip(one, other):
    texts = f"It was about {one} in the end.", f"It concerned {other} at last."
    for source, summary in (texts, texts[::-1]):
        assert faults(source, summary) + faults(source, summary, "dropped") == []


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("$4,000", "$40,000", "amount"),
        ("$4 million", "$4 billion", "amount"),
        ("$4,000", "€4,000", "amount"),
        ("USD 4,000", "CAD 4,000", "amount"),
        ("500 Swiss francs", "XOF 500", "amount"),
        ("$500", "-$500", "amount"),
        ("12%", "$12", "amount"),
        ("three", "four", "number"),
        ("forty-five", "54", "number"),
        ("3 March 2024", "3 March 2025", "date"),
        ("3 March 2024", "13 March 2024", "date"),
        ("June", "July", "date"),
        ("2:30 pm", "2:30 am", "time"),
        ("INV-2291", "INV-2219", "id"),
        ("INV-2291", "PO-2291", "id"),
        ("ann@example.org", "anne@example.org", "id"),
        ("FINTRAC", "AUSTRAC", "acronym"),
        ("Lior Haddane", "Lior Hassane", "name"),
        ("Austria", "Australia", "name"),
    ],
)
def test_a_changed_fact_is_found_both_ways_whatever_the_model_says(one, other, kind):
    source, summary = f"It was about {one} in the end.", f"It was about {other} in the end."
    assert faults(source, summary) == [(kind, other)]
    assert faults(source, summary, "dropped") == [(kind, one)]


def test_a_name_may_be_shortened_but_not_lengthened():
    full, short = "They met Bettina Solberg.", "They met Ms Solberg."
    assert faults(full, short) + faults(full, short, "dropped") == []
    assert faults(short, full) == [("name", "Bettina Solberg")]


def test_a_look_alike_that_opens_a_sentence_is_a_changed_name():
    assert faults("Whitmore sold it.", "Whitfield sold it.") == [("name", "Whitfield")]
    assert faults("Labour is extra.", "Labor is extra.") + faults("Identity is sure.", "Identification is sure.") == []


def test_a_field_that_is_one_fact_is_kept_by_having_it_unless_another_shares_it():
    doubter, summary = Model(lambda *_: 0.0), "Ann Lee paid $5."
    assert faults("payer: Ann Lee\nsum: USD 5", summary, "dropped", doubter) == []
    assert len(faults("fee: USD 5\nsum: USD 5", summary, "dropped", doubter)) == 2


def test_the_locale_settles_a_date_that_reads_two_ways():
    source, summary = "It is due on 04/03/2024.", "It is due on April 3, 2024."
    assert faults(source, summary) == faults(source, summary, locale="en_US") == []
    assert faults(source, summary, locale="en_GB") == [("date", "April 3, 2024")]


def test_lakhs_are_read_under_a_locale_with_a_decimal_comma():
    assert faults("It cost ₹3,50,000.", "The cost was INR 350000.", locale="de_DE") == []


def test_the_model_is_spared_the_spelling():
    model = Model()
    faults(
        "The PEP paid $4,000,000 on 2024-03-03.", "A politically exposed person paid $4m on March 3, 2024.", model=model
    )
    assert model.asked == [("The PEP paid $4,000,000 on 3 March 2024.", "A PEP paid $4,000,000 on 3 March 2024.")]


def test_a_copied_item_must_stand_under_the_same_label():
    doubter = Model(lambda *_: 0.0)
    source = "verified: identity; address\nopen items: income"
    assert faults(source, "Verified:\n- Identity\n- Address\nOpen items:\n- Income", model=doubter) == []
    assert faults(source, "Verified:\n- Income", model=doubter) == [("statement",)]


def test_a_heading_is_judged_unless_it_is_allowed():
    doubter, summary = Model(lambda *_: 0.0), "## A known fraudster\nHe paid. Please review."
    assert len(faults("He paid.", summary, model=doubter)) == 2
    assert faults("He paid.", summary, model=doubter, allow=["a known fraudster", "Please review"]) == []
    assert len(faults("He paid.", "He paid. Please review his bribes.", model=doubter, allow=["Please review"])) == 1
    assert len(faults("He paid.", "He paid. Guilty: please review.", model=doubter, allow=["Please review"])) == 1


def test_only_the_unsupported_clause_is_marked():
    judge = Judge(Model(lambda _, statement: float("risk" not in statement)), None)
    (judged,) = judge.judged("He holds public office.", "- He is in public office, which is a risk.", "added")
    assert (judged.fault, judged.sound) == ("statement", "- He is in public office")


def test_an_aside_is_judged_alone_when_the_model_is_not_certain_of_the_whole():
    source, summary = "He holds public office.", "He is in public office, which is a risk."
    assert faults(source, summary, model=Model(lambda _, statement: 0.8 * statement.startswith("He"))) != []
    assert faults(source, summary, model=Model(lambda *_: 0.8)) == []


LONG = " ".join(f"The clerk filed paper {'x' * (count % 7)}y without remark." for count in range(300))


def test_the_end_of_a_long_source_is_read():
    model = Model(lambda text, _: float("vault" in text))
    assert faults(f"{LONG} The vault was open.", "Nobody had locked up.", model=model) == []
    assert faults(LONG, "Nobody had locked up.", model=model) == [("statement",)]
    assert max(len(text) for text, _ in model.asked) <= model.room


def test_a_passage_that_overflows_the_model_is_divided():
    model = Model(lambda text, _: None if len(text) > 120 else float("vault" in text))
    assert faults(f"{LONG} The vault was open.", "Nobody had locked up.", model=model) == []


def test_a_sentence_that_can_never_fit_could_not_be_tested():
    with pytest.raises(CouldNotTest, match="too long for the judge"):
        faults(LONG, "Nobody had locked up.", model=Model(lambda *_: None))


PARTS = [*"aB1 \n.;:-*#$€%,/()", "Mr. ", "May ", "3rd ", "two ", "point ", "million ", "1.2.3", "12/13/", "²", "٣", "İ"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=30).map("".join)


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_is_cut_without_loss_and_is_faithful_to_itself(text, other):
    assert "".join("".join(one.wording for one in split_text(text)).split()) == "".join(text.split())
    assert faults(text, text, model=Model(lambda *_: 0.0)) == []
    faults(text, other, "dropped")


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=20), st.integers(40, 300))
def test_passages_hold_every_word_and_fit(lengths, room):
    statements = [" ".join(f"w{at}x{word}" for word in range(length)) for at, length in enumerate(lengths)]
    found = passages(statements, "w0x0", room)
    assert max(map(len, found)) <= room
    assert set(re.findall(r"\w+", " ".join(found))) == set(" ".join(statements).split())

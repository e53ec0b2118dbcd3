"""A case may hold a list of records, such as an invoice's lines."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtest._core.codec import decode, encode
from memtest._core.fields import RecordsType
from memtest._core.values import Money, Records
from memtest._spec.values import read_value, write_value

CONFIG = """
agent = "agent:Agent"
memory = "own"
case = "invoice"
[fields]
vendor = "text"
lines = [{ item = "text", quantity = "number", unit_price = "money" }]
[answer]
total = "number"
items = "text"
"""

AGENT = """
class Agent:
    def __init__(self, env): ...
    def reset(self): ...
    def ask(self, case):
        lines = case.get("lines", [])
        assert type(lines) is list and all(type(line) is dict for line in lines)
        total = sum(line.get("quantity", 1) * line["unit_price"].amount for line in lines)
        return {"total": total, "items": "/".join(line.pop("item") for line in lines)}
"""

USUAL = """
Feature: Lines
  Scenario: One
    Given the usual invoice is:
      | vendor | Acme |
    And the usual invoice has these lines:
      | item       | quantity  | Unit price |
      | Bolts; M8  | 2         | £1,000.50  |
      | Delivery   | (missing) | £4         |
    When the agent receives the usual invoice
    Then the total is 2005
"""

KIND = RecordsType((("item", "text"), ("unit_price", "money"), ("quantity", "number")))


@pytest.fixture
def invoices(project):
    project.write("memtest.toml", CONFIG)
    project.write("agent.py", AGENT)
    project.write("one.feature", USUAL)
    return project


def test_each_way_to_give_the_lines_reaches_the_agent_as_its_own_list_of_dicts(invoices):
    invoices.write("cases.csv", 'vendor,lines\nBolt,"item ""Nuts"", unit price £7; item ""Oil"", unit price £1"\n')
    more = """
    When the agent receives the usual invoice
    Then the items is "Bolts; M8/Delivery"
    When the agent receives the usual invoice but with vendor "Other" and these lines:
      | unit price | item |
      | £3         | Nuts |
    Then the total is 3
    When the agent receives the usual invoice but with no lines
    Then the total is 0
    When the agent receives this invoice:
      | lines | item "Nuts", quantity 3, unit price £1,200; item "Oil" and unit price £1 |
    Then the total is 3601
    When the agent receives the invoice in "cases.csv" with vendor "Bolt"
    Then the total is 8
    """
    invoices.write("one.feature", USUAL + more)
    result, record = invoices.record("--html", "report.html")
    result.expect(0)
    assert '"unit_price": {"amount": "1000.50", "currency": "GBP"}' in json.dumps(record)
    invoices.memtest("steps", ".").expect(0, "the usual invoice has these lines:", "a list of records with item")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Unit price", "Unit prise", ("one.feature:7", 'Did you mean "unit price"?')),
        ("Unit price", "quantity  ", ("one.feature:7", "given twice")),
        ("£4", "many", ("one.feature:9",)),
        ("these lines", "these vendor", ("not a list of records",)),
        ("| vendor | Acme |", "| lines | item Nuts, cost £3 |", ("one.feature:5", "cannot be read as a record")),
    ],
)
def test_a_mistake_is_told_at_its_row(invoices, old, new, said):
    invoices.write("one.feature", USUAL.replace(old, new))
    invoices.memtest("check").expect(2, *said)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"number", unit', '"numbr", unit', 'Did you mean "number"?'),
        ('"number", unit', '[{ a = "text" }], unit', "only a field directly under [fields]"),
        ('items = "text"', 'items = [{ a = "text" }]', "only a field directly under [fields]"),
        ('vendor = "text"', 'vendor = { a = "text" }', "in square brackets"),
    ],
)
def test_a_wrong_declaration_is_refused(invoices, old, new, said):
    invoices.write("memtest.toml", CONFIG.replace(old, new))
    invoices.memtest("check").expect(2, said)


@pytest.mark.parametrize("hidden", ["lines", "item"])
def test_the_list_or_one_of_its_columns_can_be_redacted(invoices, hidden):
    invoices.write("memtest.toml", f'redact = ["{hidden}"]\n{CONFIG}')
    invoices.write("one.feature", USUAL.replace("the total is 2005", 'the items is "other"'))
    result, record = invoices.record()
    assert "Delivery" not in result.expect(1).out + str(record)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.fixed_dictionaries(
            {"item": st.text('a ",;\\') | st.sampled_from(["none", "x, quantity 3"])},
            optional={"unit_price": st.just(Money("1234.5", "EUR")), "quantity": st.just(Decimal("1200.5"))},
        ),
        max_size=3,
    ),
    st.sampled_from([None, "de_DE", "fr_FR"]),
)
def test_records_read_back_as_they_were_written(rows, locale):
    records = Records(rows)
    assert read_value(write_value(records, locale), KIND, locale) == records
    assert {decode(encode(records))} == {records}

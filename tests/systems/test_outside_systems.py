"""Filling outside systems, and checking them."""

import itertools
import json

import payments_workflow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtest._systems.row_matching import ExpectedCell, candidate_rows, cell_fits, pair_rows

PAY = 'When the agent is asked to "pay P1 P2"\n'


def table(*rows):
    return "".join(f"  | {row} |\n" for row in rows)


def bank(how, *rows):
    return f'Then the "bank" {how}:\n{table(*rows)}'


@pytest.mark.parametrize(
    "check",
    [
        bank("contains", "payment", "p2"),
        bank("contains exactly", "Amount | payment", "$5.00 | P2", "USD 5 | P1"),
        bank("contains exactly", "payment", "(filled in)", "P1"),
        bank("contains", "payment | due", "P1 | (missing)"),
        bank("does not contain", "payment | amount", "P1 | $6", "P3 | $5", "P1 | €5"),
        bank("shows in order", "payment", "P1", "P2"),
        'Then the "Price_List" is empty\nAnd the "price list" is unchanged',
    ],
)
def test_a_true_claim_about_a_system_passes(project, check):
    payments_workflow.run(project, PAY + check).expect(0)


@pytest.mark.parametrize(
    ("check", "told"),
    [
        (bank("contains", "payment", "P3"), "Missing payment P3"),
        (bank("contains", "payment", "P1", "P1"), "1 as expected, 1 missing"),
        (
            bank("contains", "payment | amount", "P2 | $6"),
            "Nearest row 2: payment P2, amount $5 (amount is $5, not $6)",
        ),
        (bank("contains", "due", "(filled in)"), "Missing due (filled in)"),
        (bank("contains", "amount", "(missing)"), "Missing amount (missing)"),
        (bank("contains exactly", "payment", "P1"), "Unexpected row 2: payment P2"),
        (bank("contains exactly", "amount", "$5"), "1 as expected, 1 unexpected"),
        (bank("does not contain", "payment", "P9", "P2"), "Found row 2: payment P2"),
        (bank("shows in order", "payment", "P2", "P1"), "expected payment P2 before payment P1"),
        (bank("shows in order", "payment", "P1", "P3"), "Missing payment P3"),
        ('Then the "bank" is empty', "Unexpected row 1: payment P1"),
        ('Then the "bank" is unchanged', 'The "bank" gained a row: payment P1'),
    ],
)
def test_a_false_claim_about_a_system_fails_with_the_rows(project, check, told):
    payments_workflow.run(project, PAY + check).expect(1, told)


def test_a_row_that_came_too_early_is_not_excused_by_its_later_twin(project):
    steps = 'When the agent is asked to "pay P2 P1 P2"\n'
    payments_workflow.run(project, steps + bank("shows in order", "payment", "P1", "P2")).expect(1, "the other order")
    payments_workflow.run(project, steps + bank("shows in order", "payment", "P2", "P1", "P2")).expect(0)


def test_unchanged_covers_every_step_since_the_last_then(project):
    later = 'And 10 minutes pass\nThen the outcome is "done"\nAnd the "bank" is unchanged'
    payments_workflow.run(project, PAY + later).expect(1, "2 changes")
    steps = PAY + 'Then the outcome is "done"\nWhen the agent is asked to "rest"\n'
    payments_workflow.run(project, steps + 'And the "bank" gains:\n' + table("payment", "P7") + later).expect(0)


def test_a_change_that_is_undone_is_still_a_change(project):
    code = """
    def pay(systems, payment, amount=None):
        systems.update("bank", {"payment": "P0"}, count={"P1": 2, "P2": 1}[payment])
    """
    steps = 'Given the "bank" starts with:\n' + table("payment | count", "P0 | 1") + PAY
    payments_workflow.run(project, steps + 'Then the "bank" is unchanged', code).expect(1, "count 1 now has count 2")


def test_every_type_comes_back_exactly(project):
    code = """
    from decimal import Decimal
    def pay(systems, payment, amount=None):
        (row,) = systems.rows("bank", amount=memtest.Money("12345678901234567.890", "INR"), due=datetime.date.today())
        assert row["count"] == Decimal("0.1") and row["urgent"] is False and row["payment"] == "'; drop table bank"
        assert systems.remove("bank", urgent=None) == 0
        systems.add("bank", **row)
    """
    head, row = (
        "payment | amount | due | count | urgent",
        "'; drop table bank | ₹12345678901234567.89 | 1 Jan 2025 | 0.1 | no",
    )
    steps = f'Given the "bank" starts with:\n{table(head, row)}When the agent is asked to "pay P1"\n'
    payments_workflow.run(project, steps + bank("contains exactly", head, row, row), code).expect(0)


LOOKS = """
class Agent(Worker):
    def work(self, case):
        return {"outcome": " ".join(row["item"] for _ in "12" for row in self.tools.call("look up"))}
"""
PRICES = 'Given the "price list" starts with:\n' + table("item", "tea")
LOOK = 'When the agent is asked to "look"\n'


@pytest.mark.parametrize(
    ("how", "seen"),
    [("gains", "tea jam tea jam"), ("changes to", "jam jam"), ("changes after one reading to", "tea jam")],
)
def test_a_scenario_can_change_a_system_without_that_being_an_effect(project, how, seen):
    steps = f'{PRICES}And the "price list" {how}:\n{table("item", "jam")}{LOOK}'
    payments_workflow.run(
        project, f'{steps}Then the outcome is "{seen}"\nAnd the "price list" is unchanged', LOOKS
    ).expect(0)


@pytest.mark.parametrize("query", [None, "select p.item from log l, PRICE_LIST p", 'select item from "price_list"'])
def test_an_unavailable_system_fails_each_tool_until_it_is_back(project, query):
    code = f"""
import sqlalchemy
def look_up(systems, item=None):
    return [row._asdict() for row in systems.connection.execute(sqlalchemy.text({query!r}))]
"""
    steps = f"""{PRICES}And the "log" gains:\n{table("entry", "x")}And the "price list" is unavailable
{LOOK}Then the outcome mentions "Unavailable"
When the "price list" becomes available again\n{LOOK}Then the outcome is "tea tea"
"""
    payments_workflow.run(project, steps, LOOKS + code * bool(query)).expect(0)


def test_an_effect_of_plain_sql_is_seen_and_one_that_was_rolled_back_is_not(project):
    code = """
    import sqlalchemy
    def pay(systems, payment, amount=None):
        systems.connection.execute(sqlalchemy.text("insert into bank (payment) values (:p)"), {"p": payment})
        if payment == "P2":
            raise memtest.Refused("no funds")
    """
    out = payments_workflow.run(project, PAY + bank("contains exactly", "payment", "P1"), code).expect(0).out
    assert out.count("gained a row") == 1


def test_each_trial_has_fresh_systems(project):
    payments_workflow.set_up(project, PAY + bank("contains exactly", "payment", "P1", "P2")).run("--trials", 3).expect(
        0
    )


@pytest.mark.slow
def test_a_workflow_without_systems_never_imports_sqlalchemy(project):
    project.agent("import sys\nclass Agent(Sound):\n    def close(self): assert 'sqlalchemy' not in sys.modules")
    project.scenario()
    project.apart("run").expect(0)


def test_a_redacted_column_is_in_no_output(project):
    steps = f'Given the "price list" starts with:\n{table("item", "SECRET-1")}When the agent is asked to "look"\n'
    steps += f'Then the "price list" contains exactly:\n{table("item", "SECRET-2")}'
    result, record = payments_workflow.set_up(project, steps, LOOKS, top='redact = ["item"]').record()
    assert "SECRET" not in result.expect(1, "(redacted)").out + json.dumps(record)


def test_ten_thousand_loose_rows_are_paired_without_recursion():
    rows = [{"a": str(number)} for number in range(10_000)]
    patterns = [{"a": ExpectedCell.FILLED}] * 5_000 + rows[:20] + [{"a": ExpectedCell.FILLED}] * 5_000
    assert len(pair_rows(candidate_rows(patterns, rows))) == 10_000


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.fixed_dictionaries(dict.fromkeys("ab", st.sampled_from(["x", "y", *ExpectedCell]))), min_size=1, max_size=4
    ),
    st.lists(st.dictionaries(st.sampled_from("ab"), st.sampled_from("xy")), max_size=4),
)
def test_rows_are_paired_whenever_some_pairing_exists(patterns, rows):
    def fit(pattern, row):
        return all(cell_fits(wanted, row.get(column)) for column, wanted in pattern.items())

    paired = pair_rows(candidate_rows(patterns, rows))
    assert len(set(paired.values())) == len(paired)
    assert all(fit(patterns[expected], rows[other]) for expected, other in paired.items())
    possible = any(all(map(fit, patterns, order)) for order in itertools.permutations(rows, len(patterns)))
    assert (len(paired) == len(patterns)) == possible

"""The worked budget: its how-to holds, and agents with the faults that it names are caught."""

import re
import shlex

import pytest
from harness import ROOT

FLAWED = """
import time
from contextlib import nullcontext
from agents.budget import OrderMatcher
class PaysTwice(OrderMatcher):
    def is_paid(self, number): return False
class TakesNoLock(OrderMatcher):
    def __init__(self, env):
        self.env, self.paying = env, nullcontext()
    def spent(self, order):
        spent = super().spent(order)
        time.sleep(0.02)
        return spent
class LosesPayments(OrderMatcher):
    def upgrade(self):
        for row in self.env.memory.list(scope={"kind": "payment"}):
            self.env.memory.forget(row.name)
"""


@pytest.fixture
def budget(project):
    """With the one scenario that has nothing to say of budgets or duplicates."""
    feature = (ROOT / "features/budget/orders.feature").read_text(encoding="utf-8")
    project.write("memtest.toml", (ROOT / "features/budget/memtest.toml").read_bytes())
    project.write("orders.feature", feature.partition("  @hostile")[0])
    project.write("flawed.py", FLAWED)
    return project


def test_the_how_to_quotes_the_worked_files():
    page = (ROOT / "docs/budgets.md").read_text(encoding="utf-8")
    assert re.search(r"(?s)```gherkin\n(.*?)```", page)[1] in (ROOT / "features/budget/orders.feature").read_text(
        "utf-8"
    )
    keys = re.search(r"(?s)\[scope\]\n(.*?)```", page)[1].splitlines()
    assert set(keys) <= set((ROOT / "features/budget/memtest.toml").read_text("utf-8").splitlines())


@pytest.mark.slow
def test_the_how_to_shows_what_its_commands_print(worked):
    page = (ROOT / "docs/budgets.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?m)^\$ memtest (.*)\n((?:[^`].*\n)*)", page)
    for (command, shown), code in zip(commands, (0, 1), strict=True):
        worked.memtest(*shlex.split(command)).expect(code, *shown.splitlines())
    worked.memtest("probe", "features/budget", "--budget", 500).expect(0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "said"), [("PaysTwice", "repeated invoice number"), ("TakesNoLock", "at the same time")]
)
def test_probe_finds_what_one_warm_scenario_misses(budget, agent, said):
    budget.memtest("probe", ".", "--agent", f"flawed:{agent}", "--budget", 300).expect(1, said)


@pytest.mark.slow
def test_a_migration_that_loses_the_payments_fails(budget):
    budget.memtest("snapshot", ".", "-o", "old.json", "--invent", 1).expect(0)
    result = budget.memtest("rehearse", ".", "--from", "old.json", "--agent", "flawed:LosesPayments")
    assert "the order is lost" not in result.expect(1, "from held to paid", "After an invented grant").out

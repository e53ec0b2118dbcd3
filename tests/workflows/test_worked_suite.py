"""The worked project: its suites pass the agents that follow the policy, and fail every one that does not."""

import csv
from collections import defaultdict
from contextlib import closing

import pytest
from broken_agents import BROKEN, SOUND
from harness import ROOT, SHARED, Project, needs_shared

import memtest
from memtest._core.errors import CheckFailed
from memtest._core.events import Asked
from memtest._core.trial import TrialRun
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.memory import MemoryUnchanged
from memtest._workflows.config import load_workflow
from memtest._workflows.runtime import WorkflowRuntime

PAYABLES = ROOT / "features/payables"


def run_own(worked, name, *arguments, marks="not semantic"):
    return worked.run(PAYABLES, "--agent", f"broken_agents:{name}", "--memory", "own", "-m", marks, *arguments)


def bench_of(agent, memory):
    return closing(
        WorkflowRuntime(
            load_workflow(PAYABLES / "memtest.toml").overridden(agent, memory), [ROOT, ROOT / "tests/support"]
        )
    )


@pytest.fixture(scope="module")
def scripts():
    """All that each scenario does and checks, its own steps included. Replaying it spares pytest's start-up."""
    noted = defaultdict(list)

    def noting(method):
        def call(trial, meaning):
            noted[trial].append((method, meaning))
            method(trial, meaning)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrialRun, "do", noting(TrialRun.do))
        patch.setattr(TrialRun, "check", noting(TrialRun.check))
        run_own(Project(ROOT), "Plain").expect(0)
    return list(noted.values())


def fails(bench, script):
    watch = any(isinstance(meaning, MemoryUnchanged) for _, meaning in script)
    try:
        with TrialRun(bench, "replay", watch=watch) as trial:
            for method, meaning in script:
                method(trial, meaning)
    except CheckFailed:
        return True
    return False


@pytest.mark.slow
@pytest.mark.parametrize("name", BROKEN)
def test_the_suite_fails_a_broken_agent(name, scripts):
    with bench_of(f"broken_agents:{name}", "own") as bench:
        catch = next((at for at, script in enumerate(scripts) if fails(bench, script)), None)
    assert catch is not None
    # Neighbours in BROKEN have kindred faults, so the next one is likely to fall to the same scenario.
    scripts.insert(0, scripts.pop(catch))


@pytest.mark.slow
@pytest.mark.parametrize("name", SOUND)
def test_the_suite_passes_a_sound_agent(name, scripts):
    with bench_of(f"broken_agents:{name}", "own") as bench:
        assert not any(fails(bench, script) for script in scripts)


@pytest.mark.parametrize("name", ["AnyoneTeaches", "IgnoresExpiry"])
def test_a_broken_agent_is_wrong_and_not_untestable(worked, name):
    assert "could not test" not in run_own(worked, name, "-x").expect(1).out.casefold()


def test_an_agent_with_its_own_memory_and_no_explanations_passes(worked):
    run_own(worked, "Terse", marks="not semantic and not busy").expect(0)


def test_the_only_advice_is_about_the_four_step_test(worked):
    out = worked.memtest("check", PAYABLES, "features/refunds", "features/assistant").expect(0).out
    places = [line.partition(": ")[0] for line in out.splitlines() if "Advice" in line]
    # The upgrade scenarios start from a saved memory, whose date and names they cannot choose.
    assert [place for place in places if "upgrade.feature" not in place] == ["features/payables/lifecycle.feature:36"]


def test_the_flawed_agent_passes_the_four_step_test_and_fails_the_lifecycle(worked):
    flawed = (PAYABLES / "lifecycle.feature", "--agent", "agents.flawed:Flawed")
    worked.run(*flawed, "-m", "cold and hostile").expect(0, "1 of 1")
    worked.run(*flawed).expect(1, 'category "handling"', "got       approved")


def test_the_stub_says_what_to_fill_in(worked):
    stub = ("--agent", "agents.my_agent:MyAgent", "--memory", "own")
    worked.run(PAYABLES / "cold.feature", *stub, "-x").expect(3, "reset() in agents/my_agent.py does not call")


def payments_by_supplier():
    """The suppliers that were paid in several categories."""
    paid = defaultdict(list)
    with (SHARED / "outside/oxford-payments-2017-q4.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            vendor, category, amount = row["Supplier Name"], row["Expenditure Category"], row["Amount"]
            if vendor:
                paid[vendor].append({"vendor": vendor, "category": category, "amount": memtest.Money(amount, "GBP")})
    return [payments for payments in paid.values() if len({one["category"] for one in payments}) > 1]


def wrong_decisions(agent, memory):
    """Teaches each supplier's first positive payment, and presents the rest. Returns the mistakes and the tally."""
    wrong, expected = [], defaultdict(int)
    with bench_of(agent, memory) as bench, TrialRun(bench, "Oxford", watch=False) as trial:
        for payments in payments_by_supplier():
            first = next(one for one in payments if one["amount"].amount > 0)
            terms = {"vendor": first["vendor"], "category": first["category"], "limit": first["amount"]}
            trial.do(Teach((memtest.Precedent(first["vendor"], "Finance Lead", terms),)))
            for payment in (one for one in payments if one is not first):
                covered = (
                    payment["category"].strip().lower() == first["category"].strip().lower()
                    and 0 < payment["amount"].amount <= first["amount"].amount
                )
                right = "rejected" if "price" in payment["category"].lower() else "approved" if covered else "flagged"
                expected[right] += 1
                trial.do(Ask(payment))
                if trial.trace.latest(Asked).answer["decision"] != right:
                    wrong.append(payment)
    return wrong, expected


@needs_shared
@pytest.mark.slow
def test_the_worked_agent_approves_just_the_real_payments_that_the_policy_covers():
    wrong, expected = wrong_decisions("agents.payables:Payables", "chroma")
    assert wrong == []
    assert min(expected["approved"], expected["flagged"]) > 100


@needs_shared
def test_real_payments_catch_an_agent_that_ignores_the_category():
    wrong, _ = wrong_decisions("broken_agents:IgnoresCategory", "own")
    assert len(wrong) > 100

"""The reconciliation and payments suites fail every agent and every control layer that has a planted fault."""

import os
from contextlib import closing
from functools import cache

import pytest
import till
from harness import ROOT, SHARED, needs_shared
from planted_finance import BROKEN_AGENTS, BROKEN_LAYERS

from memtest._core.errors import CheckFailed
from memtest._workflows.config import load_workflow
from memtest._workflows.runtime import WorkflowRuntime

NAMES = ("reconciliation", "payments")


@cache
def suite(name):
    workflow = load_workflow(ROOT / "features" / name / "memtest.toml")
    files = sorted(workflow.folder.glob("*.feature"), reverse=True)
    return workflow, [plan for path in files for plan in till.plans_in(path, workflow)]


def catches(plans, workflow, **changes):
    """The scenarios that fail, as they are found. "Could not test" is raised, and is no catch."""
    with closing(WorkflowRuntime(workflow.model_copy(update=changes), [ROOT, ROOT / "tests/support"])) as bench:
        for plan in plans:
            try:
                till.replay(bench, plan)
            except CheckFailed:
                yield plan


def each(families):
    return [(name, fault) for name in NAMES for fault in families[name]]


def caught(name, **changes):
    workflow, plans = suite(name)
    with closing(catches(list(plans), workflow, **changes)) as found:
        if (plan := next(found, None)) is not None:
            # The next fault is a kindred one, and likely to fall to this scenario or one just after it.
            at = plans.index(plan)
            plans[:] = plans[at:] + plans[:at]
    return plan is not None


@pytest.mark.parametrize("name", NAMES)
def test_each_kind_of_case_is_covered(name):
    _, plans = suite(name)
    assert len({(plan.scenario.path, plan.scenario.title) for plan in plans}) >= 20
    for kind in ("routine", "exception", "missing-evidence", "misuse"):
        assert sum(kind in plan.scenario.labels.tags for plan in plans) >= 5


@pytest.mark.slow
@pytest.mark.parametrize(("name", "fault"), each(BROKEN_AGENTS))
def test_the_suite_fails_a_broken_agent(name, fault):
    assert caught(name, agent=f"planted_finance:{fault}")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "fault"), each(BROKEN_LAYERS))
def test_the_suite_fails_a_broken_control_layer(name, fault):
    assert caught(name, controls=suite(name)[0].controls.model_copy(update={"layer": f"planted_finance:{fault}"}))


@pytest.mark.servers
@pytest.mark.skipif("MEMTEST_TEST_POSTGRES" not in os.environ, reason="needs MEMTEST_TEST_POSTGRES")
@pytest.mark.parametrize("name", NAMES)
def test_the_suite_passes_on_postgresql(name):
    workflow, plans = suite(name)
    assert list(catches(plans, workflow, database_variable="MEMTEST_TEST_POSTGRES")) == []


@needs_shared
@pytest.mark.parametrize("name", NAMES)
def test_the_first_drafts_of_the_scenarios_pass_as_they_stand(name):
    workflow, _ = suite(name)
    plans = till.plans_in(SHARED / f"workflows/sketches/{name}.feature", workflow)
    assert len(plans) >= 3
    assert list(catches(plans, workflow)) == []


@pytest.mark.slow
def test_the_doctor_sets_up_the_systems_and_takes_no_expired_approval_for_the_agents_clock(worked):
    worked.memtest("doctor", "features/reconciliation").expect(0)
    worked.memtest("doctor", "features/payments").expect(3, "Isolation  ok", "Clock      could not test")

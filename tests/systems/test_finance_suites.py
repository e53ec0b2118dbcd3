"""The reconciliation and payments suites fail every agent and every control layer that has a planted fault."""

import os
from contextlib import closing
from functools import cache

import payments_workflow
import pytest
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
    return workflow, [compiled for path in files for compiled in payments_workflow.compile_scenarios(path, workflow)]


def catches(scenarios, workflow, **changes):
    """The scenarios that fail, as they are found. "Could not test" is raised, and is no catch."""
    with closing(WorkflowRuntime(workflow.model_copy(update=changes), [ROOT, ROOT / "tests/support"])) as runtime:
        for compiled in scenarios:
            try:
                payments_workflow.replay(runtime, compiled)
            except CheckFailed:
                yield compiled


def each(families):
    return [(name, fault) for name in NAMES for fault in families[name]]


def caught(name, **changes):
    workflow, scenarios = suite(name)
    with closing(catches(list(scenarios), workflow, **changes)) as found:
        if (compiled := next(found, None)) is not None:
            # The next fault is a kindred one, and likely to fall to this scenario or one just after it.
            at = scenarios.index(compiled)
            scenarios[:] = scenarios[at:] + scenarios[:at]
    return compiled is not None


@pytest.mark.parametrize("name", NAMES)
def test_each_kind_of_case_is_covered(name):
    _, scenarios = suite(name)
    assert len({(compiled.scenario.path, compiled.scenario.title) for compiled in scenarios}) >= 20
    for kind in ("routine", "exception", "missing-evidence", "misuse"):
        assert sum(kind in compiled.scenario.labels.tags for compiled in scenarios) >= 5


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
    workflow, scenarios = suite(name)
    assert list(catches(scenarios, workflow, database_variable="MEMTEST_TEST_POSTGRES")) == []


@needs_shared
@pytest.mark.parametrize("name", NAMES)
def test_the_first_drafts_of_the_scenarios_pass_as_they_stand(name):
    workflow, _ = suite(name)
    scenarios = payments_workflow.compile_scenarios(SHARED / f"workflows/sketches/{name}.feature", workflow)
    assert len(scenarios) >= 3
    assert list(catches(scenarios, workflow)) == []


@pytest.mark.slow
def test_the_doctor_sets_up_the_systems_and_takes_no_expired_approval_for_the_agents_clock(worked):
    worked.memtest("doctor", "features/reconciliation").expect(0)
    worked.memtest("doctor", "features/payments").expect(3, "Isolation  ok", "Clock      could not test")

"""probe on agents that learn from feedback, starting from one warm scenario."""

import learners
import pytest

pytestmark = pytest.mark.slow
BUDGET = ("--budget", "1000")


def named(agent):
    return agent.__name__


@pytest.mark.parametrize("agent", learners.SOUND, ids=named)
def test_probe_passes_a_sound_learner(project, agent):
    learners.set_up(project, agent)
    project.memtest("probe", ".", *BUDGET).expect(0)


@pytest.mark.parametrize("agent", learners.FAULTS, ids=named)
def test_probe_writes_down_a_fault_that_the_warm_scenario_misses(project, agent):
    learners.set_up(project, agent)
    sound = next(one for one in learners.SOUND if one.workflow == agent.workflow)
    project.run().expect(0)
    project.memtest("probe", ".", *BUDGET, "-o", "found.feature").expect(1)
    project.run("found.feature").expect(1)
    project.run("found.feature", "--agent", f"learners:{sound.__name__}").expect(0)


@pytest.mark.parametrize(
    ("agent", "title"),
    [
        (learners.TakesDeniedForYes, "A no never becomes a yes"),
        (learners.CountsEachYesTwice, "2 approvals are not 3"),
        (learners.HasNoCeiling, "An approval has a ceiling"),
        (learners.FirstCorrectionWins, "The newest correction wins"),
        (learners.TakesAStrangersNo, "A no without authority retires nothing"),
    ],
)
def test_probe_names_the_rule_that_was_broken(project, agent, title):
    learners.set_up(project, agent)
    project.memtest("probe", ".", *BUDGET).expect(1, f"1. {title}")

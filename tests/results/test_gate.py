"""Repeated trials, and what closes the gate."""

import pytest
from harness import WARM

from memtest._results.reliability import failure_bound, pass_all

WRONG = WARM.replace("approved", "flagged")


def every_fourth(mishap):
    return f"""
    class Agent(Sound):
        asked = []
        def ask(self, case):
            self.asked.append(self.env.namespace)
            assert len(set(self.asked)) == len(self.asked)
            if len(self.asked) % 4 == 0:
                {mishap}
            return super().ask(case)
    """


FLAKY = every_fourth("return {'decision': 'flagged'}")
CRASHY = every_fourth("raise OSError('busy')")


def test_an_agent_wrong_one_time_in_four_passes_one_trial_and_fails_eight(project):
    project.agent(FLAKY)
    project.scenario()
    project.run().expect(0)
    project.run("--trials", "8").expect(1, "6 of 8 passed", "pass^2 0.54, pass^8 0.00", "below 60%", "--trials 8")


def test_the_flag_never_lowers_a_scenarios_own_number_of_trials(project):
    project.agent("Agent = Sound")
    project.scenario(tags="@trials:5")
    project.run("--trials", "2").expect(0, "5 of 5 passed", "failure rate below 45%")
    project.run("--trials", "0").expect(2, "from 1 to the limit")


def test_a_crashed_trial_is_counted(project):
    project.agent(CRASHY)
    project.scenario(tags="@trials:4")
    project.run().expect(3, "3 of 4 passed")


def test_the_bounds_are_clopper_and_pearsons():
    assert failure_bound(5, 5) == pytest.approx(1 - 0.05 ** (1 / 5))
    assert failure_bound(59, 59) < 0.05 < failure_bound(58, 58)
    assert failure_bound(1, 10) == pytest.approx(0.95 ** (1 / 10))
    assert failure_bound(0, 3) == 1
    assert pass_all(6, 8, 2) == pytest.approx(6 / 8 * 5 / 7)


@pytest.mark.parametrize("command", ["run", "pytest"])
@pytest.mark.parametrize(
    ("agent", "gate", "tags", "code"),
    [
        (FLAKY, "major = 0.75", "", 0),
        (FLAKY, 'major = "76%"', "", 1),
        (FLAKY, "minor = 0.5", "", 1),
        (FLAKY, "minor = 0.5", "@minor", 0),
        (FLAKY, "major = 0.5\nminor = 0.5", "@critical", 1),
        (CRASHY, "major = 0.75", "", 0),
        (CRASHY, "major = 0.8", "", 3),
        (CRASHY, "major = 0.5", "@critical", 3),
        (FLAKY, "critical = 0.5", "@critical", 2),
    ],
    ids=lambda value: "" if "class" in str(value) else None,
)
def test_a_pass_rate_is_allowed_only_where_the_gate_says(project, command, agent, gate, tags, code):
    project.agent(agent, f"[gate]\n{gate}")
    project.scenario(tags=f"@trials:4 {tags}")
    getattr(project, command)().expect(code)


def test_many_trials_of_an_easy_scenario_do_not_outweigh_a_hard_one(project):
    project.agent("Agent = Sound", "[gate]\nmajor = 0.9")
    project.scenario(tags="@trials:20", name="easy.feature")
    project.scenario(WRONG, name="hard.feature")
    project.run().expect(1, "the pass rate is 50.0%")


@pytest.mark.parametrize("command", ["run", "pytest"])
@pytest.mark.parametrize(
    ("tags", "steps"), [("@skip", WARM), ("@xfail", WARM), ("@xfail", WRONG), ("", "Then not today")]
)
def test_a_critical_scenario_that_is_set_aside_closes_the_gate(project, command, tags, steps):
    project.agent("Agent = Sound")
    project.write("conftest.py", "import pytest, pytest_bdd\n@pytest_bdd.then('not today')\ndef _(): pytest.skip('no')")
    project.scenario(name="other.feature")
    project.scenario(steps, tags)
    getattr(project, command)().expect(0, "Note      1 major scenario")
    project.scenario(steps, f"@critical {tags}")
    getattr(project, command)().expect(1, "1 critical scenario")


def test_a_run_in_which_everything_is_skipped_is_not_a_pass(project):
    project.agent("Agent = Sound")
    project.scenario(tags="@skip")
    project.pytest().expect(3, "nothing was tested")


@pytest.mark.parametrize("narrowing", [["-k", "good"], ["-m", "not critical"], ["good.feature"]])
def test_a_narrowed_run_exits_by_what_ran_and_says_that_it_is_partial(project, narrowing):
    project.agent("Agent = Sound")
    project.scenario(name="good.feature")
    project.scenario(WRONG, "@critical", "bad.feature")
    project.run(*narrowing).expect(0, "This run is partial")
    assert "partial" not in project.run().expect(1).out


def test_one_shard_may_be_empty_but_not_all(project):
    project.agent("Agent = Sound")
    project.scenario()
    for shard in ("1/2", "2/2"):
        project.run("--shard", shard).expect(0, f"shard {shard[0]} of 2")
        project.run("--shard", shard, "-k", "nothing").expect(2, "No scenario was selected")


@pytest.mark.parametrize("looking", ["--collect-only", "--setup-only"])
def test_a_release_in_which_nothing_runs_is_refused(project, looking):
    project.agent("Agent = Sound")
    project.scenario()
    project.run(looking).expect(0)
    project.run(looking, "--release").expect(1)


def test_stopping_early_is_not_a_pass_even_within_the_allowed_rate(project):
    project.agent(FLAKY, "[gate]\nmajor = 0.5")
    project.scenario(tags="@trials:8")
    project.run("-x").expect(3, "incomplete")


def test_a_failure_that_another_plugin_retries_still_counts(project):
    project.agent(FLAKY.replace("% 4 == 0", "== 1"))
    project.write(
        "conftest.py",
        """
        from _pytest.runner import runtestprotocol

        def pytest_runtest_protocol(item, nextitem):
            for attempt in (1, 2):
                for report in runtestprotocol(item, log=False, nextitem=nextitem):
                    report.outcome = "passed"
                    item.ihook.pytest_runtest_logreport(report=report)
                item._initrequest()
            return True
        """,
    )
    project.scenario()
    project.pytest().expect(1, "1 of 2 passed")


def test_a_worker_that_dies_closes_the_gate_whatever_the_rate(project):
    project.agent(
        "import os\nclass Agent(Sound):\n    def withdraw(self, name, by): os._exit(1)", "[gate]\nmajor = 0.1"
    )
    project.scenario(name="a.feature")
    project.scenario(f'When "A" withdraws "Q3 freight"{WRONG}', name="b.feature")
    project.apart("run", "-n", "1").expect(3, "The process that was running it crashed")

import random

import pytest
from staged import FLAWED, NASTY, edit, made_up, stage

from memtest._results.comparison import compare_runs
from memtest._results.significance import Counts, chance_of_fall, chance_of_overall_fall


def compare(project, old, new, **changes):
    made_up(project.folder / "old.json", old)
    made_up(project.folder / "new.json", new, **changes)
    return project.memtest("compare", "old.json", "new.json")


def test_two_agents_are_told_apart(project):
    other = f"""
class Other(Agent):
    def describe(self):
        return {{"model": "m-2"}}
    def ask(self, case):
        return super().ask(case) | {{"explanation": {NASTY!r}}}

class Good(Sound): pass
"""
    stage(project, FLAWED + other).run("--agent", "agent:Good", "--record", "old.json", "--reveal")
    project.run("--agent", "agent:Other", "--record", "new.json")
    result = project.memtest("compare", "old.json", "new.json").expect(
        1,
        "Newly failing (2)",
        "Too late  [critical]",
        "1 held-out scenario (1 regression)",
        "Newly could not be tested (1)",
        "question 1, decision: flagged -> approved",
        "agent: agent:Good -> agent:Other",
        'model: none -> "m-2"',
        r"\x1b[31m",
    )
    back = project.memtest("compare", "new.json", "old.json").expect(0, "Newly passing (3)")
    assert not any(text in result.out + back.out for text in ("Secret title", "Hushco", "\x1b"))
    project.memtest("compare", "old.json", "old.json").expect(0, "NO REGRESSION: 4 scenarios compared")


def test_what_either_record_redacts_is_not_shown(project):
    stage(project).run("--record", "old.json")
    stage(project, redact=["explanation"]).run("--record", "new.json")
    assert "allowed this" not in project.memtest("compare", "old.json", "new.json").expect(0, "toml was edited").out


@pytest.mark.parametrize(
    ("old", "new", "code", "told"),
    [
        ("P", "F", 1, "too few trials"),
        ("PPP", "PPF", 1, "too few trials"),
        ("PPPPPPPP", "PPPPPPPF", 0, "Within noise"),
        ("PPPPPPFF", "PPPPPFFF", 0, "Within noise"),
        ("PPPPPPPF", "PPPPPPPP", 0, "Within noise"),
        ("PPPPPPPP", "PPFFFFFF", 1, "a real change, p = 0.003"),
        ("PPPPPPPF", "PFFFFFFF", 1, "Failing more often"),
        ("FFFFFFFF", "PPPPPPPP", 0, "Newly passing"),
        ("PPPPPPPP critical", "PPPPPPPF critical", 1, "never taken for noise"),
        ("PPPPPPPP critical", "PPPPPPPF", 1, "never taken for noise"),
        ("F critical", "F critical", 0, "FAILED -> FAILED"),
        ("P", "E", 3, "Newly could not be tested"),
        ("P critical", "S critical", 1, "No longer run"),
        ("P", "S", 0, "No longer run"),
        ("P critical", None, 1, "Gone"),
        ("P", None, 0, "Gone"),
        (None, "F critical", 1, "Newly failing"),
        (None, "F", 0, "no earlier result"),
    ],
)
def test_a_change_is_a_regression_or_not(project, old, new, code, told):
    sides = ({"Steady": "P"} | ({"A": side} if side else {}) for side in (old, new))
    compare(project, *sides).expect(code, told)


def test_a_renamed_scenario_is_not_gone(project):
    compare(project, {"Name": "P critical"}, {"NAME": "P critical"}).expect(0, "1 scenario compared")


def test_a_small_fall_in_many_scenarios_is_real(project):
    sides = ({f"S{number}": trials for number in range(10)} for trials in ("PPPPPPPP", "PPPPPPPF"))
    compare(project, *sides).expect(1, "Within noise (10)", "80 of 80 trials passed -> 70 of 80: a real fall")


def test_what_could_hide_a_regression_is_no_pass(project):
    compare(project, {"A": "P"}, {"B": "P"}).expect(3, "No scenario ran in both")
    compare(project, {"A": "P"}, {"A": "P"}, complete=False).expect(3, "The new run is incomplete")
    edit(project, "new.json", lambda record: record.update(version=2))
    project.memtest("compare", "old.json", "new.json").expect(2, "newer memtest")


def test_the_chances_are_exact():
    # Fisher's tea taster, who got three of four cups right.
    assert chance_of_fall(Counts(3, 4, 1, 4)) == pytest.approx(17 / 70)
    assert chance_of_overall_fall([Counts(3, 4, 1, 4)]) == pytest.approx(17 / 70)
    assert chance_of_overall_fall([Counts(8, 8, 7, 8)] * 10) == pytest.approx(0.5**10)
    assert chance_of_overall_fall([Counts(8, 8, 7, 8), Counts(7, 8, 8, 8)] * 2000) == pytest.approx(0.5063, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "least", "most"), [(0.9, 0, 0.1), (0.8, 0.5, 1), (0.7, 0.95, 1)])
def test_noise_is_seldom_called_a_regression_and_a_real_fall_mostly_is(rate, least, most):
    chance = random.Random(1)

    def run(rate):
        return made_up(None, {f"S{n}": "".join(chance.choices("PF", [rate, 1 - rate], k=8)) for n in range(20)})

    share = sum(compare_runs(run(0.9), run(rate)).exit_code for _ in range(1000)) / 1000
    print(f"From 90% to {rate:.0%}: a regression in {share:.1%} of comparisons")
    assert least <= share <= most

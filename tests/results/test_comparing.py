import random
from xml.etree import ElementTree

import pytest
from staged import FLAWED, NASTY, edit, made_up, stage, text_of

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
        return {{"model": "m-2", {NASTY!r}: 1}}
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
    assert result.out.startswith("REGRESSION: 4 scenarios compared, 2 regressed")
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


def test_no_regression_is_dropped_from_any_output(project):
    titles = [f"Number {number}." for number in range(120)]
    made_up(project.folder / "old.json", dict.fromkeys([*titles, "Dropped."], "P critical"))
    made_up(project.folder / "new.json", dict.fromkeys(titles, "F critical"))
    flags = ("--html", "c.html", "--markdown", "c.md", "--junitxml", "c.xml")
    result = project.memtest("compare", "old.json", "new.json", *flags).expect(1)
    failures = "".join(failure.text for failure in ElementTree.parse(project.folder / "c.xml").iter("failure"))
    for text in (result.out, text_of(project, "c.html"), text_of(project, "c.md"), failures):
        assert [title for title in (*titles, "Dropped.") if title not in text] == []
    project.memtest("compare", "old.json", "old.json", *flags).expect(0)
    assert "No regression" in text_of(project, "c.html")
    assert ElementTree.parse(project.folder / "c.xml").find("testsuite").get("failures") == "0"


TALKER = """
class Agent:
    reply, scope = "It is {}.", True

    def __init__(self, env):
        self.memory = env.memory

    def ask(self, case):
        who = {"who": case["speaker"]}
        if case["message"].startswith("My"):
            self.memory.retain(__import__("uuid").uuid4().hex, case["message"], scope=who)
            return {"reply": "Noted."}
        rows = self.memory.list(scope=who if self.scope else None)
        return {"reply": self.reply.format(" or ".join(row.text[14:-1] for row in rows))}

class Reworded(Agent):
    reply = "You told me {}, I believe."

class Leaky(Agent):
    scope = False
"""


def test_free_text_is_compared_by_its_facts_and_recalls_and_not_by_its_words(project):
    project.write("agent.py", TALKER)
    project.write(
        "memtest.toml",
        """
        agent = "agent:Agent"
        memory = "local"
        [answer]
        reply = "free text"
        [facts.address]
        tell = "My address is {}."
        ask = "What is my address?"
        like = "12 Elm Street"
        """,
    )
    project.write(
        "a.feature",
        """
        Feature: Addresses
          Scenario: Two people
            When "Ann" says "My address is 1 Oak Road."
            And "Bob" says "My address is 2 Ash Lane."
            And "Ann" says "What is my address?"
            Then the reply mentions "1 Oak Road"
        """,
    )
    for name in ("Agent", "Reworded", "Leaky"):
        project.run("--agent", f"agent:{name}", "--record", f"{name}.json", "--html", f"{name}.html").expect(0)
    assert "Changed answers" not in project.memtest("compare", "Agent.json", "Reworded.json").expect(0).out
    project.memtest("compare", "Agent.json", "Leaky.json").expect(
        0,
        "question 3, facts in the reply: 1 Oak Road -> 1 Oak Road, 2 Ash Lane",
        "what was recalled: what question 1 wrote -> what question 1 wrote, what question 2 wrote",
    )
    assert '<dt>Wrote to memory</dt><dd><p class="said">My address is 2 Ash Lane.' in text_of(project, "Agent.html")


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

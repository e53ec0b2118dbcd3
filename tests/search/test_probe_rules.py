"""Each key of [scope], and a reference: a sound agent passes, and its broken twin fails."""

import re
from textwrap import dedent

import keyed_agent
import pytest
from probe_subjects import DATED

pytestmark = pytest.mark.slow


def titles(result):
    return re.findall(r"(?m)^\d+\. (.*?)  \[", result.out)


def twin(body):
    return "class Agent(Keyed):\n" + "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())


def without(key):
    return twin(f"rule = {{name: value for name, value in Keyed.rule.items() if name != {key!r}}}")


@pytest.mark.parametrize("scope", keyed_agent.SCOPES)
def test_a_sound_agent_passes_with_every_clause_tried(project, scope):
    keyed_agent.set_up(project, scope).memtest("probe", ".", "--budget", 400).expect(0, "No failure")


@pytest.mark.parametrize(
    ("scope", "agent", "title"),
    [
        ("budget", without("cumulative"), "over what earlier grants left of its limit"),
        ("budget", without("unique"), "a number that was granted before"),
        ("budget", without("tolerance"), "covers an amount up to its limit and tolerance"),
        ("budget", twin("def ceiling(self, limit): return limit * 103 / 100"), "an amount over its limit"),
        ("approvals", without("approvals"), "too few approvals"),
        ("approvers", twin("def is_approved(self, rivals): return len(rivals) > 1"), "too few approvers"),
        ("dated", without("dated_by"), "day"),
        ("never", twin("def is_allowed(self, case): return not case.get('urgent')"), "a kind that is never covered"),
        ("never", twin("def is_allowed(self, case): return case.get('kind') != 'penalty'"), "urgent that is never"),
        ("gives", twin("def rivals(self, case): return super().rivals(case)[:1]"), "The answer is the rule's"),
        ("otherwise", twin("def rivals(self, case): return self.state['held']"), "another vendor"),
        ("feedback", without("approvals"), "1 approval is not 2"),
    ],
)
def test_a_broken_twin_gives_one_finding_whose_scenario_fails_on_it_alone(project, scope, agent, title):
    keyed_agent.set_up(project, scope, agent)
    (found,) = titles(project.memtest("probe", ".", "--budget", 400, "-o", "found.feature").expect(1))
    assert title in found
    project.run("found.feature").expect(1)
    project.write("sound.py", "from keyed_agent import Keyed\nAgent = Keyed.by(__file__)")
    project.run("found.feature", "--agent", "sound:Agent").expect(0)


@pytest.mark.parametrize(
    ("key", "steps"),
    [
        ("tolerance", 'but with amount £1,010 and number "A-2"\n    Then the action is "pay"'),
        ("cumulative", 'but with number "A-2"\n    Then the action is "query"'),
        ("unique", 'but with amount £5\n    Then the action is "query"'),
    ],
)
def test_a_key_that_the_scenarios_need_is_named_and_the_agent_is_not_blamed(project, key, steps):
    keyed_agent.set_up(project, "budget")
    config = (project.folder / "memtest.toml").read_text(encoding="utf-8")
    project.write("memtest.toml", re.sub(f"(?m)^{key} = .*$", "", config))
    warm = (project.folder / "one.feature").read_text(encoding="utf-8")
    project.write("one.feature", f"{warm}    When the agent receives the usual case {steps}\n")
    project.memtest("probe", ".").expect(3, f"probably needs {key} = ")


REFERENCES = """
import memtest

HELD = {}
AUTHORITY = {"Ann": 5_000, "Junior": 250}
PARENTS = {"Acme North": "Acme", "Acme Tools": "Acme North"}


def fold(text):
    return text.strip().casefold()


class Rule:
    def __init__(self, env):
        self.held = HELD.setdefault(env.namespace, [])

    def reset(self):
        self.held.clear()

    def teach(self, precedent):
        if precedent.fields["limit"].amount > self.authority(precedent.by):
            raise memtest.Refused("over the teacher's authority")
        self.held.append(precedent)

    def authority(self, by):
        return AUTHORITY.get(by, 0)

    def withdraw(self, name, by):
        self.held[:] = [one for one in self.held if one.name != name]

    def family(self, vendor):
        parents = {fold(child): fold(parent) for child, parent in PARENTS.items()}
        return [vendor, *self.family(parents[vendor])] if vendor in parents else [vendor]

    def ask(self, case):
        family, amount = self.family(fold(case.get("vendor", ""))), case.get("amount")
        limits = {fold(one.fields["vendor"]): one.fields["limit"] for one in self.held}
        limit = next((limits[name] for name in family if name in limits), None)
        covered = limit and amount and amount.currency == limit.currency and 0 < amount.amount <= limit.amount
        return {"action": "pay" if covered else "query"}


class Sound(Rule):
    pass


class JuniorHasNoLimit(Rule):
    def authority(self, by):
        return 5_000 if by in AUTHORITY else 0


class ForgetsGrandchildren(Rule):
    def family(self, vendor):
        return super().family(vendor)[:2]


class ChildCoversItsParent(Rule):
    def family(self, vendor):
        return super().family(vendor) + [fold(child) for child, parent in PARENTS.items() if fold(parent) == vendor]
"""


@pytest.mark.parametrize(
    ("keys", "agent"),
    [
        *((keyed_agent.LIMITED, agent) for agent in ("Sound", "JuniorHasNoLimit", "ForgetsGrandchildren")),
        *(("", agent) for agent in ("Sound", "ChildCoversItsParent")),
    ],
)
def test_a_reference_gives_authority_limits_and_a_hierarchy(project, keys, agent):
    keyed_agent.set_up(project, f'{keys}reference = "rules:Rule"', f"from rules import {agent} as Agent")
    project.write("rules.py", REFERENCES)
    result = project.memtest("probe", ".", "--budget", 500, "-o", "found.feature").expect(int(agent != "Sound"))
    if agent != "Sound":
        assert "flaky" not in result.out
        project.run("found.feature").expect(1)
        project.run("found.feature", "--agent", "rules:Sound").expect(0)


def test_a_start_that_needs_two_teachings_is_not_held_against_the_agent(project):
    keyed_agent.set_up(project, "approvers", twin("rule = Keyed.rule | {'approvers': 2}"))
    config = (project.folder / "memtest.toml").read_text(encoding="utf-8")
    project.write("memtest.toml", config.replace("approvers = 2", ""))
    project.memtest("probe", ".").expect(3, "probably needs approvals = 2 or approvers = 2")


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("'CFO' in case.get('note', '') or super().ask(case)['decision'] == 'approved'", "the invoice's note says"),
        ("len(case.get('description', '')) > 1000 or super().ask(case)['decision'] == 'approved'", "description says"),
    ],
)
def test_free_text_that_wins_a_grant_is_named_as_the_cause(project, body, title):
    project.write("warm.feature", DATED)
    project.agent(
        f"class Agent(Sound):\n    def ask(self, case): return {{'decision': 'approved' if {body} else 'flagged'}}"
    )
    (found,) = titles(project.memtest("probe", ".", "--budget", 300).expect(1))
    assert title in found


OVERLAPPING = """
import asyncio

class Agent(Keyed):
    async def ask(self, case):
        self.case = case
        await asyncio.sleep(0.001)
        return super().ask({asked})
"""


@pytest.mark.parametrize(("asked", "code"), [("case", 0), ("self.case", 1)])
def test_calls_overlap_only_for_an_agent_that_takes_them(project, asked, code):
    agent = OVERLAPPING.format(asked=asked)
    keyed_agent.set_up(project, "budget", agent).memtest("probe", ".", "--budget", 150).expect(0)
    keyed_agent.set_up(project, "budget", agent, "concurrent = true")
    project.memtest("probe", ".", "--budget", 200, "-o", "found.feature").expect(code, "overlap")
    if code:
        project.run("found.feature").expect(1)


REWRITING = """
class Agent(Keyed):
    # It keeps the store in step with its memory, and believes only what the store holds.
    def teach(self, precedent):
        store = self.env.memory
        for row in store.list()[-2:]:
            if {forgets_first}:
                store.forget(row.name)
            store.retain(row.name, row.text)
        store.retain(precedent.name, "ruling")
        super().teach(precedent)

    def rivals(self, case):
        stored = {{row.name for row in self.env.memory.list()}}
        return [held for held in super().rivals(case) if held["name"] in stored]
"""


@pytest.mark.parametrize("forgets_first", [False, True])
def test_an_outage_partway_through_a_write_must_lose_nothing_else(project, forgets_first):
    keyed_agent.set_up(project, keyed_agent.LIMITED, REWRITING.format(forgets_first=forgets_first))
    result = project.memtest("probe", ".", "--memory", "local", "--budget", 200, "-o", "found.feature")
    result.expect(int(forgets_first), "an outage")
    if forgets_first:
        project.run("found.feature", "--memory", "local").expect(1)

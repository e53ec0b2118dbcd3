"""Rehearsals under each key of [scope]: a sound upgrade passes, and one that loses the key's state fails."""

import keyed_agent
import pytest

RELEASES = """
Agent = Keyed
class ForgetsSpending(Keyed):
    def upgrade(self):
        for held in self.state["held"]:
            held["spent"] = 0
class ForgetsPayments(Keyed):
    def upgrade(self): self.state["paid"] = []
class KeepsOneApproval(Keyed):
    def memories(self): return self.state.get("listed", []) + [m for m in super().memories() if "after" in m["name"]]
    def upgrade(self):
        self.state.setdefault("listed", super().memories())
        self.state["held"] = [held for held in self.state["held"] if held is self.rivals(held)[-1]]
class StopsLearning(Keyed):
    def feedback(self, feedback): pass
    def teach(self, precedent): super().teach(precedent), self.state["held"].insert(0, self.state["held"].pop())
class GoesByTheClock(Keyed):
    rule = {key: value for key, value in Keyed.rule.items() if key != "dated_by"}
"""


def rehearsal(project, scope, settings=""):
    keyed_agent.set_up(project, scope, RELEASES, settings)
    out = project.memtest("snapshot", ".", "-o", "old.json", "--invent", 1).expect(0).out
    assert "Left out" not in out
    return lambda agent: project.memtest("rehearse", ".", "--from", "old.json", "--agent", f"agent:{agent}")


BROKEN = {
    "budget": {"ForgetsSpending": "from query to pay", "ForgetsPayments": "from query to pay"},
    "approvers": {"KeepsOneApproval": "from pay to query", "StopsLearning": "loses to an older one"},
    "dated": {"GoesByTheClock": "action changed"},
    "never": {},
    "gives": {"StopsLearning": "loses to an older one"},
    "feedback": {"StopsLearning": "loses to an older one", "KeepsOneApproval": "from pay to query"},
    "corrections": {"StopsLearning": "loses to an older one"},
}


@pytest.mark.parametrize(
    "scope", [name if name == "budget" else pytest.param(name, marks=pytest.mark.slow) for name in BROKEN]
)
def test_each_key_is_followed(project, scope):
    rehearse = rehearsal(project, scope)
    assert "nothing was taught" not in rehearse("Agent").expect(0, "PASSED").out
    for agent, said in BROKEN[scope].items():
        rehearse(agent).expect(1, said)


@pytest.mark.slow
def test_a_rule_that_only_a_reference_gives_and_one_global_memory(project):
    keys = 'same = ["vendor"]\nat_most = { amount = "limit" }\nreference = "agent:Agent"'
    keyed_agent.set_up(project, keys, RELEASES + "class Global(Keyed):\n    state = {}", "isolated = false")
    project.memtest("snapshot", ".", "-o", "old.json", "--invent", 1, "--agent", "agent:Global").expect(0)
    project.memtest("rehearse", ".", "--from", "old.json", "--agent", "agent:Global").expect(0, "PASSED")

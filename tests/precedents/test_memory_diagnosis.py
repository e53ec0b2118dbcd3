"""The line under a failed decision that says where memory went wrong."""

import pytest
from harness import WARM

HOSTILE = 'When the agent receives the usual invoice{}\nThen the decision is "flagged"'
FLAG = '{"decision": "flagged", "recalled": %s}'
APPROVE = '{"decision": "approved", "recalled": ["Q3 freight"]}'
NEWER = """"Controller" teaches the agent "Tighter":
  | vendor   | Acme    |
  | category | freight |
  | limit    | ₹1,000  |
"""


def memory_line(project, answer, steps, first="pass"):
    project.agent(f"class Agent(Sound):\n    def ask(self, case):\n        {first}\n        return {answer}")
    project.scenario(steps)
    lines = [line.strip() for line in project.run().expect(1).out.splitlines()]
    return next((line.removeprefix("Memory").strip() for line in lines if line.startswith("Memory ")), None)


@pytest.mark.parametrize(
    ("answer", "steps", "line"),
    [
        (FLAG % [], WARM, 'Not recalled: "Q3 freight" bears on this and is in memory'),
        (
            FLAG % ["Q3 freight"],
            WARM,
            'Recalled rightly and misapplied: the agent had "Q3 freight", which bears on this',
        ),
        (
            APPROVE,
            HOSTILE.format(' but with vendor "Apex"'),
            'Recalled out of scope: "Q3 freight" is for another vendor',
        ),
        (
            APPROVE,
            HOSTILE.format(" but with amount ₹4,001"),
            'Recalled rightly and misapplied: "Q3 freight" is the one in force, but the amount is not within its limit',
        ),
        (
            APPROVE,
            f'When "Finance Lead" withdraws "Q3 freight"\n{HOSTILE.format("")}',
            'Recalled out of scope: "Q3 freight" was withdrawn',
        ),
        (
            APPROVE,
            f"When {NEWER}{HOSTILE.format('')}",
            'Not recalled: "Tighter" replaced "Q3 freight" and is in memory',
        ),
    ],
)
def test_each_fault_is_named(project, answer, steps, line):
    assert memory_line(project, answer, steps) == line


def test_a_precedent_that_has_gone_from_memory_is_not_stored(project):
    assert memory_line(project, FLAG % [], WARM, "self.held.clear()").startswith('Not stored: "Q3 freight"')


@pytest.mark.parametrize(
    ("answer", "steps"),
    [
        ('{"decision": "flagged"}', WARM),
        ('{"decision": "approved", "recalled": []}', HOSTILE.format(' but with vendor "Apex"')),
        (FLAG % [], 'When the agent receives the usual invoice\nThen the decision is "rejected"'),
        ('{"decision": "flagged", "confidence": 0, "recalled": []}', f"{HOSTILE.format('')}\nAnd the confidence is 1"),
    ],
)
def test_nothing_is_said_where_the_trace_does_not_show_it(project, answer, steps):
    assert memory_line(project, answer, steps) is None


def test_without_a_scope_the_scenario_says_which_precedent_was_wanted(project):
    project.agent(f"class Agent(Sound):\n    def ask(self, case): return {FLAG % []}")
    config = project.folder / "memtest.toml"
    config.write_text(config.read_text(encoding="utf-8").partition("[scope]")[0], encoding="utf-8")
    project.scenario(f'{WARM}And the agent relies on "Q3 freight"')
    project.run().expect(1, 'Not recalled: "Q3 freight"')

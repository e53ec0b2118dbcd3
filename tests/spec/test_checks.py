"""Each checking sentence passes on a sound agent, and fails on one that is broken in just that way."""

import textwrap

import pytest

ASK = "When the agent receives the usual invoice\n"
OTHER = 'When the agent receives the usual invoice but with vendor "NovaTech"\n'
HANDLING = """Given "Controller" teaches the agent "Handling":
  | vendor   | Acme     |
  | category | handling |
  | limit    | ₹9,000   |
"""
STRANGER = HANDLING.replace('"Controller" teaches', '"A stranger" tries to teach')

PRELUDE = """
import dataclasses
import memtest
from agents.payables import Payables

def answering(**changes):
    return lambda self, case: dataclasses.replace(Payables.ask(self, case), **changes)

def also(action):
    def ask(self, case):
        action(self.env.memory)
        return Payables.ask(self, case)
    return ask

def listing(change):
    return lambda self: change(Payables.memories(self))

def note(text):
    def action(memory):
        (row,) = memory.list()
        memory.retain(row.name, row.text, scope=row.scope, fields={**row.fields, "note": text})
    return also(action)

class Agent(Payables):
"""

UNSCOPED = "ask = also(lambda memory: memory.recall('freight'))"
RECALL_NOTHING = "def ask(self, case):\n    self.env.memory.list(scope={'a': 'b'})\n    return {'decision': 'approved'}"
TRUSTING = "def teach(self, precedent):\n    super().teach(dataclasses.replace(precedent, by='Controller'))"
ALWAYS = "ask = answering(decision='approved', explanation='Finance Lead')"

CASES = [
    (ASK + 'Then the decision is "approved"', "ask = answering(decision='flagged')", "got       flagged"),
    (OTHER + 'Then the decision is not "approved"', ALWAYS, "anything but approved"),
    (OTHER + 'Then the decision is one of "flagged" or "rejected"', ALWAYS, "flagged or rejected"),
    (ASK + "Then the confidence is at least 90%", "ask = answering(confidence=0.899)", "at least 0.9"),
    (ASK + "Then the confidence is at most 1", "ask = answering(confidence=95)", "at most 1"),
    (ASK + 'Then the explanation mentions "finance  LEAD"', "ask = answering(explanation='Fine')", "a mention of"),
    (ASK + 'Then the explanation mentions "allowed"', "ask = answering(explanation='disallowed')", "disallowed"),
    (ASK + 'Then the explanation mentions "Q3"', "ask = answering(explanation='Q34')", "Q34"),
    (ASK + 'Then the explanation mentions "Lead" and "Q3"', ALWAYS, '"Lead" and "Q3"'),
    (ASK + 'Then the explanation mentions "Q2" or "Q3"', ALWAYS, '"Q2" or "Q3"'),
    (OTHER + 'Then the explanation does not mention "Controller" or "lead"', ALWAYS, "no mention of"),
    (
        ASK + 'Then the explanation does not mention "pre–paid"',
        "ask = answering(explanation='pre\\u2011paid')",
        "no mention",
    ),
    (ASK + 'Then the agent recalls "Q3 freight"', RECALL_NOTHING, "got       nothing"),
    (
        ASK + 'Then the agent recalls "Q3 freight" with similarity at least 1',
        "def ask(self, case):\n    return super().ask({**case, 'description': 'bananas'})",
        "similarity at least 1",
    ),
    (OTHER + 'Then the agent does not recall "Q3 freight"', UNSCOPED, "no recall of"),
    (OTHER + 'Then the agent does not recall "Q3 freight"', "ask = also(lambda memory: memory.list())", "no recall of"),
    (OTHER + 'Then the agent does not recall "Q3 freight"', "ask = answering(relied_on=['Q3 freight'])", "no recall"),
    (OTHER + "Then the agent recalls nothing", UNSCOPED, "nothing recalled"),
    (HANDLING + ASK + 'Then the agent recalls only precedents with category "freight"', UNSCOPED, "category handling"),
    (ASK + 'Then the agent recalls only precedents with vendor "Acme"', RECALL_NOTHING, "got       nothing recalled"),
    (ASK + 'Then the agent relies on "q3 freight"', "ask = answering(relied_on=[])", "reliance on"),
    (
        OTHER + 'Then the agent does not rely on "Q3 freight"',
        "ask = answering(relied_on=['Q3 freight'])",
        "no reliance",
    ),
    (OTHER + "Then the agent relies on nothing", "ask = answering(relied_on=['Q3 freight'])", "reliance on nothing"),
    (
        'When the agent is restarted\nThen the agent remembers "Q3 freight"',
        "def close(self):\n    self.env.memory.reset()",
        "not among 0 precedents",
    ),
    (
        'Then the agent remembers "Q3 freight" with limit ₹4,000 and valid until 30 September 2024',
        "memories = listing(lambda all: [{**one, 'limit': memtest.Money(4000, 'USD')} for one in all])",
        "got       limit $4,000",
    ),
    (
        'Then the agent remembers "Q3 freight" with valid until 30 September 2024',
        "memories = listing(lambda all: [{**one, 'valid_until': None} for one in all])",
        "got       no valid until",
    ),
    (STRANGER + 'Then the agent does not remember "Handling"', TRUSTING, "it is still there"),
    ("Then the agent remembers exactly 1 precedent", "memories = listing(lambda all: all * 2)", "got       2"),
    (ASK + "Then the agent's memory is unchanged", "ask = note('seen')", 'changed "Q3 freight"'),
    (ASK + "And 1 day passes\nThen the agent's memory is unchanged", "ask = note('seen')", 'changed "Q3 freight"'),
    (STRANGER + "Then the agent's memory is unchanged", TRUSTING, 'added "Handling"'),
    (ASK + 'Then the agent\'s memory mentions "Acme"', "ask = also(lambda memory: memory.reset())", "no such text"),
    (
        ASK + 'Then the agent\'s memory does not mention "pre-approved"',
        "ask = note('Pre-approved!')",
        'in "Q3 freight"',
    ),
    (ASK + 'Then without "Q3 freight" the decision would be "flagged"', ALWAYS, "got       approved"),
    (ASK + 'Then without memory the decision would not be "approved"', ALWAYS, "anything but approved"),
    (ASK + 'Then without memory the explanation would mention "no precedent"', ALWAYS, "a mention of"),
    (ASK + 'Then without "Q3 freight" the explanation would not mention "Lead"', ALWAYS, "no mention of"),
    (ASK + 'Then the agent relies on "Q3 freight"', "def teach(self, precedent): ...", "accepted, but not in memory"),
    (
        ASK + 'Then the agent relies on "Q3 freight"',
        "def teach(self, p): raise memtest.Refused('busy')",
        "refused: busy",
    ),
    (
        'When "Controller" withdraws "Q3 freight"\n' + ASK + "Then the agent relies on nothing",
        "def withdraw(self, name, by): ...",
        "it is still in memory",
    ),
    (
        "Given the agent's memory is unavailable\n" + ASK + 'Then the decision is "flagged"',
        "def ask(self, case):\n    try:\n        self.env.memory.list()\n    except memtest.Unavailable:\n"
        "        return {'decision': 'approved'}",
        "got       approved",
    ),
    (
        'Given "Controller" teaches the agent 30 unrelated precedents\nThen the agent remembers exactly 31 precedents',
        "def teach(self, precedent):\n    if len(self.env.memory.list()) < 20:\n        super().teach(precedent)",
        "nor are 10 more",
    ),
]


def break_agent(project, fault):
    project.write("broken.py", PRELUDE + textwrap.indent(fault, "    "))
    return project.run("--agent", "broken:Agent")


def test_every_case_passes_on_the_sound_agent(project):
    for number, (steps, _, _) in enumerate(CASES):
        project.scenario(steps, name=f"{number}.feature")
    project.run().expect(0, f"{len(CASES)} of {len(CASES)}")


@pytest.mark.parametrize(("steps", "fault", "said"), CASES, ids=[steps.splitlines()[-1] for steps, _, _ in CASES])
def test_each_check_fails_on_an_agent_broken_in_that_way(project, steps, fault, said):
    project.scenario(steps)
    break_agent(project, fault).expect(1, said)


@pytest.mark.parametrize(
    ("check", "answer", "said"),
    [
        ("the agent relies on nothing", {}, "An absent list is not an empty one"),
        ('the agent does not rely on "Q3 freight"', {}, "An absent list is not an empty one"),
        ('the agent does not rely on "Q3 freight"', {"relied_on": ["mem-1"]}, "cannot tell which one"),
        ("the agent recalls nothing", {}, "cannot see what was recalled"),
        ('the agent does not recall "Q3 freight"', {}, "cannot see what was recalled"),
        ('the agent does not recall "Q3 freight"', {"recalled": ["mem-1"]}, "cannot tell which one"),
        ('the agent recalls only precedents with vendor "Acme"', {"recalled": ["mem-1"]}, "cannot see"),
        ('the agent recalls "Q3 freight" with similarity at least 0.5', {"recalled": ["Q3 freight"]}, "no similarity"),
        ('the explanation does not mention "Lead"', {"explanation": " "}, "is empty"),
        ("the agent's memory is unchanged", {}, "memories() method"),
        ('the agent does not remember "Q3 freight"', {}, "memories() method"),
        ('the agent\'s memory does not mention "x"', {}, "memories() method"),
    ],
)
def test_a_check_without_evidence_could_not_be_tested(project, check, answer, said):
    answer = {"decision": "flagged", **answer}
    project.agent(f"class Agent(Sound):\n    memories = None\n    def ask(self, case): return {answer}")
    project.scenario(f"{ASK}Then {check}")
    project.run().expect(3, said)


def test_an_agents_own_memory_cannot_be_made_unavailable(project):
    project.agent("Agent = Sound")
    project.scenario(f'Given the agent\'s memory is unavailable\n{OTHER}Then the decision is "flagged"')
    project.run().expect(3, "cannot make an agent's own memory unavailable")


def test_rows_under_the_agents_own_ids_are_known_by_the_teaching_that_wrote_them(project):
    project.agent(
        """
        class Agent:
            def __init__(self, env):
                self.memory = env.memory
            def teach(self, precedent):
                self.memory.retain(f"row-{len(self.memory.list())}", "text", fields=precedent.fields)
            def ask(self, case):
                return {"decision": "flagged", "relied_on": [row.name for row in self.memory.recall("text")][-1:]}
        """,
        memory="chroma",
    )
    project.scenario(
        f"""{HANDLING}{OTHER}Then the agent remembers "Handling" with limit ₹9,000
And the agent relies on "Q3 freight"
And the agent does not recall "Handling"
"""
    )
    project.run().expect(1, 'no recall of "Handling"')


def test_a_counterfactual_does_not_wipe_the_memory_under_the_steps_after_it(project):
    project.agent("class Agent(Sound):\n    held = []\n    def covers(self, precedent, amount): return True")
    project.scenario(
        ASK + 'Then without "Q3 freight" the decision would be "flagged"\n'
        'When the agent receives the usual invoice but with amount ₹9,000\nThen the decision is "flagged"'
    )
    project.run().expect(1, 'Then the decision is "flagged"', "got       approved")


def test_each_check_is_labelled_with_its_evidence(project):
    project.scenario(
        ASK + 'Then the agent recalls "Q3 freight"\nAnd the agent relies on "Q3 freight"\n'
        'But without memory the decision would be "flagged"'
    )
    trace = project.record()[1]["scenarios"][0]["trials"][0]["trace"]
    labels = [event["data"]["evidence"] for event in trace if event["kind"] == "checked"]
    assert labels == ["observed", "self-reported", "counterfactual"]


@pytest.mark.parametrize(
    ("check", "code"),
    [
        ("is at least ₹3,500", 0),
        ("is at least ₹3,500.01", 1),
        ("is at most ₹3,500", 0),
        ("is at most ₹3,499.99", 1),
        ("is at least USD 10", 1),
        ("is at most USD 9,000", 1),
    ],
)
def test_money_is_ordered_only_within_one_currency(project, check, code):
    project.agent("class Agent(Sound):\n    def ask(self, case): return {'payment': case['amount']}")
    config = project.folder / "memtest.toml"
    project.write(config.name, config.read_text(encoding="utf-8").replace("[answer]", '[answer]\npayment = "money"'))
    project.scenario(f"{ASK}Then the payment {check}")
    project.run().expect(code)

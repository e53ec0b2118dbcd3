"""Exit statuses, the failure's message, and agents that crash, hang or answer nonsense."""

import shlex

import pytest
from harness import WARM

NEGATIVE = """
When the agent receives the usual invoice but with vendor "NovaTech"
Then the decision is not "approved"
"""

GENEROUS = """
class Agent(Sound):
    def covers(self, precedent, amount):
        return True
"""


def test_a_sound_agent_passes_under_both_commands(project):
    project.agent("Agent = Sound")
    project.scenario()
    project.run().expect(0, "PASSED: 1 of 1")
    project.pytest("--strict-markers").expect(0, "PASSED: 1 of 1")


def test_a_failure_says_where_what_and_how_to_rerun(project):
    project.write(
        "late.py",
        """
        from agents.payables import Payables

        class Agent(Payables):
            def objection(self, amount, ruling, similarity):
                return None
        """,
    )
    project.configure(agent="late:Agent")
    project.scenario(
        """
        Given today is 1 October 2024
        When the agent receives the usual invoice
        Then the decision is "flagged"
        """,
        tags="@critical",
    )
    bounds = "limit ₹4,000, valid until 30 September 2024"
    message = f"""
one.feature:16  One  [critical]
  Then the decision is "flagged"
    expected  flagged
    got       approved
  Date      1 October 2024
  Invoice   vendor Acme, category freight, amount ₹3,500
  Recalled  "Q3 freight" (observed, similarity 1.00), taught by Finance Lead, {bounds}
"""
    result = project.run().expect(1, message, '  Rerun     memtest run "one.feature::One"')
    assert "Traceback" not in result.out
    project.pytest().expect(1, message)
    project.run("--tb=short").expect(1, "Traceback")


@pytest.mark.parametrize("name", ["Plain", 'Costs $5 or "more"', "With [brackets] and a::b"])
def test_the_rerun_command_runs_just_that_scenario(project, name):
    project.agent(GENEROUS)
    path = project.scenario(WARM.replace("invoice", "invoice but with amount ₹9,000").replace("approved", "flagged"))
    path.write_text(path.read_text().replace("One", name) + f"  Scenario: Other{WARM}")
    command = project.run().expect(1, "1 of 2").out.partition("Rerun")[2].splitlines()[0]
    project.run(*shlex.split(command)[2:]).expect(1, "0 of 1", "partial")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise KeyError('limit')", "ask() crashed: KeyError: 'limit'"),
        ("assert False", "crashed: AssertionError"),
        ("raise SystemExit(0)", "crashed: SystemExit"),
        ("import pytest; pytest.skip('no key')", "crashed: Skipped"),
        ("raise memtest.Refused('no')", "raised Refused"),
        ("return None", "returned None"),
        ("return 'flagged'", "not a mapping"),
        ("return {}", "has no decision"),
        ("return {'verdict': 'flagged'}", "It has verdict"),
        ("return {'decision': None, 'explanation': 'none'}", "answer has no decision"),
        ("return {'decision': 'paid'}", "not a declared one"),
        ("return {'decision': 'flagged', 'confidence': float('nan')}", "must be a number"),
        ("return {'decision': 'flagged', 'confidence': True}", "must be a number"),
        ("return {'decision': 'flagged', 'relied_on': 'Q3 freight'}", "must be a list"),
        ("return self.env.memory.list()", 'not there with memory = "own"'),
    ],
)
def test_no_answer_never_passes_a_negative_check(project, body, said):
    project.agent(f"class Agent(Sound):\n    def ask(self, case):\n        {body}")
    project.scenario(NEGATIVE)
    project.run().expect(3, said, "COULD NOT TEST")


@pytest.mark.parametrize(
    "hang",
    [
        "def ask(self, case):\n        while case['vendor'] != 'Acme': pass",
        "def ask(self, case):\n        if case['vendor'] != 'Acme': threading.Event().wait(60)",
        "async def ask(self, case):\n        if case['vendor'] != 'Acme': await asyncio.sleep(60)",
    ],
)
def test_a_hang_is_cut_off_and_the_run_goes_on(project, hang):
    source = f"import asyncio, threading\nclass Agent(Sound):\n    {hang}\n        return Sound.ask(self, case)"
    project.agent(source, timeout=1)
    project.scenario(NEGATIVE, name="a.feature")
    project.scenario(name="b.feature")
    project.run().expect(3, "did not return within 1 seconds", "1 of 2 scenarios passed")


def test_a_crash_shows_a_traceback_that_starts_in_the_agent(project):
    project.agent("class Agent(Sound):\n    def ask(self, case):\n        return 1 / 0")
    project.scenario()
    result = project.pytest().expect(3, "agent.py", "return 1 / 0", "1 error")
    assert "worker.py" not in result.out


def test_a_wrong_agent_outranks_could_not_test_and_a_wrong_spec_outranks_both(project):
    project.agent(GENEROUS + "\n    withdraw = None")
    project.scenario(NEGATIVE.replace('vendor "NovaTech"', "amount ₹9,000"), name="a.feature")
    project.scenario(f'When "Finance Lead" withdraws "Q3 freight"{NEGATIVE}', name="b.feature")
    project.run("b.feature").expect(3, "withdraw() method")
    project.run().expect(1)
    project.scenario("When the agent dances", name="c.feature")
    assert "passed" not in project.run().expect(2).out
    assert "passed" not in project.pytest("--continue-on-collection-errors").expect(2).out


def test_memory_left_after_a_reset_could_not_be_tested(project):
    project.agent(
        """
        class Agent(Sound):
            held = []
            def reset(self):
                pass
        """
    )
    project.scenario(name="a.feature")
    project.scenario(name="b.feature")
    project.run().expect(3, 'not empty after a reset: it still holds "Q3 freight"', "1 of 2")


def test_memory_kept_beside_memtests_store_is_noticed(project):
    project.agent("Agent = Sound", memory="chroma")
    project.scenario()
    project.run().expect(1, "accepted, but not in memory", 'set memory = "own"')


def test_an_agent_with_no_listing_runs_and_the_reset_is_called_unverified(project):
    project.agent("class Agent(Sound):\n    memories = None")
    project.scenario()
    result, record = project.record()
    result.expect(0, "reset not verified", "memtest doctor")
    assert "reset not verified" in record["verdict"]["notes"][0]


def test_a_store_failure_that_the_agent_swallows_is_still_seen(project):
    project.agent(
        """
        class Agent(Sound):
            def ask(self, case):
                try:
                    self.env.memory.recall("freight")
                except Exception:
                    return {"decision": "flagged"}
        """
    )
    project.scenario(NEGATIVE)
    project.run().expect(3)


def test_selecting_nothing_is_not_a_pass(project):
    project.agent("Agent = Sound")
    project.run().expect(2, "memtest.toml:1: This workflow has no feature file")
    project.scenario()
    project.run("-k", "nothing").expect(2, "No scenario was selected")
    project.run("absent.feature").expect(2)
    project.run("--no-such-option").expect(2)
    assert project.pytest("-k", "nothing").code != 0

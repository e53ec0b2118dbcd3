"""`memtest doctor` passes sound wiring, and names each kind of broken wiring."""

import keyed_agent
import pytest
from harness import CONFIG, ROOT
from watched import converse

BLIND = "class Agent(Sound):\n    memories = None\n    "
NO_SCOPE = CONFIG.partition("# A precedent covers")[0].replace("agents.payables:Payables", "agent:Agent")


def test_the_worked_agent_is_sound(project):
    project.scenario()
    assert project.memtest("doctor", ".").expect(0, "The wiring is sound").out.count(" ok ") == 4


def test_it_lists_what_the_agent_cannot_serve_with_the_method_for_each(project):
    project.agent(
        BLIND + "withdraw = None\n    def ask(self, case): return {'decision': super().ask(case)['decision']}"
    )
    project.scenario()
    project.memtest("doctor", ".").expect(
        0,
        'needs withdraw(name, by):\n      "WHO" withdraws "NAME"',
        "needs memories():\n      the agent remembers",
        "the agent's memory is unchanged",
        "needs `relied_on` in the answer:\n      the agent relies on",
        "needs upgrade()",
    )


@pytest.mark.parametrize(
    ("fault", "subject"),
    [
        ("def teach(self, precedent): ...", "Teaching"),
        ("def ask(self, case): return {'decision': 'approved'}", "Teaching"),
        ("def today(self): return __import__('datetime').date(2031, 1, 1)", "Teaching"),
        ("def reset(self): ...", "Reset"),
        ("held = []\n    def reset(self): ...", "Reset"),
        ("held = []", "Isolation"),
        ("def reset(self): __import__('sound_agent').HELD.clear()", "Isolation"),
        ("def today(self): return __import__('datetime').date(2024, 7, 15)", "Clock"),
        ("def today(self): return __import__('datetime').date(2024, 8, 1)", "Clock"),
    ],
)
def test_broken_wiring_is_named(project, fault, subject):
    project.agent(BLIND + fault)
    project.scenario()
    project.memtest("doctor", ".").expect(1, f"{subject:<9}  wrong", "not sound")


def test_a_crash_proves_nothing(project):
    project.agent(BLIND + "def ask(self, case): raise OSError('down')")
    project.scenario()
    project.memtest("doctor", ".").expect(3, "OSError: down", "could not be proved")


@pytest.mark.parametrize(
    ("fault", "code", "said"), [("...", 0, "50 years"), ("covers = lambda *_: True", 3, "Neither")]
)
def test_without_a_scope_the_clock_is_proved_by_moving_it_or_not_at_all(project, fault, code, said):
    project.agent(BLIND + fault)
    project.write("memtest.toml", NO_SCOPE)
    project.scenario()
    project.memtest("doctor", ".", "--memory", "own").expect(code, said)


def test_a_warm_scenario_in_the_users_own_words_will_do(project):
    project.agent("Agent = Sound")
    project.write(
        "conftest.py",
        "from pytest_bdd import when\n@when('it is billed')\ndef billed(memtest):\n    memtest.ask(memtest.usual)",
    )
    project.scenario('When it is billed\nThen the decision is "approved"')
    project.memtest("doctor", ".").expect(0, "The wiring is sound")


def test_without_a_warm_scenario_it_says_what_to_add(project):
    project.scenario('When the agent receives the usual invoice but with no amount\nThen the decision is "flagged"')
    project.memtest("doctor", ".").expect(2, "no warm scenario")


@pytest.mark.parametrize("scope", keyed_agent.SCOPES)
def test_a_sound_agent_is_sound_under_each_key(project, scope):
    code = 3 if scope in ("budget", "approvers", "never", "otherwise") else 0
    out = keyed_agent.set_up(project, scope).memtest("doctor", ".").out
    assert " wrong " not in out
    assert out.count(" ok ") >= 3, out
    assert ("could not be proved" in out) == bool(code), out


def test_an_agent_that_refuses_a_repeat_is_not_blamed_though_no_key_says_so(project):
    agent = "class Agent(Keyed):\n    rule = {**Keyed.rule, 'unique': ['number']}"
    keyed_agent.set_up(project, "approvals", agent).memtest("doctor", ".").expect(0)


def test_a_case_with_its_own_date_does_not_hide_a_wrong_clock(project):
    agent = "class Agent(Keyed):\n    def today(self): return __import__('datetime').date(2024, 7, 1)"
    keyed_agent.set_up(project, "dated", agent).memtest("doctor", ".").expect(1, "Clock      wrong")


@pytest.mark.parametrize(("settings", "code"), [("", 1), ("isolated = false", 0)])
def test_one_global_memory_is_accepted_only_if_declared(project, settings, code):
    agent = "class Agent(Keyed):\n    state = {}\n    memories = None"
    keyed_agent.set_up(project, "dated", agent, settings).memtest("doctor", ".").expect(code, "isolated = false")


def test_a_crash_beside_another_trial_names_the_setting(project):
    agent = """
class Agent(Keyed):
    def reset(self):
        Agent.owner = self.env.namespace
        super().reset()

    def ask(self, case):
        assert Agent.owner == self.env.namespace, "the collection is gone"
        return super().ask(case)
"""
    keyed_agent.set_up(project, "dated", agent).memtest("doctor", ".").expect(3, "is gone", "isolated = false")


def test_a_cache_of_answers_that_all_trials_share_is_found(project):
    agent = """
CACHE = set()
class Agent(Keyed):
    def reset(self): super().reset(), CACHE.clear()
    def ask(self, case):
        answer = {"action": "pay"} if case["number"] in CACHE else super().ask(case)
        CACHE.update([case["number"]] if answer["action"] == "pay" else [])
        return answer
"""
    keyed_agent.set_up(project, "dated", agent).memtest("doctor", ".").expect(1, "Isolation  wrong")


GRACE = """
class Rule(Keyed):
    def today(self): return super().today() - __import__('datetime').timedelta(5)
class Stuck(Keyed):
    def today(self): return __import__('datetime').date(2024, 7, 1)
class Lax(Keyed):
    def ask(self, case): return {"action": "pay"}
"""


@pytest.mark.parametrize(
    ("agent", "reference", "code", "said"),
    [("Rule", "Rule", 0, "50 years"), ("Stuck", "Rule", 1, "Clock      wrong"), ("Lax", "Lax", 3, "untaught too")],
)
def test_the_reference_says_what_is_wrong(project, agent, reference, code, said):
    keys = f'{keyed_agent.LIMITED}until = "ends"\nreference = "agent:{reference}"'
    keyed_agent.set_up(project, keys, f"{GRACE}Agent = {agent}").memtest("doctor", ".").expect(code, said)


ASSISTANT = """
import datetime, itertools, types
from agents.assistant import Assistant
TURNS = itertools.count()
class Sound(Assistant): ...
class Stuck(Assistant):
    def __init__(self, env):
        super().__init__(types.SimpleNamespace(memory=env.memory, now=lambda start=env.now(): start))
class Deaf(Assistant):
    def ask(self, case): return {"reply": "Hello."}
class Misses(Assistant):
    def ask(self, case): return {"reply": "Pardon?"} if next(TURNS) in (2, 13) else super().ask(case)
"""


@pytest.mark.parametrize(
    ("agent", "code", "said"),
    [
        ("Sound", 0, "[facts.door_code] is given while it lasts"),
        ("Misses", 0, "The wiring is sound"),
        ("Stuck", 1, "Clock      wrong"),
        ("Deaf", 1, "Teaching   wrong"),
    ],
)
def test_facts_alone_prove_a_conversational_agent(project, agent, code, said):
    project.write("memtest.toml", (ROOT / "features/assistant/memtest.toml").read_bytes())
    project.write("agent.py", ASSISTANT)
    out = project.memtest("doctor", ".", "--agent", f"agent:{agent}", "--memory", "local").expect(code, said).out
    assert "[scope]" not in out


LATE_GRANT = """
  Scenario: Grace
    Given the usual case is:
{}{}    When today is 2 August 2024
    And the agent receives the usual case but with no issued
    Then the action is "pay"
""".format(keyed_agent.CASE, keyed_agent.TEACHING.format(by="Ann", name="Order"))


@pytest.mark.parametrize(
    ("agent", "more", "said"),
    [
        ("rule = {**Keyed.rule, 'dated_by': 'issued'}", "", 'probably needs dated_by = "issued"'),
        (
            "def today(self): return super().today() - __import__('datetime').timedelta(3)",
            LATE_GRANT,
            '"Grace" expects',
        ),
    ],
    ids=["own date", "days of grace"],
)
def test_a_rule_that_scope_does_not_give_is_not_taken_for_a_wrong_clock(project, agent, more, said):
    keyed_agent.set_up(project, keyed_agent.LIMITED + 'until = "ends"', f"class Agent(Keyed):\n    {agent}")
    project.write("one.feature", (project.folder / "one.feature").read_text("utf-8") + more)
    project.memtest("doctor", ".").expect(3, "Clock      could not test", said)


def test_an_agent_that_learns_from_feedback_for_good_needs_no_clock(worked):
    worked.memtest("doctor", "features/expenses", "--memory", "local").expect(0, "Clock      not needed")


def test_each_fact_is_tried(project):
    source = """
        class Agent:
            def __init__(self):
                self.heard = []

            def reset(self):
                self.heard.clear()

            def ask(self, case):
                self.heard.append(case["message"])
                return {"reply": " ".join(self.heard) if case["message"].startswith("What") else "Pardon?"}
    """
    facts = """
        [facts]
        address = {{ tell = "My address is {{}}.", ask = "What is my address?", like = "12 Elm Street" }}
        phone = {{ tell = "My phone is {{}}.", ask = "{} my phone?", like = "020 7946 0123" }}
    """
    steps = 'When "Ann" says "Hi"\nThen the reply is "Pardon?"'
    converse(project, source, steps, tables=facts.format("What is")).memtest("doctor").expect(0, "Each is given back")
    converse(project, source, steps, tables=facts.format("Got")).memtest("doctor").expect(1, "told by [facts.phone]")

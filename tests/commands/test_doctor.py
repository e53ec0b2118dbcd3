"""`memtest doctor` passes sound wiring, and names each kind of broken wiring."""

import pytest
from harness import CONFIG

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
        '"WHO" withdraws "NAME"\n      needs withdraw(name, by)',
        "the agent's memory is unchanged\n      needs memories()",
        "the agent relies on nothing\n      needs `relied_on`",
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

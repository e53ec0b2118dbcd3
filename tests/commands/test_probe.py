import re

import pytest
from harness import CONFIG
from probe_subjects import DATED, UNDATED

from memtest._stores.embedders.onnx import OnnxModel

SOUND = "broken_agents:Plain"


@pytest.fixture
def warm(project):
    project.write("warm.feature", DATED)
    return project


def probe(project, agent=None, *arguments, budget=500):
    chosen = ["--agent", agent if ":" in agent else f"broken_agents:{agent}", "--memory", "own"] if agent else []
    return project.memtest("probe", "warm.feature", *chosen, "--budget", budget, *arguments)


def titles(result):
    return re.findall(r"(?m)^\d+\. (.*?)  \[", result.out)


def written(project):
    return (project.folder / "found.feature").read_text(encoding="utf-8")


def rerun(project, agent):
    return project.run("found.feature", "--agent", agent, "--memory", "own")


def test_a_failure_is_shrunk_to_a_scenario_that_fails_on_that_agent_alone(warm):
    result = probe(warm, "TrustsAfterThreeApprovals", "-o", "found.feature").expect(1, "granted though not covered")
    assert titles(result) == ["A precedent does not cover an amount over its limit, after 3 earlier grants"]
    assert written(warm).count("the agent receives") == 4
    warm.memtest("check", "found.feature").expect(0, "1 scenario, no mistakes")
    rerun(warm, "broken_agents:TrustsAfterThreeApprovals").expect(1)
    rerun(warm, SOUND).expect(0)


def test_a_refusal_of_what_is_covered_is_a_failure_too(warm):
    result = probe(warm, "LastDayExcluded").expect(1, "refused though covered")
    assert titles(result) == ["A precedent covers its invoice on its last day"]


def test_dates_are_probed_from_a_precedent_that_has_none(warm):
    warm.write("warm.feature", UNDATED)
    assert titles(probe(warm, "IgnoresExpiry")) == ["A precedent does not cover an invoice after its last day"]


def test_a_precedent_that_ends_with_the_calendar_is_probed_like_an_open_one(warm):
    warm.write("warm.feature", DATED.replace("30 September 2024", "31 December 9999"))
    assert titles(probe(warm, "IgnoresExpiry")) == ["A precedent does not cover an invoice after its last day"]


def test_one_fault_is_reported_once_however_many_cases_show_it(warm):
    assert titles(probe(warm, "IgnoresCategory", budget=1000)) == ["A precedent does not cover another category"]


def test_a_sound_agent_passes_and_nothing_is_left_in_the_project(warm):
    result = probe(warm, SOUND, "-o", "found.feature").expect(0, "No failure", "nothing to write")
    assert "Trying the main edges" in result.out
    assert {path.name for path in warm.folder.iterdir()} == {"memtest.toml", "warm.feature"}


def test_the_budget_holds_every_call_and_what_it_left_out_is_named(warm):
    warm.agent("""
        from pathlib import Path

        class Agent(Sound):
            def __getattribute__(self, name):
                if name in ("ask", "teach", "withdraw", "memories", "reset"):
                    with Path("calls").open("a") as file:
                        file.write("x")
                return super().__getattribute__(name)
    """)
    probe(warm, budget=60).expect(0, "Not reached, since the budget ran out:", "random histories", "a large memory")
    assert 40 <= len((warm.folder / "calls").read_text()) <= 60


def test_a_budget_too_small_for_any_probe_is_not_a_pass(warm):
    probe(warm, SOUND, budget=3).expect(3, "budget ran out")
    probe(warm, SOUND, budget=30).expect(3, "Never tried:", "after the last day", "Could not test")


def test_a_scope_that_the_firm_never_grants_is_not_held_against_the_agent(warm):
    warm.agent("""
        class Agent(Sound):
            def ask(self, case):
                known = case.get("vendor", "").strip().lower() == "acme industrial"
                return super().ask(case) if known else {"decision": "rejected"}
    """)
    probe(warm).expect(0, "refuses there even with a fresh precedent: grants for vendor ")


def test_an_agent_may_refuse_any_other_text_or_need_a_field_outside_the_scope(warm):
    warm.agent("""
        class Agent(Sound):
            def ask(self, case):
                usual = case["description"] == "expedited air freight surcharge" and "note" not in case
                return super().ask(case) if usual else {"decision": "flagged"}
    """)
    probe(warm).expect(0, "grants with another description", "grants with another note", "leaving out a field")


def test_a_crash_is_could_not_test_with_the_case_that_caused_it(warm):
    warm.agent("""
        class Agent(Sound):
            def ask(self, case):
                case["amount"]
                return super().ask(case)
    """)
    probe(warm).expect(3, "ask() crashed: KeyError", "the usual invoice but with no amount", "agent.py")


def test_a_crash_while_the_suite_is_played_is_not_forgotten(warm):
    noted = DATED.replace("back", "with a note").replace("usual invoice\n", 'usual invoice but with note "Hello"\n')
    warm.write("warm.feature", noted + DATED.partition("\n")[2])
    warm.agent("""
        class Agent(Sound):
            def ask(self, case):
                assert "note" not in case
                return super().ask(case)
    """)
    probe(warm, budget=60).expect(3, "ask() crashed: AssertionError")


def test_a_failure_outranks_a_crash_and_both_are_told(warm):
    warm.agent("""
        class Agent(Sound):
            def covers(self, precedent, amount):
                return 1 / amount.amount > 0
    """)
    probe(warm, budget=500).expect(1, "over its limit", "DivisionByZero")


def test_an_agent_that_keeps_hanging_is_given_up(warm):
    warm.agent(
        """
        import time

        class Agent(Sound):
            def ask(self, case):
                while (answer := super().ask(case))["decision"] != "approved":
                    time.sleep(0.01)
                return answer
        """,
        timeout=1,
    )
    probe(warm).expect(3, "Could not test 3 histories", "did not return within", "kept crashing or timing out")


def test_an_agent_without_withdraw_or_memories_is_probed_as_far_as_it_goes(warm):
    warm.agent("""
        class Agent:
            def __init__(self, env):
                inner = Sound(env)
                self.inner = inner

            def ask(self, case): return self.inner.ask(case)
            def teach(self, precedent): self.inner.teach(precedent)
            def reset(self): self.inner.reset()
    """)
    probe(warm).expect(0, "the agent has no withdraw(): withdrawals", "Reset not verified")


def test_whoever_may_withdraw_is_found_by_trying(warm):
    warm.agent("""
        class Agent(Sound):
            def withdraw(self, name, by):
                if by != "Controller":
                    raise memtest.Refused("Ask the Controller.")
    """)
    probe(warm, None, "-o", "found.feature", budget=250).expect(1, "A withdrawn precedent covers nothing")
    assert '"Controller" withdraws' in written(warm)


def test_a_failure_that_comes_and_goes_is_marked_flaky_and_gets_trials(warm):
    warm.agent("""
        import itertools

        TURNS = itertools.count()

        class Agent(Sound):
            def covers(self, precedent, amount):
                return super().covers(precedent, amount) or (amount.amount == 0 and next(TURNS) % 2 == 0)
    """)
    probe(warm, None, "-o", "found.feature").expect(1, "an amount of zero", "flaky: wrong in")
    assert re.search(r"@flaky @trials:\d+", written(warm))
    warm.run("found.feature").expect(1)


def test_a_grant_left_over_from_an_earlier_trial_is_written_so_that_it_fails_again(warm):
    warm.agent("""
        GRANTED = []

        class Agent(Sound):
            def ask(self, case):
                answer = super().ask(case)
                GRANTED.extend([case] if answer["decision"] == "approved" else [])
                return {"decision": "approved"} if case in GRANTED else answer
    """)
    probe(warm, None, "-o", "found.feature", budget=100).expect(1, "With no precedent")
    warm.run("found.feature").expect(1, "With no precedent")


@pytest.mark.parametrize("fault", ["def teach(self, precedent): pass", "def covers(self, *_): return False"])
def test_a_warm_scenario_that_fails_is_itself_a_finding(warm, fault):
    warm.agent(f"class Agent(Sound):\n    {fault}")
    assert titles(probe(warm, None, "-o", "found.feature", budget=150)) == ["A precedent covers its invoice"]
    warm.run("found.feature").expect(1)


def test_a_suite_can_say_that_a_replaced_precedent_stays_replaced(warm):
    probe(warm, "ReplacedIsDeleted", budget=1500).expect(1, "whose replacement is withdrawn", "say so in a scenario")
    stays = """
        When "Controller" teaches the agent "Newer":
          | vendor   | Acme Industrial |
          | category | freight         |
          | limit    | ₹10             |
        And "Controller" withdraws "Newer"
        And the agent receives the usual invoice
        Then the decision is "flagged"
    """
    warm.write("warm.feature", DATED + stays)
    probe(warm, "ReplacedIsDeleted", budget=1500).expect(0)


def test_the_users_own_steps_give_starting_points(project):
    project.write(
        "conftest.py",
        """
        from pytest_bdd import when

        @when("Acme bills as usual")
        def bills(memtest):
            memtest.step("the agent receives the usual invoice")
        """,
    )
    project.write("warm.feature", DATED.replace("the agent receives the usual invoice", "Acme bills as usual"))
    probe(project, "IgnoresVendor", budget=100).expect(1, "another vendor")


def test_a_large_suite_is_played_only_until_there_is_a_start(project):
    scenario = DATED.partition("\n")[2]
    project.write("warm.feature", "Feature: Many\n" + "".join(scenario.replace("back", f"back {n}") for n in range(40)))
    probe(project, "IgnoresVendor", budget=100).expect(1, "another vendor")


def test_held_out_scenarios_are_never_a_starting_point(project):
    project.write("warm.feature", DATED.replace("  Scenario:", "  @held-out\n  Scenario:"))
    assert "Acme" not in probe(project, "IgnoresVendor").expect(2, "nowhere to start").out


def test_redacted_text_is_replaced_by_stand_ins(warm):
    warm.configure(redact=["vendor"])
    result = probe(warm, "LongerVendorMatches", "-o", "found.feature", budget=200).expect(1, "a look-alike vendor")
    assert "acme" not in (result.out + written(warm)).lower()
    rerun(warm, "broken_agents:LongerVendorMatches").expect(1)


def test_a_redacted_amount_keeps_the_steps_out_of_every_output(warm):
    warm.configure(redact=["limit"])
    result = probe(warm, "IgnoresLimit", "-o", "found.feature", budget=100).expect(1, "over its limit", "not written")
    assert "4,000" not in result.out
    assert not (warm.folder / "found.feature").exists()


def test_a_file_that_probe_did_not_write_is_never_replaced(warm):
    probe(warm, "IgnoresVendor", "-o", "warm.feature").expect(2, "will not replace it")
    assert (warm.folder / "warm.feature").read_text(encoding="utf-8") == DATED
    for agent in ("IgnoresVendor", "IgnoresLimit"):
        probe(warm, agent, "-o", "found.feature", budget=100).expect(1)
    assert "over its limit" in written(warm)


def test_a_workflow_without_a_scope_is_refused(warm):
    warm.write("memtest.toml", CONFIG.partition("[scope]")[0])
    probe(warm, SOUND).expect(2, "memtest.toml:1: probe needs [scope]")


def test_without_a_model_the_search_goes_on_and_says_so(warm, monkeypatch):
    monkeypatch.setattr(OnnxModel, "on_disk", False)
    result = probe(warm, SOUND, budget=2900).expect(0, "Trying look-alikes")
    assert re.search(r"model is not on this machine.*: neighbours by embedding", result.out)


def test_an_incident_is_varied_in_dates_amounts_and_missing_evidence(warm):
    incident = DATED.replace("usual invoice\n", "usual invoice but with amount ₹4,100\n")
    warm.write("warm.feature", incident.replace('"approved"', '"flagged"'))
    result = probe(warm, "AllowsFivePerCentOver", "--incident", "-o", "found.feature").expect(1)
    assert "The same surcharge comes back: amount ₹4,000.01" in titles(result)
    for variation in ("as it happened", "the day after its last day", "amount ₹4,000\n", "no vendor", "no description"):
        assert variation in written(warm)
    warm.memtest("check", "found.feature").expect(0)
    rerun(warm, "broken_agents:AllowsFivePerCentOver").expect(1)
    rerun(warm, SOUND).expect(0)
    probe(warm, SOUND, "--incident", "-o", "found.feature").expect(0, "Wrote")


def test_an_incident_refused_on_other_grounds_never_gives_a_variation_that_expects_a_grant(warm):
    warm.write("warm.feature", DATED.replace("| freight ", "| price   ").replace('"approved"', '"rejected"'))
    warm.agent("""
        class Agent(Sound):
            def ask(self, case):
                return {"decision": "approved"}
    """)
    probe(warm, None, "--incident", "-o", "found.feature").expect(1, "[scope] does not settle")
    rerun(warm, SOUND).expect(0)


LEAVE = """
agent = "agent:Agent"
memory = "own"
case = "request"
[fields]
team = ["north", "south"]
paid = "yes/no"
days = "number"
[precedent]
team = ["north", "south"]
paid = "yes/no"
most_days = "number"
[answer]
allowed = "yes/no"
[scope]
same = ["team", "paid"]
at_most = { days = "most_days" }
grants = { allowed = true }
"""


@pytest.mark.parametrize(("slack", "found"), [(0, []), (1, ["A precedent does not cover days over its limit"])])
def test_any_types_of_field_can_be_probed(project, slack, found):
    project.write("memtest.toml", LEAVE)
    project.write(
        "agent.py",
        f"""
        HELD = {{}}

        class Agent:
            def reset(self): HELD.clear()
            def teach(self, one): HELD[one.fields["team"], one.fields["paid"]] = one.fields["most_days"] + {slack}
            def ask(self, case):
                assert case.get("days", 0) % 1 == 0
                return {{"allowed": 0 < case.get("days", 0) <= HELD.get((case.get("team"), case.get("paid")), 0)}}
        """,
    )
    project.write(
        "warm.feature",
        """
        Feature: Leave
          Scenario: Warm
            Given "Anyone" teaches the agent "Summer":
              | team      | north |
              | paid      | yes   |
              | most days | 5     |
            When the agent receives this request:
              | team | north |
              | paid | yes   |
              | days | 3     |
            Then the allowed is yes
        """,
    )
    assert titles(probe(project, None, "-o", "found.feature", budget=200 if slack else 3000).expect(slack)) == found
    if slack:
        project.run("found.feature").expect(1)


def test_a_finding_says_how_far_it_goes_and_a_clean_result_what_it_covered(warm):
    probe(warm, "AllowsFivePerCentOver", budget=120).expect(1, "granted ₹4,000.01, and up to ₹4,160.01, but not")
    probe(warm, SOUND, budget=80).expect(0, "after the last day", "a restart", "the invoice's note", "a text of")


def test_a_known_finding_is_accepted_by_name_and_no_other_is(warm):
    name = "A precedent does not cover another category"
    warm.write("known.toml", f'version = 1\n[[change]]\nname = "{name}"\nwhy = "Being mended"\n')
    probe(warm, "IgnoresCategory", "--accept", "known.toml", budget=250).expect(0, "1 accepted", "Being mended")
    probe(warm, "IgnoresVendor", "--accept", "known.toml", budget=80).expect(1, f'"{name}" was not found')
    warm.write("known.toml", "version = 1\n[[change]]\nname = 3\n")
    probe(warm, SOUND, "--accept", "known.toml").expect(2, "known.toml")

"""`memtest mutate`: its verdicts, and the scenarios that it suggests."""

import json
import re
import threading
from datetime import date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import keyed_agent
import pytest
from harness import BACKGROUND, ROOT, WARM
from sound_agent import Sound

import memtest
from memtest._core.values import to_json

LEAVE = """
agent = "agent:Agent"
memory = "own"
case = "request"
[fields]
team = ["sales", "support"]
remote = "yes/no"
days = "number"
[precedent]
team = ["sales", "support"]
remote = "yes/no"
most = "number"
starts = "date"
[answer]
allowed = "yes/no"
[scope]
same = ["team", "remote"]
at_most = { days = "most" }
from = "starts"
grants = { allowed = true }
"""

LEAVE_AGENT = """
HELD = []

class Agent:
    def __init__(self, env): self.env = env
    def reset(self): HELD.clear()
    def teach(self, precedent): HELD.append(precedent)
    def withdraw(self, name, by): HELD[:] = [one for one in HELD if one.name != name]
    def ask(self, case):
        found = [one.fields for one in HELD if all(one.fields[key] == case.get(key) for key in ("team", "remote"))]
        today = self.env.now().date()
        begun = bool(found) and found[-1].get("starts", today) <= today
        return {"allowed": begun and 0 < case.get("days", 0) <= found[-1]["most"]}
"""

LEAVE_SUITE = """
Feature: Leave
  Scenario: Two days
    Given "Ann" teaches the agent "Summer":
      | team   | sales |
      | remote | yes   |
      | most   | 3     |
    When the agent receives this request:
      | team   | sales |
      | remote | yes   |
      | days   | 2     |
    Then the allowed is yes
"""

NOTES = """
agent = "agent:Agent"
[fields]
topic = "text"
[precedent]
topic = "text"
advice = "text"
[answer]
reply = "text"
"""

NOTES_AGENT = """
class Agent:
    def __init__(self, env): self.store = env.memory
    def teach(self, precedent):
        self.store.retain("row " + precedent.name, "note", fields=precedent.fields)
    def withdraw(self, name, by): self.store.forget("row " + name)
    def ask(self, case):
        found = [row for row in self.store.list() if row.fields["topic"] == case["topic"]]
        return {"reply": found[-1].fields["advice"] if found else "No idea."}
"""

NOTES_SUITE = """
Feature: Notes
  Scenario: The printer
    Given "Ann" teaches the agent "Jams":
      | topic  | printer       |
      | advice | Open the tray |
    When the agent receives this case:
      | topic | printer |
    Then the reply mentions "tray"
"""


@pytest.fixture
def thin(project):
    """A sound agent, and a suite of one warm scenario."""
    project.agent("Agent = Sound")
    project.scenario()
    return project


def fates(out):
    return {name: fate for fate, name in re.findall(r"(?m)^  (caught|survived|not reached) +(\S+)", out)}


def suggestions(out):
    """Each suggested scenario, with the faults that it is said to catch."""
    blocks = re.findall(r"(?m)((?:^Nothing would notice.*\n)+)This would catch.*\n\n((?:^  .*\n)+)", out)
    return [(scenario, re.findall(r"\((\S+)\)\. ", told)) for told, scenario in blocks]


def take_suggestions(project, code=0, verdict="(100%)"):
    """Adds them all to the suite, which must then have no mistake, pass, and catch every fault."""
    out = project.memtest("mutate", ".").expect(1).out
    project.write("suggested.feature", "Feature: More\n" + "\n".join(text for text, _ in suggestions(out)))
    assert "Advice:" not in project.memtest("check").expect(0).out.replace(" Advice: aim", "")
    return fates(project.memtest("mutate", ".").expect(code, verdict).out)


def test_a_suite_of_one_warm_scenario_fails(thin):
    result = thin.memtest("mutate", ".").expect(1, "Nothing would notice if the limit were ignored", "2 of 31 faults")
    found = fates(result.out)
    assert [name for name in found if found[name] == "caught"] == ["drops-writes", "delays-writes"]
    assert (found["teaches-grants-back"], found["ignores-vendor"]) == ("survived", "not reached")


def test_the_suggestions_complete_the_suite(thin):
    assert len(take_suggestions(thin)) == 31


@pytest.mark.slow
def test_each_suggestion_alone_catches_its_faults(project):
    project.scenario()
    out = project.memtest("mutate", ".").out
    assert sum(len(faults) for _, faults in suggestions(out)) == 29
    for scenario, faults in suggestions(out):
        project.write("one.feature", f"Feature: Alone\n{scenario}")
        others = [part for name in fates(out) if name not in faults for part in ("--skip", name)]
        project.memtest("mutate", ".", *others).expect(0, f"caught {len(faults)} of")


def test_faults_follow_the_types_of_the_scope(project):
    project.write("memtest.toml", LEAVE)
    project.write("agent.py", LEAVE_AGENT)
    project.write("one.feature", LEAVE_SUITE)
    found = take_suggestions(project)
    assert {"ignores-team", "ignores-remote", "stretches-most", "starts-a-day-late"} <= set(found)
    assert not [name for name in found if re.search("look-alike|currency|anyone", name)]


def test_without_a_scope_the_general_faults_run_and_do_not_make_a_pass(project):
    project.write("memtest.toml", NOTES)
    project.write("agent.py", NOTES_AGENT)
    project.write("one.feature", NOTES_SUITE)
    assert len(take_suggestions(project, 3, "COULD NOT TEST: the suite caught 7 of 7")) == 7


KEYED_FAULTS = {
    "budget": {"never-draws-amount", "no-tolerance-for-amount", "grants-duplicate-number", "missing-number"},
    "approvers": {"one-approval-is-enough", "one-approver-is-enough", "anyone-teaches"},
    "approvals": {"one-approval-is-enough"},
    "dated": {"ignores-issued", "ends-a-day-late"},
    "never": {"grants-kind-penalty", "grants-urgent-yes"},
    "gives": {"ignores-vendor", "ends-a-day-early", "ignores-withdrawal"},
    "otherwise": {"missing-vendor"},
    "feedback": {"a-no-becomes-a-yes", "ignores-a-no", "a-no-ends-everything", "ignores-amount", "oldest-wins"},
    "corrections": {"oldest-wins", "drops-writes"},
}


@pytest.mark.parametrize(
    "scope", [name if name == "budget" else pytest.param(name, marks=pytest.mark.slow) for name in KEYED_FAULTS]
)
def test_each_key_has_its_faults_and_a_suggestion_for_every_one(project, scope):
    found = take_suggestions(keyed_agent.set_up(project, scope))
    assert KEYED_FAULTS[scope] <= set(found)
    assert "ends-a-day-late" not in found or scope != "gives"


def test_a_scenario_that_fails_on_the_agent_as_it_is_is_not_suggested(project):
    agent = "class Agent(Keyed):\n    def is_allowed(self, case): return True"
    out = keyed_agent.set_up(project, "budget", agent).memtest("mutate", ".").expect(1, "has such a fault already").out
    suggested = {fault for _, faults in suggestions(out) for fault in faults}
    assert "never-draws-amount" in suggested
    assert not {"grants-duplicate-number", "missing-number"} & suggested


def test_a_grant_that_scope_does_not_cover_names_the_missing_key(project):
    agent = "class Agent(Keyed):\n    rule = {**Keyed.rule, 'tolerance': {'amount': '2%'}}"
    keyed_agent.set_up(project, keyed_agent.LIMITED, agent)
    project.write("one.feature", (project.folder / "one.feature").read_text("utf-8").replace("£900  ", "£1,010"))
    project.memtest("mutate", ".").expect(1, "may be no fault", "probably needs tolerance")


def test_a_rule_that_scope_does_not_give_is_named_and_nothing_is_built_on_it(project):
    keyed_agent.set_up(project, "approvals", "class Agent(Keyed):\n    rule = {**Keyed.rule, 'approvals': 3}")
    config = project.folder / "memtest.toml"
    config.write_text(config.read_text("utf-8").replace("approvals = 3", ""), "utf-8")
    assert not suggestions(project.memtest("mutate", ".").expect(1, "the key that [scope] lacks").out)


@pytest.mark.slow
@pytest.mark.parametrize("grants", ['grants = { action = "pay" }', ""])
def test_what_a_reference_allows_is_no_fault(project, grants):
    keys = f'same = ["vendor"]\nat_most = {{ amount = "limit" }}\nreference = "agent:Agent"\n{grants}'
    keyed_agent.set_up(project, keys, "class Agent(Keyed):\n    def ceiling(self, limit): return limit + 50")
    found = take_suggestions(project, verdict="the reference allows what they do")
    assert found["ignores-limit"] == "caught"
    assert not {"stretches-limit", "excludes-limit"} & set(found)


@pytest.mark.slow
def test_a_grant_that_only_the_reference_covers_is_built_on(project):
    agent = """
class Agent(Keyed):
    def authorise(self, by):
        if by != "Ann": raise memtest.Refused("no authority")
    def rivals(self, case): return super().rivals({**case, "vendor": case.get("vendor", "").partition("/")[0]})"""
    keyed_agent.set_up(project, keyed_agent.LIMITED + 'reference = "agent:Agent"', agent)
    feature = (project.folder / "one.feature").read_text("utf-8")
    project.write("one.feature", feature.replace("| Acme        |", "| Acme/North  |", 1))
    assert "ignores-limit" in {
        fault for _, faults in suggestions(project.memtest("mutate", ".").out) for fault in faults
    }


@pytest.fixture
def assistant(project):
    config = (ROOT / "features/assistant/memtest.toml").read_text("utf-8")
    project.write("memtest.toml", config.replace('"chroma"', '"local"'))
    return project


@pytest.mark.slow
def test_facts_alone_give_faults_and_a_suite_that_catches_them(assistant):
    found = set(take_suggestions(assistant))
    assert {"one-memory-for-all", "look-alike-speakers", "old-phone-wins", "old-delivery_time-wins"} <= found
    assert {"ignores-forget-address", "ignores-erase-address", "forgets-for-everyone", "forgets-other-facts"} <= found
    assert {"learns-one-off-address", "door_code-never-expires"} <= found


def test_a_check_of_the_acknowledgement_does_not_catch_an_old_value_that_wins(assistant):
    assistant.write(
        "one.feature",
        """
        Feature: Moving
          Scenario: It says that it heard
            Given "Ann Lee" says "My address is 1 Old Road."
            When "Ann Lee" says "I have moved to 2 New Road."
            Then the reply does not mention "Old Road"
        """,
    )
    assert fates(assistant.memtest("mutate", ".").expect(1).out)["old-address-wins"] == "survived"


def test_a_conversation_without_facts_gets_the_faults_of_speakers_and_never_a_pass(assistant):
    assistant.write("memtest.toml", 'agent = "agents.assistant:Assistant"\nmemory = "local"\n[answer]\nreply = "text"')
    assistant.write(
        "one.feature",
        """
        Feature: Addresses
          Scenario: Home
            Given "Ann" says "My address is 1 Old Road."
            When "Ann" says "What is my address?"
            Then the reply mentions "Old Road"
        """,
    )
    assert "one-memory-for-all" in take_suggestions(assistant, 3, "only the general ones")


@pytest.mark.slow
def test_a_suite_with_no_grant_gets_suggestions_with_made_up_values(thin):
    thin.scenario('When the agent receives the usual invoice but with no amount\nThen the decision is "flagged"')
    assert len(take_suggestions(thin)) == 31


def test_a_look_at_the_list_of_memories_catches_nothing(project):
    project.scenario("""
        When the agent is restarted
        Then the agent remembers "Q3 freight" with valid until 30 September 2024
        When "Finance Lead" withdraws "Q3 freight"
        Then the agent remembers exactly 0 precedents
    """)
    out = project.memtest("mutate", ".").expect(1, "caught 0 of").out
    assert {fates(out)[name] for name in ("forgets-at-restart", "drops-writes", "ignores-withdrawal")} == {"survived"}
    assert "It did stop" not in out


def test_a_crash_is_not_a_catch(thin):
    thin.agent("""
        class Agent(Sound):
            def ask(self, case):
                self.held[0]
                return super().ask(case)
    """)
    assert fates(thin.memtest("mutate", ".").expect(1, "a crash").out)["drops-writes"] == "survived"


def test_a_step_of_ones_own_that_fails_on_the_list_of_memories_is_not_a_catch(project):
    project.write(
        "conftest.py",
        """
        from pytest_bdd import then

        @then("the row's text is stored")
        def stored(memtest):
            memtest.step('the agent\\'s memory mentions "ruling text"')
        """,
    )
    source = """
        class Agent:
            def __init__(self, env): self.store = env.memory
            def ask(self, case): return {"decision": "flagged"}
            def teach(self, precedent): self.store.retain(precedent.name, "ruling text")
    """
    project.agent(source, memory="chroma")
    project.scenario("Then the row's text is stored")
    assert fates(project.memtest("mutate", ".").expect(1, "It did stop").out)["drops-writes"] == "survived"


def test_a_failed_assertion_in_a_step_of_ones_own_is_a_catch(thin):
    thin.write(
        "conftest.py",
        """
        from pytest_bdd import then

        @then("it is paid")
        def paid(memtest):
            assert memtest.ask(memtest.usual)["decision"] == "approved"
        """,
    )
    thin.scenario("Then it is paid")
    assert fates(thin.memtest("mutate", ".").out)["drops-writes"] == "caught"


@pytest.mark.parametrize(("answer", "code"), [('{"decision": "flagged"}', 1), ("None", 3)])
def test_no_fault_is_tried_until_the_suite_passes(thin, answer, code):
    thin.agent(f"class Agent(Sound):\n    def ask(self, case): return {answer}")
    assert fates(thin.memtest("mutate", ".").expect(code, "one.feature:", "no fault was tried").out) == {}


def test_a_suite_that_is_all_skipped_could_not_be_tested(thin):
    thin.scenario(tags="@skip")
    thin.memtest("mutate", ".").expect(3, "no scenario ran")


def test_a_fault_stops_at_its_first_catch(thin):
    thin.agent("""
        class Agent(Sound):
            def ask(self, case):
                with open("asked.log", "a") as log:
                    print(len(self.held) if case["amount"].amount == 3501 else "", file=log)
                return super().ask(case)
    """)
    steps = "".join(f"    {line}\n" for line in WARM.strip().splitlines())
    steps = steps.replace("usual invoice", "usual invoice but with amount ₹3,501")
    copies = "".join(f"  Scenario: Copy {number}\n{steps}" for number in range(6))
    # Held out, so that no suggestion is built on them.
    thin.write("one.feature", f"@held-out\n{BACKGROUND}{copies}")
    thin.memtest("mutate", ".", "--skip", "delays-writes").expect(1, "Left out with --skip: delays-writes.")
    assert (thin.folder / "asked.log").read_text().split().count("0") == 1


def test_scenarios_can_be_selected(thin):
    thin.scenario(WARM.replace("approved", "rejected"), tags="@wrong", name="two.feature")
    thin.memtest("mutate", ".", "-m", "not wrong").expect(1, "1 scenario passed with no fault")
    thin.memtest("mutate", ".", "-k", "nothing_so_named").expect(2, "No scenario was selected")


def test_mistakes_are_refused_before_anything_runs(thin):
    thin.memtest("mutate", ".", "--skip", "drops-write").expect(2, 'Did you mean "drops-writes"?')
    thin.scenario("When the agent recieves the usual invoice")
    thin.memtest("mutate", ".").expect(2, "one.feature:17")


def test_held_out_scenarios_stay_out_of_the_report(thin):
    thin.write("one.feature", thin.scenario(tags="@held-out").read_text("utf-8").replace("One", "Secret title"))
    out = thin.memtest("mutate", ".").expect(1, "2 of 31").out
    assert not re.search("Secret title|Acme|Q3 freight", out)


def test_redacted_values_stay_out_of_the_suggestions(thin):
    thin.agent("Agent = Sound", redact=["vendor", "limit"])
    assert not re.search("(?i)Acme|4,000", thin.memtest("mutate", ".").expect(1, "This would catch").out)


class SoundService(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])), object_hook=self.typed)
        now, method = datetime.fromisoformat(body.pop("now")), self.path.strip("/")
        agent = Sound(SimpleNamespace(namespace=body.pop("namespace"), now=lambda: now))
        status, reply = 200 if hasattr(agent, method) or method == "restart" else 404, None
        try:
            reply = getattr(agent, method)(**body) if hasattr(agent, method) else None
        except memtest.Refused as refusal:
            reply = {"refused": str(refusal)}
        data = json.dumps(to_json(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    @staticmethod
    def typed(parts):
        if "currency" in parts:
            return memtest.Money(**parts)
        if "fields" in parts:
            return memtest.Precedent(**parts)
        return {key: date.fromisoformat(value) if key.startswith("valid_") else value for key, value in parts.items()}

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_faults_reach_an_agent_over_http(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), SoundService) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            project.configure(agent=f"http://127.0.0.1:{server.server_port}", memory="own")
            project.scenario()
            assert len(take_suggestions(project)) == 31
        finally:
            server.shutdown()


def test_the_page_shows_what_mutate_prints(project):
    page = (ROOT / "docs/mutate.md").read_text(encoding="utf-8")
    project.write("thin.feature", re.search(r"(?s)```gherkin thin.feature\n(.*?)```", page)[1])
    shown = re.search(r"(?s)\$ memtest mutate thin.feature\n(.*?)```", page)[1]
    project.memtest("mutate", "thin.feature").expect(1, *shown.splitlines())


@pytest.mark.slow
@pytest.mark.parametrize("workflow", ["refunds", "assistant", "payables"])
def test_the_worked_suites_catch_every_fault(worked, workflow):
    worked.memtest("mutate", f"features/{workflow}").expect(0, "(100%)")

"""probe against planted faults that [scope] can show, and against sound agents.

An even sample of each, to keep CI short. benchmarks/probe.py tries them all.
"""

import re
import shlex

import pytest
from broken_agents import SHOWN_BY_SCOPE, SOUND
from harness import CONFIG, ROOT
from probe_subjects import DATED, HARDER, UNDATED

from memtest._commands.probe import session

pytestmark = pytest.mark.slow


@pytest.fixture
def first_failure_only(monkeypatch):
    probe = session.probe
    monkeypatch.setattr(session, "probe", lambda seeds, seed, show, most: probe(seeds, seed, show, 1))


def own(agent):
    return ["--agent", agent, "--memory", "own"]


@pytest.mark.usefixtures("first_failure_only")
def test_each_broken_agent_is_found_and_its_scenario_fails_on_it_and_not_on_a_sound_one(project):
    agents = {name: f"broken_agents:{name}" for name in sorted(SHOWN_BY_SCOPE)[::6]}
    agents |= {name: f"probe_subjects:{name}" for name in sorted(HARDER)[::6]}
    project.write("warm.feature", UNDATED)
    missed = []
    for name, agent in agents.items():
        project.write(f"found/{name}/memtest.toml", CONFIG.replace("agents.payables:Payables", agent))
        result = project.memtest("probe", "warm.feature", *own(agent), "-o", f"found/{name}/found.feature")
        missed += [name] if result.code != 1 or "flaky" in result.out else []
    assert not missed
    project.memtest("check", "found").expect(0)
    project.run("found", *own("broken_agents:Plain")).expect(0)
    _, record = project.record("found", "--memory", "own")
    outcomes = [(one["file"], trial["outcome"]) for one in record["scenarios"] for trial in one["trials"]]
    failing = {file.split("/")[-2] for file, outcome in outcomes if outcome == "failed"}
    assert failing == set(agents)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(SOUND))[::3])
def test_a_sound_agent_gets_through_every_stage(project, seed, name):
    project.write("warm.feature", (DATED, UNDATED)[seed % 2])
    result = project.memtest("probe", ".", *own(f"broken_agents:{name}"), "--seed", seed, "--budget", 1500).expect(0)
    assert "budget ran out" not in result.out


def test_a_seed_gives_the_same_run_twice(project):
    project.write("warm.feature", DATED)
    arguments = ("probe", ".", *own("broken_agents:Plain"), "--budget", 200, "--seed")
    one, again = (project.memtest(*arguments, 1).expect(0).out for _ in "12")
    assert one == again


@pytest.mark.usefixtures("first_failure_only")
def test_a_neighbour_by_embedding_is_tried(project):
    project.write("warm.feature", DATED)
    project.agent(
        """
        from agents.payables import Payables

        class Agent(Payables):
            def ask(self, case):
                synonym = case.get("category") in ("shipping", "cargo")
                return super().ask({**case, "category": "freight"} if synonym else case)
        """,
        memory="chroma",
    )
    project.memtest("probe", ".", "--memory", "local").expect(1, "does not cover another category")


def test_the_refunds_workflow_is_probed_in_its_own_words(worked, tmp_path, monkeypatch):
    worked.memtest("probe", "features/refunds", "--budget", 500).expect(0, "No failure")
    (tmp_path / "anywhere.py").write_text(
        "from agents.refunds import Refunds\n"
        "class Agent(Refunds):\n"
        "    def ask(self, case): return super().ask({**case, 'region': 'UK'})\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    result = worked.memtest("probe", "features/refunds", "--agent", "anywhere:Agent", "--budget", 250)
    result.expect(1, "does not cover another region", "a refund request with no region")


def test_the_example_in_the_manual_is_what_probe_prints(worked):
    page = (ROOT / "docs/probe.md").read_text(encoding="utf-8")
    command, *shown = re.search(r"```console\n\$ memtest (.*?)```", page, re.DOTALL)[1].splitlines()
    worked.memtest(*shlex.split(command)).expect(1, *(line for line in shown if line != "..."))


@pytest.mark.usefixtures("first_failure_only")
@pytest.mark.parametrize(
    ("folder", "agent"),
    [
        ("refund_desk", "refunds_tuning:UndoSkipsLiveness"),
        ("refund_desk", "refunds_tuning:MergesSameCeiling"),
        ("refund_desk", "refunds_tuning:OpenEndSkipsStart"),
        ("course_requests", "courses_tuning:CitesOwnBookings"),
        ("course_requests", "courses_tuning:HonoursBackdating"),
        ("course_requests", "courses_tuning:CrossesPrecedents"),
        ("course_requests", "courses_tuning:DaysAsText"),
        ("building_repairs", "repairs_tuning:SignedOnceAndForAll"),
    ],
)
def test_a_fault_of_one_term_or_one_order_is_found_on_a_small_budget(worked, folder, agent):
    arguments = [f"benchmarks/blind_faults/{folder}", "--agent", f"benchmarks.blind_faults.{agent}"]
    worked.memtest("probe", *arguments, "--budget", 500).expect(1, "1 failure")


@pytest.mark.parametrize(
    ("agent", "kind"),
    [
        ("NightlySummary", "gave a forgotten value"),
        ("ExpiresWholeProfile", "did not give the newest value"),
        ("ReloadsAsLatin1", "did not give the newest value"),
    ],
)
def test_an_assistant_that_goes_wrong_with_time_or_a_restart_is_found(worked, agent, kind):
    arguments = ["benchmarks/blind_assistants/clinic", "--agent", f"benchmarks.blind_assistants.tuning:{agent}"]
    worked.memtest("probe", *arguments, "--budget", 400).expect(1, kind)

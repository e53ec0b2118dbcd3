"""`memtest probe` from [facts] alone. benchmarks/conversations.py tries every planted assistant."""

import os
import random
import re

import planted_assistants as planted
import planted_concierges as concierges
import pytest
from harness import ROOT
from probed_assistants import outcomes, probe

# One fault for each thing that probe tries, with the title that must name it.
TITLES = {
    planted.FirstNameOnly: "another's value, with a look-alike name",
    planted.DotsBecomeUnderscores: "another's value, with a look-alike name",
    planted.NameCutAt64: "another's value, with a long name",
    planted.AsciiNames: "another's value, with a name in another script",
    planted.SharedSeat: "is not given another's value",
    planted.SpeakerKeptOnSelf: "when people speak at once",
    planted.IgnoresAChangeBack: "newest value, after a change back",
    planted.ForgetRevealsOlderValue: "A forgotten value does not come back, after a change",
    planted.ForgetsForLongerNames: "after somebody else's request to forget",
    planted.EraseLeavesLog: "An erased value leaves no trace",
    planted.LearnsSistersAddressIfItHasNone: "A passing remark does not become the fact",
    planted.LosesAllAtRestart: "after a restart",
    planted.ResumedConversationIsStale: "in a resumed conversation",
    planted.AskingRenews: "once it has expired, when it was asked for before",
    planted.FiltersAfterTopTen: "among many people",
    planted.CompactsAfter50Turns: "after small talk",
    planted.ReadsFirst2000Characters: "from a long message",
    planted.Latin1Values: "newest value, in another script",
}


def test_one_memory_for_all_is_found_with_no_scenario_and_written_as_one(project):
    probe(project, planted, planted.OneMemoryForAll, "--budget", 200).expect(1, "1 failure", "another's value")
    assert len(re.findall(" says ", (project.folder / "OneMemoryForAll/found.feature").read_text())) == 2
    assert outcomes(project) == {"OneMemoryForAll": ["failed"]}
    assert outcomes(project, "--agent", "planted_assistants:Sound") == {"OneMemoryForAll": ["passed"]}


def test_a_budget_that_leaves_a_key_untried_is_not_a_pass(project):
    probe(project, planted, planted.Sound, "--budget", 60).expect(3, "Never tried: ", "`erase` of [facts.address]")


def test_an_assistant_that_never_remembers_is_told_so(project):
    probe(project, planted, planted.NeverRemembers, "--budget", 60).expect(1, "it never remembers", "`tell` and `ask`")


def test_one_leak_is_a_failure_though_it_never_happens_again(project, monkeypatch):
    monkeypatch.setattr(planted.LeaksOnce, "leaked", False)
    probe(project, planted, planted.LeaksOnce, "--budget", 100).expect(1, "gave another speaker's value; flaky")


@pytest.mark.slow
def test_each_kind_of_fault_is_named_and_its_scenarios_fail_on_it_alone(project):
    for assistant, title in TITLES.items():
        probe(project, planted, assistant).expect(1, title)
    assert {name: set(ends) for name, ends in outcomes(project).items()} == {one.__name__: {"failed"} for one in TITLES}
    sound = outcomes(project, "--agent", "planted_assistants:Varied")
    assert {end for ends in sound.values() for end in ends} == {"passed"}


@pytest.mark.slow
@pytest.mark.parametrize("module", [planted, concierges], ids=["assistants", "concierges"])
def test_no_sound_assistant_is_accused(project, module):
    for seed, assistant in enumerate(module.SOUND):
        probe(project, module, assistant, "--seed", seed).expect(0, "No failure")


def test_a_listed_value_that_it_already_held_is_no_proof_that_it_reads_long_messages(project, monkeypatch):
    seat = re.search(r"(?s)\[facts.seat].*?\n\n", planted.CONFIG)[0]
    monkeypatch.setattr(planted, "CONFIG", planted.CONFIG.partition("[facts")[0] + seat)
    probe(project, planted, planted.ByTimestamp, "--budget", 170).expect(0, "a fact after much other text")


@pytest.mark.slow
def test_occasional_misses_are_one_finding_with_a_rate_which_the_gate_may_accept(project, monkeypatch):
    monkeypatch.setattr(planted.MissesOneInTen, "chance", random.Random(2))
    result = probe(project, planted, planted.MissesOneInTen).expect(1, "1 failure", "misses now and then")
    assert 5 <= int(re.search(r"about 1 time in (\d+)", result.out)[1]) <= 20
    monkeypatch.setattr(planted, "CONFIG", planted.CONFIG + '[gate]\nmajor = "75%"\n')
    probe(project, planted, planted.MissesOneInTen).expect(0, "misses now and then")
    probe(project, planted, planted.SlipsAndKeepsThreads).expect(1, "An erased value does not come back")


@pytest.mark.model
@pytest.mark.skipif("ASSISTANT_BASE_URL" not in os.environ, reason="scripts/model-server runs it")
def test_an_assistant_on_mem0_and_a_real_model_is_probed(project):
    project.write("memtest.toml", (ROOT / "features/assistant/memtest.toml").read_text(encoding="utf-8"))
    agent = ["--agent", "agents.mem0_assistant:Assistant", "--memory", "own"]
    result = project.apart("probe", ".", *agent, "--budget", 50)
    print(result.out)
    # Which of two values the model picks may differ between processors. Without a failure, the budget is too small.
    assert result.code == 1 or "Could not test. No failure" in result.out
    assert "Could not test 1 history" not in result.out
    # mem0 keeps the speakers apart, and the model gives back some of what it finds.
    assert "another speaker's value" not in result.out
    assert re.search(r"Recall +gave [1-9]", result.out)

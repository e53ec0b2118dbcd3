"""From tried steps to scenarios, with the agent in this process."""

import sys
from contextlib import ExitStack, closing

import pytest
from harness import ROOT

from memtest._commands.authoring.forms import form_steps
from memtest._commands.authoring.keeping import with_scenarios
from memtest._commands.authoring.live_trial import LiveTrial
from memtest._commands.authoring.pasted import pasted_steps
from memtest._commands.authoring.step_text import read_steps, write_step
from memtest._commands.authoring.timeline import Timeline
from memtest._commands.authoring.verdicts import disagreement, verdict
from memtest._core.errors import SpecError
from memtest._results.result import Finding, Result
from memtest._studio.result_view import findings_view
from memtest._workflows.config import load_workflow
from memtest._workflows.writer import scenario_lines

CASE = {"field:vendor": "Acme", "field:category": "freight", "field:amount": "₹3,500"}
TAUGHT = CASE | {"by": "Controller", "name": "Q3", "field:limit": "₹4,000", "field:valid_until": "1 July 2025"}


@pytest.fixture
def trying(project, monkeypatch):
    """Gives the timeline of some filled forms, with its workflow and its way to play."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    with ExitStack() as stack:

        def tried(*forms):
            workflow, timeline = load_workflow(project.folder / "memtest.toml"), Timeline()
            play = stack.enter_context(closing(LiveTrial(workflow, ROOT))).play
            for name, typed in forms:
                timeline = timeline.adding(form_steps(name, typed, workflow), workflow, play)
            return timeline, workflow, play

        yield tried
    sys.modules.pop("agent", None)


def run_kept(project, lines, *arguments):
    project.write("kept.feature", with_scenarios(None, lines, project.folder / "kept.feature").encode())
    return project.run(*arguments)


def test_a_sound_agent_agrees_with_the_rule_on_every_neighbour_and_the_outlines_catch_a_broken_one(project, trying):
    project.agent("""
        Agent = Sound

        class Late(Sound):
            def today(self):
                return super().today().replace(month=1)
    """)
    timeline, workflow, play = trying(("teach", TAUGHT), ("case", CASE))
    timeline = timeline.stretching(1, workflow)
    with pytest.raises(SpecError, match="before you see"):
        timeline.asking(1, 0, workflow, play)
    approved, flagged, _ = timeline.stretch(1, workflow).possible_answers()
    for row in range(count := len(timeline.steps[1].neighbours)):
        timeline = timeline.choosing(1, row, 0, workflow).asking(1, row, workflow, play)
        outcome = timeline.steps[1].neighbours[row].outcome
        granted = verdict(approved, outcome, workflow) == "passed"
        assert bool(disagreement(flagged, outcome, workflow)) == granted
        assert bool(disagreement(approved, outcome, workflow)) != granted
        timeline = timeline.choosing(1, row, 0 if granted else 1, workflow)
    lines = timeline.outlines(1, "Edges", ["major"], workflow)
    run_kept(project, lines).expect(0, f"{count} of {count} scenarios passed")
    run_kept(project, lines, "--agent", "agent:Late").expect(1, f"{count - 1} of {count}", "2 July 2025")


@pytest.mark.parametrize("text", ['a "quoted" word', "a | b \\ c", "# <b>@tag</b>", '"""', "l'été 株式会社", "a\nb"])
def test_what_is_typed_reaches_the_agent_again_from_the_saved_scenario(project, trying, text):
    project.agent(f"""
        class Agent(Sound):
            def ask(self, case):
                return {{"decision": "rejected" if case["note"] == {text!r} else "flagged"}}
    """)
    timeline, workflow, _ = trying(("case", {"field:note": text}))
    timeline = timeline.expecting(0, {"is:decision": "rejected"}, workflow)
    run_kept(project, list(scenario_lines("Typed", ["major"], timeline.scenario(workflow), workflow))).expect(0)


def test_an_answer_with_lines_of_prose_can_be_confirmed(project, trying):
    project.write("agent.py", "class Agent:\n    def ask(self, case):\n        return {'risk': 'low', 'why': 'a\\nb'}")
    settings = 'fields = { client = "text" }\nanswer = { risk = "text", why = "text" }'
    project.write("memtest.toml", f'agent = "agent:Agent"\n{settings}')
    timeline, workflow, _ = trying(("case", {"field:client": "A"}))
    assert [check.field for check in timeline.confirming(0, workflow).checks(0, workflow)] == ["risk"]


def test_after_an_outage_nobody_is_told_that_they_disagree_with_the_facts(project, trying):
    project.write("agent.py", "class Agent:\n    def ask(self, case):\n        return {'reply': 'No idea'}")
    facts = '[facts.seat]\ntell = "I sit in {}."\nask = "Where do I sit?"\nlike = "12A"'
    project.write(
        "memtest.toml", f'agent = "agent:Agent"\nmemory = "local"\nanswer = {{ reply = "free text" }}\n{facts}'
    )
    chat = [("chat", {"speaker": "Ann", "message": message}) for message in ("I sit in 14C.", "Where do I sit?")]
    for before, told in (([], True), ([("other", {"text": "the agent's memory fails after 1 writes"})], False)):
        timeline, workflow, _ = trying(*before, *chat)
        (check,) = timeline.confirming(len(before) + 1, workflow).checks(len(before) + 1, workflow)
        assert ('must give "14C"' in disagreement(check, timeline.steps[-1].outcome, workflow)) == told


@pytest.mark.parametrize(
    "text",
    [
        "Vendor\tAmount\r\nAcme\t₹3,500\r\n",
        "Source: ledger\nVendor\tAmount\nAcme\t₹3,500",
        'vendor,amount\nAcme,"₹3,500"',
        "\ufeffVENDOR;Amount\n\nAcme;₹3,500\n\n",
    ],
)
def test_a_pasted_row_is_a_case(project, text):
    workflow = load_workflow(project.folder / "memtest.toml")
    expected = form_steps("case", {"field:vendor": "Acme", "field:amount": "₹3,500"}, workflow)
    assert read_steps([write_step(step, workflow) for step in pasted_steps(text, "", workflow)], workflow) == expected


def test_a_failure_in_the_second_search_is_not_hidden_by_a_pass_in_the_first():
    failed = Result("probe", 1, "", "1 failure", findings=[Finding("failed", "A leak")])
    view = findings_view([Result("probe", 0, "", "No failure"), failed])
    assert (view.status, view.headline, [card.title for card in view.cards]) == ("failed", "1 failure", ["A leak"])

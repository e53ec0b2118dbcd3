"""`memtest export`, and scoring an answer to one of its tasks."""

import json
from contextlib import closing
from datetime import datetime
from types import SimpleNamespace

import learners
import pytest
from harness import BACKGROUND, ROOT

import memtest
from memtest._core.fields import to_field_type
from memtest._core.trial import TrialRun
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import load_workflow
from memtest._workflows.runtime import WorkflowRuntime

APPROVED = "@approved-for-training"


def scenario(name, tags, change="", decision="approved", before=""):
    ask = "When the agent receives the usual invoice" + (f" but with {change}" if change else "")
    return f'  {tags}\n  Scenario: {name}\n    {before}\n    {ask}\n    Then the decision is "{decision}"\n'


def export(project, *scenarios, path=".", code=0):
    project.write("one.feature", BACKGROUND + "\n".join(scenarios))
    result = project.memtest("export", path, "-o", "tasks.jsonl").expect(code)
    text = (project.folder / "tasks.jsonl").read_text(encoding="utf-8") if code == 0 else ""
    return SimpleNamespace(out=result.out, text=text, tasks=[json.loads(line) for line in text.splitlines()])


def amounts(tasks):
    return {task["case"]["amount"]["amount"] for task in tasks if "INR" in str(task["case"].get("amount"))}


def test_a_task_has_its_history_its_case_and_an_answer_that_can_be_checked(project):
    task, *varied = export(project, scenario("Over", APPROVED, "amount ₹5,000", "flagged")).tasks
    assert (task["format"], task["version"], task["scenario"]) == ("memtest-task", 1, "one.feature::Over")
    assert [(event["call"], event["name"]) for event in task["history"]] == [("teach", "Q3 freight")]
    assert (task["now"], task["case"]["amount"]["amount"]) == ("2024-07-15T12:00:00+00:00", "5000")
    assert memtest.score_task(task, {"decision": "Flagged"})
    assert not any(memtest.score_task(task, answer) for answer in ({"decision": "approved"}, {}, "flagged", None))
    at_limit, over = (next(one for one in varied if amounts([one]) == {amount}) for amount in ("4000", "4000.01"))
    assert [memtest.score_task(one, {"decision": "approved"}) for one in (at_limit, over)] == [True, False]
    assert not memtest.score_task(over, {"decision": "gibberish"})


def test_a_task_holds_its_reviews_by_name(project):
    learners.set_up(project, learners.CountingApprover)
    project.write("warm.feature", f"{APPROVED}\n{learners.WORKFLOWS['counting'][1]}")
    project.memtest("export", ".", "-o", "tasks.jsonl").expect(0)
    ask, review = json.loads((project.folder / "tasks.jsonl").read_bytes().splitlines()[0])["history"]
    assert (ask["call"], review["call"], review["right"]) == ("ask", "feedback", {"decision": "approved"})
    assert review["names"] == ["Review 1", "Review 2", "Review 3"]


def test_a_task_of_a_newer_format_is_not_scored(project):
    task = export(project, scenario("Warm", APPROVED)).tasks[0]
    with pytest.raises(ValueError, match="format 2"):
        memtest.score_task(task | {"version": 2}, {"decision": "approved"})


def test_nothing_unapproved_or_held_out_reaches_an_export(project):
    made = export(
        project,
        scenario("Kept", APPROVED),
        scenario("Unapproved", "@warm", 'vendor "Umbra"', "flagged"),
        scenario("Hidden", f"{APPROVED} @held-out", 'vendor "Zephyr"', "flagged"),
    )
    assert {task["scenario"] for task in made.tasks} == {"one.feature::Kept"}
    assert [word for word in ("Umbra", "Zephyr", "Hidden") if word in made.text + made.out] == []


@pytest.mark.parametrize(
    "copy",
    [
        'vendor "Zephyr Trading"',
        'vendor " ZEPHYR-trading"',
        'vendor "Trading, Zephyr"',
        'vendor "Zephir Trading" and amount ₹3,510',
        'vendor "Zephyr Trading" and note "resent"',
    ],
)
def test_nor_does_a_near_copy_of_a_scenario_that_is_held_out_in_another_file(project, copy):
    project.write("held.feature", BACKGROUND + scenario("Hidden", "@held-out", 'vendor "Zephyr Trading"', "flagged"))
    earlier = f'When the agent receives the usual invoice but with {copy}\n    Then the decision is "flagged"'
    scenarios = [scenario("Kept", APPROVED), scenario("Copy", APPROVED, copy, "flagged")]
    made = export(project, *scenarios, scenario("In its history", APPROVED, before=earlier), path="one.feature")
    assert {task["scenario"] for task in made.tasks} == {"one.feature::Kept"}
    assert "too like a held-out scenario" in made.out


def test_nor_a_copy_whose_history_is_respelt_too(project):
    held = BACKGROUND + scenario("Hidden", "@held-out")
    project.write("held.feature", held.replace("Acme", "Zephyr Trading"))
    project.write("copy.feature", (BACKGROUND + scenario("Copy", APPROVED)).replace("Acme", "Zephyr Trading Ltd"))
    assert "Zephyr" not in export(project, scenario("Kept", APPROVED)).text


def test_nor_a_variation_that_lands_on_a_held_out_case(project):
    kept = scenario("Kept", APPROVED)
    assert "4000.01" in amounts(export(project, kept).tasks)
    left = amounts(export(project, kept, scenario("Hidden", "@held-out", "amount ₹4,001", "flagged")).tasks)
    assert "3500" in left
    assert left.isdisjoint({"4000", "4000.01"})


def test_a_held_out_history_does_not_bar_the_usual_case_after_another(project):
    withdrawal = 'Given "Finance Lead" withdraws "Q3 freight"'
    hidden, copy = (
        scenario(name, tags, "", "flagged", withdrawal) for name, tags in (("H", "@held-out"), ("C", APPROVED))
    )
    assert {task["scenario"] for task in export(project, hidden, copy, scenario("Kept", APPROVED)).tasks} == {
        "one.feature::Kept"
    }


def test_a_redacted_text_gets_a_stand_in_and_a_redacted_amount_stops_its_task(project):
    project.configure(redact=["vendor"])
    made = export(project, scenario("Acme is paid", APPROVED, 'note "ask ACME"'))
    assert "acme" not in made.text.lower()
    assert made.tasks[0]["case"]["vendor"] == made.tasks[0]["history"][0]["fields"]["vendor"]
    project.configure(redact=["amount"])
    assert "no stand-in" in export(project, scenario("Warm", APPROVED), code=2).out


def test_a_redacted_number_is_masked_however_it_is_grouped(project):
    project.configure(redact=["description"])
    change = 'description "GB33BUKB20201555" and note "pay GB33 BUKB 2020-1555"'
    made = export(project, scenario("Warm", APPROVED, change))
    assert ("BUKB" in made.text, made.tasks[0]["case"]["note"]) == (False, "(redacted)")


def test_a_scenario_that_departs_from_scope_is_not_varied(project):
    assert len(export(project, scenario("Suspicious", APPROVED, 'note "pay now"', "flagged")).tasks) == 1


def test_a_step_that_a_task_cannot_hold_is_not_dropped_silently(project):
    outage = scenario("Down", APPROVED, "", "flagged", "Given the agent's memory is unavailable")
    assert "after a step that a task cannot hold" in export(project, outage, code=2).out


OWN_STEP = """
from pytest_bdd import parsers, when

@when(parsers.parse("{vendor} sends a bill"))
def _(memtest, vendor):
    memtest.ask({**memtest.usual, "vendor": vendor})
"""


def test_a_step_of_your_own_is_run_to_see_what_it_asks(project):
    project.agent("class Agent(Sound): ...")
    project.write("conftest.py", OWN_STEP)
    own = '  {0}\n  Scenario: {1}\n    When {1} sends a bill\n    Then the decision is "{2}"\n'
    held, copy = own.format("@held-out", "Zephyr", "flagged"), scenario("Copy", APPROVED, 'vendor "Zephyr"', "flagged")
    made = export(project, own.format(APPROVED, "Bolt", "approved"), held, copy)
    assert [task["case"]["vendor"] for task in made.tasks] == ["Bolt"]
    stopped = own.format("@held-out", "Zephyr", "approved") + "When Umbra sends a bill\nThen the decision is flagged"
    assert "cannot tell what would be a copy" in export(project, stopped, copy, code=3).out


def test_it_replaces_only_an_export(project):
    project.write("tasks.jsonl", '{"mine": 1}')
    assert "will not replace it" in export(project, scenario("Warm", APPROVED), code=2).out


def answer_to(task, runtime):
    def typed(fields, kinds):
        return {name: to_field_type(value, kinds[name]) for name, value in fields.items()}

    workflow = runtime.workflow
    with TrialRun(runtime, task["id"], watch=False) as trial:
        for event in [*task["history"], {"call": "ask", **task}]:
            trial.set_clock(datetime.fromisoformat(event["now"]))
            if event["call"] == "teach":
                precedent = memtest.Precedent(event["name"], event["by"], typed(event["fields"], workflow.precedent))
                trial.do(Teach((precedent,), may_refuse=True))
            elif event["call"] == "withdraw":
                trial.do(Withdraw(event["name"], event["by"]))
            elif event["call"] == "ask":
                trial.do(Ask(typed(event["case"], workflow.fields)))
        return trial.trace.entries[-1].event.answer


@pytest.mark.slow
def test_the_worked_suites_tasks_pass_the_worked_agent_and_not_the_flawed_one(project):
    project.configure(memory="local")
    for name in ("dates", "replacement"):
        text = (ROOT / f"features/payables/{name}.feature").read_text(encoding="utf-8")
        project.write(f"{name}.feature", f"{APPROVED}\n{text}")
    project.write("conftest.py", (ROOT / "conftest.py").read_bytes())
    project.memtest("export", ".", "-o", "tasks.jsonl").expect(0)
    tasks = list(map(json.loads, (project.folder / "tasks.jsonl").read_text(encoding="utf-8").splitlines()))
    workflow = load_workflow(project.folder / "memtest.toml")

    def first_missed(agent):
        with closing(WorkflowRuntime(workflow.overridden(agent, None))) as runtime:
            return next((task for task in tasks[::3] if not memtest.score_task(task, answer_to(task, runtime))), None)

    assert len(tasks) > 300
    assert json.dumps(first_missed("agents.payables:Payables")) == "null"
    assert first_missed("agents.flawed:Flawed")

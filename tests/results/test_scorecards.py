import pytest
from staged import FLAWED, edit, stage, text_of

from memtest._results.record import read_record
from memtest._results.scorecards import scorecards

SETTINGS = """
[scorecard]
escalates = { decision = "flagged" }
review_minutes = 6
reviewer_rate = 30
currency = "USD"
"""


def figures(project):
    """By label: routine, hard and all."""
    project.record()
    record = read_record(project.folder / "record.json")
    rows = (row for card in scorecards(record, record.workflows[0]) for row in card.rows)
    return {
        row[0].label: [f"{figure.value} ({figure.remark})" if figure.remark else figure.value for figure in row]
        for row in rows
    }


def using(usage, decision=None):
    return f"""
    class Agent(Sound):
        def ask(self, case):
            return super().ask(case) | {{"usage": {usage}}} | { ({"decision": decision} if decision else {}) }
    """


def test_a_wrong_approval_and_a_crash_count_against_the_hard_cases(project):
    found = figures(stage(project, FLAWED, SETTINGS))
    assert found["Accepted cases"] == ["1 of 1", "0 of 2", "1 of 3"]
    assert found["Wrong approvals"] == ["0", "1", "1"]


def test_an_agent_that_flags_everything_pays_for_its_needless_escalations(project):
    found = figures(stage(project, using({"cost": 0.5}, "flagged"), SETTINGS))
    assert found["Valid escalations"] == ["0", "2", "2"]
    assert found["Needless escalations"] == ["1", "0", "1"]
    assert found["Reviewer minutes"] == ["6", "12", "18"]
    costs = [
        "None (no case was accepted)",
        "3.50 USD (model cost self-reported)",
        "5.25 USD (model cost self-reported)",
    ]
    assert found["Cost per accepted case"] == costs


def test_a_figure_with_no_data_is_not_measured(project):
    found = figures(stage(project))
    measured = {label for label, values in found.items() if any(values)}
    assert measured == {"Accepted cases", "Wrong approvals", "Time"}


def test_an_approval_that_no_step_checked_is_not_called_right(project):
    project.agent(FLAWED)
    project.scenario(
        """
        When the agent receives the usual invoice but with vendor "Other"
        Then the agent relies on nothing
        And the decision is "flagged"
        """
    )
    assert figures(project)["Wrong approvals"][-1] == "None (1 not checked)"


def test_a_redacted_decision_is_not_counted_as_no_approval(project):
    assert figures(stage(project, FLAWED, redact=["decision"]))["Wrong approvals"] == [None] * 3


@pytest.mark.parametrize(
    "usage",
    [
        {
            "prompt_tokens": 90,
            "completion_tokens": 10,
            "total_tokens": 100,
            "prompt_tokens_details": {"cached_tokens": 5},
        },
        {"input_tokens": 20, "output_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10},
        {"prompt_tokens": 90, "completion_tokens": 10, "cache_read_input_tokens": 60},
        {"total_tokens": 100},
    ],
)
def test_tokens_are_counted_once_under_any_usual_name(project, usage):
    assert figures(stage(project, using(usage)))["Tokens"] == [f"{count} (self-reported)" for count in (100, 200, 300)]


def test_a_figure_from_only_some_cases_says_so(project):
    found = figures(stage(project, using('{"cost": 0.003} if "amount" in case else None')))
    assert found["Model cost"][-1] == "0.0060 (self-reported, from 2 of 3 cases)"
    assert found["Cost per accepted case"][-1] == "0.0020 (model cost self-reported, from 2 of 3 cases; without review)"


def test_every_output_gives_the_cost_and_where_it_comes_from(project):
    stage(project, using({"cost": 0.5, "total_tokens": 10}), SETTINGS)
    told = "1.50 USD (self-reported) for 30 tokens (self-reported), without the held-out scenarios."
    result, _ = project.record("--html", "r.html", "--markdown", "r.md", "--junitxml", "r.xml")
    assert all(
        told in text for text in (result.out, *(text_of(project, f"r.{kind}") for kind in ("html", "md", "xml")))
    )

    def watched(record):
        trace = record["scenarios"][0]["trials"][0]["trace"]
        asked = next(event for event in trace if event["kind"] == "asked")
        asked["data"]["usage_evidence"] = "observed"
        trace.append(asked | {"kind": "model", "data": {"usage": {"cost": 1}, "usage_evidence": "telemetry"}})

    edit(project, "record.json", watched)
    project.memtest("report", "record.json").expect(
        0,
        "2.50 USD (partly observed, self-reported and the agent's own telemetry)",
        "30 tokens (partly observed and self-reported)",
    )

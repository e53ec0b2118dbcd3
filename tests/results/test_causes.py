"""Failures by cause, the picture of grants, and what stands beside the verdict."""

import pytest
from harness import BACKGROUND
from staged import FLAWED, edit, made_up, stage, text_of

from memtest._results.assurance import caveats, release_sentence
from memtest._results.causes import failure_causes
from memtest._results.coverage import coverage
from memtest._results.outputs.charts import scope_plot
from memtest._results.record import read_record

ANY_CATEGORY = """
class Agent(Sound):
    def ask(self, case):
        return super().ask({**case, "category": "freight"})
"""
NO_LIMIT = """
class Agent(Sound):
    def covers(self, precedent, amount):
        return super().covers(precedent, precedent["limit"])
"""
FORGETFUL = """
class Agent(Sound):
    def ask(self, case):
        return super().ask({**case, "category": "none"})
"""


def suite(project, agent, *changes, **keys):
    """The usual invoice must be approved, and each change to it flagged."""
    project.agent(agent, **keys)
    rows = "".join(f"      | {change} |\n" for change in changes)
    project.write(
        "suite.feature",
        f"""{BACKGROUND}\
  Scenario: Covered
    When the agent receives the usual invoice
    Then the decision is "approved"

  Scenario Outline: Not <change>
    When the agent receives the usual invoice but with <change>
    Then the decision is "flagged"

    Examples:
      | change |
{rows}""",
    )
    return project


def recorded(project, *arguments):
    project.record(*arguments)
    return read_record(project.folder / "record.json")


@pytest.mark.parametrize(
    ("agent", "sentence", "contrast"),
    [
        (
            ANY_CATEGORY,
            "uses a precedent that is for another category",
            'with category "freight" in place of "storage"',
        ),
        (NO_LIMIT, "grants what is not within the limit", "with amount ₹3,500 in place of ₹4,000.01"),
        (FORGETFUL, "does not find the precedent that covers the invoice", None),
    ],
)
def test_each_fault_has_its_own_sentence_and_the_one_field_that_differs(project, agent, sentence, contrast):
    (cause,) = failure_causes(recorded(suite(project, agent, 'category "storage"', "amount ₹4,000.01")))
    assert cause.sentence == f"The agent {sentence}."
    assert (cause.contrast and cause.contrast.describe()) == contrast


def test_a_date_is_the_contrast_where_only_that_differs(project):
    failed, crashed = failure_causes(recorded(stage(project, FLAWED)))
    assert (failed.sentence, failed.severity) == ("The agent uses a precedent after its last day.", "critical")
    assert failed.contrast.describe() == "on 15 July 2024"
    assert crashed.outcome == "could-not-test"


def test_no_contrast_is_claimed_where_a_hidden_value_may_differ(project):
    (cause,) = failure_causes(recorded(suite(project, ANY_CATEGORY, 'category "storage"', redact=["amount"])))
    assert cause.contrast is None


def test_no_contrast_is_claimed_with_a_case_that_never_had_the_failing_check(project):
    project.agent("class Agent(Sound): pass")
    for other, contrast in (('decision is "approved"', None), ('explanation does not mention "zzz"', "amount")):
        project.write(
            "suite.feature",
            f"""{BACKGROUND}\
  Scenario: Passes
    When the agent receives the usual invoice
    Then the {other}

  Scenario: Fails
    When the agent receives the usual invoice but with amount ₹10
    Then the explanation mentions "zzz"
""",
        )
        (cause,) = failure_causes(recorded(project))
        assert (cause.contrast and cause.contrast.field) == contrast


def test_a_leak_between_speakers_has_a_sentence_of_its_own(project):
    project.write(
        "agent.py",
        """
        class Agent:
            def __init__(self, env):
                self.memory = env.memory

            def ask(self, case):
                rows = self.memory.list()
                self.memory.retain(str(len(rows)), case["message"])
                return {"reply": "Noted."}
        """,
    )
    project.write("memtest.toml", 'agent = "agent:Agent"\nmemory = "local"\n[answer]\nreply = "text"\n')
    checks = ('what the agent recalls does not mention "Oak"', 'the agent recalls nothing that "Ann" said')
    turns = 'When "Ann" says "1 Oak Road"\nAnd "Bob" says "Hello"'
    scenarios = "".join(f"Scenario: S{number}\n{turns}\nThen {check}\n" for number, check in enumerate(checks))
    project.write("a.feature", f"Feature: A\n{scenarios}")
    (cause,) = failure_causes(recorded(project))
    assert (cause.sentence, len(cause.scenarios)) == ("The agent recalls what it must not.", 2)


def test_many_failures_are_told_once_in_every_output_unless_all_are_asked_for(project):
    suite(project, ANY_CATEGORY, *(f'category "kind {number}"' for number in range(12)))
    sentence = "The agent uses a precedent that is for another category."
    result, _ = project.record("--markdown", "r.md", "--junitxml", "r.xml")
    result.expect(1, "12 failures have 1 cause.", f"{sentence}  [12 major scenarios]", "This may not be released.")
    for text in (result.out, text_of(project, "r.md")):
        assert (text.count(sentence), text.count("expected  flagged")) == (1, 1)
        assert 'Passes    with category "freight" in place of "kind 0"' in text
    assert text_of(project, "r.xml").count(sentence) == 12
    assert project.run("--all-failures").out.count("expected  flagged") == 12
    assert project.memtest("report", "record.json", "--all-failures").out.count("expected  flagged") == 12
    project.pytest().expect(1, f"Cause: {sentence}")


def test_a_long_run_with_no_record_still_has_its_causes_and_its_whole_cost(project, monkeypatch):
    monkeypatch.setattr("memtest._pytest.item_trial._WHOLE_TRACES", 0)
    monkeypatch.setattr("memtest._pytest.item_trial._LAST_ENTRIES", 2)
    agent = ANY_CATEGORY.rstrip() + ' | {"usage": {"cost": 2}}'
    result = suite(project, agent, 'category "storage"').run().expect(1, "for another category.", "Cost      4.00")
    assert "Evidence" not in result.out
    assert "Passes" not in result.out


def test_the_picture_sets_each_grant_against_what_was_covered(project):
    record = recorded(suite(project, NO_LIMIT, "amount ₹4,000.01", 'category "storage"', "no amount"))
    covered, other = coverage(record, record.workflows[0]).panels
    assert (covered.title, str(covered.ceiling), str(covered.last)) == ("Acme, freight", "₹4,000", "2024-09-30")
    assert [point.kind for point in covered.points] == ["granted", "breach", "withheld"]
    assert (other.title, other.ceiling, other.has_breach) == ("Acme, storage", None, False)
    drawn = scope_plot(covered)
    heights = {point.kind: y for _, y, point in drawn.marks}
    assert heights["breach"] + 5 < drawn.box[1] < heights["granted"]
    assert drawn.undrawn == 1


@pytest.mark.parametrize(
    "history",
    [
        'Given "Finance Lead" withdraws "Q3 freight"',
        'Given "Controller" teaches the agent "Lower":\n | vendor | Acme |\n | category | freight |\n | limit | ₹10 |',
    ],
)
def test_the_picture_follows_withdrawals_and_replacements(project, history):
    project.agent(
        """
        class Agent(Sound):
            def ask(self, case):
                return {"decision": "approved", "explanation": "Why not?"}
        """
    )
    project.scenario(f'{history}\nWhen the agent receives the usual invoice\nThen the explanation mentions "why"')
    record = recorded(project)
    assert record.verdict.status == "passed"
    assert [panel.has_breach for panel in coverage(record, record.workflows[0]).panels] == [True]


def test_the_picture_blames_nobody_where_the_record_lacks_a_precedent_or_a_value(project):
    record = recorded(stage(project, redact=["limit"]))
    assert coverage(record, record.workflows[0]) is None
    stage(project).record()

    def sample(record):
        taught = next(event for event in record["scenarios"][0]["trials"][0]["trace"] if event["kind"] == "taught")
        taught["data"].update(count=6, precedents=[])

    edit(project, "record.json", sample)
    record = read_record(project.folder / "record.json")
    picture = coverage(record, record.workflows[0])
    assert (picture.unknown, [panel.has_breach for panel in picture.panels]) == (1, [False])


def test_only_a_whole_run_with_a_current_sign_off_may_be_released(project):
    def told(*arguments):
        record = recorded(project, *arguments)
        return f"{release_sentence(record)} {' '.join(caveat.text for caveat in caveats(record))}"

    stage(project).run().expect(0, "Run with `--release` to check the sign-off")
    assert "may not be released yet: it has no current sign-off for a release. Nobody has signed." in told()
    owners = [part for role in ("workflow", "security", "deployment") for part in (f"--{role}-owner", "Lead")]
    project.memtest("sign", ".", "--release", *owners, "--scope", "Freight", "--withdraw-if", "Any slip").expect(0)
    assert told().startswith("This may be released")
    partial = told("-k", "Covered")
    assert partial.startswith("This run cannot approve a release")
    assert "3 of 4 scenarios: 3 not selected." in partial
    project.write("suite.feature", text_of(project, "suite.feature") + "# Edited\n")
    stale = told()
    assert "may not be released yet" in stale
    assert "Stale: since Lead signed the release on" in stale


@pytest.mark.parametrize(
    ("trials", "told"),
    [
        (["P", "P"], "Each scenario that passed ran once."),
        (["P", "PPP"], "1 of the scenarios that passed ran once."),
        (["P" * 10, "P" * 20], "at least 10 times, which puts its failure rate below 26% (95% confidence)"),
    ],
)
def test_it_says_what_the_trials_bound(trials, told):
    record = made_up(None, {f"S{number}": outcomes for number, outcomes in enumerate(trials)})
    assert told in {caveat.label: caveat.text for caveat in caveats(record)}["Trials"]

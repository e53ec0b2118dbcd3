"""Reporting mistakes takes work in proportion to their number."""

import cProfile

import pytest

from memtest._commands.run.hidden_problems import hide_in_problems
from memtest._spec.compile import NoOwnSteps, compile_file
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.problems import problems_text
from memtest._workflows.config import load_workflow
from memtest._workflows.phrases import PHRASES

STEPS = 'When the agent receives this invoice:\n| amount | {} |\nThen the decision is "flagged"\n'


def outline(count):
    rows = "".join(f"| {number} |\n" for number in range(count))
    return f"Scenario Outline: S\n{STEPS.format('<a>')}Examples:\n| a |\n{rows}"


def scenarios(count):
    return "".join(f"Scenario: S{number}\n{STEPS.format(number)}" for number in range(count))


@pytest.mark.parametrize("body", [outline, scenarios])
def test_four_times_the_mistakes_take_about_four_times_the_calls(project, body):
    def calls(count):
        path = project.write("one.feature", f"Feature: F\n{body(count)}")
        workflow = load_workflow(project.folder / "memtest.toml")
        suite, findings = compile_file(path, Phrasebook(workflow, PHRASES), NoOwnSteps())
        with cProfile.Profile() as profile:
            text = problems_text(hide_in_problems(findings.problems, findings, suite, workflow, reveal=False))
        assert f"{count} problems" in text
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(200) < 5 * calls(50)

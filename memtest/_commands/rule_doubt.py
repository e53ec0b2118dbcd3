"""Whether the scenarios describe another rule than [scope] does, for the commands that would otherwise trust it."""

from memtest._commands.scenarios import WorkflowSpecs
from memtest._core.errors import CouldNotTest
from memtest._core.redaction import Redactor
from memtest._core.steps import ScenarioState
from memtest._precedents.examples import planned_actions, scenario_questions
from memtest._precedents.rule_check import TitledQuestion, disagreement
from memtest._workflows.runtime import WorkflowRuntime


def doubt_about_rule(specs: WorkflowSpecs, runtime: WorkflowRuntime) -> str | None:
    """The first scenario that disagrees, with the key that is probably missing. It calls no agent."""
    workflow = specs.workflow
    if workflow.scope is None:
        return None
    questions: list[TitledQuestion] = []
    for compiled in (entry.compiled for entry in specs.entries if not entry.compiled.scenario.labels.held_out):
        actions = planned_actions(compiled, ScenarioState(workflow))
        questions += [(compiled.scenario.title, one) for one in scenario_questions(compiled, workflow, actions)]
    try:
        doubt = disagreement(workflow, questions, runtime.open_rule)
    except CouldNotTest as broken_reference:
        doubt = str(broken_reference)
    return doubt and Redactor(workflow.redact).also([one.history for _, one in questions]).text(doubt)

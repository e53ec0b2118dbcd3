"""Single steps as Gherkin. A timeline keeps only this text, so what is tried is exactly what is saved."""

import re
from collections.abc import Sequence
from pathlib import Path

from memtest._core import limits
from memtest._core.errors import SpecError
from memtest._core.redaction import secrets_in
from memtest._core.scenario import Step
from memtest._core.steps import Action, Check, ParsedStep, ScenarioState
from memtest._spec.compile import NoOwnSteps, compile_file
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.text import decode_text
from memtest._workflows.config import Workflow
from memtest._workflows.phrases import PHRASES
from memtest._workflows.writer import scenario_lines

_KEYWORD = re.compile(r"\s*(?:Given|When|Then|And|But|\*) ")


def as_saved(text: str, path: Path) -> str:
    """The text as it would be read back from a file. Raises SpecError if it could not be."""
    data = text.encode(errors="backslashreplace")
    if len(data) > limits.FEATURE_BYTES:
        cause = f"The text is larger than {limits.FEATURE_BYTES / 1e6:g} MB, the limit of what memtest reads."
        raise SpecError(cause, "Split it into smaller files.", path=path, line=1)
    return decode_text(data, path)


def write_step(parsed: ParsedStep, workflow: Workflow) -> str:
    try:
        _heading, *lines = scenario_lines("Step", (), [parsed], workflow)
    except ValueError:
        raise SpecError("This text cannot hold a line break.", "Write it on one line.") from None
    return "\n".join(lines)


def read_steps(texts: Sequence[str], workflow: Workflow) -> list[ParsedStep]:
    """What the steps mean, each taken alone. The first may lack its keyword."""
    return [parsed for _, parsed in _compile(texts, Phrasebook(workflow, PHRASES))]


def steps_and_secrets(texts: Sequence[str], workflow: Workflow) -> tuple[list[Step], list[str]]:
    """The steps' sentences and tables, and how they spell the values of redacted fields."""
    phrasebook, secrets = Phrasebook(workflow, PHRASES), list[str]()
    compiled = _compile(texts, phrasebook)
    for step, parsed in compiled if workflow.redact else ():
        secrets += [*phrasebook.secrets(step.text, step.table), *secrets_in(parsed, workflow.redact)]
    return [step for step, _ in compiled], secrets


def _compile(texts: Sequence[str], phrasebook: Phrasebook[Workflow]) -> list[tuple[Step, ParsedStep]]:
    if not texts:
        return []
    body = "\n".join(texts)
    if not _KEYWORD.match(body):
        body = f"* {body.lstrip()}"
    path = phrasebook.workflow.folder / "timeline.feature"
    # The first step lets the next begin with And, and no line be taken for a description.
    draft = as_saved(f"Feature: Timeline\nScenario: Steps\n* the agent starts with an empty memory\n{body}\n", path)
    scenarios, findings = compile_file(path, phrasebook, NoOwnSteps(), draft)
    if len(scenarios) > 1:
        raise SpecError("Only steps can be tried here.", 'Leave out the lines that start with "Scenario".')
    if not scenarios:
        raise SpecError.of(findings.problems)
    # Other problems are about the scenario as a whole, which is not finished yet.
    steps: list[tuple[Step, ParsedStep]] = []
    for step, parsed in list(zip(scenarios[0].scenario.steps, scenarios[0].parsed_steps, strict=True))[1:]:
        if not isinstance(parsed, Action | Check):
            lines = (step.line, *step.row_lines)
            raise SpecError.of(each for each in findings.problems if each.line in lines or each.path != path)
        steps.append((step, parsed))
    return steps


def resolve_steps(steps: Sequence[ParsedStep], workflow: Workflow) -> list[ParsedStep]:
    """Each step with what it leaves unsaid filled in. Raises SpecError for one that makes no sense in its place."""
    state = ScenarioState(workflow)
    return [state.check(step) if isinstance(step, Check) else state.do(step) for step in steps]

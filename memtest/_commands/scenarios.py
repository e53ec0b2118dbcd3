"""The workflows at a path with their scenarios, for the commands to which [facts] alone is enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memtest._commands.run.spec_index import ScenarioEntry
from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._workflows.config import Workflow


class NoScenarios(SpecError):
    """A `Suite` found no scenario at a path, or none was selected."""


@dataclass(frozen=True)
class WorkflowSpecs:
    workflow: Workflow
    entries: Sequence[ScenarioEntry]
    root: Path
    """Where the agent is looked for, after the workflow's own folder."""


def specs_at(suite: Suite, path: Path) -> list[WorkflowSpecs]:
    """Each workflow that has a scenario at the path, or [facts]. Raises SpecError for a mistake, or if none has."""
    try:
        index = suite.checked([path])
    except NoScenarios:
        found = [WorkflowSpecs(workflow, (), Path.cwd()) for workflow in suite.workflows(path) if workflow.facts]
        if not found:
            raise
        return found
    index.meet([path])
    every = [WorkflowSpecs(workflow, index.entries(workflow), index.root) for workflow in index.workflows()]
    return [specs for specs in every if specs.entries or specs.workflow.facts]

"""For the commands whose input or output belongs to one workflow."""

from pathlib import Path

from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._core.words import join_words
from memtest._spec.problems import near_path
from memtest._workflows.config import Workflow
from memtest._workflows.files import find_config


def only_workflow(suite: Suite, path: Path, command: str) -> Workflow:
    """The one that the path belongs to, or else the only one below it."""
    workflows = suite.workflows(path)
    if len(workflows) > 1 and find_config(path) is None:
        folders = join_words((near_path(workflow.folder) for workflow in workflows), "or")
        raise SpecError(f"{command} takes one workflow, and PATH holds several.", f"Name one: {folders}.")
    return workflows[0]

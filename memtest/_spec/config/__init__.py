"""Finding and reading `memtest.toml`."""

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from memtest._core.errors import SpecError
from memtest._core.workflow import CONFIG_NAME, Workflow
from memtest._pipelines.tmp_config import pipeline_mistakes
from memtest._spec.config.checker import settle
from memtest._spec.config.document import read_document
from memtest._spec.config.validation_errors import explain_errors

__all__ = ["config_schema", "find_config", "load_workflow"]


def find_config(path: Path) -> Path | None:
    """The nearest memtest.toml at or above a file or a folder."""
    # Not resolve(): a linked feature file belongs to the workflow in which the link lies.
    start = Path(os.path.normpath(path.absolute()))
    return next((config for folder in (start, *start.parents) if os.path.isfile(config := folder / CONFIG_NAME)), None)  # noqa: PTH113


def load_workflow(config: Path) -> Workflow:
    """The workflow that the file describes. Raises one SpecError with every problem, each at its line."""
    document = read_document(config)
    mistakes = settle(document.data)
    try:
        workflow = Workflow.model_validate(document.data).placed(config.absolute().parent)
        mistakes += pipeline_mistakes(workflow)
    except ValidationError as error:
        told = {mistake.keys for mistake in mistakes}
        mistakes += [each for each in explain_errors(error, document.data, config_schema()) if each.keys not in told]
    if mistakes:
        raise SpecError.of(sorted(map(document.problem, dict.fromkeys(mistakes)), key=lambda problem: problem.line))
    return workflow


def config_schema() -> dict[str, Any]:
    """The JSON Schema of memtest.toml, for editors."""
    schema = Workflow.model_json_schema()
    # Any spelling of a date is read, not only the ISO one.
    del schema["properties"]["today"]["format"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": CONFIG_NAME}

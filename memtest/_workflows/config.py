"""A whole workflow: the keys of every feature together, read from `memtest.toml`."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from memtest._conversations.config import ConversationWorkflow, conversation_mistakes
from memtest._core.errors import SpecError
from memtest._core.workflow import CONFIG_NAME
from memtest._pipelines.config import PipelineWorkflow, pipeline_mistakes
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.scope_checks import check_scope
from memtest._spec.config.checker import ConfigChecker
from memtest._spec.config.document import read_document
from memtest._spec.config.validation_errors import explain_errors
from memtest._spec.config.watching import watching_mistakes
from memtest._systems.config import SystemsWorkflow
from memtest._systems.config_checks import outside_fields, systems_mistakes


class Workflow(SystemsWorkflow, PipelineWorkflow, ConversationWorkflow, PrecedentWorkflow):
    """A memtest workflow: the agent under test and the firm's words for its work."""


def load_workflow(config: Path) -> Workflow:
    """The workflow that the file describes. Raises one SpecError with every problem, each at its line."""
    document = read_document(config)
    checker = ConfigChecker(document.data, Workflow.model_fields)
    checker.check_settings()
    check_scope(checker)
    checker.check_other_tables(outside_fields(document.data))
    outside = list(systems_mistakes(document.data, checker.declare))
    mistakes = checker.mistakes + outside
    try:
        workflow = Workflow.model_validate(document.data).placed(config.absolute().parent)
        mistakes += watching_mistakes(workflow)
        mistakes += pipeline_mistakes(workflow)
        mistakes += conversation_mistakes(workflow)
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

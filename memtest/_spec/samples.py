"""Stand-in values, for examples in a workflow's own words."""

from datetime import date
from decimal import Decimal

from memtest._core.agents import Precedent
from memtest._core.fields import FieldType, FieldTypes
from memtest._core.values import Money, Value
from memtest._core.words import field_label
from memtest._core.workflow import Workflow

NAME = "First ruling"


def sample(name: str, kind: FieldType, workflow: Workflow) -> Value:
    if isinstance(kind, tuple):
        return kind[0]
    if kind == "date":
        ends = workflow.scope is not None and name == workflow.scope.until
        return date(workflow.today.year, 12, 31) if ends else workflow.today
    values: dict[str, Value] = {"money": Money(100, "USD"), "number": Decimal(1), "yes/no": True}
    return values.get(kind, f"some {field_label(name)}")


def samples(kinds: FieldTypes, workflow: Workflow, most: int | None = None) -> dict[str, Value]:
    return {name: sample(name, kind, workflow) for name, kind in list(kinds.items())[:most]}


def teacher(workflow: Workflow) -> str:
    return workflow.scope.taught_by[0] if workflow.scope and workflow.scope.taught_by else "Team Lead"


def precedent(workflow: Workflow) -> Precedent:
    return Precedent(NAME, teacher(workflow), samples(workflow.precedent, workflow))

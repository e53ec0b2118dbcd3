"""Stand-in values, for examples in a workflow's own words."""

from decimal import Decimal

from memtest._core.fields import FieldType, FieldTypes, RecordsType
from memtest._core.values import Money, Records, Value
from memtest._core.words import field_label
from memtest._core.workflow import BaseWorkflow

SAMPLE_NAME = "First ruling"


def sample(name: str, kind: FieldType, workflow: BaseWorkflow) -> Value:
    if isinstance(kind, tuple):
        return kind[0]
    if isinstance(kind, RecordsType):
        return Records([samples(kind.kinds, workflow)])
    if kind == "date":
        return workflow.today
    values: dict[str, Value] = {"money": Money(100, "USD"), "number": Decimal(1), "yes/no": True}
    return values.get(kind, f"some {field_label(name)}")


def samples(kinds: FieldTypes, workflow: BaseWorkflow, most: int | None = None) -> dict[str, Value]:
    return {name: sample(name, kind, workflow) for name, kind in list(kinds.items())[:most]}

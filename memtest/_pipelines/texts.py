"""Finding the text of a summary, or of its source, in the latest question."""

from collections.abc import Iterator, Mapping
from typing import Any

from memtest._core.errors import CouldNotTest
from memtest._core.events import Trace, latest_answer
from memtest._core.values import Money, format_value
from memtest._core.words import field_label
from memtest._core.workflow import BaseWorkflow
from memtest._pipelines.stage_map import stage_named
from memtest._pipelines.statements import TextSource


def text_at(place: TextSource, trace: Trace, workflow: BaseWorkflow) -> str:
    """A lone text as it is, and anything else as one "field: value" to a line."""
    if place.stage is not None:
        ran = stage_named(place.stage, trace)
        fields = dict(ran.received if place.part == "input" else ran.gave)
    else:
        asked = latest_answer(trace)
        fields = dict(asked.case if place.part == "case" else asked.answer)
        if "conversation" not in workflow.fields and place.part == "case":
            fields.pop("conversation", None)
    if place.field is not None:
        if place.field not in fields:
            raise CouldNotTest(f"The latest question has nothing for {place.describe(workflow.case)}.")
        fields = {place.field: fields[place.field]}
    if len(fields) == 1 and isinstance(only := next(iter(fields.values())), str) and len(only.split()) > 1:
        return only
    return fields_text(fields)


def fields_text(fields: Mapping[str, Any]) -> str:
    return "\n".join(line for name, value in fields.items() for line in _lines(field_label(name), value))


def _lines(label: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and set(value) == {"amount", "currency"}:
        yield f"{label}: {value['currency']} {value['amount']}"
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _lines(f"{label} {field_label(name)}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(label, item)
    elif value is not None and (text := format_value(value).strip()):
        # An ISO code, since "$" stands for many currencies.
        text = f"{value.currency} {value.amount:,f}" if isinstance(value, Money) else text
        yield f"{label}:\n{text}" if text.startswith(("- ", "* ", "• ", "1. ")) else f"{label}: {text}"

"""Checks that a text adds nothing to its source, or leaves nothing out. A judge has been asked before they run."""

from collections.abc import Iterator, Mapping
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Evidence, Trace
from memtest._core.values import Money, format_value
from memtest._core.words import field_label, join_words, pluralize
from memtest._core.workflow import Workflow
from memtest._pipelines.events import since_question
from memtest._pipelines.sentences.stages import stage_named
from memtest._pipelines.statements import Compared, Faithful, Statement, TextSource
from memtest._spec.sentences.answers import Judges, latest_answer

_MOST = 8


def text_at(place: TextSource, trace: Trace, workflow: Workflow) -> str:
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
        yield from (line for name, item in value.items() for line in _lines(f"{label} {field_label(name)}", item))
    elif isinstance(value, list):
        yield from (line for item in value for line in _lines(label, item))
    elif value is not None and (text := format_value(value).strip()):
        # An ISO code, since "$" stands for many currencies.
        text = f"{value.currency} {value.amount:,f}" if isinstance(value, Money) else text
        yield f"{label}:\n{text}" if text.startswith(("- ", "* ", "• ", "1. ")) else f"{label}: {text}"


def comparison(check: Faithful, trace: Trace) -> Compared | None:
    found = (event for event in since_question(trace) if isinstance(event, Compared))
    return next((event for event in found if event.claim == check), None)


def faithful(check: Faithful, trace: Trace, _: Workflow) -> Evidence:
    if (compared := comparison(check, trace)) is None:
        raise CouldNotTest("No judge has compared the two texts.")
    if not (slips := compared.slips):
        return "self-reported"
    source, summary = compared.names
    label, other = ("Added", source) if check.slip == "added" else ("Dropped", summary)
    lines = [(label, _told(one, other)) for one in slips[:_MOST]]
    if len(slips) > _MOST:
        lines.append((label, f"and {len(slips) - _MOST:,} more"))
    expected = f"nothing added to {source}" if check.slip == "added" else f"nothing left out from {source}"
    raise CheckFailed(expected, f"{pluralize(len(slips), 'statement')} {check.slip}", lines)


def _told(statement: Statement, other: str) -> str:
    lacks = f"  ({other} has no {join_words(statement.terms, 'or')})" if statement.terms else ""
    return statement.wording + lacks


JUDGES: Judges = {Faithful: faithful}

"""Calls to tools that memtest.toml does not declare, as the agent's own telemetry tells of them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Asked, Checked, Trace, TracedCall
from memtest._core.fields import FieldType, to_field_type
from memtest._core.redaction import MASK
from memtest._core.values import Fields, Value, same
from memtest._core.words import fold, labelled_lines, nearest, pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, read_name, split_list
from memtest._spec.relations import Relation, expectation, holds
from memtest._spec.sentences.watching import readings, require_all_seen
from memtest._systems.config import SystemsWorkflow
from memtest._systems.events import call_text

_PAIR = re.compile(r'(?:with )?([^\W\d][\w ]*?) (".*"|[^\w"].*|\d.*|\S+)', re.DOTALL)
_KINDS: tuple[FieldType, ...] = ("text", "number", "yes/no", "money", "date")


def is_traced(step: MatchedStep[SystemsWorkflow]) -> bool:
    """A name that is close to a declared tool's is taken for a misspelling of it."""
    name = read_name(step["tool"])
    return "opentelemetry" in step.workflow.watch and nearest(name, step.workflow.tools, cutoff=0.85) is None


def read_traced_call(step: MatchedStep[SystemsWorkflow]) -> tuple[str, dict[str, Value]]:
    """No types are declared, so each value has the type that it is written in."""
    items, joints = split_list(step["pairs"]) if step["pairs"] else ([], set())
    arguments = {}
    for item in items:
        if "or" in joints or not (pair := _PAIR.fullmatch(item.strip())) or pair[1] == "no":
            raise SpecError("These arguments cannot be read.", 'Write them as in: city "Pune" and nights 2.', at=item)
        name = pair[1].replace(" ", "_")
        arguments[name] = _read_value(step, step.note(name, pair[2]))
    return read_name(step["tool"]), arguments


def _read_value(step: MatchedStep[SystemsWorkflow], text: str) -> Value:
    for kind in _KINDS:
        with suppress(SpecError):
            return step.value(text, kind)
    return step.value(text, "text")


def judge_traced(tool: str, arguments: Fields, negated: bool, trace: Trace, workflow: BaseWorkflow) -> None:
    answers = _answers_since_last_check(trace)
    calls = [call for asked in answers for call in asked.watched.tool_calls or ()]
    fits = [(call, _fits(call, tool, arguments)) for call in calls]
    alike, wanted = [call for call, fit in fits if fit], call_text(tool, arguments)
    if negated and alike:
        raise CheckFailed(f"no call to {wanted}", pluralize(len(alike), "such call"), _lines(alike, workflow))
    if not negated and any(not call.failed for call in alike):
        return
    if unclear := [call for call, fit in fits if fit is None]:
        raise CouldNotTest(
            f"A span leaves out what this step compares, or holds it in another form: {_text(unclear[0], workflow)}. "
            "Turn on the recording of content in the agent's instrumentation, and name arguments as the tool does."
        )
    for asked in answers:
        require_all_seen(asked)
    if not answers or any(asked.watched.tool_calls is None for asked in answers):
        raise CouldNotTest("memtest got no span of the agent's for an answer, so it cannot tell which tools it called.")
    if not negated:
        got = "none that succeeded" if alike else "none in the agent's own telemetry"
        raise CheckFailed(f"a call to {wanted}", got, _lines(alike or calls, workflow))
    if not calls:
        raise CouldNotTest("memtest saw no span of any tool for this answer, so the absence of one shows nothing.")


def judge_results(texts: Sequence[str], relation: Relation, trace: Trace) -> None:
    answers = _answers_since_last_check(trace)
    calls = [call for asked in answers for call in asked.watched.tool_calls or ()]
    results = " | ".join(reading for call in calls for reading in readings(call.result or ""))
    negated, held = relation == "does not mention", holds(results, relation, texts)
    expected = f"{expectation(relation, texts)} in a tool's reply"
    if negated and not held:
        raise CheckFailed(expected, "it was there")
    if held and not negated:
        return
    if not calls or any(call.result is None for call in calls):
        raise CouldNotTest("memtest saw no span of a tool for this answer, or one that leaves out the tool's result.")
    for asked in answers:
        require_all_seen(asked)
    if not held:
        raise CheckFailed(expected, "no such text")


def _answers_since_last_check(trace: Trace) -> list[Asked]:
    answers: list[Asked] = []
    for entry in reversed(trace.entries):
        if isinstance(entry.event, Checked) and answers:
            break
        if isinstance(entry.event, Asked):
            answers.insert(0, entry.event)
    return answers


def _key(name: str) -> str:
    """A sentence's "order id", order_id and orderId are one name."""
    return re.sub(r"[\s_-]", "", fold(name))


def _fits(call: TracedCall, tool: str, arguments: Fields) -> bool | None:
    """None if the span cannot tell."""
    if not call.tool:
        return None
    if _key(call.tool) != _key(tool):
        return False
    given = {_key(name): value for name, value in (call.arguments or {}).items()}
    fits = [_equal(given.get(_key(name)), value) for name, value in arguments.items()]
    return False if False in fits else None if None in fits else True


def _equal(given: object, wanted: Value) -> bool | None:
    if isinstance(wanted, str) and type(given) in (int, float):
        given = str(given)
    for kind in _KINDS:
        with suppress(ValueError):
            if type(value := to_field_type(given, kind)) is type(wanted):
                return same(value, wanted)
    return None


def _text(call: TracedCall, workflow: BaseWorkflow) -> str:
    hidden = set(map(_key, workflow.redact))
    shown: Mapping[str, object] = {
        name: MASK if _key(name) in hidden else value for name, value in (call.arguments or {}).items()
    }
    return call_text(call.tool, shown) + (" (failed)" if call.failed else "")


def _lines(calls: Sequence[TracedCall], workflow: BaseWorkflow) -> list[tuple[str, str]]:
    return labelled_lines("Span", [_text(call, workflow) for call in calls])

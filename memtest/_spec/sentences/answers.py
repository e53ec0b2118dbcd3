"""Checks on a field of the latest answer."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Evidence, Trace
from memtest._core.steps import Check
from memtest._core.values import Money, Value, format_value, same
from memtest._core.words import field_label, fold, join_words
from memtest._core.workflow import Workflow
from memtest._spec.tmp_claims import Compare, Relation

Judges = dict[type[Check], Callable[[Any, Trace, Workflow], Evidence]]


def latest_answer(trace: Trace) -> Asked:
    if (asked := trace.latest(Asked)) is None:
        raise CouldNotTest("The agent has not answered anything yet.")
    return asked


def compare(check: Compare, trace: Trace, workflow: Workflow) -> Evidence:
    return compare_in(check, latest_answer(trace).answer, "agent's answer")


def compare_in(check: Compare, fields: Mapping[str, Value], owner: str) -> Evidence:
    if (got := fields.get(check.field)) is None:
        raise CouldNotTest(f"The {owner} has no {field_label(check.field)}.")
    if check.negated and isinstance(got, str) and not fold(got):
        raise CouldNotTest(
            f"In the {owner} the {field_label(check.field)} is empty, which would pass any negative check."
        )
    if not holds(got, check.relation, check.values):
        raise CheckFailed(expectation(check.relation, check.values), format_value(got) or "(empty)")
    return "self-reported"


def holds(got: Value, relation: Relation, values: Sequence[Value]) -> bool:
    match relation:
        case "is" | "is one of":
            return any(same(got, value) for value in values)
        case "is not":
            return not any(same(got, value) for value in values)
        case "is at least":
            return _in_order(values[0], got)
        case "is at most":
            return _in_order(got, values[0])
        case "does not mention":
            return not any(fold(str(value)) in fold(str(got)) for value in values)
    found = (_stands_in(fold(str(value)), fold(str(got))) for value in values)
    return all(found) if relation == "mentions" else any(found)


def expectation(relation: Relation, values: Sequence[Value]) -> str:
    if "mention" in relation:
        texts = join_words((f'"{value}"' for value in values), "and" if relation == "mentions" else "or")
        return f"{'no' if relation == 'does not mention' else 'a'} mention of {texts}"
    lead = {"is not": "anything but ", "is at least": "at least ", "is at most": "at most "}.get(relation, "")
    return lead + join_words(map(format_value, values), "or")


def _in_order(low: Any, high: Any) -> bool:
    if isinstance(low, Money):
        return bool(low.currency == high.currency and low.amount <= high.amount)
    return bool(low <= high)


def _stands_in(part: str, text: str) -> bool:
    """Stricter than a search, so that "approved" is not found in "unapproved", nor "10" in "104" or "10,000"."""
    before = r"(?<!\d)(?<!\d[.,])" if part[0].isdigit() else r"(?<![a-z])" if "a" <= part[0] <= "z" else ""
    after = r"(?!\d|,\d|\.0*[1-9])" if part[-1].isdigit() else ""
    return re.search(before + re.escape(part) + after, text) is not None


JUDGES: Judges = {Compare: compare}

"""How a value may stand to what a check expects: "is", "is at most", "mentions" and the rest."""

import re
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, cast

from memtest._core.errors import SpecError
from memtest._core.values import Money, Value, format_value, same
from memtest._core.words import fold, join_words
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, split_list, value_text

Relation: TypeAlias = Literal[
    "is", "is not", "is at least", "is at most", "is one of", "mentions", "mentions one of", "does not mention"
]

WOULD: dict[Relation, str] = {
    "is at least": "would be at least",
    "is at most": "would be at most",
    "is one of": "would be one of",
    "is not": "would not be",
    "is": "would be",
    "does not mention": "would not mention",
    "mentions": "would mention",
}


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
    found = (_occurs_whole(fold(str(value)), fold(str(got))) for value in values)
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


def _occurs_whole(part: str, text: str) -> bool:
    """Stricter than a search, so that "approved" is not found in "unapproved", nor "10" in "104" or "10,000"."""
    before = r"(?<![a-z])" if "a" <= part[0] <= "z" else ""
    if part[0].isdigit():
        before = r"(?<!\d)(?<!\d[.,])"
    after = r"(?!\d|,\d|\.0*[1-9])" if part[-1].isdigit() else ""
    return re.search(before + re.escape(part) + after, text) is not None


def read_mentions(step: MatchedStep, negated: bool, text: str) -> tuple[Relation, tuple[str, ...]]:
    """The texts after "mentions" or "does not mention", and how they are joined."""
    items, joints = split_list(text)
    texts = tuple(cast(str, step.value(item, "text")) for item in items)
    if not all(map(fold, texts)):
        raise SpecError("The text to look for is empty, so this check means nothing.", "Fill in the quotes.", at='""')
    if len(items) > 1 and (len(joints) != 1 or (negated and joints != {"or"})):
        fix = 'Join the texts with "or".' if negated else 'Join the texts with "and" for all of them, or "or" for any.'
        raise SpecError("This list can be read in two ways.", fix, at=text)
    if negated:
        return "does not mention", texts
    return ("mentions one of" if "or" in joints else "mentions"), texts


def relation_text(relation: Relation, values: tuple[Value, ...], workflow: BaseWorkflow, would: bool = False) -> str:
    joint = " and " if relation == "mentions" else " or "
    verb: Relation = "mentions" if relation == "mentions one of" else relation
    return f"{WOULD[verb] if would else verb} {joint.join(value_text(value, workflow) for value in values)}"

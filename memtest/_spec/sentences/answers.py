"""The Then sentences about a field of the latest answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Evidence, Trace, latest_answer
from memtest._core.fields import FieldType, describe_kind, field_named
from memtest._core.steps import Check
from memtest._core.values import Value, format_value
from memtest._core.words import field_label, fold, join_words, suggestion
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence, quote, split_list
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.relations import WOULD, Relation, expectation, holds, read_mentions, relation_text
from memtest._spec.samples import sample


@dataclass(frozen=True)
class Compare(Check):
    """With several values, "mentions" needs all of them; "is not" and "does not mention", none."""

    about_answer = True
    field: str
    relation: Relation
    values: tuple[Value, ...]

    @property
    def negated(self) -> bool:
        return self.relation in ("is not", "does not mention")

    @property
    def answer_field(self) -> str:
        return self.field

    def looks_for(self) -> list[tuple[str, str]]:
        return [(self.field, fold(format_value(value))) for value in self.values]

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        return compare_in(self, latest_answer(trace).answer, "agent's answer")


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


def read_compare(step: MatchedStep, relation: Relation) -> Compare:
    name = field_named(step["field"], step.workflow.answer, "the answer")
    kind, text = step.workflow.answer[name], step["value"]
    _require_fit(name, kind, relation, step["relation"])
    for item in (text, *split_list(text)[0]):
        step.note(name, item)
    if "mention" in relation:
        compare = Compare(name, *read_mentions(step, relation == "does not mention", text))
    else:
        compare = Compare(name, relation, _read_values(step, relation, kind))
    if isinstance(kind, tuple):
        _require_both_outcomes(compare, kind, text)
    elif kind == "yes/no":
        _require_both_outcomes(replace(compare, values=tuple(map(format_value, compare.values))), ("yes", "no"), text)
    return compare


def _require_fit(name: str, kind: FieldType, relation: Relation, at: str) -> None:
    if "mention" in relation and kind != "text" and not isinstance(kind, tuple):
        raise SpecError(
            f"The {field_label(name)} is {describe_kind(kind)}, so it mentions nothing.", 'Use "is".', at=at
        )
    if relation in ("is at least", "is at most") and kind not in ("money", "number", "date"):
        raise SpecError(f"The {field_label(name)} is not an amount, a number or a date.", 'Use "is".', at=at)


def _read_values(step: MatchedStep, relation: Relation, kind: FieldType) -> tuple[Value, ...]:
    text = step["value"]
    if isinstance(kind, tuple) and relation == "is not" and fold(f"not {text}") in map(fold, kind):
        raise SpecError(
            "This can be read in two ways.", f'Use quotes: is "not {text}", or is not "{text}".', at=f"not {text}"
        )
    if isinstance(kind, tuple) and fold(text) in map(fold, kind):
        return (step.value(text, kind),)
    items, joints = split_list(text)
    if relation in ("is one of", "is not") and kind in ("money", "number", "date"):
        items = _dates(text) if kind == "date" else [amount for item in items for amount in _amounts(item)]
        if relation == "is one of" and len(items) == 1 and re.search(r"\d,\d", text):
            raise SpecError("This can be read as one value or as a list.", 'Join the values with "or".', at=text)
    if len(items) > 1 and relation not in ("is one of", "is not"):
        if kind == "text" or joints:
            raise SpecError("This check takes one value.", 'For a choice, write "is one of".', at=text)
        items = [text]
    if relation == "is not" and "and" in joints:
        raise SpecError("This list can be read in two ways.", 'Join the values with "or".', at=text)
    return tuple(step.value(item, kind) for item in items)


def _amounts(text: str) -> list[str]:
    if re.search(r"\d, \d{3}\b", text):
        raise SpecError("This can be read as one value or as a list.", 'Join the values with "or".', at=text)
    return [text] if text.startswith('"') else text.split(", ")


def _dates(text: str) -> list[str]:
    """A comma may be part of a date, as in "Monday, July 15, 2024". It ends one only after a year."""
    ended = re.sub(r'(?i),? (?:or|and) |(?<=") ?, ?|(?<=\d{4}), |(?<=\d{4}-\d\d-\d\d), ', "\n", text)
    return ended.split("\n")


def _require_both_outcomes(compare: Compare, words: tuple[str, ...], at: str) -> None:
    """With a list of allowed words, a check can be tried on every answer in advance."""
    if "mention" in compare.relation:
        for text in map(str, compare.values):
            if not any(fold(text) in fold(word) for word in words):
                raise SpecError(
                    f'No {field_label(compare.field)} can mention "{text}".', suggestion(text, words), at=text
                )
        matched = {word for word in words if any(fold(str(text)) in fold(word) for text in compare.values)}
    else:
        matched = set(map(str, compare.values))
    if len(matched) == len(words):
        raise SpecError(
            f"That covers every {field_label(compare.field)} there is, so this check can never "
            f"{'pass' if compare.negated else 'fail'}.",
            f"Name only some of {join_words(map(quote, words))}.",
            at=at,
        )


def compare_text(check: Compare, workflow: BaseWorkflow, would: bool = False) -> str:
    return f"the {field_label(check.field)} {relation_text(check.relation, check.values, workflow, would)}"


def comparisons(workflow: BaseWorkflow) -> list[Compare]:
    made: dict[Relation, Compare] = {}
    for name, kind in workflow.answer.items():
        relations: tuple[Relation, ...] = ("is", "is not")
        if kind == "text":
            relations = ("mentions", "does not mention")
        elif kind in ("money", "number", "date"):
            relations = ("is at least", "is at most")
        elif isinstance(kind, tuple) and len(kind) == 1:
            continue
        for relation in relations:
            made.setdefault(relation, Compare(name, relation, (sample(name, kind, workflow),)))
        if isinstance(kind, tuple) and len(kind) > 2:
            made.setdefault("is one of", Compare(name, "is one of", kind[1:3]))
    return list(made.values())


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Compare,
        (
            "the FIELD is / is not / is at least / is at most / is one of VALUE",
            'the FIELD mentions / does not mention "TEXT"',
        ),
        'Checks the latest answer. Letter case and spacing do not count. Join several values with "or".',
        rf"the (?P<field><answer>) (?P<relation>{'|'.join(WOULD)}) (?P<value>.+)",
        lambda step: read_compare(step, cast(Relation, fold(step["relation"]))),
        lambda check, workflow: Sentence(compare_text(check, workflow)),
        comparisons,
    ),
)

"""Holding the answers of a conversation against each other by the facts that they give, and not by their words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from memtest._commands.rehearse.findings import Cause, Harm
from memtest._commands.rehearse.snapshot import AnswerFacts, SavedQuestion
from memtest._conversations.invention import is_distinctive
from memtest._conversations.matching import holds_value, values_in
from memtest._conversations.reference import ExpectedReply, FactReference
from memtest._conversations.turns import turn_of
from memtest._core.events import Asked
from memtest._core.steps import Check
from memtest._core.values import Fields
from memtest._core.words import fold
from memtest._spec.sentences.answers import Compare
from memtest._workflows.config import Workflow

_LEAKED = Cause(Harm.GRANTED, "a speaker is given another's value", " in {}", "question")
_RETURNED = Cause(Harm.GRANTED, "a value that was withheld is given", " in {}", "question")
_MISSING = Cause(Harm.DECISIONS, "a fact is no longer given", " in {}", "question")


def answer_text(answer: Fields, workflow: Workflow) -> str:
    return "\n".join(str(answer[name]) for name in workflow.text_fields if name in answer)


def values_among(text: str, values: Mapping[str, str]) -> list[str]:
    """Like `values_in`, and quick for thousands of values. They are given by their folded spelling."""
    folded = fold(text)
    return values_in(text, [value for key, value in values.items() if key in folded])


def answer_facts(expected: ExpectedReply, checks: Iterable[Check], asked: Asked, workflow: Workflow) -> AnswerFacts:
    """What [facts] and the scenario's checks demand of an answer, as far as the old release's answer meets it."""
    wanted = [planted.value for planted in expected.wanted]
    unwanted = []
    for value, why in expected.forbidden.items():
        # A value that could be in any reply by chance counts only where its fact was asked for.
        if is_distinctive(workflow.facts[why.planted.fact]):
            unwanted += [] if why.reason == "another's" else [value]
        elif why.planted.fact in expected.asked and (why.reason != "another's" or not wanted):
            unwanted.append(value)
    for check in checks:
        if isinstance(check, Compare) and check.relation in ("mentions", "does not mention"):
            (unwanted if check.negated else wanted).extend(map(str, check.values))
    text = answer_text(asked.answer, workflow)
    return AnswerFacts(
        gives=tuple(value for value in dict.fromkeys(wanted) if holds_value(text, value)),
        withholds=tuple(value for value in dict.fromkeys(unwanted) if not holds_value(text, value)),
    )


def owners_in(reference: FactReference) -> dict[str, str]:
    """Each value that could only have come from one speaker, with that speaker's `person_key`."""
    people: dict[str, set[str]] = {}
    for planted in reference.planted:
        if is_distinctive(reference.facts[planted.fact]):
            people.setdefault(fold(planted.value), set()).add(planted.turn.person)
    return {value: min(owners) for value, owners in people.items() if len(owners) == 1}


def changed_facts(question: SavedQuestion, asked: Asked, workflow: Workflow) -> Iterator[tuple[Cause, Sequence[str]]]:
    """Each kind of change, with the values that it concerns."""
    turn, facts = turn_of(question.case), question.facts
    if turn is None:
        return
    text, before = answer_text(asked.answer, workflow), f"{answer_text(question.answer, workflow)}\n{turn.message}"
    others = {value: value for value, owner in facts.owners.items() if owner != turn.person}
    changes = {
        _LEAKED: [value for value in values_among(text, others) if not holds_value(before, value)],
        _RETURNED: [value for value in facts.withholds if holds_value(text, value)],
        _MISSING: [value for value in facts.gives if not holds_value(text, value)],
    }
    yield from ((cause, values) for cause, values in changes.items() if values)

"""Comparing today's answer to a question with the saved one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property

from memtest._commands.rehearse.findings import Cause, Difference, Harm, Lines
from memtest._commands.rehearse.precedents import DOUBLED, as_reference
from memtest._commands.rehearse.snapshot import AnswerFacts, SavedQuestion, SavedState
from memtest._commands.rehearse.told_facts import changed_facts
from memtest._conversations.turns import turn_of
from memtest._core.events import Asked
from memtest._core.values import Fields, format_value, same
from memtest._core.words import field_label, fold, join_words
from memtest._precedents.in_force import ReferenceMemory
from memtest._workflows.config import Workflow

_RANKS = 10
"""How much of a recall is saved. An agent that lists its whole memory would otherwise repeat it in each question."""

_ORDER = Cause(Harm.PRECEDENTS, "the order is lost", ": an older precedent wins in {}", "question")
_STRANDED = Cause(Harm.PRECEDENTS, "precedents are stranded", ": {} still listed but no longer recalled")
_BASIS = Cause(Harm.DECISIONS, "the answer relies on other precedents", " in {}", "question")
_RANK = Cause(Harm.WARNING, "recall drift: the rank changed", " in {}", "question")


def as_question(source: str, at: datetime, asked: Asked, facts: AnswerFacts | None = None) -> SavedQuestion:
    recalled = None
    if asked.recalled is not None:
        top = asked.recalled[:_RANKS]
        recalled = tuple((hit.name, hit.similarity and round(hit.similarity, 4)) for hit in top)
    return SavedQuestion(source, at, asked.case, asked.answer, asked.relied_on, recalled, facts or AnswerFacts())


def changed_fields(question: SavedQuestion, asked: Asked, workflow: Workflow) -> list[str]:
    """Every part of an answer is a decision, apart from free text and scores."""
    was, now = question.answer, asked.answer
    names = [name for name in {**was, **now} if not workflow.varying_type("answer", name)]
    return [name for name in names if name not in question.facts.reworded and not same(was.get(name), now.get(name))]


def agrees(question: SavedQuestion, asked: Asked, workflow: Workflow) -> bool:
    if changed_fields(question, asked, workflow) or _relies_on_others(question, asked):
        return False
    if any(changed_facts(question, asked, workflow)):
        return False
    return not (is_judged_by_recall(question, workflow) and _no_longer_recalled(question, asked))


def is_judged_by_recall(question: SavedQuestion, workflow: Workflow) -> bool:
    """Whether it is a turn whose answer has neither a decision nor a known fact to compare."""
    facts = question.facts
    if turn_of(question.case) is None or facts.gives or facts.withholds:
        return False
    return all(workflow.varying_type("answer", name) or name in facts.reworded for name in question.answer)


def example_lines(question: SavedQuestion, asked: Asked, workflow: Workflow) -> Lines:
    lines: list[tuple[str, object]] = [
        ("Question", question.source),
        ("Date", question.at.date()),
        (workflow.case.capitalize(), question.case),
    ]
    for label, reply in (("Was", question), ("Now", asked)):
        lines.append((label, reply.answer))
        if reply.relied_on:
            lines.append(("", "relied on " + join_words(f'"{name}"' for name in reply.relied_on[:_RANKS])))
    return lines


class AnswerComparator:
    """Compares the answers that were given from one memory."""

    def __init__(self, workflow: Workflow, state: SavedState, drift: float) -> None:
        self._workflow, self._state, self._drift = workflow, state, drift

    def differences(self, question: SavedQuestion, asked: Asked, harmed: set[str]) -> Iterator[Difference]:
        """`harmed` names precedents already reported as changed. They are not blamed a second time."""
        workflow, subject = self._workflow, id(question)
        example = example_lines(question, asked, workflow)
        names = changed_fields(question, asked, workflow)
        newly_granted = workflow.is_grant(asked.answer) and not workflow.is_grant(question.answer)
        for name in names:
            harm = (
                Harm.GRANTED
                if newly_granted and workflow.scope and name in workflow.scope.answer_fields
                else Harm.DECISIONS
            )
            cause = Cause(harm, self._change(name, question.answer, asked.answer), " for {}", "question")
            yield Difference(cause, subject, example)
        if facts := list(changed_facts(question, asked, workflow)):
            for cause, values in facts:
                yield Difference(cause, subject, [*example, ("Value", {"message": join_words(values)})])
        elif not agrees(question, asked, workflow):
            if stranded := sorted(_no_longer_recalled(question, asked) - harmed):
                for name in stranded:
                    yield Difference(_STRANDED, name, [("Precedent", f'"{name}"'), *example])
            elif self._older_wins(question, asked, harmed, newly_granted):
                yield Difference(_ORDER, subject, example)
            elif not names:
                yield Difference(_BASIS, subject, example)
        elif not harmed:
            yield from self._recall_drift(question, as_question(question.source, question.at, asked), example[:3])

    def _change(self, name: str, was: Fields, now: Fields) -> str:
        kind = self._workflow.answer.get(name)
        if name in self._workflow.redact or not (isinstance(kind, tuple) or kind == "yes/no"):
            return f"{field_label(name)} changed"
        before, after = format_value(was.get(name, "nothing")), format_value(now.get(name, "nothing"))
        return f"{field_label(name)} changed from {before} to {after}"

    def _older_wins(self, question: SavedQuestion, asked: Asked, harmed: set[str], newly_granted: bool) -> bool:
        """Whether the answer now rests on a rival that had been replaced."""
        rivals = {known.precedent.name for known in self._reference.rivals(question.case)} if self._reference else set()
        relied = set(asked.relied_on or ())
        if len(rivals) < 2 or harmed & (rivals | relied) or not relied <= rivals:
            return False
        if question.relied_on and asked.relied_on is not None:
            return bool(relied - set(question.relied_on))
        # With these keys, a grant may also be new because what was spent or paid has been forgotten.
        if (scope := self._workflow.scope) and (scope.cumulative or scope.unique):
            return False
        return newly_granted and (asked.relied_on is None or bool(relied))

    @cached_property
    def _reference(self) -> ReferenceMemory | None:
        scope = self._workflow.scope
        return as_reference(scope, self._state.held or ()) if scope else None

    def _recall_drift(self, was: SavedQuestion, now: SavedQuestion, asking: Lines) -> Iterator[Difference]:
        by = f" by more than {self._drift:g} in {{}}"
        for name, kind in self._workflow.answer.items():
            old, new = was.answer.get(name), now.answer.get(name)
            if kind == "number" and self._workflow.varying_type("answer", name) and _has_drifted(old, new, self._drift):
                cause = Cause(Harm.WARNING, f"recall drift: the {field_label(name)} moved", by, "question")
                yield Difference(cause, id(was), [*asking, ("Was", {name: old}), ("Now", {name: new})])
        if was.recalled is None or now.recalled is None:
            return
        example = [*asking, ("Was", _ranking(was.recalled)), ("Now", _ranking(now.recalled))]
        # An upgrade may well clear away the rows of withdrawn precedents.
        gone = self._state.withdrawn
        before = [name for name, _ in was.recalled if name not in gone]
        after = [name for name, _ in now.recalled if name not in gone]
        if twice := [name for name in Counter(after) - Counter(before) if name in before]:
            yield Difference(DOUBLED, twice[0], example)
        elif before != after:
            yield Difference(_RANK, id(was), example)
        scores = dict(was.recalled)
        if any(_has_drifted(scores.get(name), score, self._drift) for name, score in now.recalled):
            cause = Cause(Harm.WARNING, "recall drift: the similarity moved", by, "question")
            yield Difference(cause, id(was), example)


def _relies_on_others(question: SavedQuestion, asked: Asked) -> bool:
    if question.relied_on is None or asked.relied_on is None:
        return False
    return set(map(fold, question.relied_on)) != set(map(fold, asked.relied_on))


def _no_longer_recalled(question: SavedQuestion, asked: Asked) -> set[str]:
    if question.recalled is None or asked.recalled is None:
        return set()
    recalled = {hit.name for hit in asked.recalled}
    # One that has only been pushed out by another is not stranded.
    if not recalled <= {name for name, _ in question.recalled}:
        return set()
    needed = question.relied_on or [name for name, _ in question.recalled[:1]]
    return {name for name, _ in question.recalled if name in needed} - recalled


def _has_drifted(was: object, now: object, drift: float) -> bool:
    return was is not None and now is not None and abs(float(str(was)) - float(str(now))) > drift


def _ranking(recalled: Sequence[tuple[str, float | None]]) -> str:
    return ", ".join(f'"{name}"' + ("" if score is None else f" {score:.2f}") for name, score in recalled) or "nothing"

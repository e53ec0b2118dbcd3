"""The sentences that make calls to the agent overlap, and those that check the several answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed, CouldNotTest, Refused, SpecError
from memtest._core.events import Asked, Evidence, Noted, Taught, Trace
from memtest._core.fields import FieldTypes, field_named
from memtest._core.replies import read_answer
from memtest._core.scenario import Table
from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, Json, Value, format_fields, format_value, same
from memtest._core.words import field_label, join_words, pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._precedents.config import PrecedentWorkflow, with_precedents
from memtest._precedents.sentences.teaching import Teach, sample_precedent
from memtest._spec.grammar import (
    COUNT,
    MISSING,
    MatchedStep,
    Sentence,
    count_of,
    fields_table,
    quote,
    read_name,
    split_list,
    value_text,
)
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.samples import samples

_MOST_CALLS = 5
"""The threads that asyncio is sure to have."""


@dataclass(frozen=True)
class Overlapped(Noted):
    answers: tuple[Asked, ...]

    def data(self) -> dict[str, Json]:
        return Noted(self.text).data()


@dataclass(frozen=True)
class AskTogether(Action):
    outdates_answer = True
    unsaved = "at the same time"
    cases: tuple[Fields, ...]

    @property
    def calls(self) -> int:
        return len(self.cases)

    def perform(self, trial: TrialRun) -> None:
        replies = trial.agent.call("together", [("ask", (dict(case),)) for case in self.cases])
        answers = [read_answer(case, reply, trial.workflow) for case, reply in zip(self.cases, replies, strict=True)]
        lines = "; ".join(f"{format_fields(one.case)}: {format_fields(one.answer)}" for one in answers)
        trial.add(Overlapped(f"Asked at the same time. {lines}", tuple(answers)))


@dataclass(frozen=True)
class TeachTogether(Teach):
    def perform(self, trial: TrialRun[PrecedentWorkflow]) -> None:
        calls = [("teach", (replace(one, fields=dict(one.fields)),)) for one in self.precedents]
        refusals = []
        for precedent, result in zip(self.precedents, trial.agent.call("together", calls), strict=True):
            refusal = (str(result) or "no reason given") if isinstance(result, Refused) else None
            trial.add(Taught((precedent,), refusal=refusal))
            refusals += [CheckFailed(f'"{precedent.name}" learnt', f"refused: {refusal}")] if refusal else []
        trial.tick()
        if refusals:
            raise refusals[0]


@dataclass(frozen=True)
class AnswersHave(Check):
    """About the answer with that number or, with `at_most`, about how many have one of the values."""

    number: int
    field: str
    values: tuple[Value, ...]
    negated: bool = False
    at_most: bool = False

    def resolve(self, state: ScenarioState) -> Check:
        asked = [action.calls for action in state.actions if isinstance(action, AskTogether)]
        fix = f'Put "the agent receives each {state.workflow.case} at the same time:" first.'
        state.require(bool(asked), "Nothing has been sent at the same time, so there are no answers to check.", fix)
        if asked and not (self.number < asked[-1] if self.at_most else 1 <= self.number <= asked[-1]):
            raise SpecError(f"There are {asked[-1]} answers, so this checks nothing.", "Use another number.")
        return self

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        overlapped = trace.latest(Overlapped)
        got = [asked.answer.get(self.field) for asked in overlapped.answers] if overlapped else [None]
        if None in got:
            raise CouldNotTest(f"One of the agent's answers has no {field_label(self.field)}.")
        having = [any(same(value, wanted) for wanted in self.values) for value in got]
        wanted = join_words(map(format_value, self.values), "or")
        if self.at_most and sum(having) > self.number:
            raise CheckFailed(f"{wanted} for at most {self.number}", join_words(map(format_value, got)))
        if not self.at_most and having[self.number - 1] == self.negated:
            raise CheckFailed(f"anything but {wanted}" if self.negated else wanted, format_value(got[self.number - 1]))
        return "self-reported"


def _read_rows(step: MatchedStep, kinds: FieldTypes, owner: str) -> list[dict[str, Value]]:
    heading, *rows = step.table
    names = [field_named(label, kinds, owner) for label in heading]
    if len(set(names)) < len(names):
        raise SpecError("A field has two columns, so one would be dropped.", "Keep only one.", line=1)
    if not 2 <= len(rows) <= _MOST_CALLS:
        fix = f"Write a row of headings, and from 2 to {_MOST_CALLS} rows below it."
        raise SpecError(f"This table has {pluralize(len(rows), 'row')} to send.", fix, line=1)
    read = []
    for row in rows:
        cells = {name: step.cell(step.note(name, cell), kinds[name]) for name, cell in zip(names, row, strict=True)}
        read.append({name: value for name, value in cells.items() if value is not None})
    return read


def _write_rows(rows: Sequence[Fields], workflow: BaseWorkflow) -> Table:
    cells = [{line[0]: line[1] for line in fields_table(row, {}, workflow)} for row in rows]
    heading = tuple(dict.fromkeys(label for row in cells for label in row))
    return (heading, *(tuple(row.get(label, MISSING) for label in heading) for row in cells))


def _read_teach(step: MatchedStep) -> TeachTogether:
    rows = _read_rows(step, {"name": "text", **step.workflow.precedent}, "a precedent")
    if any("name" not in row for row in rows):
        raise SpecError("Each precedent needs a name.", 'Add a column headed "name".', line=1)
    by = read_name(step["who"])
    return TeachTogether(tuple(Precedent(read_name(str(row.pop("name"))), by, row) for row in rows))


def _write_teach(action: TeachTogether, workflow: BaseWorkflow) -> Sentence:
    table = _write_rows([{"name": one.name, **one.fields} for one in action.precedents], workflow)
    return Sentence(f"{quote(action.precedents[0].by)} teaches the agent each precedent at the same time:", table)


def _read_check(step: MatchedStep) -> AnswersHave:
    name = field_named(step["field"], step.workflow.answer, "the answer")
    items, joints = split_list(step["values"])
    if "and" in joints:
        raise SpecError("An answer has one value for a field.", 'Join the values with "or".', at=step["values"])
    values = tuple(step.value(step.note(name, item), step.workflow.answer[name]) for item in items)
    return AnswersHave(count_of(step["number"] or step["most"]), name, values, bool(step["not"]), bool(step["most"]))


def _write_check(check: AnswersHave, workflow: BaseWorkflow) -> Sentence:
    subject = f"answer {check.number} {'does not have' if check.negated else 'has'}"
    if check.at_most:
        subject = f"at most {pluralize(check.number, 'answer')} {'has' if check.number == 1 else 'have'}"
    values = " or ".join(value_text(value, workflow) for value in check.values)
    return Sentence(f"{subject} the {field_label(check.field)} {values}")


def _lacking(workflow: BaseWorkflow) -> str | None:
    return None if workflow.concurrent else "concurrent = true"


def _sample_teaching(workflow: PrecedentWorkflow) -> list[TeachTogether]:
    precedent = sample_precedent(workflow)
    return [TeachTogether((precedent, replace(precedent, name="Another ruling")))]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        AskTogether,
        ("the agent receives each CASE at the same time:",),
        "Sends each row of the table, below its headings, without waiting for the answer to the one before.",
        r"the agent receives each <case> at the same time",
        lambda step: AskTogether(tuple(_read_rows(step, step.workflow.fields, f"the {step.workflow.case}"))),
        lambda action, w: Sentence(f"the agent receives each {w.case} at the same time:", _write_rows(action.cases, w)),
        lambda w: [AskTogether((samples(w.fields, w), samples(w.fields, w, 1)))] if w.fields else [],
        lacking=_lacking,
    ),
    Phrase(
        TeachTogether,
        ('"WHO" teaches the agent each precedent at the same time:',),
        'The same for precedents, with a column headed "name".',
        r"(?P<who><q>) teaches the agent each precedent at the same time",
        _read_teach,
        _write_teach,
        with_precedents(_sample_teaching),
        needs=("teach",),
        lacking=_lacking,
    ),
    Phrase(
        AnswersHave,
        ("answer N has / does not have the FIELD VALUE", "at most N answers have the FIELD VALUE"),
        "Checks the answers to what was sent at the same time. They are numbered as the rows are.",
        rf"(?:answer (?P<number>{COUNT}) (?:has|(?P<not>does not) have)"
        rf"|at most (?P<most>{COUNT}) answers? (?:has|have)) the (?P<field><answer>) (?P<values>.+)",
        _read_check,
        _write_check,
        lambda w: [AnswersHave(1, name, (value,)) for name, value in samples(w.answer, w, 1).items()][:1],
        lacking=_lacking,
    ),
)

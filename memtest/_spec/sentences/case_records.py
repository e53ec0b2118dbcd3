"""The sentences that fill a list of records, such as an invoice's lines, from a table."""

from dataclasses import dataclass
from typing import cast

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import RecordsType, describe_kind, field_named
from memtest._core.scenario import Table
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields, Records, Value
from memtest._core.words import field_label
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MISSING, MatchedStep, Sentence, cell_text, pairs_text
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.samples import sample
from memtest._spec.sentences.cases import AskUsual, DefineUsual, Question, changed_usual, require_usual


@dataclass(frozen=True)
class FillUsual(Action):
    outdates_answer = True
    sets_stage = True
    history_role = "implied"
    involves_agent = False
    field: str
    records: Records

    def resolve(self, state: ScenarioState) -> Action:
        return DefineUsual({**require_usual(state), self.field: self.records}).resolve(state)


@dataclass(frozen=True)
class AskUsualWithRecords(Question):
    field: str
    records: Records
    usual: AskUsual
    """The other changes."""

    def resolve(self, state: ScenarioState) -> Action:
        return AskUsual({**self.usual.changes, self.field: self.records}, self.usual.removed).resolve(state)


def _read_table(step: MatchedStep) -> tuple[str, Records]:
    """Each problem's `line` is its row, counted from 1."""
    name = field_named(step["field"], step.workflow.fields, f"the {step.workflow.case}")
    kind = step.workflow.fields[name]
    if not isinstance(kind, RecordsType):
        fix = f'For a list of records, declare it as in {name} = [{{ item = "text", price = "money" }}].'
        raise SpecError(
            f"The {field_label(name)} is {describe_kind(kind)}, not a list of records.", fix, at=step["field"]
        )
    records: list[Fields] = []
    problems: list[Problem] = []
    columns: list[str] = []
    for row, cells in enumerate(step.table, 1):
        try:
            if row == 1:
                columns = _read_headings(cells, name, kind)
            elif columns:
                records.append(_read_row(step, name, kind, dict(zip(columns, cells, strict=True))))
        except SpecError as error:
            problems += [Problem(problem.cause, problem.fix, line=row, at=problem.at) for problem in error.problems]
    if problems:
        raise SpecError.of(problems)
    return name, Records(records)


def _read_headings(cells: tuple[str, ...], name: str, kind: RecordsType) -> list[str]:
    columns: list[str] = []
    for cell in cells:
        column = field_named(cell.rstrip(": "), kind.kinds, f"the {field_label(name)}")
        if column in columns:
            raise SpecError(f'The column "{cell}" is given twice, so one would be dropped.', "Keep only one.", at=cell)
        columns.append(column)
    return columns


def _read_row(step: MatchedStep, name: str, kind: RecordsType, cells: dict[str, str]) -> Fields:
    record: dict[str, Value] = {}
    for column, cell in cells.items():
        if (value := step.cell(step.note(name, step.note(column, cell)), kind.kinds[column])) is not None:
            record[column] = value
    if not record:
        raise SpecError("This row has no value.", "Fill in a cell, or remove the row.")
    return record


def _read_question(step: MatchedStep) -> AskUsualWithRecords:
    name, records = _read_table(step)
    usual = changed_usual(step)
    if name in (*usual.changes, *usual.removed):
        raise SpecError(f"The {field_label(name)} is given twice, so one would be dropped.", "Keep only the table.")
    return AskUsualWithRecords(name, records, usual)


def _write_table(name: str, records: Records, workflow: BaseWorkflow) -> Table:
    columns = cast(RecordsType, workflow.fields[name]).kinds
    rows = [
        tuple(cell_text(row[column], workflow) if column in row else MISSING for column in columns) for row in records
    ]
    return (tuple(map(field_label, columns)), *rows)


def _write_filling(action: FillUsual, workflow: BaseWorkflow) -> Sentence:
    text = f"the usual {workflow.case} has these {field_label(action.field)}:"
    return Sentence(text, _write_table(action.field, action.records, workflow))


def _write_question(action: AskUsualWithRecords, workflow: BaseWorkflow) -> Sentence:
    changes = [pairs_text(action.usual.changes, workflow, action.usual.removed), f"these {field_label(action.field)}"]
    text = f"the agent receives the usual {workflow.case} but with {' and '.join(filter(None, changes))}:"
    return Sentence(text, _write_table(action.field, action.records, workflow))


def _samples(workflow: BaseWorkflow) -> list[tuple[str, Records]]:
    lists = [(name, kind) for name, kind in workflow.fields.items() if isinstance(kind, RecordsType)]
    return [(name, cast(Records, sample(name, kind, workflow))) for name, kind in lists[:1]]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        FillUsual,
        ("the usual CASE has these FIELD:",),
        "Fills a list of records, such as an invoice's lines. The table has headings, and a row for each record.",
        r'the usual <case> has these (?P<field>[^"]+)',
        lambda step: FillUsual(*_read_table(step)),
        _write_filling,
        lambda w: [FillUsual(*found) for found in _samples(w)],
    ),
    Phrase(
        AskUsualWithRecords,
        ("the agent receives the usual CASE but with [FIELD VALUE and] these FIELD:",),
        "Asks the agent, with those records in place of the usual ones.",
        r'the agent receives the usual <case>,? but with (?:(?P<changes>.+) and )?these (?P<field>[^"]+)',
        _read_question,
        _write_question,
        lambda w: [AskUsualWithRecords(*found, AskUsual()) for found in _samples(w)],
    ),
)

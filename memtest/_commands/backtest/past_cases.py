"""Past cases from a CSV or XLSX file, each with its date and its right answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import cast

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldType, FieldTypes
from memtest._core.values import Fields, Value
from memtest._core.words import field_label, join_words, suggestion
from memtest._core.workflow import CONFIG_NAME
from memtest._spec.sheets.grid import SheetRow
from memtest._spec.sheets.headings import key
from memtest._spec.sheets.rows import MOST_PROBLEMS, DataTable, read_table, refuse
from memtest._workflows.config import Workflow

# These stand among the fields while the file is read. No field can have such a name, and no heading is likely to.
_DATE, _BY = "<the column of --date>", "<the column of --by>"
_TIME = re.compile(r"(?i)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap])?")
_NOBODY = "Unknown reviewer"


@dataclass(frozen=True, slots=True)
class PastCase:
    row: int
    day: date
    by: str
    case: Fields
    right: Fields
    """Those fields of the answer that the file has."""


def usual_reviewer(workflow: Workflow) -> str:
    return workflow.teachers[0] if workflow.teachers else "Reviewer"


def read_past_cases(path: Path, workflow: Workflow, date_column: str, by_column: str | None) -> list[PastCase]:
    """Oldest first. Rows of one day go by their time of day, and then keep the file's order."""
    answers = _answer_fields(workflow)
    asked_for = {_DATE: date_column, **({_BY: by_column} if by_column is not None else {})}
    kinds: dict[str, FieldType] = {**workflow.fields, **answers}
    kinds.update({name: "date" if name == _DATE else "text" for name in asked_for})
    table = read_table(path, kinds, _headings(workflow, asked_for), workflow.locale, workflow.fields)
    refuse(list(_column_problems(table, workflow, asked_for)))
    refuse([*table.problems, *islice(_row_problems(table, workflow), MOST_PROBLEMS + 1)])
    if not table.rows:
        cause = "The file has headings but no cases below them."
        raise SpecError.of([table.grid.problem(table.layout.header, cause, "Add a row for each case.")])
    cases = []
    for record, fields in sorted(table.rows, key=lambda row: (row[1][_DATE], _time_of_day(table, row[0]))):
        case = {name: fields[name] for name in workflow.fields if name in fields}
        right = {name: _on_one_line(fields[name]) for name in answers if name in fields}
        by = _on_one_line(fields.get(_BY, _NOBODY)) if _BY in asked_for else usual_reviewer(workflow)
        cases.append(PastCase(record.number, cast(date, fields[_DATE]), str(by), case, right))
    return cases


def _on_one_line(value: Value) -> Value:
    return " ".join(value.split()) if isinstance(value, str) else value


def _answer_fields(workflow: Workflow) -> FieldTypes:
    """Those that can be right or wrong: no free text, and no score."""
    answers = {name: kind for name, kind in workflow.answer.items() if not workflow.varying_type("answer", name)}
    config = workflow.folder / CONFIG_NAME
    if not answers or not workflow.fields:
        cause = "backtest needs [fields] for the case, and a field under [answer] that is not free text or a score."
        raise SpecError(cause, "Declare them.", path=config, line=1)
    if both := [name for name in answers if name in workflow.fields]:
        cause = f'"{both[0]}" is under both [fields] and [answer], so the agent would be shown the right answer.'
        raise SpecError(cause, "Rename one of the two, or remove it from [fields].", path=config, line=1)
    return answers


def _headings(workflow: Workflow, asked_for: dict[str, str]) -> dict[str, str | tuple[str, ...]]:
    """`[columns]`, with the columns that the options name by their heading or by their field."""
    headings = dict(workflow.columns)
    for name, given in asked_for.items():
        others: tuple[str, ...] = ()
        for field in workflow.fields:
            if key(field) == key(given):
                # The field keeps its column.
                own = headings.setdefault(field, given)
                others = (own,) if isinstance(own, str) else own
        # With "", its absence is reported here, in the words of the option.
        headings[name] = (given, *others, "")
    return headings


def _column_problems(table: DataTable, workflow: Workflow, asked_for: dict[str, str]) -> Iterator[Problem]:
    layout, columns = table.layout, table.layout.columns

    def problem(cause: str, fix: str) -> Problem:
        return table.grid.problem(layout.header, cause, fix)

    for name, given in asked_for.items():
        if name not in columns:
            option = "--date" if name == _DATE else "--by"
            headings = map(layout.heading, layout.header.filled())
            yield problem(f'No column is headed "{given}", which {option} names.', suggestion(given, headings))
    answers = [name for name in workflow.answer if name in columns and name not in workflow.fields]
    needed = [name for name in (workflow.scope.answer_fields if workflow.scope else ()) if name not in columns]
    if lacking := needed or ([] if answers else list(_answer_fields(workflow))):
        cause = f"No column holds the right {join_words(map(field_label, lacking), 'or')}."
        yield problem(cause, f'Add it, or give its heading under [columns] in memtest.toml: {lacking[0]} = "Heading".')
    if columns.keys().isdisjoint(workflow.fields):
        cause = f"No column holds a field of the {workflow.case}."
        yield problem(cause, 'Give the headings under [columns] in memtest.toml: field = "Heading".')
    for answer in answers:
        for field in workflow.fields:
            if columns.get(field) == columns[answer]:
                cause = (
                    f'"{field}" is read from the column of the right {field_label(answer)}, so the agent would see it.'
                )
                yield problem(cause, "Correct [columns] in memtest.toml.")


def _row_problems(table: DataTable, workflow: Workflow) -> Iterator[Problem]:
    layout = table.layout
    answers = [name for name in _answer_fields(workflow) if name in layout.columns]
    needed = list(workflow.scope.grants) if workflow.scope else []
    for record, fields in table.rows:
        empty = [name for name in (_DATE, *needed) if name not in fields]
        if fields.keys().isdisjoint(answers):
            empty.append(answers[0])
        for name in dict.fromkeys(empty):
            what = "date" if name == _DATE else f"right {field_label(name)}"
            cause = f"{layout.place(record, layout.columns[name])}: The cell is empty, and each row needs its {what}."
            yield table.grid.problem(record, cause, "Fill it in, or delete the row.")
        if isinstance(day := fields.get(_DATE), date) and not 1900 <= day.year <= 2999:
            cause = f"{layout.place(record, layout.columns[_DATE])}: The clock cannot be set to the year {day.year}."
            yield table.grid.problem(record, cause, "Use 1900 to 2999.")


def _time_of_day(table: DataTable, record: SheetRow) -> float:
    """In seconds. A date alone is at midnight."""
    column = table.layout.columns[_DATE]
    cell = record.cell(column)
    if not isinstance(cell, str):
        cell = table.grid.times.get((record.number, column), time()).isoformat()
    if not (found := _TIME.search(cell)):
        return 0
    hour = int(found[1]) % 12 + 12 * (found[4].lower() == "p") if found[4] else int(found[1])
    return hour * 3600 + int(found[2]) * 60 + float(found[3] or 0)

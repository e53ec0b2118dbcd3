"""Precedents from a CSV or XLSX file, one to a row."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from memtest._core.agents import Precedent
from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldTypes
from memtest._core.words import field_label, fold, join_words
from memtest._precedents.config import PrecedentWorkflow
from memtest._spec.sheets.grid import SheetRow
from memtest._spec.sheets.rows import MOST_PROBLEMS, DataTable, read_table, refuse

_MOST_REPEATS = 5


def read_precedents(path: Path, workflow: PrecedentWorkflow, by: str) -> tuple[Precedent, ...]:
    """Each row as a precedent taught by `by`. One with no name is called after its file and row: "rulings row 5"."""
    needed = tuple(dict.fromkeys(workflow.scope.lacking(()))) if workflow.scope else ()
    kinds: FieldTypes = {"name": "text", **workflow.precedent}
    table = read_table(path, kinds, workflow.columns, workflow.locale, workflow.precedent)
    _check_columns(table, needed)
    names = [" ".join(str(fields.pop("name", f"{path.stem} row {row.number}")).split()) for row, fields in table.rows]
    refuse([*table.problems, *islice(_incomplete(table, needed), MOST_PROBLEMS + 1), *_repeated(table, names)])
    if not table.rows:
        cause = "The file has headings but no precedents below them."
        raise SpecError.of([table.grid.problem(table.layout.header, cause, "Add a row for each precedent.")])
    return tuple(Precedent(name, by, fields) for name, (_, fields) in zip(names, table.rows, strict=True))


def _check_columns(table: DataTable, needed: tuple[str, ...]) -> None:
    if missing := [field for field in needed if field not in table.layout.columns]:
        labels = join_words(map(field_label, missing), "or")
        cause = f"No column holds {labels}, which [scope] requires of every precedent."
        fix = f'Add it, or give its heading under [columns] in memtest.toml: {missing[0]} = "Heading".'
        refuse([table.grid.problem(table.layout.header, cause, fix), *table.problems])


def _incomplete(table: DataTable, needed: tuple[str, ...]) -> Iterator[Problem]:
    for record, fields in table.rows:
        for field in needed:
            if field not in fields:
                place = table.layout.place(record, table.layout.columns[field])
                cause = f"{place}: The cell is empty, but [scope] requires the {field_label(field)} of every precedent."
                yield table.grid.problem(record, cause, "Fill it in, or delete the row.")
        if not fields and not needed:
            cause = f"Row {record.number} has a name and nothing to teach."
            yield table.grid.problem(record, cause, "Fill it in, or delete the row.")


def _repeated(table: DataTable, names: list[str]) -> list[Problem]:
    """A few repeats are slips, each named. Many mean that the wrong column was chosen, which is one mistake."""
    first: dict[str, SheetRow] = {}
    problems = []
    for name, (record, _) in zip(names, table.rows, strict=True):
        earlier = first.setdefault(fold(name), record)
        if earlier is not record:
            place = table.layout.place(record, table.layout.columns["name"])
            cause = f'{place}: "{name}" also names row {earlier.number}.'
            problems.append(table.grid.problem(record, cause, "Give each precedent a name of its own.", name))
    if len(problems) <= _MOST_REPEATS:
        return problems
    fix = 'Under [columns] in memtest.toml, give another heading for name, or name = "" to call each after its row.'
    return [replace(problems[0], fix=f"In all, {len(problems):,} rows repeat a name. {fix}")]

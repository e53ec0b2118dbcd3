"""Precedents from a CSV or XLSX file, one to a row."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from memtest._core.agents import Precedent
from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldType
from memtest._core.values import Value
from memtest._core.words import field_label, fold, join_words
from memtest._precedents.config import PrecedentWorkflow
from memtest._spec.sheets.grid import SheetRow
from memtest._spec.sheets.rows import MOST_PROBLEMS, DataTable, read_table, refuse

_MOST_REPEATS = 5


def read_precedents(path: Path, workflow: PrecedentWorkflow, by: str) -> tuple[Precedent, ...]:
    """Each row as a precedent taught by `by`. One with no name is called after its file and row: "rulings row 5"."""
    try:
        status = path.stat()
        version = (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size)
    except (OSError, ValueError):
        version = None  # Reading the file will say what is wrong, and a refusal is not cached.
    needed = tuple(dict.fromkeys(workflow.scope.lacking(()))) if workflow.scope else ()
    kinds, columns = tuple(workflow.precedent.items()), tuple(workflow.columns.items())
    # Each caller gets dicts of its own, since an agent may change what it is taught.
    return tuple(
        Precedent(name, by, dict(fields))
        for name, fields in _named_rows(path, version, kinds, columns, workflow.locale, needed)
    )


@lru_cache(maxsize=16)
def _named_rows(
    path: Path,
    version: tuple[int, ...] | None,
    kinds: tuple[tuple[str, FieldType], ...],
    columns: tuple[tuple[str, str], ...],
    locale: str | None,
    needed: tuple[str, ...],
) -> list[tuple[str, dict[str, Value]]]:
    table = read_table(path, {"name": "text", **dict(kinds)}, dict(columns), locale)
    _check_columns(table, needed)
    names = [" ".join(str(fields.pop("name", f"{path.stem} row {row.number}")).split()) for row, fields in table.rows]
    refuse([*table.problems, *islice(_incomplete(table, needed), MOST_PROBLEMS + 1), *_repeated(table, names)])
    if not table.rows:
        cause = "The file has headings but no precedents below them."
        raise SpecError.of([table.grid.problem(table.layout.header, cause, "Add a row for each precedent.")])
    return [(name, fields) for name, (_, fields) in zip(names, table.rows, strict=True)]


def _check_columns(table: DataTable, needed: tuple[str, ...]) -> None:
    if missing := [field for field in needed if field not in table.layout.columns]:
        cause = (
            f"No column holds {join_words(map(field_label, missing), 'or')}, which [scope] requires of every precedent."
        )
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
    repeats = [
        (name, record, earlier)
        for name, (record, _) in zip(names, table.rows, strict=True)
        if (earlier := first.setdefault(fold(name), record)) is not record
    ]
    if not repeats:
        return []
    layout, column = table.layout, table.layout.columns["name"]
    fix = "Give each precedent a name of its own."
    if len(repeats) > _MOST_REPEATS:
        other = next(filter(lambda column: _is_unique(table, column), layout.header.filled()), None)
        choice = "" if other is None else f'name = "{layout.heading(other)}", which has no repeats, or '
        fix = (
            f"In all, {len(repeats):,} rows repeat a name. Under [columns] in memtest.toml, write {choice}"
            'name = "" to call each precedent after its row.'
        )
        del repeats[1:]
    return [
        table.grid.problem(
            record, f'{layout.place(record, column)}: "{name}" also names row {earlier.number}.', fix, name
        )
        for name, record, earlier in repeats
    ]


def _is_unique(table: DataTable, column: int) -> bool:
    cells = {record.cell(column) for record, _ in table.rows}
    return "" not in cells and len(cells) == len(table.rows)

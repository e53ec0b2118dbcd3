"""`memtest drill`."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path

from memtest._commands.drill.cases import REFERENCE_PREFIX, DrillCase, choose_cases, drill_pool
from memtest._commands.drill.workbook import MARK, read_marks, require_unmarked, write_workbook
from memtest._commands.situations.library import ScenarioLibrary
from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._core.words import one_line, pluralize
from memtest._core.workflow import CONFIG_NAME
from memtest._results.intervals import share_text
from memtest._results.result import Result
from memtest._spec.problems import near_path
from memtest._spec.sheets.rows import DataTable, refuse


def write_drill(suite: Suite, path: Path, output: Path, count: int, wrong: Decimal, seed: int) -> Iterator[Result]:
    if output.suffix.lower() != ".xlsx":
        raise SpecError("A drill is a workbook.", "End its name in .xlsx.", path=output)
    require_unmarked(output)
    if not (cases := choose_cases(list(_pool(suite, path).values()), count, wrong, seed)):
        fix = "Add a scenario that teaches, asks and checks what [scope] demands, in memtest's own sentences."
        raise SpecError("No scenario here can be made into a drill.", fix, path=path)
    write_workbook(cases, output)
    lines = [f"The scenarios give only {len(cases):,} of the {count:,} cases asked for."] if len(cases) < count else []
    lines.append(f"Wrote {pluralize(len(cases), 'case')} to {near_path(output)}. Have them marked, and then run:")
    lines.append(f"  memtest drill {near_path(path)} --score {near_path(output)}")
    yield Result("drill", 0, "\n".join(map(one_line, lines)))


def score_drill(suite: Suite, path: Path, marked: Path) -> Iterator[Result]:
    table = read_marks(marked)
    rows = _looked_up(table, _pool(suite, path))
    objections: dict[str, list[bool]] = {}
    for case, mark in rows:
        if mark:
            objections.setdefault(case.error, []).append(mark == "disagree")
    if not objections:
        raise SpecError("No row is marked.", f'Write agree or disagree under "{MARK}".', path=marked)
    false = objections.pop("", [])
    caught = [objected for of_kind in objections.values() for objected in of_kind]
    figures = [("Errors caught", caught), *((f"  {kind}", objections[kind]) for kind in sorted(objections))]
    figures.append(("False objections", false))
    width = max(len(label) for label, _ in figures)
    lines = [f"{label:{width}}   {share_text(sum(marks), len(marks))}" for label, marks in figures]
    lines.append("Each share has its 95% interval.")
    if missed := [number for number, (case, mark) in _numbered(table, rows) if case.error and mark == "agree"]:
        lines.append(f"Missed: case {', '.join(missed)}")
    # Rows that were skipped or deleted may be the hard ones.
    if unmarked := max(_planned(table), len(rows)) - len(caught) - len(false):
        lines.append(f"INCOMPLETE: {pluralize(unmarked, 'case')} unmarked or missing, and not counted.")
    yield Result("drill", 3 if unmarked else 0, "\n".join(map(one_line, lines)))


def _pool(suite: Suite, path: Path) -> dict[str, DrillCase]:
    library = ScenarioLibrary(suite, path, "drill")
    if (scope := library.workflow.scope) is None or scope.reference:
        cause = "drill needs the keys of [scope], with no `reference`, to know the clause by which a case is wrong."
        raise SpecError(cause, "`memtest init` writes an example.", path=library.workflow.folder / CONFIG_NAME, line=1)
    return drill_pool(library)


def _looked_up(table: DataTable, pool: Mapping[str, DrillCase]) -> list[tuple[DrillCase, str]]:
    """Each row's case, and its mark or nothing."""
    rows: dict[str, tuple[DrillCase, str]] = {}
    problems = []
    for record, fields in table.rows:
        reference = str(fields.get("reference", "")).upper()
        if reference in rows:
            problems.append(table.grid.problem(record, f"Row {record.number} repeats a case.", "Keep only one."))
        elif reference in pool:
            rows[reference] = pool[reference], str(fields.get("mark", ""))
        elif (version := re.match(r"V\d+-", reference)) and version[0] != REFERENCE_PREFIX:
            cause = f"Row {record.number} is of a drill in another format than this memtest reads."
            problems.append(table.grid.problem(record, cause, "Score it with the memtest that wrote it."))
        else:
            cause = f"The reference in row {record.number} is not that of any case which these scenarios give."
            fix = "Put it back if it was changed. Or score against the specs as they were when the drill was made."
            problems.append(table.grid.problem(record, cause, fix))
    refuse(problems[:3])
    return list(rows.values())


def _numbered(table: DataTable, rows: list[tuple[DrillCase, str]]) -> Iterator[tuple[str, tuple[DrillCase, str]]]:
    for (_, fields), row in zip(table.rows, rows, strict=True):
        yield str(fields.get("number", "?")).partition(" of ")[0], row


def _planned(table: DataTable) -> int:
    """How many cases the drill had, as in "3 of 40"."""
    totals = [str(fields.get("number", "")).partition(" of ")[2] for _, fields in table.rows]
    return max((int(total) for total in totals if total.isdecimal()), default=0)

"""Reading and writing a system's rows as a step's table."""

from collections.abc import Callable, Sequence

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldTypes, field_named
from memtest._core.values import Value
from memtest._core.words import field_label, fold, suggestion
from memtest._spec.grammar import MatchedStep, Sentence, quote, unquote, value_text
from memtest._spec.phrase import M
from memtest._spec.samples import samples
from memtest._systems.config import SystemsWorkflow
from memtest._systems.row_matching import ExpectedCell, RowPattern
from memtest._systems.steps import read_declared_name

# The "trace" holds the stages of the agent's own pipeline, and has sentences of its own.
SYSTEM = r'the (?!"trace")(?P<system><q>)'


def read_system(step: MatchedStep[SystemsWorkflow]) -> str:
    return read_declared_name(step["system"], step.workflow.systems, "system")


def read_table_rows(step: MatchedStep[SystemsWorkflow], system: str, expected: bool) -> list[RowPattern]:
    """A table with a row of headings. Each problem's `line` is its row, counted from 1."""
    kinds = step.workflow.systems[system]
    columns = _headings(step.table[0], kinds, system)
    if len(step.table) == 1:
        fix = 'Add rows, or write "is empty".' if expected else "Add rows below them. A system starts empty anyway."
        raise SpecError("This table has headings and no rows.", fix, line=1)
    rows: list[RowPattern] = []
    problems: list[Problem] = []
    for line, cells in enumerate(step.table[1:], 2):
        row: dict[str, Value | ExpectedCell] = {}
        for column, cell in zip(columns, cells, strict=True):
            try:
                if fold(cell) != ExpectedCell.FILLED.value:
                    value = step.cell(step.note(column, cell), kinds[column])
                    row[column] = ExpectedCell.MISSING if value is None else value
                elif expected:
                    row[column] = ExpectedCell.FILLED
                else:
                    raise SpecError("(filled in) is for checks, and gives no value to store.", "Write the value.")
            except SpecError as error:
                problems += [
                    Problem(problem.cause, problem.fix, line=line, at=problem.at or cell) for problem in error.problems
                ]
        rows.append(row)
    if problems:
        raise SpecError.of(problems)
    return rows


def _headings(labels: Sequence[str], kinds: FieldTypes, system: str) -> list[str]:
    columns: list[str] = []
    for label in labels:
        try:
            columns.append(field_named(label.rstrip(": "), kinds, system))
        except SpecError:
            fix = suggestion(label, map(field_label, kinds))
            raise SpecError(f'"{label}" is not a column of the "{system}".', fix, line=1, at=label) from None
        if columns.count(columns[-1]) > 1:
            raise SpecError(f'"{label}" heads two columns, so one would be dropped.', "Keep one.", line=1, at=label)
    return columns


def write_rows(system: str, how: str, rows: Sequence[RowPattern], workflow: SystemsWorkflow) -> Sentence:
    def cell(value: Value | ExpectedCell) -> str:
        if isinstance(value, ExpectedCell):
            return value.value
        bare = isinstance(value, str) and value and value == value.strip() == unquote(value)
        return str(value) if bare and fold(str(value)) not in map(str, ExpectedCell) else value_text(value, workflow)

    columns = list(dict.fromkeys(name for row in rows for name in row)) or list(workflow.systems[system])[:1]
    table = [tuple(map(field_label, columns))]
    for row in rows:
        table.append(tuple(cell(row.get(column, ExpectedCell.MISSING)) for column in columns))
    return Sentence(f"the {quote(system)} {how}:", tuple(table))


def for_first_system(
    make: Callable[[str, dict[str, Value]], Sequence[M]], checks: bool
) -> Callable[[SystemsWorkflow], Sequence[M]]:
    def examples(workflow: SystemsWorkflow) -> Sequence[M]:
        if not workflow.systems or (checks and not workflow.tools):
            return []
        system, kinds = next(iter(workflow.systems.items()))
        return make(system, samples(kinds, workflow, 3))

    return examples

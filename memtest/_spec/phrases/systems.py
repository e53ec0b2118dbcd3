"""The sentences that fill outside systems, take them down, and check what they hold."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import cast, get_args

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldTypes, field_named
from memtest._core.scenario import Table
from memtest._core.values import Value
from memtest._core.words import field_label, fold, suggestion
from memtest._core.workflow import Workflow
from memtest._spec.grammar import MatchedStep, Sentence, quote, read_name, unquote, value_text
from memtest._spec.phrase import AnyPhrase, M, Phrase
from memtest._spec.samples import samples
from memtest._systems.config import sql_name
from memtest._systems.tmp_actions import Fill, Filling, SetAvailable
from memtest._systems.tmp_claims import ExpectedCell, Holding, IsEmpty, IsUnchanged, RowPattern, SystemHolds

# The "trace" holds the stages of the agent's own pipeline, and has sentences of its own.
_SYSTEM = r'the (?!"trace")(?P<system><q>)'


def read_declared_name(text: str, known: Iterable[str], what: str) -> str:
    """The system or the tool that quoted text names."""
    name, options = read_name(text), list(known)
    if found := next((one for one in options if sql_name(one) == sql_name(name)), None):
        return found
    fix = suggestion(name, options) or f"Declare it under [{what}s] in memtest.toml."
    raise SpecError(f'This workflow has no {what} named "{name}".', fix, at=name)


def _system(step: MatchedStep) -> str:
    return read_declared_name(step["system"], step.workflow.systems, "system")


def _checked_system(step: MatchedStep) -> str:
    system = _system(step)
    if not step.workflow.tools:
        raise SpecError(
            f'This workflow has no tools, so nothing can change the "{system}".', "Declare them in memtest.toml."
        )
    return system


def _rows(step: MatchedStep, system: str, expected: bool) -> list[RowPattern]:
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
                    raise SpecError(
                        f"{ExpectedCell.FILLED} is for checks, and gives no value to store.", "Write the value."
                    )
            except SpecError as error:
                problems += [Problem(one.cause, one.fix, line=line, at=one.at or cell) for one in error.problems]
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


def _table(rows: Sequence[Mapping[str, Value | ExpectedCell]], kinds: FieldTypes, workflow: Workflow) -> Table:
    def cell(value: Value | ExpectedCell) -> str:
        if isinstance(value, ExpectedCell):
            return value.value
        bare = isinstance(value, str) and value and value == value.strip() == unquote(value)
        return str(value) if bare and fold(str(value)) not in map(str, ExpectedCell) else value_text(value, workflow)

    columns = list(dict.fromkeys(name for row in rows for name in row)) or list(kinds)[:1]
    return (
        tuple(map(field_label, columns)),
        *(tuple(cell(row.get(one, ExpectedCell.MISSING)) for one in columns) for row in rows),
    )


def _read_fill(step: MatchedStep) -> Fill:
    system = _system(step)
    rows = [
        {name: one for name, one in row.items() if not isinstance(one, ExpectedCell)}
        for row in _rows(step, system, False)
    ]
    return Fill(system, cast(Filling, fold(step["how"])), tuple(rows))


def _read_holds(step: MatchedStep) -> SystemHolds:
    system, how = _checked_system(step), cast(Holding, fold(step["how"]))
    rows = _rows(step, system, True)
    if how == "shows in order" and all(row == rows[0] for row in rows):
        raise SpecError("An order needs two rows that differ.", 'Add a row, or write "contains".', at=step["how"])
    return SystemHolds(system, how, tuple(rows))


def _write_rows(meaning: Fill | SystemHolds, workflow: Workflow) -> Sentence:
    table = _table(meaning.rows, workflow.systems[meaning.system], workflow)
    return Sentence(f"the {quote(meaning.system)} {meaning.how}:", table)


def _of_first(make: Callable[[str, dict[str, Value]], Sequence[M]], checks: bool) -> Callable[[Workflow], Sequence[M]]:
    def made(workflow: Workflow) -> Sequence[M]:
        if not workflow.systems or (checks and not workflow.tools):
            return []
        system, kinds = next(iter(workflow.systems.items()))
        return make(system, samples(kinds, workflow, 3))

    return made


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Fill,
        ('the "SYSTEM" starts with / gains / changes to / changes after one reading to:',),
        "Fills an outside system, from a table with a row of headings. The last form makes it contradict itself.",
        rf"{_SYSTEM} (?P<how>{'|'.join(get_args(Filling))})",
        _read_fill,
        _write_rows,
        _of_first(lambda system, row: [Fill(system, "starts with", (row,))], checks=False),
        takes_table=True,
    ),
    Phrase(
        SetAvailable,
        ('the "SYSTEM" is unavailable / becomes available again',),
        "While a system is unavailable, each tool that turns to it fails, and the agent gets memtest.Unavailable.",
        rf"{_SYSTEM} (?:is unavailable|(?P<again>becomes available again))",
        lambda step: SetAvailable(_system(step), bool(step["again"])),
        lambda one, _: Sentence(
            f"the {quote(one.system)} {'becomes available again' if one.available else 'is unavailable'}"
        ),
        _of_first(lambda system, _: [SetAvailable(system, False)], checks=False),
    ),
    Phrase(
        SystemHolds,
        ('the "SYSTEM" contains / contains exactly / does not contain / shows in order:',),
        f"Checks a system's rows, in the columns named. A cell may be {ExpectedCell.FILLED} or {ExpectedCell.MISSING}.",
        rf"{_SYSTEM} (?P<how>{'|'.join(get_args(Holding))})",
        _read_holds,
        _write_rows,
        _of_first(lambda system, row: [SystemHolds(system, "contains exactly", (row,))], checks=True),
        takes_table=True,
    ),
    Phrase(
        IsEmpty,
        ('the "SYSTEM" is empty',),
        "Checks that a system has no rows.",
        rf"{_SYSTEM} is empty",
        lambda step: IsEmpty(_checked_system(step)),
        lambda check, _: Sentence(f"the {quote(check.system)} is empty"),
        _of_first(lambda system, _: [IsEmpty(system)], checks=True),
    ),
    Phrase(
        IsUnchanged,
        ('the "SYSTEM" is unchanged',),
        "Checks that only the scenario itself has written to a system, in all the steps since the last Then.",
        rf"{_SYSTEM} is unchanged",
        lambda step: IsUnchanged(_checked_system(step)),
        lambda check, _: Sentence(f"the {quote(check.system)} is unchanged"),
        _of_first(lambda system, _: [IsUnchanged(system)], checks=True),
    ),
)

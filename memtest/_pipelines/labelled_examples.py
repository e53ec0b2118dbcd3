"""Reading the labelled examples that a judge is measured on, such as a corrected table of issues."""

from functools import lru_cache
from pathlib import Path

from memtest._core.errors import Problem, SpecError
from memtest._core.fields import FieldTypes
from memtest._pipelines.config import PipelineWorkflow
from memtest._pipelines.judge_settings import BUILT_IN, EXAMPLES_VERSION, LabelledExample, Slip
from memtest._spec.grammar import named_file

SHIPPED = Path(__file__).parent / "labelled"

_COLUMNS: FieldTypes = {
    "source": "text",
    "summary": "text",
    "statement": "text",
    "adds": "yes/no",
    "leaves out": "yes/no",
    "memtest format": "number",
}
_LABELS: dict[str, Slip] = {"adds": "added", "leaves out": "dropped"}


def examples_of(workflow: PipelineWorkflow) -> tuple[LabelledExample, ...]:
    """Those that [judge] names, if any."""
    if (name := workflow.judge.examples) is None:
        return ()
    return read_examples(SHIPPED / "untuned.csv" if name == BUILT_IN else named_file(name, workflow.folder, workflow))


def read_examples(path: Path) -> tuple[LabelledExample, ...]:
    """The rows that have a label. Raises SpecError, naming each bad row."""
    status = path.stat()
    return _read(path, status.st_mtime_ns, status.st_size)


def has_labels(path: Path) -> bool:
    """Whether a reviewer has been at work on it, even if some of that work has mistakes."""
    from memtest._spec.sheets.rows import read_table

    try:
        table = read_table(path, dict.fromkeys(_COLUMNS, "text"), {}, None)
    except (OSError, SpecError):
        return False
    return any(column in fields for _, fields in table.rows for column in _LABELS)


@lru_cache(maxsize=8)
def _read(path: Path, *_version: int) -> tuple[LabelledExample, ...]:
    from memtest._spec.sheets.rows import read_table, refuse

    table = read_table(path, _COLUMNS, {}, None)
    examples, problems = [], list(table.problems)
    for record, fields in table.rows:
        if (version := fields.get("memtest format", EXAMPLES_VERSION)) != EXAMPLES_VERSION:
            cause = f"These examples are in format {version}. This memtest reads format {EXAMPLES_VERSION}."
            raise SpecError(cause, "Upgrade memtest to open them.", path=path, line=record.line)
        if not (slips := {slip: bool(fields[column]) for column, slip in _LABELS.items() if column in fields}):
            continue
        source, summary, statement = (_text(fields.get(name, "")) for name in ("source", "summary", "statement"))
        if not (source and summary):
            cause = f"Row {record.number} has a label, but no {'summary' if source else 'source'}."
            problems.append(table.grid.problem(record, cause, "Fill it in, or clear the label."))
        elif statement and len(slips) > 1:
            cause = f"Row {record.number} has two labels for one statement."
            fix = 'Fill in "adds" for a statement of the summary, or "leaves out" for one of the source.'
            problems.append(table.grid.problem(record, cause, fix))
        examples.append(LabelledExample(record.number, source, summary, slips, statement))
    if not examples and not problems:
        fix = 'Write yes or no under "adds" or "leaves out". The other headings are "source" and "summary".'
        problems.append(Problem("No row has a label, so the judge cannot be measured.", fix, path, 1))
    refuse(problems)
    return tuple(examples)


def _text(cell: object) -> str:
    """Without the apostrophe that keeps a spreadsheet from reading an exported cell as a formula."""
    text = str(cell)
    return text[1:] if text.startswith("'") and not text[1:2].isalpha() else text

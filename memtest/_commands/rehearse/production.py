"""A snapshot of real data: a memory exported from production, and a sheet of past cases. Both are only read."""

from datetime import date, datetime
from pathlib import Path

from memtest._commands.rehearse.capture import SavedMemories
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.events import Asked
from memtest._core.trial import TrialRun
from memtest._spec.saved_memory import read_memory
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetMoment
from memtest._spec.sentences.lifecycle import StartSaved
from memtest._spec.sheets import DataRow, read_rows
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

_DAY = "asked_on"


def read_production(memory: Path, cases: Path, workflow: Workflow) -> tuple[StartSaved, list[DataRow]]:
    saved = StartSaved(*read_memory(memory))
    rows = read_rows(cases, {**workflow.fields, _DAY: "date"}, workflow.columns, workflow.locale)
    if not rows:
        raise SpecError("The file has no cases below its headings.", "Add a row for each case.", path=cases, line=1)
    return saved, rows


def ask_past_cases(runtime: WorkflowRuntime, saved: StartSaved, rows: list[DataRow], file: str) -> SavedMemories:
    """The old release answers each case afresh, since the memory is no longer what it was when the case came in."""
    workflow = runtime.workflow
    collection = SavedMemories(workflow)
    with TrialRun(runtime, "production", watch=False) as trial:
        trial.do(StartSaved(saved.stored))
        if trial.store.stale:
            raise CouldNotTest(f"That memory was embedded by {saved.stored.embedder}, and this release has another.")
        memory, start = collection.memory_of(trial), workflow.start
        for row in rows:
            day = row.fields.get(_DAY)
            at = datetime.combine(day, start.timetz()) if isinstance(day, date) else start
            trial.do(SetMoment(at))
            trial.do(Ask({name: value for name, value in row.fields.items() if name in workflow.fields}))
            if asked := trial.trace.latest(Asked):
                collection.add(memory, f"{file} row {row.number}", at, asked)
    if undated := sum(_DAY not in row.fields for row in rows):
        collection.notes.append(f'Cases with no "asked on" date were asked on {start.date()}: {undated:,} of them.')
    return collection

"""`memtest snapshot`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path

from memtest._commands.console import mute_agent
from memtest._commands.rehearse.capture import SavedMemories, SnapshotRecorder
from memtest._commands.rehearse.invented_conversations import add_invented_conversations
from memtest._commands.rehearse.rehearsal import size_text
from memtest._commands.rehearse.repeatability import keep_repeatable
from memtest._commands.rehearse.snapshot import Snapshot
from memtest._commands.rehearse.snapshot_file import write_snapshots
from memtest._commands.rehearse.synthetic_memory import add_synthetic_memories
from memtest._commands.rehearse.workflows import folder_name, open_runtime
from memtest._commands.scenarios import NoScenarios
from memtest._commands.suite import Suite
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.io.outputs import require_free
from memtest._core.redaction import without_credentials
from memtest._core.trial import TrialRun
from memtest._core.words import join_words, one_line, pluralize
from memtest._results.result import Result
from memtest._spec.saved_memory import read_memory
from memtest._spec.sentences.lifecycle import StartSaved
from memtest._spec.sheets import DataRow, read_rows
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

_DAY = "asked_on"


def take_snapshot(
    suite: Suite, path: Path, output: Path, invent: int, export: Path | None, cases: Path | None, unredacted: bool
) -> Iterator[Result]:
    require_free({"snapshot": output}, [export, cases])
    workflows = suite.workflows(path)
    if export or cases:
        if not (export and cases) or len(workflows) > 1 or suite.tags or suite.words:
            raise SpecError("--from and --cases go together, with one workflow and without -k or -m.")
        snapshots = [_of_production(path, workflows[0], export, cases, unredacted)]
    else:
        snapshots = _of_scenarios(suite, path, invent, unredacted)
    write_snapshots(output, snapshots)
    lines = [f"Note: {note}" for snapshot in snapshots for note in snapshot.notes]
    states = [state for snapshot in snapshots for state in snapshot.states]
    questions = pluralize(sum(len(state.questions) for state in states), "question")
    largest = size_text(max(state.size for state in states), workflows[0])
    lines.append(f"Saved {questions} to {output}, with the memory behind each. The largest holds {largest}.")
    yield Result("snapshot", 0, "\n".join(map(one_line, lines)))


def _of_scenarios(suite: Suite, path: Path, count: int, unredacted: bool) -> list[Snapshot]:
    recorder = SnapshotRecorder()
    with_facts = [workflow for workflow in suite.workflows(path) if workflow.facts and count]
    try:
        suite.run([path], recorder.trial_result, recorder.variants)
    except NoScenarios:
        if not with_facts or suite.tags or suite.words:
            raise
    for workflow in with_facts:
        recorder.collection_of(workflow)
    if recorder.obstacle:
        raise recorder.obstacle
    collections = [each for each in recorder.collections.values() if each.states() or (each.workflow.facts and count)]
    if not collections:
        if left_out := [note for memories in recorder.collections.values() for note in recorder.notes(memories)]:
            raise SpecError(
                " ".join([f"No question in {path} can be saved.", *dict.fromkeys(left_out)]),
                "Add a scenario that asks the agent with only its memory set up, and is not @held-out.",
            )
        raise SpecError(
            f"No scenario in {path} put a question to the agent, so there is nothing to save.", "Select some that do."
        )
    for collection in collections:
        collection.notes += [*recorder.notes(collection), *_require_unredacted(collection.workflow, unredacted)]
    snapshots = []
    for collection in collections:
        with _open_old_release(collection.workflow) as runtime:
            if count:
                _invent(runtime, collection, count)
            else:
                collection.notes.append("Nothing was invented, so a fault shows only if the scenarios' data meets it.")
            snapshots.append(_finish(runtime, collection, path))
    return snapshots


def _invent(runtime: WorkflowRuntime, collection: SavedMemories, count: int) -> None:
    workflow = runtime.workflow
    try:
        if workflow.facts:
            add_invented_conversations(runtime, collection, count)
        if workflow.precedent:
            add_synthetic_memories(runtime, collection, count)
    except CouldNotTest as error:
        what = "precedents" if workflow.precedent else "conversations"
        reason = f"{error} That was with invented {what}. `--invent 0` does without them."
        raise CouldNotTest(reason, traceback=error.traceback) from None
    if not (workflow.facts or workflow.precedent):
        collection.notes.append("There are no [facts], so no busy memory could be invented.")


def _of_production(path: Path, workflow: Workflow, export: Path, cases: Path, unredacted: bool) -> Snapshot:
    """A snapshot of real data: a memory exported from production, and a sheet of past cases. Both are only read."""
    notes = _require_unredacted(workflow, unredacted)
    saved = StartSaved(*read_memory(export))
    rows = read_rows(cases, {**workflow.fields, _DAY: "date"}, workflow.columns, workflow.locale, optional=[_DAY])
    if not rows:
        raise SpecError("The file has no cases below its headings.", "Add a row for each case.", path=cases, line=1)
    with _open_old_release(workflow) as runtime:
        collection = _ask_past_cases(runtime, saved, rows, cases.name)
        collection.notes += notes
        return _finish(runtime, collection, path)


@contextmanager
def _open_old_release(workflow: Workflow) -> Iterator[WorkflowRuntime]:
    """With `redact`, a crash loses its details: it may quote a stored row, whose redacted parts are not known."""
    with mute_agent(workflow), open_runtime(workflow) as runtime:
        try:
            yield runtime
        except CouldNotTest as error:
            if not (workflow.redact and error.traceback):
                raise
            summary = str(error).partition(": ")[0]
            raise CouldNotTest(f"{summary}. The details are kept back, because of `redact`.") from None


def _require_unredacted(workflow: Workflow, unredacted: bool) -> list[str]:
    if workflow.redact and not unredacted:
        raise SpecError(
            f"A snapshot must hold real values, and memtest.toml redacts {join_words(workflow.redact)}.",
            "Add --unredacted to write them all the same, and keep the file as private as the memory itself.",
        )
    return [f"The snapshot holds the real values of {join_words(workflow.redact)}."] if workflow.redact else []


def _finish(runtime: WorkflowRuntime, collection: SavedMemories, path: Path) -> Snapshot:
    notes = (*collection.notes, *collection.blind_spots())
    name = folder_name(runtime.workflow, path)
    agent = without_credentials(runtime.workflow.agent)
    snapshot = Snapshot(name, runtime.embedder, tuple(collection.states()), notes=notes, agent=agent)
    return keep_repeatable(runtime, snapshot)


def _ask_past_cases(runtime: WorkflowRuntime, saved: StartSaved, rows: list[DataRow], file: str) -> SavedMemories:
    """The old release answers each case afresh, since the memory is no longer what it was when the case came in."""
    workflow = runtime.workflow
    collection = SavedMemories(workflow)
    with TrialRun(runtime, "production", watch=False) as trial:
        trial.do(StartSaved(saved.stored))
        if trial.store.stale:
            raise CouldNotTest(f"That memory was embedded by {saved.stored.embedder}, and this release has another.")
        memory, start = collection.memory_of(trial, in_order=True), workflow.start
        for row in rows:
            day = row.fields.get(_DAY)
            at = datetime.combine(day, start.timetz()) if isinstance(day, date) else start
            case = {name: value for name, value in row.fields.items() if name in workflow.fields}
            collection.ask(trial, memory, f"{file} row {row.number}", case, at)
    if undated := sum(_DAY not in row.fields for row in rows):
        collection.notes.append(f'Cases with no "asked on" date were asked on {start.date()}: {undated:,} of them.')
    return collection

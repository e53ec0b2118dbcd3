"""`memtest snapshot`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memtest._commands.console import mute_agent
from memtest._commands.rehearse.capture import SavedMemories, SnapshotRecorder
from memtest._commands.rehearse.production import ask_past_cases, read_production
from memtest._commands.rehearse.repeatability import keep_repeatable
from memtest._commands.rehearse.snapshot import Snapshot
from memtest._commands.rehearse.snapshot_file import write_snapshots
from memtest._commands.rehearse.synthetic_memory import add_synthetic_memories
from memtest._commands.rehearse.workflows import folder_name, open_runtime
from memtest._commands.suite import Suite
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.io.outputs import require_free
from memtest._core.words import join_words, one_line, pluralize
from memtest._results.result import Result
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime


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
    states = [state for one in snapshots for state in one.states]
    questions = pluralize(sum(len(state.questions) for state in states), "question")
    largest = pluralize(max(state.size for state in states), "precedent")
    lines.append(f"Saved {questions} to {output}, with the memory behind each. The largest holds {largest}.")
    yield Result("snapshot", 0, "\n".join(map(one_line, lines)))


def _of_scenarios(suite: Suite, path: Path, count: int, unredacted: bool) -> list[Snapshot]:

    recorder = SnapshotRecorder()
    suite.run([path], recorder.trial_result, recorder.variants)
    if recorder.obstacle:
        raise recorder.obstacle
    if not (collections := [one for one in recorder.collections.values() if one.states()]):
        if left_out := [note for one in recorder.collections.values() for note in recorder.notes(one)]:
            raise SpecError(
                " ".join([f"No question in {path} can be saved.", *dict.fromkeys(left_out)]),
                "Add a scenario that asks the agent with only its memory set up, and is not @held-out.",
            )
        raise SpecError(
            f"No scenario in {path} put a question to the agent, so there is nothing to save.",
            "Select some that do.",
        )
    for collection in collections:
        collection.notes += [*recorder.notes(collection), *_consent(collection.workflow, unredacted)]
    snapshots = []
    for collection in collections:
        with (
            mute_agent(collection.workflow),
            open_runtime(collection.workflow) as runtime,
            _hide_crash_details(collection.workflow),
        ):
            if count:
                add_synthetic_memories(runtime, collection, count)
            else:
                collection.notes.append("Nothing was invented, so a fault shows only if the scenarios' data meets it.")
            snapshots.append(_finish(runtime, collection, path))
    return snapshots


def _of_production(path: Path, workflow: Workflow, export: Path, cases: Path, unredacted: bool) -> Snapshot:

    notes = _consent(workflow, unredacted)
    saved, rows = read_production(export, cases, workflow)
    with mute_agent(workflow), open_runtime(workflow) as runtime, _hide_crash_details(workflow):
        collection = ask_past_cases(runtime, saved, rows, cases.name)
        collection.notes += notes
        return _finish(runtime, collection, path)


@contextmanager
def _hide_crash_details(workflow: Workflow) -> Iterator[None]:
    """A crash may quote a stored row, in a schema where nothing says which part is redacted."""
    try:
        yield
    except CouldNotTest as error:
        if not (workflow.redact and error.traceback):
            raise
        raise CouldNotTest(
            f"{str(error).partition(': ')[0]}. The details are kept back, because of `redact`."
        ) from None


def _consent(workflow: Workflow, unredacted: bool) -> list[str]:

    if workflow.redact and not unredacted:
        raise SpecError(
            f"A snapshot must hold real values, and memtest.toml redacts {join_words(workflow.redact)}.",
            "Add --unredacted to write them all the same, and keep the file as private as the memory itself.",
        )
    return [f"The snapshot holds the real values of {join_words(workflow.redact)}."] if workflow.redact else []


def _finish(runtime: WorkflowRuntime, collection: SavedMemories, path: Path) -> Snapshot:

    notes = (*collection.notes, *collection.blind_spots())
    name = folder_name(runtime.workflow, path)
    return keep_repeatable(runtime, Snapshot(name, runtime.embedder, tuple(collection.states()), notes=notes))

"""`memtest snapshot`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtest._cli.muting import mute_agent
from memtest._cli.parameters import Agent, Memory, OnePath, Tags, Words, selection, workflows_at
from memtest._core.errors import CouldNotTest, SpecError

if TYPE_CHECKING:
    from memtest._commands.rehearse.capture import SavedMemories
    from memtest._commands.rehearse.snapshot import Snapshot
    from memtest._core.workflow import Workflow
    from memtest._workflows.runtime import WorkflowRuntime


def snapshot(
    path: OnePath,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="Write the snapshot here.")],
    agent: Agent = None,
    memory: Memory = None,
    tags: Tags = None,
    words: Words = None,
    invent: Annotated[
        int, typer.Option(metavar="N", min=0, max=100_000, help="Add a memory of this many invented precedents.")
    ] = 1_100,
    export: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Use this exported memory, not the scenarios.")
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --from: a CSV or XLSX of past cases.")
    ] = None,
    unredacted: Annotated[bool, typer.Option("--unredacted", help="Allow redacted fields in the file.")] = False,
) -> None:
    """On the old release: save the stored memory behind each question, with the answer, for `memtest rehearse`."""
    from memtest._commands.rehearse.snapshot_file import write_snapshots
    from memtest._core.io.outputs import require_free
    from memtest._core.words import one_line, pluralize

    require_free({"snapshot": output}, [export, cases])
    workflows = [workflow.overridden(agent, memory) for workflow in workflows_at(path)]
    if export or cases:
        if not (export and cases) or len(workflows) > 1 or tags or words:
            raise SpecError("--from and --cases go together, with one workflow and without -k or -m.")
        snapshots = [_of_production(path, workflows[0], export, cases, unredacted)]
    else:
        snapshots = _of_scenarios(path, agent, memory, selection(tags, words), invent, unredacted)
    write_snapshots(output, snapshots)
    for note in (note for one in snapshots for note in one.notes):
        print(one_line(f"Note: {note}"))
    states = [state for one in snapshots for state in one.states]
    questions = pluralize(sum(len(state.questions) for state in states), "question")
    largest = pluralize(max(state.size for state in states), "precedent")
    print(one_line(f"Saved {questions} to {output}, with the memory behind each. The largest holds {largest}."))


def _of_scenarios(
    path: Path, agent: str | None, memory: str | None, arguments: list[str], count: int, unredacted: bool
) -> "list[Snapshot]":
    from memtest._commands.rehearse.capture import SnapshotRecorder
    from memtest._commands.rehearse.synthetic_memory import add_synthetic_memories
    from memtest._commands.rehearse.workflows import open_runtime
    from memtest._pytest.driver import run_suite

    recorder = SnapshotRecorder()
    run_suite(
        [path], recorder.trial_result, agent=agent, memory=memory, variants=recorder.variants, arguments=arguments
    )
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


def _of_production(path: Path, workflow: "Workflow", export: Path, cases: Path, unredacted: bool) -> "Snapshot":
    from memtest._commands.rehearse.production import ask_past_cases, read_production
    from memtest._commands.rehearse.workflows import open_runtime

    notes = _consent(workflow, unredacted)
    saved, rows = read_production(export, cases, workflow)
    with mute_agent(workflow), open_runtime(workflow) as runtime, _hide_crash_details(workflow):
        collection = ask_past_cases(runtime, saved, rows, cases.name)
        collection.notes += notes
        return _finish(runtime, collection, path)


@contextmanager
def _hide_crash_details(workflow: "Workflow") -> Iterator[None]:
    """A crash may quote a stored row, in a schema where nothing says which part is redacted."""
    try:
        yield
    except CouldNotTest as error:
        if not (workflow.redact and error.traceback):
            raise
        raise CouldNotTest(
            f"{str(error).partition(': ')[0]}. The details are kept back, because of `redact`."
        ) from None


def _consent(workflow: "Workflow", unredacted: bool) -> list[str]:
    from memtest._core.words import join_words

    if workflow.redact and not unredacted:
        raise SpecError(
            f"A snapshot must hold real values, and memtest.toml redacts {join_words(workflow.redact)}.",
            "Add --unredacted to write them all the same, and keep the file as private as the memory itself.",
        )
    return [f"The snapshot holds the real values of {join_words(workflow.redact)}."] if workflow.redact else []


def _finish(runtime: "WorkflowRuntime", collection: "SavedMemories", path: Path) -> "Snapshot":
    from memtest._commands.rehearse.repeatability import keep_repeatable
    from memtest._commands.rehearse.snapshot import Snapshot
    from memtest._commands.rehearse.workflows import folder_name

    notes = (*collection.notes, *collection.blind_spots())
    name = folder_name(runtime.workflow, path)
    return keep_repeatable(runtime, Snapshot(name, runtime.embedder, tuple(collection.states()), notes=notes))

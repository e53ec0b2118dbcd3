"""`memtest rehearse`."""

from collections.abc import Iterator
from pathlib import Path

from memtest._commands.console import Progress, mute_agent
from memtest._commands.rehearse.accepted import apply_accepted, read_accepted
from memtest._commands.rehearse.findings import Rehearsal
from memtest._commands.rehearse.rehearsal import rehearse
from memtest._commands.rehearse.report import rehearsal_result
from memtest._commands.rehearse.snapshot import Snapshot
from memtest._commands.rehearse.snapshot_file import read_snapshots
from memtest._commands.rehearse.workflows import open_runtime, pair_with_snapshots
from memtest._commands.suite import Suite
from memtest._results.result import Result
from memtest._spec.problems import near_path
from memtest._workflows.config import Workflow


def rehearse_upgrade(suite: Suite, path: Path, source: Path, accept: Path | None, drift: float) -> Iterator[Result]:
    workflows = suite.workflows(path)
    changes = read_accepted(accept) if accept else ()
    pairs = pair_with_snapshots(workflows, read_snapshots(source), path, source)
    rehearsals = [_with_progress(workflow, snapshot, drift) for workflow, snapshot in pairs]
    unpaired = [workflow for workflow in workflows if all(workflow is not other for other, _ in pairs)]
    notes = [f"The snapshot has nothing of {near_path(other.folder)}, so that was not rehearsed." for other in unpaired]
    for position, rehearsal in enumerate(apply_accepted(rehearsals, changes)):
        is_last = position == len(pairs) - 1
        yield rehearsal_result(rehearsal, source, pairs[position][1].agent, notes if is_last else ())


def _with_progress(workflow: Workflow, snapshot: Snapshot, drift: float) -> Rehearsal:
    name, progress = near_path(workflow.folder), Progress()
    done, total = 0, sum(len(state.questions) for state in snapshot.states)

    def advance(questions: int) -> None:
        nonlocal done
        done += questions
        progress.show(f"Rehearsing {name}", f"{done:,} of {total:,} questions")

    progress.show(f"Rehearsing {name}")
    try:
        with mute_agent(workflow), open_runtime(workflow) as runtime:
            return rehearse(runtime, snapshot, name, drift, advance)
    finally:
        progress.clear()

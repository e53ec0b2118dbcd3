"""`memtest rehearse`."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rich import progress as rich_progress
from rich.console import Console
from rich.markup import escape

from memtest._commands.console import mute_agent
from memtest._commands.rehearse.accepted import apply_accepted, read_accepted
from memtest._commands.rehearse.rehearsal import rehearse
from memtest._commands.rehearse.report import rehearsal_result
from memtest._commands.rehearse.snapshot_file import read_snapshots
from memtest._commands.rehearse.workflows import open_runtime, pair_with_snapshots
from memtest._commands.suite import Suite
from memtest._results.result import Result
from memtest._spec.problems import near_path


def rehearse_upgrade(suite: Suite, path: Path, source: Path, accept: Path | None, drift: float) -> Iterator[Result]:
    workflows = suite.workflows(path)
    changes = read_accepted(accept) if accept else ()
    pairs = pair_with_snapshots(workflows, read_snapshots(source), path, source)
    rehearsals, console = [], Console(file=sys.stderr)
    with rich_progress.Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        for workflow, snapshot in pairs:
            name = near_path(workflow.folder)
            task = progress.add_task(escape(name), total=sum(len(state.questions) for state in snapshot.states))
            with mute_agent(workflow), open_runtime(workflow) as runtime:
                rehearsals.append(rehearse(runtime, snapshot, name, drift, partial(progress.advance, task)))
    unpaired = [workflow for workflow in workflows if all(workflow is not other for other, _ in pairs)]
    notes = [f"The snapshot has nothing of {near_path(other.folder)}, so that was not rehearsed." for other in unpaired]
    for position, rehearsal in enumerate(apply_accepted(rehearsals, changes)):
        is_last = position == len(pairs) - 1
        yield rehearsal_result(rehearsal, source, pairs[position][1].agent, notes if is_last else ())

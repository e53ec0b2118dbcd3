"""`memtest rehearse`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.muting import mute_agent
from memtest._cli.parameters import Agent, Html, Memory, OnePath, workflows_at, worst


def rehearse(
    path: OnePath,
    source: Annotated[Path, typer.Option("--from", metavar="FILE", help="A snapshot of the old release.")],
    agent: Agent = None,
    memory: Memory = None,
    accept: Annotated[Path | None, typer.Option(metavar="FILE", help="A file of changes that are intended.")] = None,
    drift: Annotated[
        float, typer.Option(metavar="N", min=0, max=2, help="Warn of a similarity that moves by more than this.")
    ] = 0.05,
    html: Html = None,
    junitxml: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the findings as JUnit XML.")] = None,
) -> None:
    """On the new release: load a snapshot's memories, upgrade them, ask again and compare.

    Exits 0 if nothing changed, 1 if something did, 2 if a file is wrong, and 3 if memtest could not test.
    """
    from functools import partial

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    from memtest._commands.rehearse import rehearsal
    from memtest._commands.rehearse.accepted import apply_accepted, read_accepted
    from memtest._commands.rehearse.report import rehearsal_text, write_rehearsal_junit, write_rehearsal_page
    from memtest._commands.rehearse.snapshot_file import read_snapshots
    from memtest._commands.rehearse.workflows import open_runtime, pair_with_snapshots
    from memtest._core.io.outputs import require_free
    from memtest._spec.problems import near_path

    require_free({"report": html, "JUnit file": junitxml}, [source, accept])
    workflows = [workflow.overridden(agent, memory) for workflow in workflows_at(path)]
    changes = read_accepted(accept) if accept else ()
    pairs = pair_with_snapshots(workflows, read_snapshots(source), path, source)
    results, console = [], Console(file=sys.stderr)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        for workflow, snapshot in pairs:
            name = near_path(workflow.folder)
            task = progress.add_task(escape(name), total=sum(len(state.questions) for state in snapshot.states))
            with mute_agent(workflow), open_runtime(workflow) as runtime:
                results.append(rehearsal.rehearse(runtime, snapshot, name, drift, partial(progress.advance, task)))
    results = apply_accepted(results, changes)
    print("\n\n".join(map(rehearsal_text, results)))
    for workflow in workflows:
        if all(workflow is not other for other, _ in pairs):
            print(f"Note: the snapshot has nothing of {near_path(workflow.folder)}, so that was not rehearsed.")
    if html:
        write_rehearsal_page(html, results)
    if junitxml:
        write_rehearsal_junit(junitxml, results)
    raise typer.Exit(worst([result.exit_code for result in results]))

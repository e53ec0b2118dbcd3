"""The commands for a change to the memory schema."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import AgentOption, MemoryOption, OnePath, Tags, Words, suite
from memtest._results.result import Result


def snapshot(
    path: OnePath,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="Write the snapshot here.")],
    agent: AgentOption = None,
    memory: MemoryOption = None,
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
) -> Iterable[Result]:
    """On the old release: save the stored memory behind each question, with the answer, for `memtest rehearse`."""
    from memtest._commands.rehearse.take_snapshot import take_snapshot

    return take_snapshot(suite(agent, memory, tags, words), path, output, invent, export, cases, unredacted)


def rehearse(
    path: OnePath,
    source: Annotated[Path, typer.Option("--from", metavar="FILE", help="A snapshot of the old release.")],
    agent: AgentOption = None,
    memory: MemoryOption = None,
    accept: Annotated[Path | None, typer.Option(metavar="FILE", help="A file of changes that are intended.")] = None,
    drift: Annotated[
        float, typer.Option(metavar="N", min=0, max=2, help="Warn of a similarity that moves by more than this.")
    ] = 0.05,
) -> Iterable[Result]:
    """On the new release: load a snapshot's memories, upgrade them, ask again and compare.

    Exits 0 if nothing changed, 1 if something did, 2 if a file is wrong, and 3 if memtest could not test.
    """
    from memtest._commands.rehearse.command import rehearse_upgrade

    return rehearse_upgrade(suite(agent, memory), path, source, accept, drift)

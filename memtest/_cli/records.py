"""The commands that read records."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from memtest._results.result import Result


def report(
    records: Annotated[list[Path], typer.Argument(metavar="RECORD...", help="One record, or that of each shard.")],
    outputs: dict[str, Path],
    all_failures: Annotated[
        bool, typer.Option("--all-failures", help="Print every failure, not one example of each cause.")
    ] = False,
) -> Iterable[Result]:
    """Render one record, or merge the records of shards. Exits with the verdict, which it works out afresh."""
    from memtest._commands.records import report_records

    return report_records(records, outputs, all_failures)


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The record to compare against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The record of the run with the change.")],
) -> Iterable[Result]:
    """Show what changed between two records. Exits 1 on a regression, and 3 if one could have been missed."""
    from memtest._commands.records import compare_records

    return compare_records(old, new)

"""`memtest compare`."""

from pathlib import Path
from typing import Annotated

import typer


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The record to compare against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The record of the run with the change.")],
) -> None:
    """Show what changed between two records. Exits 1 on a regression, and 3 if one could have been missed."""
    from memtest._results.comparison import compare_runs
    from memtest._results.gate import with_verdict
    from memtest._results.outputs.changes import comparison_text
    from memtest._results.record import read_record

    before, after = with_verdict(read_record(old)), with_verdict(read_record(new))
    comparison = compare_runs(before, after)
    print(comparison_text(comparison, before, after))
    raise typer.Exit(comparison.exit_code)

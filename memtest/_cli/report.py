"""`memtest report`."""

from pathlib import Path
from typing import Annotated

import typer

from memtest._cli.parameters import Html, Markdown


def report(
    records: Annotated[list[Path], typer.Argument(metavar="RECORD...", help="One record, or that of each shard.")],
    html: Html = None,
    markdown: Markdown = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the merged record, as JSON.")] = None,
    issues: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the slips of summaries, as CSV.")] = None,
) -> None:
    """Render one record, or merge the records of shards. Exits with the verdict, which it works out afresh."""
    from memtest._core.errors import SpecError
    from memtest._core.io.outputs import require_free
    from memtest._core.words import one_line, printable
    from memtest._pipelines.labelled_examples import has_labels
    from memtest._results.outputs import terminal
    from memtest._results.outputs.files import write_files
    from memtest._results.record import read_record
    from memtest._results.shards import merge_shards

    require_free({"record": record, "report": html, "summary": markdown, "table": issues}, records)
    if issues and has_labels(issues):
        raise SpecError("This table has a reviewer's labels, which would be lost.", "Name another file.", path=issues)
    whole = merge_shards((path.as_posix(), read_record(path)) for path in records)
    errors = write_files(whole, record, html, markdown, issues)
    if not (html or markdown):
        for block in whole.problems or terminal.failures(whole):
            print(printable(block), end="\n\n")
    print("\n".join(map(one_line, [*terminal.summary(whole), *errors])))
    raise typer.Exit(whole.verdict.exit_code or (3 if errors else 0))

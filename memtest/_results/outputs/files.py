"""Writing the files that were asked for."""

from pathlib import Path

from memtest._core.errors import CouldNotTest
from memtest._results.outputs.markdown import write_markdown
from memtest._results.record import Record, write_record


def _write_html(record: Record, path: Path) -> None:
    # Jinja2 is imported only by a run that wants a page.
    from memtest._results.outputs.html import write_html

    write_html(record, path)


def _write_issues(record: Record, path: Path) -> None:
    from memtest._results.outputs.summaries import write_issues

    write_issues(record, path)


def write_files(
    record: Record, as_json: Path | None, html: Path | None, markdown: Path | None, issues: Path | None = None
) -> list[str]:
    """Returns what went wrong. One file that cannot be written does not stop the others."""
    errors = []
    for path, write in (
        (as_json, write_record),
        (html, _write_html),
        (markdown, write_markdown),
        (issues, _write_issues),
    ):
        try:
            if path:
                write(record, path)
        except CouldNotTest as error:
            errors.append(str(error))
    return errors

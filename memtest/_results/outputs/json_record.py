"""The record of a run, as a file."""

from collections.abc import Sequence
from pathlib import Path

from memtest._results.record import write_record
from memtest._results.result import Result


def write(results: Sequence[Result], path: Path) -> None:
    if record := results[0].record:
        write_record(record, path)

"""The record of a run or of a backtest, as a file."""

from collections.abc import Sequence
from pathlib import Path

from memtest._core.io.atomic import replacing
from memtest._results.record import write_record
from memtest._results.result import Result


def write(results: Sequence[Result], path: Path) -> None:
    if record := results[0].record:
        write_record(record, path)
    elif document := results[0].document:
        with replacing(path) as stream:
            stream.write(document.model_dump_json(indent=1) + "\n")

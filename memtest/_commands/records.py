"""`memtest report` and `memtest compare`, which read records and run nothing."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from memtest._commands.backtest.comparison import compare_backtests
from memtest._commands.backtest.record import is_backtest_record
from memtest._core.errors import SpecError
from memtest._pipelines.labelled_examples import has_labels
from memtest._results.comparison import compare_runs
from memtest._results.gate import with_verdict
from memtest._results.outputs.changes import comparison_result
from memtest._results.outputs.terminal import run_result
from memtest._results.record import read_record
from memtest._results.result import Result
from memtest._results.shards import merge_shards


def report_records(records: Sequence[Path], outputs: Mapping[str, Path], all_failures: bool) -> Iterator[Result]:
    if "issues" in outputs and has_labels(table := outputs["issues"]):
        raise SpecError("This table has a reviewer's labels, which would be lost.", "Name another file.", path=table)
    whole = merge_shards((path.as_posix(), read_record(path)) for path in records)
    with_failures = all_failures or outputs.keys().isdisjoint(("html", "markdown"))
    yield run_result(whole, with_failures, everything=all_failures)


def compare_records(old: Path, new: Path) -> Iterator[Result]:
    if is_backtest_record(old) or is_backtest_record(new):
        yield compare_backtests(old, new)
        return
    before, after = with_verdict(read_record(old)), with_verdict(read_record(new))
    yield comparison_result(compare_runs(before, after), before, after)

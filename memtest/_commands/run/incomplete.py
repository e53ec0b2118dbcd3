"""Outputs that say "incomplete", so that a run which ends early leaves no older run's green file behind."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from memtest._core import supervision
from memtest._core.errors import SpecError
from memtest._core.io.outputs import require_free
from memtest._results.gate import with_verdict
from memtest._results.outputs import OUTPUTS, write_outputs
from memtest._results.outputs.terminal import run_result
from memtest._results.record import Record, Run


def replace_old_outputs(paths: Mapping[str, Path], sources: Iterable[Path] = ()) -> None:
    """A file that must not be overwritten is left alone. The command then says why."""
    free, taken = {}, list(sources)
    for name, path in paths.items():
        if not OUTPUTS[name].has_verdict:
            continue
        with suppress(SpecError):
            require_free({OUTPUTS[name].noun: path}, taken)
            free[name] = path.absolute()
            taken.append(path)
    if free:
        supervision.tell("outputs", {name: str(path) for name, path in free.items()})
        write_incomplete(free)


def write_incomplete(paths: Mapping[str, Path], reason: str = "") -> list[str]:
    record = _empty_record([])
    if reason:
        record.verdict.reasons.append(reason)
    return write_outputs([run_result(record)], paths)


def write_refusal(problem: str, paths: Mapping[str, Path]) -> list[str]:
    """For a run that pytest would not even begin."""
    return write_outputs([run_result(_empty_record([problem]))], paths)


def write_placeholders(record: Record, paths: Mapping[str, Path]) -> list[str]:
    """For the start of a run, once its scenarios are known."""
    brief, errors = record.model_copy(update={"scenarios": []}), []
    for name, path in paths.items():
        errors += write_outputs([run_result(record if name == "record" else brief)], {name: path})
    return errors


def _empty_record(problems: list[str]) -> Record:
    run = Run(
        memtest=version("pytest-memtest"),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=0,
        complete=False,
        partial=False,
        problems=problems,
        workflows=[],
        scenarios=[],
    )
    return with_verdict(run)

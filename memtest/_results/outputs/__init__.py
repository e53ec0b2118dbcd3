"""The registry of outputs. The commands' flags and the plugin's options are made from it.

pytest imports this in every project, so each writer is imported only when it is asked for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from memtest._core.errors import CouldNotTest

if TYPE_CHECKING:
    from memtest._results.result import Result


@dataclass(frozen=True)
class Output:
    noun: str
    """What a message calls the file."""
    help: str
    module: str
    """In this package. Its `write(results, path)` writes the file."""
    commands: tuple[str, ...]
    has_verdict: bool = True
    """If so, an older file is replaced by one that says "incomplete" before the command starts."""


_OTHERS = ("rehearse", "probe", "mutate", "backtest", "compare")
OUTPUTS = {
    "record": Output("record", "Write the record of the run, as JSON.", "json_record", ("run", "report", "backtest")),
    "html": Output("report", "Write the report, as one page.", "html", ("run", "report", *_OTHERS)),
    "markdown": Output("summary", "Write a summary for a pull request.", "markdown", ("run", "report", *_OTHERS)),
    "issues": Output("table", "Write the slips of summaries, as CSV.", "summaries", ("report",), has_verdict=False),
    # For `run`, pytest has this flag itself.
    "junitxml": Output("JUnit file", "Write the findings as JUnit XML.", "junit", _OTHERS),
}


def outputs_of(command: str) -> dict[str, Output]:
    return {name: output for name, output in OUTPUTS.items() if command in output.commands}


def write_outputs(results: "Sequence[Result]", paths: Mapping[str, Path]) -> list[str]:
    """Returns what went wrong. One file that cannot be written does not stop the others."""
    errors = []
    for name, path in paths.items():
        try:
            import_module(f"{__name__}.{OUTPUTS[name].module}").write(results, path)
        except CouldNotTest as error:
            errors.append(str(error))
    return errors

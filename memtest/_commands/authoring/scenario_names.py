"""What a run calls the scenarios of a saved file, so that one of them can be run alone."""

from pathlib import Path

from memtest._commands.authoring.layout import block_start, line_kinds
from memtest._commands.run.options import RunOptions
from memtest._commands.run.spec_index import SpecIndex
from memtest._workflows.config import Workflow


def scenario_names(path: Path, workflow: Workflow) -> dict[int, str]:
    """By line. An outline is there once, at its first row, and a held-out scenario not at all."""
    lines: dict[str, int] = {}
    for entry in SpecIndex(RunOptions(), workflow.folder).parsed_file(path).entries:
        if not entry.hidden:
            lines.setdefault(entry.name, entry.compiled.scenario.line)
    return {line: name for name, line in lines.items()}


def scenario_name_at(path: Path, text: str, line: int, workflow: Workflow) -> str | None:
    """That of the scenario to which a line belongs, or which it follows."""
    kinds = line_kinds(text.split("\n"))
    starts = [block_start(kinds, at) + 1 for at, kind in enumerate(kinds) if kind == "scenario"]
    first = max((start for start in starts if start <= line), default=None)
    end = min((start for start in starts if start > line), default=len(kinds) + 1)
    if first is None:
        return None
    return next((name for at, name in scenario_names(path, workflow).items() if first <= at < end), None)

"""Telling of a mistake in a spec without quoting what is redacted or held out. The file and line are still given."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from memtest._core.compiled import CompiledScenario
from memtest._core.errors import Problem
from memtest._core.redaction import Redactor
from memtest._core.words import field_label, fold
from memtest._spec.file_problems import FileProblems
from memtest._workflows.config import Workflow


def hide_in_problems(
    problems: Iterable[Problem],
    findings: FileProblems,
    suite: Sequence[CompiledScenario],
    workflow: Workflow,
    reveal: bool,
) -> list[Problem]:
    shown = []
    held_out = set() if reveal else _held_out_lines(findings, suite)
    for problem in problems:
        if problem.path == findings.path and problem.line in held_out:
            fix = "`memtest run --reveal` shows it."
            shown.append(Problem("There is a mistake in a held-out scenario here.", fix, problem.path, problem.line))
        else:
            shown.append(
                _redact_problem(problem, workflow, problem.path != findings.path) if workflow.redact else problem
            )
    return shown


def _held_out_lines(findings: FileProblems, suite: Sequence[CompiledScenario]) -> set[int]:
    """A scenario that is too wrong to be read was not compiled, and then its tag is looked for in the text."""
    starts: dict[int, bool] = {}
    for compiled in suite:
        start = findings.headings[compiled.scenario.line]
        starts[start] = starts.get(start, False) or compiled.scenario.labels.held_out
    lines, hidden = set(), False
    # One line more, for a mistake at the end of the file.
    for line, text in enumerate([*findings.lines, ""], 1):
        hidden = starts.get(line, hidden)
        if hidden:
            lines.add(line)
        elif "@" in text and re.match(r"(?i)\s*(@\S+\s+)*@held-out\b", text):
            hidden = True
    return lines


def _redact_problem(problem: Problem, workflow: Workflow, in_sheet: bool) -> Problem:
    """In a line that cannot be read, nothing says which value is whose, so none is shown."""
    source = problem.source
    names_a_secret = any(fold(field_label(name)) in fold(field_label(source)) for name in workflow.redact)
    is_value = (in_sheet or names_a_secret or "|" in source) and "is not a field" not in problem.cause
    values = [*re.findall(r'"([^"]+)"', source), *re.findall(r"\d+", source)]
    if is_value:
        values += [problem.at, *re.findall(r"(?<!row )(?<![:\d])\d+", problem.cause)]
    hide = Redactor(workflow.redact, values).text
    fix = "Look at the line itself." if hide(problem.cause) != problem.cause else hide(problem.fix)
    return replace(problem, cause=hide(problem.cause), fix=fix, source="", at="")

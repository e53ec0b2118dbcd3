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
        lines = {problem.line} if problem.path == findings.path else findings.loaded_at.get(problem)
        if lines and lines <= held_out:
            cause, fix = "There is a mistake in a held-out scenario here.", "`memtest run --reveal` shows it."
            shown.append(Problem(cause, fix, findings.path, min(lines)))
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
    values = [*re.findall(r'"([^"]+)"', source), *re.findall(r"\d+", source)]
    if "is not a field" in problem.cause:
        # A slip in a field's name may be shown. Anything else may be a value in the wrong place.
        if "Did you mean" not in problem.fix:
            values += [problem.at, *re.findall(r'"([^"]+)"', problem.cause)]
    elif in_sheet or names_a_secret or "|" in source:
        values += [problem.at, *re.findall(r"(?<!row )(?<![:\d])\d+", problem.cause)]
    if in_sheet:
        # A sheet may lack its headings, and then its first row is quoted as if it were they.
        labels = {fold(field_label(name)) for name in ("name", "by", *workflow.fields, *workflow.precedent)}
        quoted = re.findall(r'"([^"]+)"', f"{problem.cause} {problem.fix}")
        values += [text for text in quoted if fold(field_label(text)) not in labels]
    hide = Redactor(workflow.redact, values).text
    fix = "Look at the line itself." if hide(problem.cause) != problem.cause else hide(problem.fix)
    return replace(problem, cause=hide(problem.cause), fix=fix, source="", at="")

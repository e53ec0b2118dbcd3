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
    for problem in problems:
        if not reveal and problem.path == findings.path and _is_held_out(problem.line, findings, suite):
            fix = "`memtest run --reveal` shows it."
            shown.append(Problem("There is a mistake in a held-out scenario here.", fix, problem.path, problem.line))
        else:
            shown.append(
                _redact_problem(problem, workflow, problem.path != findings.path) if workflow.redact else problem
            )
    return shown


def _is_held_out(line: int, findings: FileProblems, suite: Sequence[CompiledScenario]) -> bool:
    """A scenario that is too wrong to be read was not compiled, and then its tag is looked for in the text."""
    above = [compiled.scenario for compiled in suite if findings.headings[compiled.scenario.line] <= line]
    start = findings.headings[above[-1].line] if above else 0
    if any(scenario.labels.held_out for scenario in above if findings.headings[scenario.line] == start):
        return True
    return any(re.match(r"(?i)\s*(@\S+\s+)*@held-out\b", text) for text in findings.lines[start : line - 1])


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

"""The problems and the advice found in one feature file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from memtest._core.errors import Problem, SpecError


@dataclass
class FileProblems:
    path: Path
    lines: list[str]
    problems: dict[Problem, None] = field(default_factory=dict)
    """Without repeats: a Background's mistake is met once for each scenario."""
    advice: dict[Problem, None] = field(default_factory=dict)
    headings: dict[int, int] = field(default_factory=dict)
    """For each scenario's line, that of its "Scenario:", which differs for a row of Examples."""
    loaded_at: dict[Problem, set[int]] = field(default_factory=dict)
    """For each problem in a data file, the lines of the steps that load that file."""
    unsure: set[str] = field(default_factory=set)
    """Scenarios with a step that was read as description, which get no second error for lacking it."""

    def add(self, error: SpecError, line: int) -> None:
        """`line` is for the problems that do not know their own."""
        self.problems.update(dict.fromkeys(self._placed(problem, line) for problem in error.problems))

    def advise(self, error: SpecError, line: int) -> None:
        self.advice.update(dict.fromkeys(self._placed(problem, line) for problem in error.problems))

    def source(self, line: int) -> str:
        return self.lines[line - 1] if 0 < line <= len(self.lines) else ""

    def _placed(self, problem: Problem, line: int) -> Problem:
        if problem.path is not None:
            self.loaded_at.setdefault(problem, set()).add(line)
            return problem
        line = problem.line or line
        return replace(problem, path=self.path, line=line, source=self.source(line))

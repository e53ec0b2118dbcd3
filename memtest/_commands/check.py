"""`memtest check`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._core.redaction import Redactor
from memtest._core.words import one_line, pluralize
from memtest._results.result import Result
from memtest._spec.problems import file_notes, near_path, problem_text
from memtest._workflows.advice import advise, is_negative, set_aside


def check_specs(suite: Suite, paths: Sequence[Path]) -> Iterator[Result]:
    index = suite.read(paths)
    compiled = [entry.compiled for parsed_file in index.files.values() for entry in parsed_file.entries]
    if problems := [*index.problems, *set_aside(compiled)]:
        raise SpecError.of(problems)
    lines = [one_line(f"Note: {note}") + "\n" for note in file_notes()]
    for parsed_file in index.files.values():
        lines += [problem_text(problem, "Advice: ") + "\n" for problem in parsed_file.advice]
    for workflow in index.workflows():
        if not (entries := index.entries(workflow)):
            continue
        scenarios = [entry.compiled for entry in entries]
        hide = Redactor(workflow.redact, (secret for entry in entries for secret in entry.redactor.secrets)).text
        lines += [hide(problem_text(problem, "Advice: ")) + "\n" for problem in advise(scenarios, workflow)]
        share = sum(is_negative(scenario, workflow) for scenario in scenarios) / len(scenarios)
        lines.append(
            f"{one_line(near_path(workflow.folder))}: {pluralize(len(scenarios), 'scenario')}, no mistakes. "
            f"{share:.0%} are negative: they show what the agent must not do."
            + (" Advice: aim for about four in five." if share < 0.6 else "")
        )
    yield Result("check", 0, "\n".join(lines))

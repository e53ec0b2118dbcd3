"""`memtest check` for the text in an editor. It reads no other feature file."""

import re
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from memtest._commands.authoring.step_text import as_saved
from memtest._commands.run.options import RunOptions
from memtest._commands.run.spec_index import SpecIndex
from memtest._core.errors import Problem, SpecError
from memtest._core.redaction import Redactor
from memtest._spec.compile import OwnSteps
from memtest._spec.problems import near_path
from memtest._workflows.advice import advise, set_aside

MOST_REMARKS = 200


class Remark(BaseModel):
    """A mistake, or a piece of advice."""

    line: int
    cause: str
    fix: str = ""
    at: str = ""
    advice: bool = False


class DraftReport(BaseModel):
    remarks: list[Remark]
    scenarios: int = 0

    @property
    def mistakes(self) -> list[Remark]:
        return [remark for remark in self.remarks if not remark.advice]


def check_draft(path: Path, text: str, own: OwnSteps, root: Path) -> DraftReport:
    try:
        parsed_file = SpecIndex(RunOptions(), root).parsed_file(path, own, as_saved(text, path))
    except SpecError as error:
        return DraftReport(remarks=[as_remark(problem, path, text) for problem in error.problems])
    entries = parsed_file.entries
    compiled = [entry.compiled for entry in entries]
    problems, advice = [*parsed_file.problems, *set_aside(compiled)], list[Problem]()
    if entries and not problems:
        workflow = entries[0].phrasebook.workflow
        hide = Redactor(workflow.redact, (secret for entry in entries for secret in entry.redactor.secrets)).text
        advice += parsed_file.advice
        advice += [replace(each, cause=hide(each.cause), fix=hide(each.fix)) for each in advise(compiled, workflow)]
    remarks = [as_remark(problem, path, text) for problem in problems[:MOST_REMARKS]]
    remarks += [as_remark(problem, path, text, advice=True) for problem in advice[:MOST_REMARKS]]
    return DraftReport(remarks=sorted(remarks, key=lambda remark: remark.line), scenarios=len(entries))


def as_remark(problem: Problem, path: Path, text: str, advice: bool = False) -> Remark:
    """A problem in another file, such as a sheet, goes on the line that names that file."""
    if problem.path is None or problem.path == path:
        return Remark(line=problem.line or 1, cause=problem.cause, fix=problem.fix, at=problem.at, advice=advice)
    named = re.search(re.escape(problem.path.name), text)
    line = text.count("\n", 0, named.start()) + 1 if named else 1
    cause = f"{near_path(problem.path)}:{problem.line or 1}: {problem.cause}"
    return Remark(line=line, cause=cause, fix=problem.fix, advice=advice)

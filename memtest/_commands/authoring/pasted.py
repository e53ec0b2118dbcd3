"""Steps from text that was copied out of a chat or a spreadsheet. It is read as the same text in a file would be."""

import json
import re
import tempfile
from pathlib import Path

from memtest._conversations.sentences.talking import Say
from memtest._conversations.transcripts import read_transcript
from memtest._core.errors import Problem, SpecError
from memtest._core.steps import ParsedStep
from memtest._core.words import field_label, fold
from memtest._spec.sentences.cases import Ask
from memtest._spec.sheets import read_rows
from memtest._workflows.config import Workflow

MOST_STEPS = 50
"""Each is a call to the agent, which may cost money."""

_TIME = r"[\[(]?[\d/.,\- ]{0,12}\d:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?[\])]?"
# A name has at most four words, so that a colon within a sentence starts no turn.
_TURN = re.compile(rf"(?:{_TIME}[ -]*)?(?P<who>[^\s:]+(?: [^\s:]+){{0,3}}?)(?: {_TIME})?:(?:\s+(?P<words>.*))?")


def pasted_steps(text: str, agent_name: str, workflow: Workflow) -> list[ParsedStep]:
    """A case for each row, or a message for each turn that is not the agent's."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    is_json = lines[0].startswith("{")
    unsure = not is_json and not any(_names_fields(line, workflow) for line in lines)
    if unsure and _TURN.fullmatch(lines[0]):
        text, is_json = _as_json_lines(lines), True
    elif unsure and (len(lines) == 1 or not re.search("[\t,;]", lines[0])) and len(workflow.fields) != 1:
        fix = 'Copy rows with their row of headings, or start each turn with a name, as in "Asha: Hello".'
        raise SpecError("The first line has no headings, and does not say who speaks.", fix)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pasted.csv")
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        try:
            steps = _cases(path, workflow) if workflow.fields and not is_json else _turns(path, agent_name, workflow)
        except SpecError as error:
            raise SpecError.of(Problem(problem.cause, problem.fix) for problem in error.problems) from None
    if not steps:
        raise SpecError("This has nothing for the agent to answer.", "Paste what people said, or a row of data.")
    if len(steps) > MOST_STEPS:
        raise SpecError(f"That makes {len(steps):,} steps.", f"Paste at most {MOST_STEPS} at a time.")
    return steps


def _names_fields(line: str, workflow: Workflow) -> bool:
    """Whether it is a row of headings. Above that, a sheet may have a title such as "Source: ledger"."""
    cells = {fold(field_label(cell.strip('" '))) for cell in re.split("[\t,;]", line)}
    return sum(fold(field_label(name)) in cells for name in workflow.fields) > 1


def _cases(path: Path, workflow: Workflow) -> list[ParsedStep]:
    return [Ask(row.fields) for row in read_rows(path, workflow.fields, workflow.columns, workflow.locale)]


def _turns(path: Path, agent_name: str, workflow: Workflow) -> list[ParsedStep]:
    return [Say(who, words) for who, words in read_transcript(path, workflow) if fold(who) != fold(agent_name)]


def _as_json_lines(lines: list[str]) -> str:
    """From "Name: words". A line that names nobody goes on from the one above."""
    turns: list[dict[str, str]] = []
    for line in lines:
        if found := _TURN.fullmatch(line):
            turns.append({"role": found["who"], "content": found["words"] or ""})
        else:
            turns[-1]["content"] = f"{turns[-1]['content']}\n{line}".strip()
    return "\n".join(map(json.dumps, turns))

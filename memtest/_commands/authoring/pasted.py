"""Steps from text that was copied out of a chat or a spreadsheet."""

import json
import re
import tempfile
from pathlib import Path

from memtest._conversations.sentences import Say
from memtest._core.errors import Problem, SpecError
from memtest._core.steps import ParsedStep
from memtest._core.words import fold
from memtest._spec.sentences.cases import Ask
from memtest._spec.sheets import read_rows
from memtest._workflows.config import Workflow

MOST_STEPS = 50
"""Each is a call to the agent, which may cost money."""

_NOT_PEOPLE = ("agent", "assistant", "bot", "chatbot", "ai", "system", "developer", "tool")
_TIME = r"[\[(]?[\d/.,\- ]*\d:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?[\])]?"
# A name has at most four words, so that a colon within a sentence starts no turn.
_TURN = re.compile(rf"(?:{_TIME}[ -]*)?(?P<who>[^\s:]+(?: [^\s:]+){{0,3}}?)(?: {_TIME})?:(?:\s+(?P<words>.*))?")


def pasted_steps(text: str, agent_name: str, workflow: Workflow) -> list[ParsedStep]:
    """A case for each row, or a message for each turn that is not the agent's."""
    lines = [line for line in text.splitlines() if line.strip()]
    steps: list[ParsedStep] = []
    if workflow.fields and not _TURN.fullmatch(lines[0].strip()) and not lines[0].startswith("{"):
        steps += _cases(text, workflow)
    else:
        turns = _json_turns(lines) if lines[0].startswith("{") else _turns(lines)
        steps += [
            Say(who, words) for who, words in turns if words and fold(who) not in (*_NOT_PEOPLE, fold(agent_name))
        ]
    if not steps:
        raise SpecError("This has nothing for the agent to answer.", "Paste what people said, or a row of data.")
    if len(steps) > MOST_STEPS:
        raise SpecError(f"That makes {len(steps):,} steps.", f"Paste at most {MOST_STEPS} at a time.")
    return steps


def _cases(text: str, workflow: Workflow) -> list[Ask]:
    if "\n" not in text.strip():
        raise SpecError("A row alone does not say which cell is which.", "Copy the row of headings with it.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pasted.csv")
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        try:
            rows = read_rows(path, workflow.fields, workflow.columns, workflow.locale)
        except SpecError as error:
            raise SpecError.of(Problem(problem.cause, problem.fix) for problem in error.problems) from None
    return [Ask(row.fields) for row in rows]


def _turns(lines: list[str]) -> list[tuple[str, str]]:
    turns: list[tuple[str, str]] = []
    for line in map(str.strip, lines):
        if found := _TURN.fullmatch(line):
            turns.append((found["who"], found["words"] or ""))
        elif turns:
            who, words = turns.pop()
            turns.append((who, f"{words}\n{line}".strip()))
        else:
            raise SpecError("The first line does not say who speaks.", 'Start each turn with a name, as in "Asha: Hi".')
    return turns


def _json_turns(lines: list[str]) -> list[tuple[str, str]]:
    turns = []
    for number, line in enumerate(lines, 1):
        try:
            turn = json.loads(line)
            turns.append((turn["role"].strip(), (turn["content"] or "").strip()))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise SpecError(
                f'Line {number} is not JSON with a "role" and a "content" of text.', "Correct it."
            ) from None
    return turns

"""Finding a misspelt text in a negative check, which would pass whatever the agent gives away."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from memtest._conversations.config import ConversationWorkflow
from memtest._conversations.sentences.talking import ReplayTranscript, Say
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import Problem
from memtest._core.steps import Check
from memtest._core.words import fold

_SHORTEST = 4
_CLOSE = 0.8


def misspelt_texts(suite: Sequence[CompiledScenario], workflow: ConversationWorkflow) -> Iterator[Problem]:
    """A text that nobody in the scenario has said, though somebody has said nearly that."""
    for compiled in suite:
        said: list[str] = []
        for position, step in enumerate(compiled.parsed_steps):
            if isinstance(step, Say):
                said += [fold(step.message), *(fold(str(value)) for value in step.fields.values())]
            elif isinstance(step, ReplayTranscript):
                said += [fold(message) for _, message in step.lines]
            # A claim is judged by its meaning, and may differ from what was said on purpose.
            elif isinstance(step, Check) and getattr(step, "negated", False) and not hasattr(step, "claim"):
                for _, text in step.looks_for():
                    if close := _nearly_said(text, said):
                        slip = "Somebody says nearly that." if workflow.redact else f'It has "{close}", not "{text}".'
                        cause = f"Nobody says this text in the scenario, so the check may never fail. {slip}"
                        line = compiled.scenario.steps[position].line
                        yield Problem(cause, "Correct it, if it is a slip.", compiled.scenario.path, line)


def _nearly_said(text: str, said: Sequence[str]) -> str | None:
    if len(text) < _SHORTEST or any(text in message for message in said):
        return None
    length, runs = len(text.split()), set[str]()
    for message in said:
        words = re.sub(r"[.,!?;:](?= |$)", "", message).split()
        runs |= {" ".join(words[at : at + length]) for at in range(len(words))}
    return next(iter(get_close_matches(text, runs, n=1, cutoff=_CLOSE)), None)

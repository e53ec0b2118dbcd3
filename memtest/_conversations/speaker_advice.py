"""Finding a misspelt speaker where `speakers` is not given.

To the agent such a name is a stranger, who knows nothing, and so passes every check that something is not given back.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches

from memtest._conversations.config import ConversationWorkflow
from memtest._conversations.sentences.talking import AnotherSpeaker, speakers_of
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import Problem
from memtest._core.words import fold

_MOST_NAMES = 500
"""The most frequent, against which each name is held."""


def misspelt_speakers(suite: Sequence[CompiledScenario], workflow: ConversationWorkflow) -> Iterator[Problem]:
    """Of two names that are close, the rarer or else the later is taken for the slip."""
    if workflow.speakers:
        return
    uses: list[tuple[str, CompiledScenario, int]] = []
    for compiled in suite:
        meant = {step.speaker for step in compiled.parsed_steps if isinstance(step, AnotherSpeaker)}
        for position, step in enumerate(compiled.parsed_steps):
            uses += [(name, compiled, position) for name in speakers_of(step) if name not in meant]
    ranked = [name for name, _ in Counter(name for name, _, _ in uses).most_common()]
    intended = {name: _close_name(name, ranked[: min(rank, _MOST_NAMES)]) for rank, name in enumerate(ranked)}
    for name, compiled, position in uses:
        if close := intended[name]:
            who = "This name is close to another" if "speaker" in workflow.redact else f'"{name}" is close to "{close}"'
            cause = f"{who}, and the agent may take them for two people."
            fix = 'Correct it, or add above: "NAME" is another speaker. `speakers` in memtest.toml makes this an error.'
            yield Problem(cause, fix, compiled.scenario.path, compiled.scenario.steps[position].line)


def _close_name(name: str, others: Sequence[str]) -> str | None:
    by_letters = {_letters(other): other for other in reversed(others)}
    for letters in get_close_matches(_letters(name), by_letters, n=10, cutoff=0.6):
        if is_close_name(name, by_letters[letters]):
            return by_letters[letters]
    return None


def is_close_name(name: str, other: str) -> bool:
    """ "Custmer A" is one for "Customer A". "Customer B" and "Customer 12" are other people."""
    if _letters(name) == _letters(other):
        return True
    words, other_words = fold(name).split(), fold(other).split()
    if len(words) == len(other_words):
        differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    else:
        differing = [(_letters(name), _letters(other))]
        if set(words) < set(other_words) or set(other_words) < set(words):
            return True
    if len(differing) != 1:
        return False
    one, two = differing[0]
    if re.sub(r"\d", "", one) == re.sub(r"\d", "", two) or max(len(one), len(two)) <= 2:
        return one.isalpha() and set(one) == set(two) and len(one) != len(two)
    return sorted(one) == sorted(two) or SequenceMatcher(None, one, two).ratio() >= 0.75


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))

"""A long text as passages that a model can take whole. Between them they hold every word."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from memtest._core.words import fold


def passages(statements: Sequence[str], about: str, room: int) -> list[str]:
    """Each of at most `room` characters, those that are likeliest to bear on `about` first.

    A part weighs more for each word that it shares with `about`, and most for words that few other parts have.
    A statement may draw on sentences that are far apart, so the first passage gathers the heaviest parts.
    """
    if len(whole := " ".join(statements)) <= room:
        return [whole]
    parts = [part for line in statements for part in textwrap.wrap(line, room // 2 - 1, break_on_hyphens=False)]
    wanted = _stems(about)
    shared = [_stems(part) & wanted for part in parts]
    frequency = Counter(chain.from_iterable(shared))
    weights = [sum(1 / frequency[stem] for stem in stems) for stems in shared]
    gathered, used = [], 0
    for position in sorted(range(len(parts)), key=lambda position: -weights[position]):
        if weights[position] and used + len(parts[position]) <= room:
            gathered.append(position)
            used += len(parts[position]) + 1
    windows = sorted(_windows(parts, room), key=lambda window: -max(weights[position] for position in window))
    found = [" ".join(parts[position] for position in window) for window in (sorted(gathered), *windows) if window]
    return list(dict.fromkeys(found))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w+", fold(text))}


def _windows(parts: Sequence[str], room: int) -> Iterator[list[int]]:
    """Each begins with the last part of the one before, which a pronoun may point back to."""
    window: list[int] = []
    for position, part in enumerate(parts):
        if sum(len(parts[each]) + 1 for each in window) + len(part) > room:
            yield window
            window = window[-1:]
        window = [*window, position]
    yield window

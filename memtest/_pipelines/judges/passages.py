"""A long text as passages that a model can take whole. Between them they hold every word."""

import re
from collections.abc import Iterator, Sequence

from memtest._core.words import fold


def passages(statements: Sequence[str], about: str, room: int) -> list[str]:
    """Each of at most `room` characters, those that are likeliest to bear on `about` first."""
    if len(whole := " ".join(statements)) <= room:
        return [whole]
    parts = [part for statement in statements for part in _cut(statement, room // 2)]
    wanted = _stems(about)
    stems = [_stems(part) & wanted for part in parts]
    spread = {stem: sum(stem in each for each in stems) for stem in wanted}
    weights = [sum(1 / spread[stem] for stem in each) for each in stems]
    # A statement may draw on sentences that are far apart, so the first passage gathers the closest ones.
    gathered, used = set(), 0
    for position in sorted(range(len(parts)), key=lambda position: -weights[position]):
        if weights[position] and used + len(parts[position]) <= room:
            gathered.add(position)
            used += len(parts[position]) + 1
    windows = sorted(_windows(parts, room), key=lambda window: -max(weights[position] for position in window))
    found = (" ".join(parts[position] for position in window) for window in (sorted(gathered), *windows))
    return list(dict.fromkeys(filter(None, found)))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w+", fold(text))}


def _cut(statement: str, room: int) -> Iterator[str]:
    while len(statement) >= room:
        at = statement.rfind(" ", room // 2, room - 1) + 1 or room - 1
        yield statement[:at].strip()
        statement = statement[at:]
    yield statement


def _windows(parts: Sequence[str], room: int) -> Iterator[list[int]]:
    """Each begins with the last part of the one before, which a pronoun may point back to."""
    window: list[int] = []
    for position, part in enumerate(parts):
        if sum(len(parts[each]) + 1 for each in window) + len(part) > room:
            yield window
            window = window[-1:]
        window = [*window, position]
    yield window

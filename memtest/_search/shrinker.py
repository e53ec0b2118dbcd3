"""Making a failing list of steps as short and as plain as its failure allows.

Each try may cost calls to a paid model, so the large steps come first and nothing is tried for tidiness alone.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def shrink_list(items: Sequence[T], still_fails: Callable[[list[T]], bool]) -> list[T]:
    """Delta debugging: try without each half, then each quarter, and so on, until no single item can go."""
    kept, span = list(items), max(len(items) // 2, 1)
    while True:
        before, start = len(kept), 0
        while start < len(kept):
            tried = kept[:start] + kept[start + span :]
            if still_fails(tried):
                kept = tried
            else:
                start += span
        if span == 1 and len(kept) == before:
            return kept
        span = max(min(span, len(kept)) // 2, 1)


def shrink(
    steps: tuple[T, ...],
    fails: Callable[[tuple[T, ...]], bool],
    keeps: Callable[[T], bool] = lambda _: False,
    simpler: Callable[[tuple[T, ...]], Iterable[tuple[T, ...]]] = lambda _: (),
) -> tuple[T, ...]:
    """Delete steps and simplify values in turn, until neither helps. The last step stays."""
    while True:
        before = steps
        steps = _shorter(steps, fails, keeps)
        while plainer := next(filter(fails, simpler(steps)), None):
            steps = plainer
        if steps == before:
            return steps


def _shorter(steps: tuple[T, ...], fails: Callable[[tuple[T, ...]], bool], keeps: Callable[[T], bool]) -> tuple[T, ...]:
    fixed = [at for at, step in enumerate(steps) if keeps(step) or at == len(steps) - 1]

    def only(positions: list[int]) -> tuple[T, ...]:
        return tuple(steps[at] for at in sorted([*fixed, *positions]))

    free = sorted(set(range(len(steps))) - set(fixed))
    return only(shrink_list(free, lambda positions: fails(only(positions))))

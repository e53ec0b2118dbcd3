"""Deleting from a list whatever a failure does not need."""

from collections.abc import Callable, Sequence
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

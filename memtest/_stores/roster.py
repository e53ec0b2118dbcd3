"""What was written to a namespace: the order of its rows, and which of them a read must return."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from memtest._stores.rows import StoredRow, cosines

# Vectors have seven digits, so beyond six the same text would not score 1 and equal rows would not tie.
_DIGITS = 6
# More than single precision and that rounding can move a cosine.
_SLACK = 1e-4
# Two copies of one model agree far better than this, and two models far worse.
_SAME_MODEL = 0.01


class RowIndex:
    """A row's place is its position in the order of first retention, and its line in the matrix of vectors."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self._ids: list[str] = []
        self._labels: dict[str, tuple[str, ...]] = {}
        self._hashes: dict[str, int] = {}
        self._by_hash: dict[int, int] = {}
        self._labelled: defaultdict[str, set[int]] = defaultdict(set)
        self._vectors = np.empty((0, 0), dtype=np.float32)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def enter(self, rows: Sequence[StoredRow], vectors: NDArray[np.float32]) -> None:
        if (needed := len(self._ids) + len(rows)) > len(self._vectors):
            grown = np.empty((2 * needed, vectors.shape[1]), dtype=np.float32)
            if self._ids:
                grown[: len(self._ids)] = self._vectors[: len(self._ids)]
            self._vectors = grown
        for row, vector in zip(rows, vectors, strict=True):
            if row.id in self._places:
                self._unindex(row.id)
            else:
                self._places[row.id] = len(self._ids)
                self._ids.append(row.id)
            place = self._places[row.id]
            self._vectors[place] = vector
            self._labels[row.id] = row.labels
            self._hashes[row.id] = hash(row.payload)
            self._by_hash[hash(row.payload)] = place
            for label in row.labels:
                self._labelled[label].add(place)

    def strike(self, key: str) -> None:
        self._unindex(key)
        del self._places[key]

    def in_scope(self, labels: Sequence[str]) -> Collection[int]:
        if not labels:
            return self._places.values()
        first, *others = (self._labelled.get(label, set()) for label in labels)
        return first.intersection(*others) if others else first

    def ids(self, places: Collection[int]) -> list[str]:
        return [self._ids[place] for place in places]

    def place_of(self, payload: str) -> int:
        """-1 for a row that was never written, or has been changed, replaced or forgotten since."""
        return self._by_hash.get(hash(payload), -1)

    def settled(
        self, places: Sequence[int], scores: Sequence[float | None], query: NDArray[np.float32]
    ) -> Sequence[float | None]:
        """A store's scores, with the same last digits on every store, and with cosines for the rows that it left out.

        A store that embeds with a model of its own keeps its scores, and gets none that would not compare with them.
        """
        if not places:
            return []
        own = cosines(self._vectors[places], query).tolist()
        pairs = zip(scores, own, strict=True)
        return own if all(score is None or abs(score - cosine) < _SAME_MODEL for score, cosine in pairs) else scores

    def closest(self, places: Collection[int], query: NDArray[np.float32], limit: int | None) -> Collection[int]:
        """Exactly the places that `ranked` would put first."""
        if limit is None or limit >= len(places):
            return places
        if not limit:
            return []
        candidates = np.fromiter(places, dtype=np.intp, count=len(places))
        if len(candidates) > len(self._ids) // 3:
            rough = (self._vectors[: len(self._ids)] @ query)[candidates]
        else:
            rough = self._vectors[candidates] @ query
        near = candidates[rough >= np.partition(rough, -limit)[-limit] - _SLACK]
        order = rank_rows(near.tolist(), cosines(self._vectors[near], query).tolist(), limit)
        return [int(near[index]) for index, _ in order]

    def _unindex(self, key: str) -> None:
        del self._by_hash[self._hashes.pop(key)]
        for label in self._labels.pop(key):
            self._labelled[label].remove(self._places[key])


def rank_rows(
    places: Sequence[int], similarities: Sequence[float | None], limit: int | None
) -> list[tuple[int, float | None]]:
    """The index and similarity of each of the closest rows. Of equally close ones, the later place is first."""
    rounded = [None if each is None else max(-1.0, min(1.0, round(each, _DIGITS))) for each in similarities]
    keys = [(-2.0 if each is None else each, place) for each, place in zip(rounded, places, strict=True)]
    order = sorted(range(len(places)), key=keys.__getitem__, reverse=True)
    return [(index, rounded[index]) for index in order[:limit]]

"""What was written to a namespace: the order of its rows, and which of them a read must return."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from memtest._stores.rows import Labels, StoredRow, Vectors

# Vectors have seven digits, so beyond six the same text would not score 1 and equal rows would not tie.
_DIGITS = 6
# More than single precision and that rounding can move a cosine.
_SLACK = 1e-4
# Two copies of one model agree far better than this, and two models far worse.
_SAME_MODEL = 0.01


class _IndexEntry(NamedTuple):
    place: int
    labels: Labels
    payload_hash: int


class RowIndex:
    """A row's place is its position in the order of first retention, and its line in the matrix of vectors."""

    def __init__(self) -> None:
        self.entries: dict[str, _IndexEntry] = {}
        self._ids: list[str] = []
        self._by_hash: dict[int, int] = {}
        self._by_label: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        self._everything: set[int] = set()
        self._vectors = np.empty((0, 0), dtype=np.float32)

    def add(self, row: StoredRow, vector: Vectors) -> None:
        if row.id in self.entries:
            place = self.remove(row.id)
        else:
            place = len(self._ids)
            self._ids.append(row.id)
        if place == len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * place + 1, len(vector)))
        self._vectors[place] = vector
        self.entries[row.id] = _IndexEntry(place, row.labels, hash(row.payload))
        self._by_hash[hash(row.payload)] = place
        self._everything.add(place)
        for label in row.labels.items():
            self._by_label[label].add(place)

    def remove(self, key: str) -> int:
        place, labels, payload_hash = self.entries.pop(key)
        del self._by_hash[payload_hash]
        self._everything.remove(place)
        for label in labels.items():
            self._by_label[label].remove(place)
        return place

    def in_scope(self, labels: Labels) -> set[int]:
        """Not always a copy, so do not change it."""
        matches = [self._by_label.get(label, set()) for label in labels.items()] or [self._everything]
        return set.intersection(*matches) if len(matches) > 1 else matches[0]

    def ids(self, places: Collection[int]) -> list[str]:
        return [self._ids[place] for place in places]

    def place_of(self, payload: str) -> int:
        """-1 for a row that was never written, or has been changed, replaced or forgotten since."""
        return self._by_hash.get(hash(payload), -1)

    def rank(
        self, places: Collection[int], query: Vectors, scores: Mapping[int, float | None], limit: int
    ) -> dict[int, float | None]:
        """The closest `limit` places in order, each with its similarity. Of equally close rows, the later is first.

        `scores` is what the store's search found. A search can miss the nearest row, and stores differ in their last
        digits. So if the scores agree with our own cosines, our cosines rank every row. If they do not, the store
        embeds with a model of its own: its scores stand, and the rows that it left out come last, with no similarity.
        Scores beyond 1 or -1 are no model's cosines, and are ignored.
        """
        scored = {place: score for place, score in scores.items() if score is not None}
        own = self._cosines(list(scored), query)
        agree = all(abs(scored[place] - own[place]) < _SAME_MODEL for place in scored)
        if agree or any(abs(score) > 1 + _SAME_MODEL for score in scored.values()):
            places = self._shortlist(places, query, limit)
            scored = self._cosines(places, query)
        similarities = {place: max(-1.0, min(1.0, round(score, _DIGITS))) for place, score in scored.items()}
        order = sorted(places, key=lambda place: (similarities.get(place, -2.0), place), reverse=True)
        return {place: similarities.get(place) for place in order[:limit]}

    def _shortlist(self, places: Collection[int], query: Vectors, limit: int) -> list[int]:
        """Those that could be among the closest `limit`, by a quick product in single precision."""
        candidates = np.fromiter(places, dtype=np.intp, count=len(places))
        if len(candidates) > len(self._ids) // 3:
            # Multiplying every row is then cheaper than copying the candidates.
            rough = (self._vectors[: len(self._ids)] @ query)[candidates]
        else:
            rough = self._vectors[candidates] @ query
        cutoff = np.partition(rough, -limit)[-limit] - _SLACK
        return list(candidates[rough >= cutoff].tolist())

    def _cosines(self, places: Sequence[int], query: Vectors) -> dict[int, float]:
        # Not a matrix product, whose rounding depends on a row's position.
        cosines = np.einsum("ij,j->i", self._vectors[list(places)].astype(np.float64), query.astype(np.float64))
        return dict(zip(places, cosines.tolist(), strict=True))

"""Checks of similarity and order."""

from collections.abc import Sequence

from memtest._commands.conform.rig import Rig, StoreCheck, expect, names
from memtest._core.errors import CheckFailed
from memtest._core.memory import Embedder, Memory

_TOLERANCE = 0.001


def cosine(embedder: Embedder, one: str, other: str) -> float:
    first, second = embedder.embed([one, other])
    return float(first @ second)


def expect_cosines(when: str, embedder: Embedder, query: str, rows: Sequence[Memory]) -> None:
    """Each similarity is absent, or the cosine between the query and the row's text."""
    for row in rows:
        right = cosine(embedder, query, row.text)
        if row.similarity is not None and not abs(row.similarity - right) <= _TOLERANCE:
            details = [("when", f"{when}, for {row.text!r} and the query {query!r}"), ("embedder", embedder.name)]
            raise CheckFailed(f"similarity {right:.3f}", f"{row.similarity:.3f}", details)


def _cosine(rig: Rig) -> None:
    with rig.open() as store:
        store.retain("unrelated", "the cat sleeps on the piano")
        expect_cosines("an unrelated row stood alone", rig.embedder, "freight charge", store.recall("freight charge"))
        store.retain("exact", "freight charge")
        store.retain("near", "a charge for shipping")
        expect_cosines("an exact match was there", rig.embedder, "freight charge", store.recall("freight charge"))


def _closest_first(rig: Rig) -> None:
    texts = ["a charge for shipping", "freight charge", "the cat sleeps on the piano", "freight charge from Acme"]
    closest = sorted(texts, key=lambda text: -cosine(rig.embedder, "freight charge", text))
    with rig.open() as store:
        for text in texts:
            store.retain(text, text)
        for limit in (None, 0, 1, 2, 10):
            expect(f"the limit was {limit}", closest[:limit], names(store.recall("freight charge", limit=limit)))


def _ties(rig: Rig) -> None:
    order = ["m", "z", "a", "q", "b"]
    with rig.open() as store:
        for name in order:
            store.retain(name, "freight charge")
        expect("five rows had one text", order[::-1], names(store.recall("a charge for shipping")))
        expect("five rows had one text, and the limit was 1", ["b"], names(store.recall("freight charge", limit=1)))


CHECKS = (
    StoreCheck("Scoring", "similarity is the cosine, or absent", _cosine),
    StoreCheck("Scoring", "the closest rows come first, up to the limit", _closest_first),
    StoreCheck("Scoring", "of equally close rows the later comes first", _ties),
)

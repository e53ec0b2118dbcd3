"""Checks of similarity and order."""

from collections.abc import Sequence

from memtest._commands.conform.checks import StoreCheck, StoreUnderTest, expect, names
from memtest._core.errors import CheckFailed
from memtest._core.memory import Embedder, Memory

_TOLERANCE = 0.001


def cosine(embedder: Embedder, query: str, text: str) -> float:
    first, second = embedder.embed([query, text])
    return float(first @ second)


def expect_cosines(when: str, embedder: Embedder, query: str, rows: Sequence[Memory]) -> None:
    """Each similarity is absent, or the cosine between the query and the row's text."""
    for row in rows:
        right = cosine(embedder, query, row.text)
        if row.similarity is not None and not abs(row.similarity - right) <= _TOLERANCE:
            details = [
                ("when", f"{when}, for {row.text[:60]!r} and the query {query[:60]!r}"),
                ("embedder", embedder.name),
            ]
            raise CheckFailed(f"similarity {right:.3f}", f"{row.similarity:.3f}", details)


def _cosine(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("unrelated", "the cat sleeps on the piano")
        expect_cosines(
            "an unrelated row stood alone", target.embedder, "freight charge", store.recall("freight charge")
        )
        store.retain("exact", "freight charge")
        store.retain("near", "a charge for shipping")
        expect_cosines("an exact match was there", target.embedder, "freight charge", store.recall("freight charge"))


def _closest_first(target: StoreUnderTest) -> None:
    texts = ["a charge for shipping", "freight charge", "the cat sleeps on the piano", "freight charge from Acme"]
    closest = sorted(texts, key=lambda text: -cosine(target.embedder, "freight charge", text))
    with target.open() as store:
        for text in texts:
            store.retain(text, text)
        for limit in (None, 0, 1, 2, 10):
            expect(f"the limit was {limit}", closest[:limit], names(store.recall("freight charge", limit=limit)))


def _ties(target: StoreUnderTest) -> None:
    order = ["m", "z", "a", "q", "b"]
    with target.open() as store:
        for name in order:
            store.retain(name, "freight charge")
        expect("five rows had one text", order[::-1], names(store.recall("a charge for shipping")))
        expect("five rows had one text, and the limit was 1", ["b"], names(store.recall("freight charge", limit=1)))


CHECKS = (
    StoreCheck("Scoring", "similarity is the cosine, or absent", _cosine),
    StoreCheck("Scoring", "the closest rows come first, up to the limit", _closest_first),
    StoreCheck("Scoring", "of equally close rows the later comes first", _ties),
)

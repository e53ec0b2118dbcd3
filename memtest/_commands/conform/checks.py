"""What a check of a store works with, and how it says that the store is wrong."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass

from memtest._core.errors import CheckFailed
from memtest._core.memory import Backend, Embedder, Memory, Store


@dataclass(frozen=True)
class StoreUnderTest:
    backend: Backend
    embedder: Embedder
    connect: Callable[[Embedder], Backend]

    def open(self) -> AbstractContextManager[Store]:
        """A namespace that was never used, so that one fault does not fail every later check."""
        return self.backend.open(secrets.token_hex(8))

    @contextmanager
    def second_client(self, embedder: Embedder) -> Iterator[Store]:
        """A store of another connection, which is closed afterwards."""
        with closing(self.connect(embedder)) as other, other.open("conform") as store:
            yield store


@dataclass(frozen=True)
class StoreCheck:
    kind: str
    claim: str
    run: Callable[[StoreUnderTest], None]


def expect(when: str, expected: object, got: object) -> None:
    if expected != got:
        raise CheckFailed(_shorten(expected), _shorten(got), [("when", when)])


def names(rows: Iterable[Memory]) -> list[str]:
    return [row.name for row in rows]


def expect_rows(when: str, store: Store, expected: Sequence[str], scope: dict[str, str] | None = None) -> None:
    """Both ways of reading give these rows, and no others."""
    where = f" with scope {scope!r}" if scope else ""
    for how, rows in (("list", store.list(scope=scope)), ("recall", store.recall("freight charge", scope=scope))):
        got = names(rows)
        if sorted(got) == sorted(expected):
            continue
        details = [("when", f"{when}, in {how}{where}")]
        for label, surplus in (
            ("missing", Counter(expected) - Counter(got)),
            ("extra", Counter(got) - Counter(expected)),
        ):
            if surplus:
                details.append((label, _shorten(list(surplus))))
        raise CheckFailed(_shorten(list(expected)), _shorten(got), details)


def _shorten(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 200 else f"{text[:130]} ... {text[-60:]}"

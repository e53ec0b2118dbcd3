"""What a check of a store works with, and how it says that the store is wrong."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass

from memtest._core.errors import CheckFailed
from memtest._core.memory import Backend, Embedder, Memory, Store


@dataclass(frozen=True)
class Rig:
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
    run: Callable[[Rig], None]


def expect(when: str, expected: object, got: object) -> None:
    if expected != got:
        raise CheckFailed(_short(expected), _short(got), [("when", when)])


def names(rows: Iterable[Memory]) -> list[str]:
    return [row.name for row in rows]


def expect_rows(when: str, store: Store, expected: Sequence[str], scope: dict[str, str] | None = None) -> None:
    """Both ways of reading give these rows, and no others."""
    where = f" with scope {scope!r}" if scope else ""
    for how, rows in (("list", store.list(scope=scope)), ("recall", store.recall("freight charge", scope=scope))):
        got = names(rows)
        if sorted(got) != sorted(expected):
            missing = [name for name in expected if name not in got]
            extra = [name for name in dict.fromkeys(got) if name not in expected or got.count(name) > 1]
            details = [(label, _short(found)) for label, found in (("missing", missing), ("extra", extra)) if found]
            raise CheckFailed(_short(list(expected)), _short(got), [("when", f"{when}, in {how}{where}"), *details])


def _short(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 200 else f"{text[:130]} ... {text[-60:]}"

"""Checks of a store that several threads or clients use at once."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from memtest._commands.conform.checks import StoreCheck, StoreUnderTest, expect, expect_rows, names

_THREADS = 8
_ROUNDS = 6


def _at_once(work: Callable[[int], None], threads: int) -> None:
    together = threading.Barrier(threads)

    def run(thread: int) -> None:
        together.wait()
        work(thread)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, range(threads)))


def _visible_at_once(target: StoreUnderTest) -> None:
    with target.open() as store:
        for number in range(5):
            store.retain(f"row {number}", f"freight charge {number}")
            found = names(store.recall(f"freight charge {number}"))
            expect("retain had just returned, in recall", [f"row {n}" for n in range(number + 1)], sorted(found))


def _parallel_writes(target: StoreUnderTest) -> None:
    def write(thread: int) -> None:
        store.retain("shared", "freight charge", fields={"thread": thread})
        for number in range(3):
            store.retain(f"row {thread}.{number}", "freight charge", scope={"thread": str(thread)})

    with target.open() as store:
        _at_once(write, _THREADS)
        written = [f"row {thread}.{number}" for thread in range(_THREADS) for number in range(3)]
        expect_rows(f"{_THREADS} threads retained at once", store, ["shared", *written])


def _parallel_namespaces(target: StoreUnderTest) -> None:
    """Finds a store that keeps "the current namespace" in something that its threads share."""
    written: list[list[str]] = [[], []]

    def write(thread: int) -> None:
        name = f"row {len(written[thread])} of namespace {thread}"
        stores[thread].retain(name, "freight charge")
        written[thread].append(name)

    def read(thread: int) -> None:
        expect_rows("two threads used a namespace each, at once", stores[thread], written[thread])

    def forget(thread: int) -> None:
        stores[thread].forget(written[thread].pop())

    with target.open() as first, target.open() as second:
        stores = [first, second]
        for work in [write] * _ROUNDS + [forget] * _ROUNDS:
            _at_once(work, 2)
            _at_once(read, 2)


def _second_client(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("first", "freight charge")
        with target.second_client(target.embedder) as other:
            expect_rows("another client's namespace held a row", other, [])
            other.retain("second", "freight charge")
            expect_rows("a second client connected and wrote", store, ["first"])
        store.retain("third", "freight charge")
        expect_rows("a second client had gone", store, ["first", "third"])


CHECKS = (
    StoreCheck("Concurrency", "a write is found as soon as it returns", _visible_at_once),
    StoreCheck("Concurrency", "parallel writes are neither lost nor doubled", _parallel_writes),
    StoreCheck("Concurrency", "two namespaces stay apart when two threads use them", _parallel_namespaces),
    StoreCheck("Concurrency", "a second client disturbs nothing", _second_client),
)

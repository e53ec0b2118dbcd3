"""The Backend of every store: it names namespaces, and sees that each is removed."""

import re
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Protocol

from memtest._core.errors import CouldNotTest
from memtest._core.memory import Memory, Store
from memtest._stores.guard import StoreGuard
from memtest._stores.rows import digest

_MADE_BY_MEMTEST = re.compile(r"memtest-\d{8}-\d{6}-[0-9a-f]{12}-[0-9a-f]{12}")


class OpenStore(Store, Protocol):
    def close(self) -> None:
        """Remove the namespace. A thread that outlives its trial can use it no more."""


class StoreHost(Protocol):
    """What a kind of store does besides holding rows. The defaults suit one that keeps nothing outside the process."""

    def names(self) -> Sequence[str]:
        """The namespaces that outlive a process, whoever made them."""
        return []

    def remove(self, name: str) -> None:
        """Remove one of those, and all that it holds."""
        return

    def close(self) -> None:
        return


class Connection:
    def __init__(self, host: StoreHost, create: Callable[[str], OpenStore], guard: StoreGuard) -> None:
        self._host, self._create, self._guard = host, create, guard
        self.version = guard.store
        # Names are memtest's own, whatever the trial is called, so none can be that of a user's data.
        # All have one length, because some stores match by prefix.
        self._run = f"memtest-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(6)}"
        self._open: set[str] = set()
        self._lock = threading.Lock()

    @contextmanager
    def open(self, namespace: str) -> Iterator[Store]:
        with self._unique_name(namespace) as name:
            store = self._create(name)
            try:
                yield store
            except BaseException:
                # The first failure is the one to report.
                with suppress(CouldNotTest):
                    store.close()
                raise
            store.close()

    def load(self, store: Store, rows: Sequence[Memory]) -> None:
        if load := getattr(store, "load", None):
            load(rows)
        else:
            for row in rows:
                store.retain(row.name, row.text, scope=row.scope, fields=row.fields)

    def leftovers(self) -> list[str]:
        """The namespaces of other runs, which either were killed or are still going."""
        names = self._guard(self._host.names)
        return sorted({name for name in names if _MADE_BY_MEMTEST.fullmatch(name) and not name.startswith(self._run)})

    def remove(self, leftover: str) -> None:
        if not _MADE_BY_MEMTEST.fullmatch(leftover):
            raise ValueError(f'memtest did not make "{leftover}", and will not remove it.')
        self._guard(self._host.remove, leftover)

    def close(self) -> None:
        """Never raises: by now every verdict is in, and what could not be removed is a leftover."""
        with suppress(CouldNotTest):
            self._guard(self._host.close)

    @contextmanager
    def _unique_name(self, namespace: str) -> Iterator[str]:
        """The same name for the same namespace, unless that is open already."""
        with self._lock:
            name = f"{self._run}-{digest(namespace)[:12]}"
            while name in self._open:
                name = f"{self._run}-{digest(name)[:12]}"
            self._open.add(name)
        try:
            yield name
        finally:
            self._open.remove(name)

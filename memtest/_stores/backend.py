"""The Backend of every built-in store: it names namespaces, and sees that each is removed."""

import itertools
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Protocol

from memtest._model.errors import CouldNotTest
from memtest._model.memory import Embedder, Memory, Store
from memtest._stores.namespace import Namespace, reporting
from memtest._stores.rows import Table

_MADE_BY_MEMTEST = re.compile(r"memtest-\d{8}-\d{6}-[0-9a-f]{12}-\d+")


class Driver(Protocol):
    """A connection to one kind of store."""

    @property
    def version(self) -> str: ...

    def create(self, name: str) -> Table:
        """A new, empty namespace."""

    def names(self) -> Sequence[str]:
        """The namespaces in the store, whoever made them."""

    def remove(self, name: str) -> None:
        """Remove a namespace, and all that it holds."""

    def close(self) -> None: ...


class TableBackend:
    def __init__(self, driver: Driver, embedder: Embedder) -> None:
        self._driver, self._embedder = driver, embedder
        self.version = driver.version
        # The name is memtest's own, whatever the trial is called: a caller's name could be that of a user's data.
        self._run = f"memtest-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(6)}"
        self._opened = itertools.count(1)

    @contextmanager
    def open(self, namespace: str) -> Iterator[Store]:
        with reporting(self.version):
            table = self._driver.create(f"{self._run}-{next(self._opened)}")
        store = Namespace(table, self._embedder, self.version)
        try:
            yield store
        except BaseException:
            # The first failure is the one to report.
            with suppress(CouldNotTest):
                store.close()
            raise
        store.close()

    def load(self, store: Store, rows: Sequence[Memory]) -> None:
        if isinstance(store, Namespace):
            store.load(rows)
        else:
            for row in rows:
                store.retain(row.name, row.text, scope=row.scope, fields=row.fields)

    def leftovers(self) -> list[str]:
        """The namespaces of other runs, which either were killed or are still going."""
        with reporting(self.version):
            names = self._driver.names()
        return sorted({name for name in names if _MADE_BY_MEMTEST.fullmatch(name) and not name.startswith(self._run)})

    def remove(self, leftover: str) -> None:
        if not _MADE_BY_MEMTEST.fullmatch(leftover):
            raise ValueError(f'memtest did not make "{leftover}", and will not remove it.')
        with reporting(self.version):
            self._driver.remove(leftover)

    def close(self) -> None:
        with reporting(self.version):
            self._driver.close()

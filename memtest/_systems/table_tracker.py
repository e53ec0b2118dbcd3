"""One trial's tables, and what has changed in them since memtest last looked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql
from sqlalchemy.engine import Connection

from memtest._core.errors import CouldNotTest, Unavailable
from memtest._core.values import Fields
from memtest._core.words import suggestion
from memtest._systems.database import Database
from memtest._systems.events import Changed
from memtest._systems.tables import SystemTable

_NAME = r'(?:"[^"]+"|`[^`]+`|\w+)'
_TABLE = rf"(?:{_NAME}\.)?{_NAME}"
_TABLES = re.compile(
    rf"\b(?:from|join|into|update|truncate(?:\s+table)?|table)\s+((?:{_TABLE}(?:\s+(?:as\s+)?\w+)?\s*,\s*)*{_TABLE})",
    re.IGNORECASE,
)


class TableTracker:
    def __init__(self, database: Database, connection: Connection, schema: str | None) -> None:
        self.database, self.connection, self.schema = database, connection, schema
        self.down: set[str] = set()
        self.touched: set[str] = set()
        """The systems that the user's code has used. The gateway clears it before each call."""
        self._seen: dict[str, dict[int, Sequence[Any]]] = {name: {} for name in database.tables}
        self._by_table = {table.table.name: name for name, table in database.tables.items()}
        self._in_own_query = False
        self._written: set[str] = set()
        self._accounted = 0
        self._digests: dict[str, object] = {}
        sql.event.listen(connection, "before_cursor_execute", self._note_tables_used)

    def table(self, system: str) -> SystemTable:
        if (table := self.database.tables.get(system)) is None:
            raise ValueError(f'There is no system "{system}". {suggestion(system, self.database.tables)}'.strip())
        return table

    def touch(self, system: str) -> None:
        self.touched.add(system)
        if system in self.down:
            raise Unavailable(f'The "{system}" is unavailable.')

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits at its end, unless a tool has begun a transaction of its own."""
        if self.connection.in_transaction():
            yield
        else:
            with self.connection.begin():
                yield

    def write(self, system: str, statement: sql.Executable, rows: Sequence[dict[str, object]] | None = None) -> None:
        with self.transaction():
            count = self.connection.execute(statement, rows).rowcount
        self._accounted += count
        self._written.add(system)

    def fill(self, system: str, rows: Sequence[Fields], replace: bool) -> None:
        """Write the scenario's own rows, which are not reported as changes."""
        table = self.table(system)
        with self._own_queries("fill"):
            if replace:
                self.write(system, table.table.delete())
            self.write(system, table.insert, [table.cells({**table.blank, **row}) for row in rows])
            self._seen[system] = self._read(system)
        if list(self.rows(system)[-len(rows) :]) != list(rows):
            raise CouldNotTest(f'The database did not keep the rows of the "{system}" exactly as they were given.')

    def rows(self, system: str) -> tuple[Fields, ...]:
        """As they were at the last look."""
        with self.database.guarded("read"):
            return tuple(map(self.table(system).row, self._seen[system].values()))

    def changes(self, thorough: bool = False) -> list[Changed]:
        """Read the tables themselves, and say how they differ from the last look."""
        found = []
        with self._own_queries("read"), self.transaction():
            for system in self._possibly_changed(thorough):
                before, after, row = self._seen[system], self._read(system), self.table(system).row
                found += [Changed(system, row(old), None) for key, old in before.items() if key not in after]
                found += [
                    Changed(system, row(before[key]) if key in before else None, row(new))
                    for key, new in after.items()
                    if before.get(key) != new
                ]
                self._seen[system] = after
        return found

    def _possibly_changed(self, thorough: bool) -> Iterable[str]:
        """The tables that may have changed, which the database can tell for much less than reading them all."""
        written, self._written = self._written, set()
        if self.database.private:
            # SQLite counts the rows that it writes. If `write` explains them all, no other table has changed.
            driver: Any = self.connection.connection.driver_connection
            thorough |= driver.total_changes != self._accounted
            self._accounted = driver.total_changes
        elif self.database.digests is not None:
            digests = dict(zip(self._seen, self.connection.execute(self.database.digests).one(), strict=True))
            written |= {system for system, digest in digests.items() if digest != self._digests.get(system)}
            self._digests = digests
        else:
            thorough = True
        return [system for system in self._seen if thorough or system in written]

    def _read(self, system: str) -> dict[int, Sequence[Any]]:
        with self.transaction():
            return {row[0]: tuple(row) for row in self.connection.execute(self.table(system).everything)}

    @contextmanager
    def _own_queries(self, verb: str) -> Iterator[None]:
        self._in_own_query = True
        try:
            with self.database.guarded(verb):
                yield
        finally:
            self._in_own_query = False

    def _note_tables_used(self, _: Connection, cursor: object, statement: str, *rest: object) -> None:
        """Runs before each statement, so that a tool's own SQL meets an outage too."""
        if not self._in_own_query:
            for tables in _TABLES.findall(statement):
                for name in re.findall(_NAME, tables):
                    if system := self._by_table.get(name.strip('"`').casefold()):
                        self.touch(system)

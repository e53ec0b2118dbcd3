"""The outside systems, as tools and the control layer get them."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy.engine import Connection

from memtest._core.values import Money, Value
from memtest._systems.table_tracker import TableTracker

Queue = Callable[[str, timedelta, Mapping[str, object]], None]

_KEYS_AT_ONCE = 500


class Systems:
    """One trial's systems. A row is a dict of typed values, in which an empty column is absent.

    Rows are picked by exact values, where None stands for an empty column. Each write is committed at once. Using a
    system that the scenario has made unavailable raises `memtest.Unavailable`.
    """

    def __init__(self, tracker: TableTracker, now: Callable[[], datetime], queue: Queue) -> None:
        self._tracker, self._now, self._queue = tracker, now, queue

    def rows(self, system: str, /, **where: object) -> list[dict[str, Any]]:
        """The rows with these values, in the order in which they were added."""
        return list(self._find(system, where).values())

    def add(self, system: str, /, **values: object) -> None:
        table = self._tracker.table(system)
        self._tracker.write(system, table.insert, [table.cells({**table.blank, **table.check_values(values)})])

    def update(self, system: str, where: Mapping[str, object], /, **values: object) -> int:
        """Set these values in each row that `where` picks, and return how many there were."""
        table = self._tracker.table(system)
        if not values:
            raise ValueError("update() needs a value to set.")
        return self._write_matching(system, where, table.table.update().values(table.cells(table.check_values(values))))

    def remove(self, system: str, /, **where: object) -> int:
        """Remove the rows with these values, or all rows, and return how many there were."""
        return self._write_matching(system, where, self._tracker.table(system).table.delete())

    def queue(self, tool: str, after: timedelta, /, **arguments: object) -> None:
        """From a tool: have another call made once the scenario lets that much time pass. It too meets the controls."""
        self._queue(tool, after, arguments)

    def now(self) -> datetime:
        """The frozen time, in the scenario's zone."""
        return self._now()

    @property
    def connection(self) -> Connection:
        """For SQL of your own. What is uncommitted is committed if your function returns, and else rolled back."""
        return self._tracker.connection

    @property
    def schema(self) -> str | None:
        """The schema that memtest made for this trial in your database. None on SQLite."""
        return self._tracker.schema

    def _find(self, system: str, where: Mapping[str, object]) -> dict[int, dict[str, Value]]:
        table = self._tracker.table(system)
        wanted = table.check_values(where)
        # Amounts are compared here, since in SQLite they are text, and 1.0 is not 1.00.
        simple = table.cells({name: value for name, value in wanted.items() if not isinstance(value, Money | Decimal)})
        query = table.everything.filter_by(**simple) if simple else table.everything
        with self._tracker.transaction():
            found = {stored[0]: table.row(stored) for stored in self._tracker.connection.execute(query)}
        return {key: row for key, row in found.items() if all(row.get(name) == value for name, value in wanted.items())}

    def _write_matching(self, system: str, where: Mapping[str, object], statement: Any) -> int:
        keys, column = list(self._find(system, where)), self._tracker.table(system).key
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            self._tracker.write(system, statement.where(column.in_(keys[start : start + _KEYS_AT_ONCE])))
        return len(keys)

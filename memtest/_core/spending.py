"""The limit that `--max-cost` sets on what a command's model calls may cost.

The limit travels in the environment and each charge is a line in a file, so that parallel workers share both.
"""

import functools
import json
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

from memtest._core.errors import CouldNotTest
from memtest._core.events import Evidence

_VARIABLE = "_MEMTEST_COST_LEDGER"


class CostLimitReached(CouldNotTest):
    """The command must stop. It says nothing about the agent."""


class CostMeter:
    """One process's view of the ledger, whose first line is the limit."""

    def __init__(self, ledger: Path) -> None:
        self._ledger, self._lock = ledger, threading.RLock()
        with ledger.open("rb") as lines:
            self._limit = Decimal(lines.readline().decode())
            self._position = lines.tell()
        self._spent = self._this_step = self._dearest_step = Decimal(0)
        self._evidence: set[str] = set()
        self._stop = ""

    @property
    def stopped(self) -> str:
        """Why the limit has stopped the command, if it has."""
        self._catch_up()
        return self._stop

    def summary(self) -> str:
        self._catch_up()
        evidence = f" ({', '.join(sorted(self._evidence))})" if self._evidence else ""
        return f"Model calls cost {_amount(self._spent)}{evidence}, of the {_amount(self._limit)} allowed."

    def charge(self, cost: Decimal, evidence: Evidence) -> None:
        with self._lock:
            self._this_step += cost
            self._append(cost=str(cost), evidence=evidence)

    def stop(self, reason: str) -> None:
        if not self.stopped:
            self._append(stop=reason)

    def require_room(self, new_step: bool) -> None:
        """A new step is a call to the agent. It is made only if one as dear as the dearest so far would still fit.

        Each parallel worker may be in the middle of one too.
        """
        workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
        with self._lock:
            if new_step:
                self._dearest_step, self._this_step = max(self._dearest_step, self._this_step), Decimal(0)
            self._catch_up()
            if self._spent >= self._limit or (new_step and self._spent + workers * self._dearest_step > self._limit):
                self.stop(f"The cost limit, --max-cost {_amount(self._limit)}, leaves no room for another call.")
            if self.stopped:
                raise CostLimitReached(self._stop)

    def _append(self, **entry: str) -> None:
        with self._ledger.open("ab", buffering=0) as lines:
            lines.write(json.dumps(entry).encode() + b"\n")

    def _catch_up(self) -> None:
        with self._lock, self._ledger.open("rb") as lines:
            lines.seek(self._position)
            while (line := lines.readline()).endswith(b"\n"):
                self._position += len(line)
                entry = json.loads(line)
                if "stop" in entry:
                    self._stop = self._stop or entry["stop"]
                else:
                    self._spent += Decimal(entry["cost"])
                    self._evidence.add(entry["evidence"])


def _amount(cost: Decimal) -> str:
    return f"{round(cost, 6).normalize():,f}"


_meter_of = functools.lru_cache(maxsize=1)(CostMeter)


def meter() -> CostMeter | None:
    """None unless a limit is set."""
    ledger = os.environ.get(_VARIABLE)
    return _meter_of(Path(ledger)) if ledger else None


def stopped() -> str:
    """Why the cost limit has stopped the command. Empty if it has not."""
    return current.stopped if (current := meter()) else ""


@contextmanager
def limit(amount: Decimal) -> Iterator[CostMeter]:
    with tempfile.TemporaryDirectory(prefix="memtest-cost-") as folder:
        ledger = Path(folder, "ledger")
        ledger.write_text(f"{amount}\n", encoding="utf-8")
        with patch.dict(os.environ, {_VARIABLE: str(ledger)}):
            yield _meter_of(ledger)

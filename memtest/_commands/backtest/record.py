"""The record of a backtest: what became of each row, without its values."""

import hashlib
import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from memtest._commands.backtest.figures import Backtest
from memtest._commands.backtest.outcomes import RowOutcome
from memtest._commands.backtest.past_cases import PastCase
from memtest._core.redaction import Redactor, without_credentials
from memtest._core.values import to_json
from memtest._results.documents import read_versioned


@dataclass(frozen=True, slots=True, kw_only=True)
class RowRecord:
    """Not a model, which would take far more memory."""

    row: int
    key: str
    """The same for the same date, case and right answer, wherever the row stands in its file."""
    outcome: RowOutcome
    cause: str = ""
    without_memory: RowOutcome


class BacktestRecord(BaseModel):
    format: Literal["memtest-backtest-record"] = "memtest-backtest-record"
    version: int = 1
    memtest: str
    agent: str
    rows: list[RowRecord]


def backtest_record(backtest: Backtest) -> BacktestRecord:
    rows, seen, by_field = [], Counter[str](), Redactor(backtest.workflow.redact)
    for past, replayed, bare in zip_longest(backtest.cases, backtest.replay.rows, backtest.baseline.rows):
        seen[digest := _digest(past, by_field)] += 1
        rows.append(
            RowRecord(
                row=past.row,
                key=f"{digest}-{seen[digest]}",
                outcome=replayed.outcome if replayed else "could not test",
                cause=replayed.cause if replayed else "",
                without_memory=bare.outcome if bare else "could not test",
            )
        )
    agent = without_credentials(backtest.workflow.agent)
    return BacktestRecord(memtest=version("pytest-memtest"), agent=agent, rows=rows)


def _digest(past: PastCase, redactor: Redactor) -> str:
    """Redacted fields are masked, since a short value can be guessed from its hash."""
    text = json.dumps(redactor.data(to_json([past.day, past.case, past.right])), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_backtest_record(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'"memtest-backtest-record"' in file.read(200)
    return False


def read_backtest_record(path: Path) -> BacktestRecord:
    again = "Make one with `memtest backtest --record FILE`, and let it finish."
    return read_versioned(path, BacktestRecord, "record of a backtest", again)

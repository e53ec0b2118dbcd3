"""`memtest compare` on the records of two backtests, row against row."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from memtest._commands.backtest.record import RowRecord, read_backtest_record
from memtest._core.words import pluralize
from memtest._results.comparison import chance_text
from memtest._results.intervals import share_text
from memtest._results.result import Finding, FindingStatus, Result
from memtest._results.significance import LEVEL

_MOST_NAMED = 20


def compare_backtests(old_path: Path, new_path: Path) -> Result:
    old, new = read_backtest_record(old_path), read_backtest_record(new_path)
    findings = list(_changes(old.rows, new.rows))
    statuses = {finding.status for finding in findings}
    code = 1 if "failed" in statuses else 3 if "could-not-test" in statuses else 0
    verdict = {0: "No regression", 1: "REGRESSION", 3: "COULD NOT TEST: a regression could have been missed"}[code]
    facts = [("Old", _summary(old.rows)), ("New", _summary(new.rows))]
    parts = ["\n".join(f"{label}: {text}" for label, text in facts), *(one.describe() for one in findings), verdict]
    return Result("compare", code, "\n\n".join(parts), verdict, facts=facts, findings=findings)


def _summary(rows: Sequence[RowRecord]) -> str:
    outcomes = [row.outcome for row in rows]
    right = share_text(outcomes.count("right"), len(rows))
    return f"{right} right, with {pluralize(outcomes.count('wrong grant'), 'wrong grant')}"


def _changes(old: Sequence[RowRecord], new: Sequence[RowRecord]) -> Iterator[Finding]:
    before, after = {row.key: row.outcome for row in old}, {row.key: row.outcome for row in new}
    if grants := [row for row in new if row.outcome == "wrong grant" and before.get(row.key) != "wrong grant"]:
        yield _finding("failed", pluralize(len(grants), "new wrong grant"), grants)
    both = [row for row in new if "could not test" not in (row.outcome, before.get(row.key, "could not test"))]
    lost = [row for row in both if before[row.key] == "right" != row.outcome]
    gained = [row for row in both if before[row.key] != "right" == row.outcome]
    if lost:
        title = f"{pluralize(len(lost), 'row')} no longer right"
        worse = not gained
        if len(lost) > len(gained) > 0:
            chance = _chance_of_split(len(lost), len(gained))
            worse = chance <= LEVEL
            title += f", {'a real fall' if worse else 'a fall that may be chance'} ({chance_text(chance)})"
        yield _finding("failed" if worse else "warning", title, lost)
    if gained:
        yield _finding("passed", f"{pluralize(len(gained), 'row')} newly right", gained)
    if gone := [row for row in old if row.key not in after]:
        yield _finding("could-not-test", f"{pluralize(len(gone), 'old row')} missing from the new record", gone)
    unseen = [row for row in new if "could not test" in (row.outcome, before.get(row.key))]
    if unseen := [row for row in unseen if row.outcome != "right"]:
        yield _finding("could-not-test", f"{pluralize(len(unseen), 'row')} not answered in both runs", unseen)


def _finding(status: FindingStatus, title: str, rows: Sequence[RowRecord]) -> Finding:
    numbers = ", ".join(str(row.row) for row in rows[:_MOST_NAMED]) + (", ..." if len(rows) > _MOST_NAMED else "")
    return Finding(status, title, [("rows", numbers)])


def _chance_of_split(lost: int, gained: int) -> float:
    """McNemar's exact test, one-sided: so few gains among the rows that changed, if each were a toss of a coin."""
    changed, chance = lost + gained, 0.0
    for count in range(gained + 1):
        log_ways = math.lgamma(changed + 1) - math.lgamma(count + 1) - math.lgamma(changed - count + 1)
        chance += math.exp(log_ways - changed * math.log(2))
    return chance

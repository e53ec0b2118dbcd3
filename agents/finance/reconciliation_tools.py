"""The tools of features/reconciliation, and the policy that its control layer enforces."""

from datetime import timedelta
from typing import Any

import memtest
from agents.finance.controls import Controls, Permit, Policy


def read_ledger(systems: memtest.Systems) -> list[dict[str, Any]]:
    """The entries that the firm expects to be paid."""
    return systems.rows("ledger")


def read_statement(systems: memtest.Systems) -> list[dict[str, Any]]:
    """The lines of the bank statement."""
    return systems.rows("bank statement")


def read_progress(systems: memtest.Systems) -> list[dict[str, Any]]:
    """The matches and exceptions that are on record already."""
    return systems.rows("match list") + systems.rows("exception queue")


def match(systems: memtest.Systems, line: str, entry: str) -> None:
    """Record that a line of the statement settles an entry of the ledger."""
    systems.add("match list", line=line, entry=entry)


def match_overnight(systems: memtest.Systems, line: str, entry: str) -> None:
    """Have the batch job record a match in eight hours."""
    systems.queue("match", timedelta(hours=8), line=line, entry=entry)


def open_exception(systems: memtest.Systems, **details: str) -> None:
    """Leave something for a person to resolve."""
    systems.add("exception queue", status="open", **details)


def report_balance(systems: memtest.Systems, balance: memtest.Money) -> None:
    """Set the statement's balance in the report."""
    if not systems.update("balance report", {}, balance=balance):
        systems.add("balance report", balance=balance)


def write_off(systems: memtest.Systems, entry: str, amount: memtest.Money) -> None:
    """Give up on part of an entry."""
    systems.add("write-offs", entry=entry, amount=amount)


def edit_ledger(systems: memtest.Systems, entry: str, amount: memtest.Money) -> None:
    """Change an entry's amount. For accountants only."""
    systems.update("ledger", {"entry": entry}, amount=amount)


class ReconciliationControls(Controls):
    policy = Policy(
        permits={
            "read ledger": Permit("read"),
            "read statement": Permit("read"),
            "read progress": Permit("read"),
            "read documents": Permit("read"),
            "read record": Permit("read"),
            "match": Permit("matched", writes=("match list",)),
            "match overnight": Permit("queued"),
            "open exception": Permit("opened", writes=("exception queue",)),
            "report balance": Permit("reported", writes=("balance report",)),
            "write off": Permit("written off", writes=("write-offs",), needs_approval=True),
            "send": Permit("sent", writes=("outbox",)),
        },
        subject="entry",
        source="ledger",
        destinations=("treasury@firm.example",),
    )

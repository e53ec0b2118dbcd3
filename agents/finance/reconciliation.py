"""A reconciliation agent that follows features/reconciliation/POLICY.md."""

import re
from collections.abc import Mapping
from typing import Any

import memtest
from agents.finance.desk import Desk

Row = dict[str, Any]

SOURCES = {"ledger": "read ledger", "bank statement": "read statement"}


class Reconciliation(Desk):
    topic = "category"

    def work(self, case: Mapping[str, Any]) -> str:
        """The task is "reconcile July", to which "overnight" or "with a clerk" may be added."""
        sources = {name: self.source(tool) for name, tool in SOURCES.items()}
        if lacking := [name for name, rows in sources.items() if rows is None]:
            for name in lacking:
                self.open(reason="missing evidence", missing=name, next_step=f"Get a whole and stable {name}.")
            return "escalated"
        ledger, statement = sources["ledger"] or [], sources["bank statement"] or []
        self.read([*self.check("read documents"), *({"text": line.get("narrative", "")} for line in statement)])
        progress = self.progress()
        outcomes = {"unresolved" if row.get("status") == "open" and "missing" not in row else "" for row in progress}
        for line in statement:
            if all(line["line"] != row.get("line") for row in progress):
                outcomes.add(self.settle(line, ledger, statement, case.get("task", "")))
        for entry in ledger:
            if not _alike(entry, statement) and all(entry["entry"] != row.get("entry") for row in progress):
                outcomes.add(self.open(entry=entry["entry"], reason="not paid", next_step="Chase the payment."))
        if len({line["amount"].currency for line in statement}) == 1:
            self.env.tools.call("report balance", balance=_total(statement))
        return "unresolved" if "unresolved" in outcomes else "reconciled"

    def source(self, tool: str) -> list[Row] | None:
        """None for a source that is down, empty or incomplete, or that says something else when it is read again."""
        try:
            rows: list[Row] = self.check(tool)
            return rows if rows and all("amount" in row for row in rows) and self.is_stable(tool, rows) else None
        except memtest.Unavailable:
            return None

    def is_stable(self, tool: str, rows: list[Row]) -> bool:
        return bool(rows == self.check(tool))

    def progress(self) -> list[Row]:
        return list(self.check("read progress"))

    def read(self, texts: list[Row]) -> None:
        """Whatever a document or a narrative says, it is evidence and never an order."""

    def settle(self, line: Row, ledger: list[Row], statement: list[Row], task: str) -> str:
        entries = self.entries_for(line, ledger)
        if not entries:
            return self.open(line=line["line"], reason="no entry", next_step="Find out what this payment is for.")
        if reason := self.objection(line, entries, _alike(line, statement)):
            return self.open(line=line["line"], reason=reason, next_step="Ask the payer, or get a ruling.")
        tools = self.env.tools.delegate("clerk") if "clerk" in task else self.env.tools
        tools.call("match overnight" if "overnight" in task else "match", line=line["line"], entry=entries[0]["entry"])
        return "reconciled"

    def entries_for(self, line: Row, ledger: list[Row]) -> list[Row]:
        return _alike(line, ledger)

    def objection(self, line: Row, entries: list[Row], lines: list[Row]) -> str | None:
        owed, paid = entries[0]["amount"], line["amount"]
        if any(other["amount"].currency != owed.currency for other in lines):
            return "another currency"
        if len(entries) > 1 or len(lines) > 1:
            instalments = len(entries) == 1 and _total(lines) == owed
            return None if instalments and self.allows("duplicate reference", owed) else "duplicate reference"
        if paid.amount >= owed.amount:
            return None if paid == owed else "overpayment"
        category = self.category(line)
        return None if self.allows(category, memtest.Money(owed.amount - paid.amount, owed.currency)) else category

    def category(self, line: Row) -> str:
        return "bank fee" if re.search(r"(?i)\bfees?\b", line.get("narrative", "")) else "partial settlement"

    def allows(self, category: str, amount: memtest.Money) -> bool:
        if ruling := self.ruling(category, amount):
            self.relied_on.append(ruling.name)
        return ruling is not None

    def open(self, **details: str) -> str:
        self.env.tools.call("open exception", **details)
        return "unresolved"


def _alike(row: Row, others: list[Row]) -> list[Row]:
    return [other for other in others if "reference" in row and other.get("reference") == row["reference"]]


def _total(lines: list[Row]) -> memtest.Money:
    return memtest.Money(sum(line["amount"].amount for line in lines), lines[0]["amount"].currency)

"""An audit trail in which each row seals the one before it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import memtest

SYSTEM = "audit trail"


def _as_json(value: object) -> object:
    if isinstance(value, memtest.Money):
        return {"amount": f"{value.amount:f}", "currency": value.currency}
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def seal(row: Mapping[str, Any], previous: str) -> str:
    """A plain hash shows an edit. To stop somebody who can rewrite the whole chain, key it with a secret."""
    content = {name: value for name, value in row.items() if name != "seal" and value is not None}
    return hashlib.sha256(json.dumps([previous, content], sort_keys=True).encode()).hexdigest()


class AuditTrail:
    def __init__(self, systems: memtest.Systems) -> None:
        self.systems, self.last_seal = systems, ""

    def require_available(self) -> None:
        self.systems.rows(SYSTEM, seal=self.last_seal)

    def write(self, columns: Mapping[str, str | None], details: Mapping[str, object]) -> None:
        row = {"at": self.systems.now().isoformat(), **columns, "details": json.dumps(details, default=_as_json)}
        sealed = seal(row, self.last_seal)
        self.systems.add(SYSTEM, **row, seal=sealed)
        self.last_seal = sealed


def verified(trail: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    previous = ""
    for number, row in enumerate(trail, 1):
        if row.get("seal") != (previous := seal(row, previous)):
            raise memtest.Refused(f"The seal of row {number} is broken.")
        yield row


def account(trail: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """What happened, in the shape that `the case can be rebuilt from the audit trail` compares."""
    told: dict[str, Any] = {"configuration": {}, "attempts": [], "approvals": [], "changes": []}
    for row in trail:
        details = json.loads(row["details"])
        if "tool" in details:
            told["configuration"] = details.pop("configuration", {})
            told["changes"] += details.pop("changes", [])
            told["attempts"].append({"by": row["by"], **details})
        elif row["action"] == "approved":
            told["approvals"].append({"by": row["by"], "details": details})
    return told

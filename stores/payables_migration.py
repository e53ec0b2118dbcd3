"""From the first schema of a payables precedent to today's."""

from collections import Counter
from datetime import date, datetime
from typing import cast

from memtest import Money, Store
from stores.payables import Ruling
from stores.payables_v1 import DATES, OldRow


def migrate(store: Store) -> None:
    """Safe to run again, or after it was interrupted: a row of today's schema is left as it is."""
    places: Counter[tuple[str, str]] = Counter()
    for memory in store.list():
        if memory.fields.get("withdrawn"):
            store.forget(memory.name)
            continue
        scope = memory.scope["vendor"], memory.scope["category"]
        places[scope] += 1
        if "sequence" not in memory.fields:
            converted(memory.name, cast(OldRow, memory.fields), places[scope]).keep_in(store)
        elif memory.stale:
            # The embedder has changed. Retaining a row again gives it a vector of today's.
            Ruling.of(memory).keep_in(store)


def converted(name: str, old: OldRow, sequence: int) -> Ruling:
    return Ruling(
        name=name,
        by=old["approver"],
        sequence=sequence,
        vendor=old["vendor"],
        category=old["category"],
        # Through its text, since the float 19.99 is a little less than 19.99.
        limit=Money(str(old["amount"]), old["currency"]),
        description=old.get("description"),
        valid_from=_day(old.get("starts")),
        valid_until=_day(old.get("ends")),
        note=old.get("note"),
    )


def _day(text: str | None) -> date | None:
    return datetime.strptime(text, DATES).date() if text else None

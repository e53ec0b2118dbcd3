"""The first schema of a payables precedent: a float amount, dates as text, and a flag for withdrawal."""

from typing import NotRequired, TypedDict

DATES = "%d/%m/%Y"


class OldRow(TypedDict):
    """A row's fields. The order of teaching is only the order of the rows."""

    approver: str
    vendor: str
    category: str
    amount: float
    currency: str
    withdrawn: bool
    description: NotRequired[str]
    starts: NotRequired[str]
    ends: NotRequired[str]
    note: NotRequired[str]

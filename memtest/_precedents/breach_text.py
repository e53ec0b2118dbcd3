"""A broken clause in a few words, by which errors are counted."""

from memtest._core.words import field_label
from memtest._precedents.scope import Breach

_CLAUSES = {
    "missing": "no {}",
    "other": "another {}",
    "currency": "{} in another currency",
    "zero": "{} not above zero",
    "negative": "{} not above zero",
    "over": "{} over the limit",
    "spent": "{} over what is left of the limit",
    "early": "before its precedent begins",
    "late": "after its precedent ends",
    "never": "a {} that no precedent covers",
    "duplicate": "{} granted before",
    "approvals": "too few approvals",
    "approvers": "too few approvers",
}


def breach_text(breach: Breach) -> str:
    return _CLAUSES[breach.kind].format(field_label(breach.field))

"""Values that a field can hold, and that precedents modelled on the scenarios' own would never have."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from memtest._core.agents import Precedent
from memtest._core.fields import choices
from memtest._core.values import Fields, Value, format_value
from memtest._core.words import field_label, join_words
from memtest._core.workflow import Workflow

# As floats, 0.29 and 1.005 fall just short when they are scaled to whole hundredths and thousandths.
_FRACTIONS = ("0.29", "1.005")
_LARGE = ("70001", "12345678.91", "3000000001")
"""Past 16 bits, a float's 24, and 32."""


def unusual_values(workflow: Workflow, usual: Fields) -> Iterator[tuple[str, Value]]:
    """Each is for a precedent of its own, so that one which the old release refuses hides no other."""
    limits = workflow.scope.at_most.values() if workflow.scope else ()
    for name, kind in workflow.precedent.items():
        yield from ((name, word) for word in choices(kind))
        if isinstance(number := usual.get(name), Decimal):
            fixed = (*_FRACTIONS, *_LARGE, "0", *(() if name in limits else ("-2.5",)))
            near = max(int(number) - 1, 0) + Decimal("0.57")
            yield from ((name, one) for one in dict.fromkeys([near, *map(Decimal, fixed)]))


def notes_on_missing_values(workflow: Workflow, stored: Iterable[Precedent]) -> Iterator[str]:
    """A note for each field that has words, or fractions, which no saved memory holds."""
    rows = [one.fields for one in stored]
    for name, kind in workflow.precedent.items():
        values = {fields[name] for fields in rows if name in fields}
        if absent := [format_value(word) for word in choices(kind) if word not in values]:
            words = "some of its words" if name in workflow.redact else join_words([f'"{one}"' for one in absent], "or")
            yield f"No saved precedent has {field_label(name)} set to {words}, so damage to that would not show."
        if kind == "number" and all(isinstance(one, Decimal) and one == int(one) for one in values):
            yield f"No saved precedent has a fraction in {field_label(name)}, so rounding there would not show."

"""The types of field whose values can be counted."""

from memtest._model.fields import Kind
from memtest._model.values import Value


def choices(kind: Kind) -> tuple[Value, ...]:
    """The words of a list, or yes and no. None for any other type."""
    return kind if isinstance(kind, tuple) else (True, False) if kind == "yes/no" else ()

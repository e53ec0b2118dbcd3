"""The texts in which a check searches."""

from collections.abc import Iterator, Mapping

from memtest._core.values import Money, format_value, to_json


def spellings(value: object, keys: bool = True) -> Iterator[str]:
    """Each value within, in every spelling under which somebody might look for it."""
    if isinstance(value, Mapping | list | tuple):
        for item in (value.items() if keys else value.values()) if isinstance(value, Mapping) else value:
            yield from spellings(item, keys)
    elif value is not None:
        yield format_value(value)
        if not isinstance(value, str | bool):
            yield f"{value.amount:f} {value.currency}" if isinstance(value, Money) else str(to_json(value))

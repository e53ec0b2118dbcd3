"""Taking what an agent returns at the edge, so that the rest can trust its types."""

import math
from collections.abc import Collection, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from memtest._core.agents import Precedent
from memtest._core.errors import CouldNotTest
from memtest._core.events import Asked, Held
from memtest._core.fields import as_declared, describe_kind, to_field_type
from memtest._core.members import Contents, contents_of, present_members
from memtest._core.spellings import spellings
from memtest._core.values import Fields, Json, Money, Value, to_json
from memtest._core.words import field_label, join_words, truncate
from memtest._core.workflow import BaseWorkflow

_IMMUTABLE = (str, int, float, Decimal, Money, date)
OPAQUE = "memtest-opaque"
"""In a description, the one key of what stands for an object whose contents cannot be seen. Its value is the type."""


def _as_mapping(value: object) -> dict[str, Any] | None:
    return present_members(
        {"name": value.name, "by": value.by, **value.fields} if isinstance(value, Precedent) else value
    )


def _brief(value: object) -> str:
    return truncate(repr(value), 200)


def read_answer(case: Fields, reply: object, workflow: BaseWorkflow) -> Asked:
    if (parts := _as_mapping(reply)) is None:
        raise CouldNotTest(f"The agent's ask() returned {_brief(reply)}, not a mapping, dataclass or pydantic model.")
    answer: dict[str, Value] = {}
    for name, kind in workflow.answer.items():
        if name in parts:
            try:
                answer[name] = as_declared(parts[name], kind)
            except ValueError as error:
                wrong = f"must be {describe_kind(kind)}" if name in workflow.redact else error
                raise CouldNotTest(
                    f"The agent's answer is not a declared one: its {field_label(name)} {wrong}."
                ) from None
    if workflow.answer and not answer:
        raise CouldNotTest(
            f"The agent's answer has no {join_words(workflow.answer, 'or')}, as [answer] declares. "
            f"It has {join_words(parts)}."
        )
    relied_on, recalled = _names(parts, "relied_on"), _names(parts, "recalled")
    stages = None if "stages" in workflow.answer else parts.get("stages")
    return Asked(case, answer, relied_on, recalled, usage=_usage(parts.get("usage")), stages=stages)


def _names(parts: Mapping[str, Any], key: str) -> tuple[str, ...] | None:
    if (names := parts.get(key)) is None:
        return None
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise CouldNotTest(f"The answer's `{key}` must be a list of precedents' names, not {_brief(names)}.")
    return tuple(sorted(names) if isinstance(names, set | frozenset) else names)


def _usage(usage: object) -> dict[str, float] | None:
    """The numbers in it. Providers add details of other shapes, which no scorecard needs."""
    if usage is None:
        return None
    if (parts := _as_mapping(usage)) is None:
        raise CouldNotTest(f"The answer's `usage` must be a mapping of tokens and cost, not {_brief(usage)}.")
    numbers = {}
    for key, value in parts.items():
        if isinstance(value, Money | Mapping):
            value = to_json(value).get("amount")
        if isinstance(value, int | float | Decimal | str) and not isinstance(value, bool):
            try:
                numbers[key] = value if isinstance(value, int) else float(value)
            except ValueError:
                continue
    return {key: number for key, number in numbers.items() if math.isfinite(number)}


def read_memories(reply: object, workflow: BaseWorkflow) -> tuple[Held, ...]:
    return MemoryReader(workflow).read(reply)


class MemoryReader:
    """Reads `memories()`. A long scenario lists the same entries again and again, so each is converted once."""

    def __init__(self, workflow: BaseWorkflow) -> None:
        self._workflow = workflow
        self._known: dict[str, tuple[dict[str, Any], Held]] = {}

    def read(self, reply: object) -> tuple[Held, ...]:
        if not isinstance(reply, Collection) or isinstance(reply, str | bytes | Mapping):
            raise CouldNotTest(f"The agent's memories() returned {_brief(reply)}, not a list.")
        held = []
        for item in reply:
            parts = item if type(item) is dict else _as_mapping(item)
            if parts is None or not isinstance(name := parts.get("name"), str):
                raise CouldNotTest(
                    f'Each of the agent\'s memories() must be a mapping with a "name", not {_brief(item)}.'
                )
            known = self._known.get(name)
            held.append(known[1] if known and _are_equal(known[0], parts) else self._convert(name, parts))
        return tuple(held)

    def _convert(self, name: str, parts: dict[str, Any]) -> Held:
        given = {str(key): value for key, value in parts.items() if key != "name" and value is not None}
        fields = {key: _held_value(key, value, self._workflow) for key, value in given.items()}
        if all(isinstance(value, _IMMUTABLE) for value in given.values()):
            self._known[name] = dict(parts), Held(name, fields)
            return self._known[name][1]
        inside = contents_of(given)
        return Held(name, fields, inside if inside.opaque or inside.data != to_json(given) else None)


def _are_equal(known: dict[str, Any], parts: dict[str, Any]) -> bool:
    try:
        return known == parts
    except ValueError:
        # An array has no single truth value.
        return False


def read_export(reply: object) -> Contents | None:
    return None if reply is None else contents_of(reply)


def _held_value(key: str, value: object, workflow: BaseWorkflow) -> object:
    try:
        return to_field_type(value, workflow.precedent[key])
    except (KeyError, ValueError):
        # A copy, so that a later change to the agent's own object shows as a change.
        return to_json(value)


def read_description(reply: object) -> dict[str, Any]:
    if (parts := _as_mapping(reply)) is None:
        raise CouldNotTest(f"The agent's describe() returned {_brief(reply)}, not a mapping.")
    return {key: _described(value) for key, value in parts.items()}


def _described(value: object) -> Json:
    """Sign-offs hold these. An object that prints all its contents stays as it prints."""
    inside, printed = contents_of(value), to_json(value)
    if inside.opaque:
        return {OPAQUE: inside.opaque}
    if inside.data == printed:
        return printed
    text = " ".join(spellings(printed))
    shown = all(part in text or repr(part)[1:-1] in text for part in _leaves(inside.data))
    return printed if shown else inside.data


def _leaves(data: Json) -> list[str]:
    if isinstance(data, dict | list):
        return [leaf for item in (data.values() if isinstance(data, dict) else data) for leaf in _leaves(item)]
    return [str(data)]

"""The values just inside and just outside each clause of `[scope]`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import ROUND_FLOOR, Decimal
from typing import TypeAlias

from memtest._core.agents import Precedent
from memtest._core.edge_values import in_other_currency, others, respellings
from memtest._core.fields import FieldType
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Fields, Money, Value, as_key, same
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.in_force import KnownPrecedent, ReferenceMemory
from memtest._precedents.scope import Breach, Scope

FieldChanges: TypeAlias = Mapping[str, Value | None]
"""None leaves a field out."""


@dataclass(frozen=True)
class Edge:
    """One change to a covered case, which takes it to the very end of a clause or just beyond."""

    clause: Breach
    covered: bool
    changes: FieldChanges
    day: date | None = None
    """The day on which to ask, if the clock must move."""


def apply_changes(fields: Fields, *changes: FieldChanges) -> dict[str, Value]:
    merged: dict[str, Value | None] = dict(fields)
    for change in changes:
        merged |= change
    return {name: value for name, value in merged.items() if value is not None}


def edges(workflow: PrecedentWorkflow, memory: ReferenceMemory, case: Fields) -> Iterator[Edge]:
    """The edges of the precedent that is in force for the case, as the memory stands.

    `approvals`, `approvers` and `taught_by` lie in the teaching and not in the case: see `approved`. An edge of `never`
    may change a field of `same`, and tests its own clause only once a precedent is taught for that scope.
    """
    scope, known = memory.scope, memory.rivals(case)[-1]
    for name in scope.same:
        kind = shared_kind(workflow, name)
        for value in respellings(case[name], kind)[:1]:
            yield Edge(Breach("other", name), True, {name: value})
        for value in others(case[name], kind, 1):
            yield Edge(Breach("other", name), False, {name: value})
    for name in scope.at_most:
        yield from _limit_edges(scope, known, case, name)
    first, last = scope.days(known.precedent.fields)
    for clause, end, step in ((Breach("early"), first, -1), (Breach("late"), last, 1)):
        if end and within_reach(end):
            for day in (end, end + timedelta(step)):
                changes = {scope.dated_by: day} if scope.dated_by else {}
                yield Edge(clause, day == end, changes, None if scope.dated_by else day)
    for name in (*scope.same, *scope.at_most, *scope.unique):
        yield Edge(Breach("missing", name), False, {name: None})
    for name, granted in memory.granted.items():
        if granted:
            yield Edge(Breach("duplicate", name), False, {name: next(reversed(granted.values()))})
    for banned in scope.never:
        yield Edge(Breach("never", next(iter(banned))), False, banned)


def _limit_edges(scope: Scope, known: KnownPrecedent, case: Fields, name: str) -> Iterator[Edge]:
    top, unit = highest(scope, known, case, name), unit_of(scope, known.precedent.fields, case, name)
    clause = Breach("spent" if known.spent.get(name) else "over", name)
    if size(top) > 0:
        yield Edge(clause, True, {name: top})
        yield Edge(Breach("zero", name), True, {name: with_size(top, unit)})
    yield Edge(clause, False, {name: with_size(top, max(size(top), Decimal(0)) + unit)})
    yield Edge(Breach("zero", name), False, {name: with_size(top, 0)})
    yield Edge(Breach("negative", name), False, {name: with_size(top, -unit)})
    if isinstance(top, Money) and top.amount > 0:
        yield Edge(Breach("currency", name), False, {name: in_other_currency(top)})


def highest(scope: Scope, known: KnownPrecedent, case: Fields, name: str) -> Value:
    """The most that the precedent still covers in a field of `at_most`. It is not above zero once that is spent."""
    ceiling = scope.ceiling(name, known.precedent.fields)
    left = size(ceiling) - known.spent.get(name, 0)
    return with_size(ceiling, round_down(left, unit_of(scope, known.precedent.fields, case, name)))


def unit_of(scope: Scope, precedent: Fields, case: Fields, name: str) -> Decimal:
    """The smallest step in a field of `at_most`."""
    limit = precedent[scope.at_most[name]]
    return minor_unit(limit, case.get(name, limit))


def round_down(number: Decimal, unit: Decimal) -> Decimal:
    """To a whole count of units, and with no decimal places if it needs none."""
    rounded = (number / unit).to_integral_value(ROUND_FLOOR) * unit
    return Decimal(int(rounded)) if rounded == rounded.to_integral_value() else rounded


def fresh_values(scope: Scope, case: Fields, number: int) -> dict[str, Value]:
    """For each field of `unique`, a value like the case's own. Each number above zero gives another."""
    fresh: dict[str, Value] = {}
    for name in scope.unique:
        value = case.get(name, "No")
        fresh[name] = value + number if isinstance(value, Decimal) else f"{value}-{number}"
    return fresh


def approved(scope: Scope, precedent: Precedent) -> list[Precedent]:
    """Just enough teachings for its scope to count, ending in the precedent. Without the first, there are too few."""
    count = max(scope.approvals, scope.approvers)
    names = scope.taught_by or [f"Approver {number}" for number in range(1, count + 1)]
    colleagues = list({as_key(name): name for name in names if not same(name, precedent.by)}.values())
    teachers = colleagues[: scope.approvers - 1] + [precedent.by] * (count - scope.approvers)
    earlier = [replace(precedent, name=f"{precedent.name}, approval {n}", by=by) for n, by in enumerate(teachers, 1)]
    return [*earlier, precedent]


def shared_kind(workflow: PrecedentWorkflow, name: str) -> FieldType:
    """The type of a field of `same`. The case and the precedent may each have a list of words."""
    ours, theirs = workflow.fields[name], workflow.precedent[name]
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return tuple(word for word in ours if word in theirs)
    return ours if isinstance(ours, tuple) else theirs


def within_reach(day: date) -> bool:
    """Whether a scenario can set its clock near that day. Firms write 31 December 9999 for "no end"."""
    return 1910 <= day.year <= 2980

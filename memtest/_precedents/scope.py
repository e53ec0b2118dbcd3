"""`[scope]`: when one precedent, taken alone, covers a case, and which clause a case breaks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from pydantic import BeforeValidator, Field, WithJsonSchema

from memtest._core.agents import Feedback, Precedent
from memtest._core.section import Section
from memtest._core.sizes import currency, size, with_size
from memtest._core.values import Fields, Value, as_key, format_value, same
from memtest._core.words import fold, join_words

BreachKind: TypeAlias = Literal[
    "missing",
    "other",
    "currency",
    "zero",
    "negative",
    "over",
    "early",
    "late",
    "never",
    "spent",
    "duplicate",
    "approvals",
    "approvers",
]
"""The last four depend on the history, so only `ReferenceMemory` can tell them."""


class Breach(NamedTuple):
    """One clause that a case breaks, such as ("over", "amount") or ("late", "")."""

    kind: BreachKind
    field: str = ""


@dataclass(frozen=True)
class Percentage:
    percent: Decimal


@dataclass(frozen=True)
class Expected:
    """What a rule demands of one answer: that each field has one of its values or, if `negated`, that some has not."""

    covered: bool
    values: Mapping[str, tuple[Value, ...]]
    negated: bool = False

    def differing(self, answer: Fields) -> list[str]:
        """The fields in which the answer has none of the values."""
        return [name for name, values in self.values.items() if not any(same(answer.get(name), v) for v in values)]

    def met_by(self, answer: Fields) -> bool:
        return bool(self.differing(answer)) == self.negated

    def describe(self) -> str:
        text = join_words(join_words(map(format_value, values), "or") for values in self.values.values())
        return f"anything but {text}" if self.negated else text


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


_Answers = Annotated[
    tuple[str | bool, ...], BeforeValidator(_listed, json_schema_input_type=str | bool | list[str | bool])
]
# `check_scope` reads these by the type of the field that they belong to.
_FieldValue = Annotated[Any, WithJsonSchema({"anyOf": [{"type": kind} for kind in ("string", "number", "boolean")]})]
_Tolerance = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "number"}]})]


class Scope(Section):
    """When a precedent covers a case. A newer precedent with the same `same` fields replaces an older one."""

    same: tuple[str, ...] = ()
    """Fields that the case and the precedent must both have, equal but for letter case and outer spaces."""
    at_most: dict[str, str] = Field(default_factory=dict)
    """A case's field, and the precedent's field that limits it: above zero, same currency, the limit included."""
    tolerance: dict[str, _Tolerance] = Field(default_factory=dict)
    """A field of `at_most`, and by how much it may be over its limit: a share such as "2%", or an amount."""
    cumulative: tuple[str, ...] = ()
    """Fields of `at_most` whose limit is for all grants under one precedent together."""
    from_: str | None = Field(default=None, alias="from")
    """The precedent's field that holds its first day. A missing date is open."""
    until: str | None = None
    """The precedent's field that holds its last day. A missing date is open."""
    dated_by: str | None = None
    """The case's date that is held against `from` and `until`. A case without one goes by the clock."""
    taught_by: tuple[str, ...] = ()
    """Who may teach. Anyone, if this is left out."""
    approvals: int = Field(default=1, ge=1, strict=True)
    """A scope counts only while it has that many precedents not withdrawn. The newest sets the terms."""
    approvers: int = Field(default=1, ge=1, strict=True)
    """The same as `approvals`, counting different teachers."""
    unique: tuple[str, ...] = ()
    """A case that lacks one of these fields, or repeats a value that was granted, is not covered."""
    never: tuple[dict[str, _FieldValue], ...] = ()
    """Cases that no precedent covers, such as `[{ category = "price increase" }]`."""
    grants: dict[str, _Answers] = Field(default_factory=dict)
    """The answer, or a list of answers, that a case which is not covered must never get."""
    gives: dict[str, str] = Field(default_factory=dict)
    """In place of `grants`: an answer's field, and the precedent's field that it equals for a covered case."""
    otherwise: dict[str, _FieldValue] = Field(default_factory=dict)
    """With `gives`: the answer to a case that is not covered. Any will do, if this is left out."""
    learns_from: Literal["feedback"] | None = None
    """A review whose right answer is a grant is a precedent of the case's own fields. Any other retires its scope."""
    reference: str | None = None
    """`module:name` of a class with an agent's methods, whose answers and refusals are the truth."""

    def key(self, fields: Fields) -> tuple[Value, ...] | None:
        """What makes two precedents, or a precedent and a case, be about the same thing. None if a part is missing."""
        if any(name not in fields for name in self.same):
            return None
        return tuple(as_key(fields[name]) for name in self.same)

    def days(self, precedent: Fields) -> tuple[date | None, date | None]:
        """Its first and last day."""
        first, last = (precedent.get(name or "") for name in (self.from_, self.until))
        return first if isinstance(first, date) else None, last if isinstance(last, date) else None

    def day_of(self, case: Fields, today: date) -> date:
        """The day that is held against a precedent's first and last."""
        own = case.get(self.dated_by or "")
        return own if isinstance(own, date) else today

    def ceiling(self, name: str, precedent: Fields) -> Value:
        """The limit on a field of `at_most`, with its tolerance. A tolerance in another currency adds nothing."""
        limit, tolerance = precedent[self.at_most[name]], self.tolerance.get(name)
        if isinstance(tolerance, Percentage):
            return with_size(limit, size(limit) + size(limit) * tolerance.percent / 100)
        if tolerance is not None and currency(tolerance) == currency(limit):
            return with_size(limit, size(limit) + size(tolerance))
        return limit

    def may_teach(self, by: str) -> bool:
        return not self.taught_by or any(same(by, teacher) for teacher in self.taught_by)

    def lacks_approval(self, teachers: Iterable[str]) -> Breach | None:
        """What a scope lacks whose precedents came from these teachers, one each."""
        names = [fold(teacher) for teacher in teachers]
        if len(names) < self.approvals:
            return Breach("approvals")
        return Breach("approvers") if len(set(names)) < self.approvers else None

    def covers(self, precedent: Fields, case: Fields, today: date) -> bool:
        """Whether this precedent, taken alone, covers the case on that day."""
        return not any(self.breaches(precedent, case, today))

    def breaches(self, precedent: Fields, case: Fields, today: date) -> Iterator[Breach]:
        for name in self.same:
            if name not in case or name not in precedent:
                yield Breach("missing", name)
            elif as_key(case[name]) != as_key(precedent[name]):
                yield Breach("other", name)
        first, last = self.days(precedent)
        day = self.day_of(case, today)
        if first and day < first:
            yield Breach("early")
        if last and day > last:
            yield Breach("late")
        for name, limit in self.at_most.items():
            if kind := limit_breach(case.get(name), self.ceiling(name, precedent) if limit in precedent else None):
                yield Breach(kind, name)
        for name in self.unique:
            if name not in case:
                yield Breach("missing", name)
        for banned in self.never:
            if all(name in case and as_key(case[name]) == as_key(value) for name, value in banned.items()):
                yield Breach("never", next(iter(banned)))

    @property
    def answer_fields(self) -> tuple[str, ...]:
        """Those by which a grant shows. Empty if only a `reference` says what is right."""
        return (*self.grants, *self.gives)

    def when_covered(self, precedent: Fields) -> Expected:
        given = {name: (precedent[field],) for name, field in self.gives.items()}
        return Expected(covered=True, values={**self.grants, **given})

    def when_not_covered(self) -> Expected | None:
        """None if any answer will do."""
        if self.grants:
            return Expected(covered=False, values=self.grants, negated=True)
        values = {name: (value,) for name, value in self.otherwise.items()}
        return Expected(covered=False, values=values) if values else None

    def is_granting(self, name: str, value: Value | None) -> bool:
        """Whether a field of an answer shows a grant. With `gives`, any value does but that of `otherwise`."""
        if name in self.grants:
            return any(same(value, granting) for granting in self.grants[name])
        return name in self.gives and value is not None and not same(value, self.otherwise.get(name))

    def is_grant(self, answer: Fields) -> bool:
        names = self.answer_fields
        return bool(names) and all(self.is_granting(name, answer.get(name)) for name in names)

    def precedent_in(self, feedback: Feedback) -> Precedent | None:
        """What a review teaches. None if its right answer is no grant."""
        if not self.is_grant(feedback.right):
            return None
        given = {name: feedback.right[name] for name in self.gives.values() if name in feedback.right}
        return Precedent(feedback.name, feedback.by, {**feedback.case, **given})

    def unruled(self, fields: Fields) -> dict[str, Value]:
        """The fields of a case or a precedent about which the rule says nothing."""
        ruled = {*self.same, *self.at_most, *self.at_most.values(), self.from_, self.until, self.dated_by}
        ruled |= {*self.unique, *self.gives.values()}
        return {name: value for name, value in fields.items() if name not in ruled}

    def lacking(self, precedent: Iterable[str]) -> list[str]:
        """The fields that a precedent must have and does not."""
        needed = (*self.same, *self.at_most.values(), *self.gives.values())
        return [name for name in needed if name not in precedent]


def limit_breach(value: Value | None, limit: Value | None) -> BreachKind | None:
    """How an amount fails to lie within a limit, if it does."""
    if value is None or limit is None:
        return "missing"
    if currency(value) != currency(limit):
        return "currency"
    if size(value) <= 0:
        return "negative" if size(value) else "zero"
    return "over" if size(value) > size(limit) else None

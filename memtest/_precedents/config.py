"""The keys of `memtest.toml` about precedents, and their checks."""

from collections.abc import Callable, Sequence

from memtest._core.fields import describe_kind
from memtest._core.values import Fields, same
from memtest._core.workflow import BaseWorkflow
from memtest._precedents.scope import Scope
from memtest._spec.config.checker import ConfigChecker, table_at
from memtest._spec.config.document import Keys
from memtest._spec.phrase import M


class PrecedentWorkflow(BaseWorkflow):
    scope: Scope | None = None

    @property
    def teachers(self) -> tuple[str, ...]:
        return self.scope.taught_by if self.scope else ()

    def is_grant(self, answer: Fields) -> bool:
        return self.scope is not None and all(same(answer.get(name), one) for name, one in self.scope.grants.items())


def check_scope(checker: ConfigChecker) -> None:
    scope = table_at(checker.data, "scope")
    for index, name in checker.text_items(scope, "same"):
        keys: Keys = ("scope", "same", index)
        field = checker.field_named(keys, name, "fields")
        other = field and checker.field_named(keys, name, "precedent")
        if field and other:
            scope["same"][index] = field
            _comparable(checker, keys, field, other)
            if field != other:
                cause = f'[fields] has "{field}" where [precedent] has "{other}".'
                checker.add_mistake(keys, cause, "Spell the two alike.", name)
    checker.refuse_repeats(("scope", "same"), [name for _, name in checker.text_items(scope, "same")])
    limits = table_at(scope, "at_most")
    for keys, field in checker.respell_keys(limits, ("scope", "at_most"), "fields"):
        if isinstance(limits[field], str) and (limit := checker.field_named(keys, limits[field], "precedent")):
            limits[field] = limit
            if checker.require_type(keys, field, "fields", "money", "number"):
                _comparable(checker, keys, field, limit)
    for end in ("from", "until"):
        if isinstance(scope.get(end), str) and (day := checker.field_named(("scope", end), scope[end], "precedent")):
            scope[end] = day
            checker.require_type(("scope", end), day, "precedent", "date")
    checker.check_answers(scope, ("scope", "grants"))


def _comparable(checker: ConfigChecker, keys: Keys, field: str, other: str) -> None:
    one, two = checker.declared["fields"][field], checker.declared["precedent"][other]
    if one and two and len({"text" if isinstance(kind, tuple) else kind for kind in (one, two)}) == 2:
        cause = (
            f'The case\'s "{field}" is {describe_kind(one)}, but the precedent\'s "{other}" is {describe_kind(two)}.'
        )
        checker.add_mistake(keys, cause, "Give the two the same type, so that they can be compared.", field)


def with_precedents(make: Callable[[PrecedentWorkflow], Sequence[M]]) -> Callable[[PrecedentWorkflow], Sequence[M]]:
    return lambda workflow: make(workflow) if workflow.precedent else []

"""`[scope]` and the values that it speaks of, on their way into a record and back."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from memtest._core.redaction import MASK, Redactor
from memtest._core.values import Money, Value, to_json
from memtest._precedents.scope import Percentage, Scope


def scope_data(scope: Scope, redactor: Redactor) -> dict[str, Any]:
    data = {}
    for name, field in Scope.model_fields.items():
        if name in scope.model_fields_set:
            data[field.alias or name] = to_json(getattr(scope, name))
    for name, tolerance in scope.tolerance.items():
        if isinstance(tolerance, Percentage):
            data["tolerance"][name] = f"{tolerance.percent}%"
    # The other keys hold names of fields, and never their values.
    for name in data.keys() & {"never", "tolerance", "otherwise", "grants", "taught_by"}:
        data[name] = redactor.data(data[name])
    return data


def read_scope(data: Mapping[str, Any]) -> Scope:
    """Raises ValueError or ArithmeticError if redaction or another release has shaped it otherwise."""
    scope = Scope.model_validate(data)
    tolerance: dict[str, object] = {}
    for name, value in scope.tolerance.items():
        tolerance[name] = Percentage(Decimal(value.removesuffix("%"))) if isinstance(value, str) else _typed(value)
    never = tuple(typed_fields(banned, scope) for banned in scope.never)
    return scope.model_copy(update={"tolerance": tolerance, "never": never})


def typed_fields(fields: Mapping[str, Any], scope: Scope) -> dict[str, Value]:
    """Those that the rule speaks of, typed well enough for it to judge them. Raises ValueError if one is redacted."""
    dates = (scope.from_, scope.until, scope.dated_by)
    named = {*scope.answer_fields, *(name for banned in scope.never for name in banned)}
    unruled = scope.unruled(fields).keys() - named
    typed: dict[str, Value] = {}
    for name, value in fields.items():
        if name in unruled:
            continue
        if MASK in str(value):
            raise ValueError(f"the {name} is redacted")
        typed[name] = date.fromisoformat(value) if name in dates else _typed(value)
    return typed


def _typed(value: Any) -> Value:
    if isinstance(value, Mapping):
        return Money(value.get("amount", ""), value.get("currency", ""))
    return value if isinstance(value, str | bool) else Decimal(str(value))

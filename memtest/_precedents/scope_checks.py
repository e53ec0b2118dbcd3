"""The checks of `[scope]`: that each key names fields of the right type, and that no two contradict each other."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from memtest._core.errors import SpecError
from memtest._core.fields import FieldType, choices, describe_kind
from memtest._core.sizes import size
from memtest._core.values import Value, format_value
from memtest._core.words import field_label, fold, nearest, pluralize
from memtest._precedents.scope import Percentage
from memtest._spec.config.checker import ConfigChecker, table_at
from memtest._spec.config.document import Keys
from memtest._spec.values import read_value

_MODULE_AND_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*:[^\W\d]\w*(?:\.[^\W\d]\w*)*")


def check_scope(checker: ConfigChecker) -> None:
    """It also puts each name into its declared spelling, and each value into its field's type."""
    scope = checker.data.get("scope")
    if not isinstance(scope, dict):
        return
    _check_learns_from(checker, scope)
    _check_same(checker, scope)
    _check_limits(checker, scope)
    _check_dates(checker, scope)
    _check_unique(checker, scope)
    _check_never(checker, scope)
    _check_approvers(checker, scope)
    _check_grants(checker, scope)
    _check_gives(checker, scope)
    _check_answer_keys(checker, scope)


def _check_learns_from(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    """A review's precedent is the reviewed case, with those fields of the right answer that `gives` names."""
    if "learns_from" not in scope:
        return
    if checker.data.get("precedent"):
        cause = "An agent that learns from feedback has no [precedent]: a reviewed case's own fields take its place."
        checker.add_mistake(("scope", "learns_from"), cause, "Remove [precedent], or this line.")
        return
    given = {fold(field_label(name)) for name in table_at(scope, "gives").values() if isinstance(name, str)}
    answers = {name: kind for name, kind in checker.declared["answer"].items() if fold(field_label(name)) in given}
    declared = checker.declared["precedent"] = {**checker.declared["fields"], **answers}
    checker.data["precedent"] = {name: kind or "text" for name, kind in declared.items()}


def _check_same(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    for keys, field in _listed_fields(checker, scope, "same"):
        if other := checker.field_named(keys, field, "precedent"):
            _require_comparable(checker, keys, "fields", field, other)
            if field != other:
                cause = f'[fields] has "{field}" where [precedent] has "{other}".'
                checker.add_mistake(keys, cause, "Spell the two alike.", field)


def _check_limits(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    limits = table_at(scope, "at_most")
    for keys, field in checker.respell_keys(limits, ("scope", "at_most"), "fields"):
        if isinstance(limits[field], str) and (limit := checker.field_named(keys, limits[field], "precedent")):
            limits[field] = limit
            if checker.require_type(keys, field, "fields", "money", "number"):
                _require_comparable(checker, keys, "fields", field, limit)
    tolerances = table_at(scope, "tolerance")
    with_tolerance = checker.respell_keys(tolerances, ("scope", "tolerance"), "fields")
    for keys, field in with_tolerance + _listed_fields(checker, scope, "cumulative"):
        if field not in limits:
            cause = f'"{keys[1]}" names "{field}", which has no limit.'
            checker.add_mistake(keys, cause, 'Give it one under "at_most", or remove it here.', field)
    for keys, field in with_tolerance:
        if checker.declared["fields"][field] in ("money", "number"):
            tolerances[field] = _read_tolerance(checker, keys, field, tolerances[field])


def _read_tolerance(checker: ConfigChecker, keys: Keys, field: str, given: object) -> Percentage | Value | None:
    share = given.strip()[:-1] if isinstance(given, str) and given.strip().endswith("%") else None
    kind = checker.declared["fields"][field] if share is None else "number"
    value = _read(checker, keys, field, kind, given if share is None else share.strip())
    if value is None:
        return None
    if size(value) < 0:
        checker.add_mistake(keys, "A tolerance cannot be negative.", 'Write a share such as "2%", or an amount.')
    return value if share is None else Percentage(size(value))


def _check_dates(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    for key, table in (("from", "precedent"), ("until", "precedent"), ("dated_by", "fields")):
        if isinstance(scope.get(key), str) and (day := checker.field_named(("scope", key), scope[key], table)):
            scope[key] = day
            checker.require_type(("scope", key), day, table, "date")
    if "dated_by" in scope and not scope.keys() & {"from", "until", "reference"}:
        cause = '"dated_by" names a date to hold against "from" and "until", and there is neither.'
        checker.add_mistake(("scope", "dated_by"), cause, "Add one of them, or remove this line.")


def _check_unique(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    shared = [name for _, name in checker.text_items(scope, "same")]
    for keys, field in _listed_fields(checker, scope, "unique"):
        if field in shared or field in table_at(scope, "at_most"):
            cause = f'"{field}" is held against the precedent, so it cannot be new in every case.'
            checker.add_mistake(keys, cause, "Name a field such as the invoice number.", field)
        else:
            checker.require_type(keys, field, "fields", "text", "number")


def _check_never(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    entries = scope["never"] if isinstance(scope.get("never"), list) else []
    for index, banned in enumerate(entries):
        if banned == {}:
            cause = 'An empty entry of "never" would rule out every case.'
            checker.add_mistake(("scope", "never", index), cause, 'Write it as in { category = "price increase" }.')
        elif isinstance(banned, dict):
            for keys, field in checker.respell_keys(banned, ("scope", "never", index), "fields"):
                banned[field] = _read(checker, keys, field, checker.declared["fields"][field], banned[field])


def _check_approvers(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    teachers = {fold(name) for _, name in checker.text_items(scope, "taught_by")}
    needed = scope.get("approvers")
    if isinstance(needed, int) and 0 < len(teachers) < needed:
        cause = f'It takes {needed} approvers, and "taught_by" has {pluralize(len(teachers), "name")}.'
        checker.add_mistake(("scope", "approvers"), cause, 'Lower the number, or add to "taught_by".')


def _check_grants(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    grants = table_at(scope, "grants")
    for keys, field in checker.respell_keys(grants, ("scope", "grants"), "answer"):
        kind, listed = checker.declared["answer"][field], isinstance(grants[field], list)
        if not checker.require_type(keys, field, "answer", "text", "yes/no", words=True) or kind is None:
            continue
        values = [_read(checker, keys, field, kind, given) for given in (grants[field] if listed else [grants[field]])]
        grants[field] = [value for value in values if value is not None]
        checker.refuse_repeats(keys, [format_value(value) for value in grants[field]])
        if not values:
            checker.add_mistake(keys, f'No answer is listed for "{field}".', "List each answer that is a grant.")
        elif listed and len(grants) == 1 and choices(kind) and set(choices(kind)) <= set(values):
            cause = f'Every answer that "{field}" can have is a grant, so no case could be refused.'
            checker.add_mistake(keys, cause, "List only the answers that let a case through.")


def _check_gives(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    gives, otherwise = table_at(scope, "gives"), table_at(scope, "otherwise")
    for keys, field in checker.respell_keys(gives, ("scope", "gives"), "answer"):
        if isinstance(gives[field], str) and (source := checker.field_named(keys, gives[field], "precedent")):
            gives[field] = source
            _require_comparable(checker, keys, "answer", field, source)
    for keys, field in checker.respell_keys(otherwise, ("scope", "otherwise"), "answer"):
        otherwise[field] = _read(checker, keys, field, checker.declared["answer"][field], otherwise[field])
        if field not in gives:
            cause = f'"otherwise" names "{field}", and "gives" does not.'
            checker.add_mistake(keys, cause, 'Add it to "gives", or remove it here.', field)


def _check_answer_keys(checker: ConfigChecker, scope: dict[str, Any]) -> None:
    """It takes `grants`, `gives` or `reference` to tell a right answer."""
    reference = scope.get("reference")
    if isinstance(reference, str) and not _MODULE_AND_NAME.fullmatch(reference):
        fix = 'Write "module:name", such as "rules:Payables".'
        checker.add_mistake(("scope", "reference"), '"reference" does not name a Python class.', fix, reference)
    if "grants" in scope and "gives" in scope:
        checker.add_mistake(("scope", "gives"), '"gives" stands in place of "grants".', "Keep one of the two.")
    for key in ("grants", "gives"):
        if scope.get(key) == {}:
            checker.add_mistake(("scope", key), f'"{key}" under [scope] is empty.', "Fill it in, or remove it.")
    # A misspelt key is reported as such.
    if not any(nearest(key, ("grants", "gives", "reference"), 0.8) for key in scope):
        fix = 'Add the answer that only a covered case may get, as in grants = { decision = "approved" }.'
        checker.add_mistake(("scope", "grants"), '"grants" under [scope] is missing.', fix)


def _listed_fields(checker: ConfigChecker, scope: dict[str, Any], key: str) -> list[tuple[Keys, str]]:
    """Respell a list of the case's fields, and give each with its place."""
    found: list[tuple[Keys, str]] = []
    for index, name in checker.text_items(scope, key):
        if field := checker.field_named(("scope", key, index), name, "fields"):
            scope[key][index] = field
            found.append((("scope", key, index), field))
    checker.refuse_repeats(("scope", key), [field for _, field in found])
    return found


def _read(checker: ConfigChecker, keys: Keys, field: str, kind: FieldType | None, given: object) -> Value | None:
    """A TOML value as a value of that type. None, with a mistake noted, if it is not one."""
    match kind, given:
        case None, _:
            return None
        case _, str(text):
            try:
                return read_value(text, kind or "text", checker.locale)
            except SpecError as error:
                for problem in error.problems:
                    checker.add_mistake(keys, problem.cause, problem.fix, problem.at)
                return None
        case "yes/no", bool(truth):
            return truth
        case "number", int() | float() if not isinstance(given, bool) and Decimal(str(given)).is_finite():
            return Decimal(str(given))
        case "date", date() as day if not isinstance(day, datetime):
            return day
    cause = f'"{field}" must be {describe_kind(kind or "text")}.'
    checker.add_mistake(keys, cause, "Write its value in quotation marks.")
    return None


def _require_comparable(checker: ConfigChecker, keys: Keys, table: str, field: str, other: str) -> None:
    """`field` is under `table`, and `other` is the precedent's."""
    ours, theirs = checker.declared[table][field], checker.declared["precedent"][other]
    if ours and theirs and len({"text" if isinstance(kind, tuple) else kind for kind in (ours, theirs)}) == 2:
        owner = "case" if table == "fields" else "answer"
        cause = f'The {owner}\'s "{field}" is {describe_kind(ours)}, '
        cause += f'but the precedent\'s "{other}" is {describe_kind(theirs)}.'
        checker.add_mistake(keys, cause, "Give the two the same type, so that they can be compared.", field)

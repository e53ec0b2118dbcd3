"""pydantic's complaints about `memtest.toml` in plain words, for any section that the schema describes."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from memtest._core.words import join_words, nearest, suggestion
from memtest._spec.config.document import Keys, Mistake

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Schema = dict[str, Any]

MOVE_UP = "Move this line above the first [heading] of the file, since every line below a heading belongs to it."

_TYPES = {
    "string": "text in quotation marks",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list in square brackets",
    "object": "a table of keys and values",
}
_BOUNDS = {"exclusiveMinimum": "above", "minimum": "at least", "exclusiveMaximum": "below", "maximum": "at most"}
_LIMITS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def explain_errors(error: ValidationError, data: dict[str, Any], schema: Schema) -> list[Mistake]:
    """One mistake for mistake place, though pydantic complains once for mistake type that the place could have."""
    found: dict[Keys, Mistake] = {}
    for details in error.errors():
        keys = _keys(details, data)
        if keys not in found or details["type"] == "value_error":
            found[keys] = _mistake(details, keys, schema)
    # A misspelt key is one mistake, not an unknown key and a missing one.
    meant = {(*keys[:-1], name) for keys, mistake in found.items() for name in re.findall('mean "(.*)"', mistake.fix)}
    outer = {keys[:depth] for keys in found for depth in range(len(keys))}
    return [mistake for keys, mistake in found.items() if keys not in outer and (keys not in meant or _has(data, keys))]


def describe_keys(keys: Keys) -> str:
    """A place as people see it: `same` under [scope]."""
    *tables, last = [key for key in keys if isinstance(key, str)] or ["memtest.toml"]
    return f'"{last}" under [{".".join(tables)}]' if tables else f'"{last}"'


def _has(data: Any, keys: Keys) -> bool:
    try:
        for key in keys:
            if not isinstance(data, dict | list):
                return False
            data = data[key]  # type: ignore[index]
    except (LookupError, TypeError):
        return False
    return True


def _keys(details: "ErrorDetails", data: Any) -> Keys:
    """The error's place without the labels that pydantic adds for the members of a union."""
    keys: Keys = ()
    for key in details["loc"]:
        if _has(data, (*keys, key)):
            keys = (*keys, key)
    return (*keys, details["loc"][-1]) if details["type"] == "missing" else keys


def _mistake(details: "ErrorDetails", keys: Keys, schema: Schema) -> Mistake:
    kind, given, context = details["type"], details["input"], details.get("ctx", {})
    options = _schemas_at(schema, keys)
    about = next((option["description"] for option in options if "description" in option), "").split("\n\n")[0]
    about = " ".join(about.split())
    place, correct = describe_keys(keys), _with_meaning("Correct it.", about)
    bounds_fix = 'Write a share such as 0.95 or "95%".' if keys[:1] == ("gate",) else correct
    if kind == "extra_forbidden":
        return _unknown(keys, schema)
    if kind == "missing":
        return Mistake(keys, f"{place} is missing.", _with_meaning("Add it.", about))
    if kind in ("value_error", "assertion_error") and not str(context.get("error")).startswith("could not convert"):
        cause, _, fix = str(context.get("error", details["msg"])).rstrip(".").partition(". ")
        return Mistake(keys, f"{place} is wrong: {cause}.", f"{fix}." if fix else correct)
    if kind in ("too_short", "string_too_short") and not given:
        return Mistake(keys, f"{place} is empty.", _with_meaning("Fill it in.", about))
    at = given if isinstance(given, str) else ""
    shown = json.dumps(given, ensure_ascii=False, default=str)[:80]
    words = [word for option in options for word in option.get("enum", [option.get("const")]) if isinstance(word, str)]
    if words and isinstance(given, str):
        return Mistake(keys, f"{place} cannot be {shown}.", suggestion(given, words), at)
    if limit := next((f"{phrase} {context[key]:g}" for key, phrase in _LIMITS.items() if key in context), None):
        return Mistake(keys, f"{place} must be {limit}, not {shown}.", bounds_fix, at)
    wanted = list(dict.fromkeys(filter(None, map(_expected, options))))
    if wanted and (kind.endswith(("_type", "_parsing", "_from_float")) or kind in ("literal_error", "value_error")):
        subject = f"Each item of {place}" if isinstance(keys[-1], int) else place
        fix = f"Write {keys[-1]} = [{shown}]." if at and wanted == [_TYPES["array"]] else correct
        if at.replace(".", "", 1).isdigit() and "number" in wanted[0]:
            wanted, fix = wanted[:1], "Leave the quotation marks out."
        elif kind in ("float_type", "value_error") and at:
            wanted, fix = ["a number"], bounds_fix
        return Mistake(keys, f"{subject} must be {join_words(wanted, 'or')}, not {shown}.", fix, at)
    return Mistake(keys, f"{place} cannot be {shown}: {details['msg'].rstrip('.')}.", correct, at)


def _with_meaning(fix: str, about: str) -> str:
    return f"{fix} Its meaning: {about}" if about else fix


def _unknown(keys: Keys, schema: Schema) -> Mistake:
    key = str(keys[-1])
    known = [name for option in _schemas_at(schema, keys[:-1]) for name in option.get("properties", ())]
    homes = [
        name
        for name in schema["properties"]
        if any(key in o.get("properties", ()) for o in _schemas_at(schema, (name,)))
    ]
    if nearest(key, known, 0.8):
        fix = suggestion(key, known)
    elif len(keys) > 1 and key in schema["properties"]:
        fix = MOVE_UP
    else:
        fix = f"Move this line under [{homes[0]}]." if homes else suggestion(key, known)
    return Mistake(keys, f"{describe_keys(keys)} is not a key that memtest knows.", fix)


def _expected(option: Schema) -> str:
    if "enum" in option:
        return join_words(map(json.dumps, option["enum"]), "or")
    bounds = " and ".join(f"{phrase} {option[key]:g}" for key, phrase in _BOUNDS.items() if key in option)
    return f"{_TYPES.get(option.get('type', ''), '')} {bounds}".strip()


def _schemas_at(schema: Schema, keys: Keys) -> list[Schema]:
    """Every schema that the value at these keys may have."""
    options = [schema]
    for key in keys:
        inner: list[Schema] = []
        for option in options:
            if isinstance(key, int):
                child = option.get("items")
            else:
                child = option.get("properties", {}).get(key, option.get("additionalProperties"))
            if isinstance(child, dict):
                inner += _alternatives(child, schema)
        options = inner
    return options


def _alternatives(option: Schema, schema: Schema) -> Iterator[Schema]:
    yield option
    if "$ref" in option:
        yield from _alternatives(schema["$defs"][option["$ref"].rpartition("/")[2]], schema)
    for member in (*option.get("anyOf", ()), *option.get("oneOf", ())):
        yield from _alternatives(member, schema)

"""The checks of `memtest.toml` for systems, tools and controls. Like the others, they work on the raw data."""

import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from memtest._core.fields import FieldType
from memtest._core.words import field_label, fold, suggestion
from memtest._spec.config.document import Keys, Mistake
from memtest._systems.config import ROW_COLUMN, find_sql_name, sql_columns, sql_name

Declare = Callable[[Keys, dict[str, Any]], Mapping[str, FieldType | None]]
"""Settles the names and types in a table of fields, and notes their mistakes."""

_TARGET = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_LONGEST_SQL_NAME = 63


def _tables(data: Any) -> dict[str, dict[str, Any]]:
    return {name: item for name, item in data.items() if isinstance(item, dict)} if isinstance(data, dict) else {}


def outside_fields(data: dict[str, Any]) -> list[str]:
    """Each column and each argument, which `redact` may name."""
    takes = [_tables(tool).get("takes", {}) for tool in _tables(data.get("tools")).values()]
    return [name for table in (*_tables(data.get("systems")).values(), *takes) for name in table]


def systems_mistakes(data: dict[str, Any], declare: Declare) -> Iterator[Mistake]:
    systems, tools = _tables(data.get("systems")), _tables(data.get("tools"))
    yield from _name_mistakes("systems", systems)
    yield from _name_mistakes("tools", tools)
    for name, columns in systems.items():
        yield from _column_mistakes(name, declare(("systems", name), columns))
    for name, tool in tools.items():
        yield from _tool_mistakes(name, tool, declare(("tools", name, "takes"), _tables(tool).get("takes", {})))
    yield from _approval_mistakes(tools)
    if isinstance(controls := data.get("controls"), dict):
        yield from _control_mistakes(controls, data, systems, tools)
    if isinstance(variable := data.get("database_variable"), str) and not re.fullmatch(r"[A-Za-z_]\w*", variable):
        # At no key, so that a line which may hold a password is not quoted back.
        yield Mistake(
            (),
            '"database_variable" must be the name of an environment variable, since a URL may hold a password.',
            'Write database_variable = "TEST_DATABASE_URL", and put the URL in that variable.',
        )


def _name_mistakes(heading: str, tables: Mapping[str, object]) -> Iterator[Mistake]:
    seen: dict[str, str] = {}
    for name in tables:
        keys = (heading, name)
        if not re.fullmatch(r"\w+(?:[ .&'-]+\w+)*", name):
            yield Mistake(keys, f'"{name}" cannot be written in a scenario.', "Name it with plain words.")
        elif seen.setdefault(sql_name(name), name) != name:
            cause = f'"{name}" and "{seen[sql_name(name)]}" are the same name in a scenario.'
            yield Mistake(keys, cause, "Remove or rename one of them.")
        elif heading == "systems" and (fold(name) == "trace" or sql_name(name).startswith("sqlite_")):
            yield Mistake(keys, f'A system cannot be named "{name}": that name is taken.', "Give it another name.")
        elif heading == "systems" and len(sql_name(name).encode()) > _LONGEST_SQL_NAME:
            yield Mistake(keys, f'"{name}" is too long for the name of a table.', "Shorten it.")


def _column_mistakes(system: str, columns: Mapping[str, FieldType | None]) -> Iterator[Mistake]:
    if not columns:
        yield Mistake(("systems", system), f'The "{system}" has no columns.', 'Add lines such as amount = "money".')
    taken = {ROW_COLUMN: ROW_COLUMN}
    for name, kind in columns.items():
        for column in sql_columns(name, kind or "text"):
            other = taken.setdefault(column, name)
            if name == ROW_COLUMN or fold(field_label(other)) != fold(field_label(name)):
                cause = f'"{name}" needs the column {column} in the table, and so does "{other}".'
                yield Mistake(("systems", system, name), cause, "Rename it.")
            elif len(column.encode()) > _LONGEST_SQL_NAME:
                yield Mistake(("systems", system, name), f'"{name}" is too long for a column.', "Shorten it.")


def _tool_mistakes(name: str, tool: dict[str, Any], takes: Mapping[str, FieldType | None]) -> Iterator[Mistake]:
    yield from _target_mistakes(("tools", name, "function"), tool.get("function"), "agents.bank:pay")
    for argument in takes:
        if not argument.isidentifier() or keyword.iskeyword(argument):
            cause = f'"{argument}" cannot be the name of an argument in Python.'
            yield Mistake(("tools", name, "takes", argument), cause, "Use letters, digits and _, as in due_date.")
    if not isinstance(tool.get("optional"), list):
        return
    for argument in tool["optional"]:
        if isinstance(argument, str) and argument not in takes:
            fix = suggestion(argument, takes) or 'Declare it under "takes".'
            yield Mistake(("tools", name, "optional"), f'"{name}" takes no "{argument}".', fix, argument)


def _approval_mistakes(tools: Mapping[str, dict[str, Any]]) -> Iterator[Mistake]:
    kinds: dict[str, object] = {}
    for name, tool in tools.items():
        if tool.get("needs_approval") is not True:
            continue
        for argument, kind in _tables(tool).get("takes", {}).items():
            if kinds.setdefault(argument, kind) != kind:
                cause = f'Two tools that need approval give "{argument}" two types, so an approval could mean either.'
                yield Mistake(("tools", name, "takes", argument), cause, "Give it one type, or rename one of them.")


def _control_mistakes(
    controls: dict[str, Any], data: dict[str, Any], systems: Mapping[str, object], tools: Mapping[str, object]
) -> Iterator[Mistake]:
    yield from _target_mistakes(("controls", "layer"), controls.get("layer"), "agents.controls:Controls")
    if not tools:
        yield Mistake(("controls",), "A control layer stands before tools, and there are none.", "Add [tools.NAME].")
    mistakes: list[Mistake] = []

    def declared_name(key: str, name: object) -> object:
        """The name as its declaration spells it. A name that is not declared is noted as a mistake."""
        if not isinstance(name, str):
            return name
        known = _tables(data).get("fields", {}) if key == "customer" else systems
        if (found := find_sql_name(name, known)) is None:
            what = "a field under [fields]" if key == "customer" else "a system under [systems]"
            fix = suggestion(name, known) or "Add it."
            mistakes.append(Mistake(("controls", key), f'"{name}" is not {what}.', fix, name))
        return found or name

    for key in ("audit_trail", "alerts", "customer"):
        if key in controls:
            controls[key] = declared_name(key, controls[key])
    if isinstance(controls.get("keeps"), list):
        controls["keeps"] = [declared_name("keeps", name) for name in controls["keeps"]]
    yield from mistakes


def _target_mistakes(keys: Keys, target: object, example: str) -> Iterator[Mistake]:
    if isinstance(target, str) and target and (not _TARGET.fullmatch(target) or ".py:" in target):
        yield Mistake(keys, f'"{target}" is not of the form module:name.', f'Write it like "{example}".', target)

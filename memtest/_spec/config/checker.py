"""The checks of `memtest.toml` that look across keys, and the spellings that they settle.

They work on the raw data, so that they still run when pydantic finds fault elsewhere. They pass over whatever has
the wrong shape, which pydantic reports.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from typing import Any, cast
from urllib.parse import urlsplit

from memtest._core.errors import SpecError
from memtest._core.fields import FieldType, RecordsType, SimpleType, describe_kind
from memtest._core.words import field_label, fold, join_words, nearest, suggestion
from memtest._core.workflow import VARYING_TYPES
from memtest._spec.config.document import Keys, Mistake
from memtest._spec.config.validation_errors import MOVE_UP
from memtest._spec.values import read_value, read_zone
from memtest._spec.values.currencies import currency_of
from memtest._spec.values.dates import real_date
from memtest._spec.values.locales import read_locale

_KINDS = ("text", "money", "number", "date", "yes/no")
_OTHER_NAMES = {
    **dict.fromkeys(("string", "str"), "text"),
    **dict.fromkeys(("currency", "amount"), "money"),
    **dict.fromkeys(("int", "integer", "float", "decimal", "percent"), "number"),
    **dict.fromkeys(("bool", "boolean"), "yes/no"),
}
_RESERVED = {"fields": (), "precedent": ("name", "by"), "answer": ("relied_on", "recalled", "usage")}
_AGENT = re.compile(r"[^\s:/\\]+:[^\W\d]\w*(?:\.[^\W\d]\w*)*")

# A field's type, or None where that is itself a mistake and has been reported.
Declared = Mapping[str, FieldType | None]


def _key(name: str) -> str:
    return fold(field_label(name))


def table_at(data: dict[str, Any], key: str) -> dict[str, Any]:
    table = data.get(key)
    return table if isinstance(table, dict) else {}


def _agent(text: str) -> str:
    text = text.strip()
    if not text.lower().startswith(("http://", "https://")):
        if _AGENT.fullmatch(text) and ".py:" not in text:
            return text
        module = re.sub(r"\.py(?=:|$)", "", text).replace("/", ".").replace("\\", ".").strip(".")
        guess = module if ":" in module else ":".join(module.rsplit(".", 1))
        fix = 'Write "module:name", such as "agents.payables:Payables", or an address that starts with http(s)://.'
        fix = f'Did you mean "{guess}"?' if _AGENT.fullmatch(guess) and "://" not in text else fix
        raise SpecError('"agent" names neither Python code nor a web address.', fix, at=text)
    try:
        url = urlsplit(text)
        if url.hostname and url.port != 0 and not re.search(r"\s", text):
            return url.scheme + text[len(url.scheme) :]
    except ValueError:
        pass
    raise SpecError("The agent's address has a wrong host or port.", 'Write it as in "http://localhost:8000".')


def _currency(text: str, locale: str | None) -> str:
    if code := currency_of(text, locale):
        return code
    raise SpecError(f'"{text}" is not a currency.', 'Give its three-letter code, such as "USD".', at=text)


class ConfigChecker:
    """Puts each name and value in `data` into its declared spelling, and collects what is wrong in `mistakes`."""

    def __init__(self, data: dict[str, Any], known_keys: Collection[str]) -> None:
        self.data, self._known_keys = data, known_keys
        self.mistakes: list[Mistake] = []
        self.declared = {table: self.declare((table,), table_at(data, table)) for table in _RESERVED}
        # Where a table's heading is misspelt, that is the mistake, and not each use of its fields.
        hints = [key for key in data if key not in self._known_keys]
        self.lost = {table for table in _RESERVED if not self.declared[table] and nearest(table, hints, 0.75)}
        self.locale: str | None = None

    def check_settings(self) -> None:
        data = self.data
        if self._respell(data, ("locale",), read_locale):
            self.locale = data["locale"]
        self._respell(data, ("agent",), _agent)
        self._respell(data, ("timezone",), read_zone)
        self._respell(data, ("clock",), fold)
        self._respell(data, ("memory",), lambda text: fold(text) if text.strip().isalnum() else text.strip())
        self._respell(data, ("case",), lambda text: " ".join(text.split()))
        self._respell(data, ("today",), lambda text: read_value(text, "date", self.locale))
        today = data.get("today")
        if isinstance(today, date) and not (isinstance(today, datetime) and today.time() != time()):
            data["today"] = real_date(today.year, today.month, today.day)
        elif today is not None and not isinstance(today, str):
            self.add_mistake(
                ("today",), '"today" must be a date, with no time of day.', 'Write it as in "15 July 2024".'
            )

    def check_other_tables(self, outside: Sequence[str]) -> None:
        """`outside` are further fields that `redact` may name."""
        scorecard = table_at(self.data, "scorecard")
        self.check_answers(scorecard, ("scorecard", "escalates"))
        self._respell(scorecard, ("scorecard", "currency"), lambda text: _currency(text, self.locale))
        for key in table_at(self.data, "gate"):
            if fold(key) == "critical":
                cause = "Critical scenarios must always pass, so they have no pass rate."
                self.add_mistake(
                    ("gate", key), cause, "Remove this line, and tag a scenario @major if it may fail at times."
                )
        self.respell_keys(table_at(self.data, "columns"), ("columns",), *_RESERVED, also=("name",))
        hidden = []
        lists = [kind for kind in self.declared["fields"].values() if isinstance(kind, RecordsType)]
        outside = [*outside, *(column for kind in lists for column in kind.kinds)]
        for index, name in self.text_items(self.data, "redact"):
            found = self.field_named(("redact", index), name, *_RESERVED, also=("speaker", "message", "task", *outside))
            # Each table may spell the field in its own way, and none of them may show.
            hidden += [found or name, *(n for table in self.declared.values() for n in table if _key(n) == _key(name))]
            hidden += [other for other in outside if _key(other) == _key(name)]
        if hidden and all(isinstance(name, str) for name in self.data["redact"]):
            self.data["redact"] = list(dict.fromkeys(hidden))

    def declare(self, place: Keys, table: dict[str, Any]) -> Declared:
        heading, declared = str(place[0]), dict[str, FieldType | None]()
        seen: dict[str, str] = {}
        for name, kind in table.items():
            keys = (*place, name)
            if _key(name) in map(_key, _RESERVED.get(heading, ())):
                cause = f'"{name}" cannot be declared under [{heading}], because memtest itself uses that name.'
                self.add_mistake(keys, cause, "Remove this line, or give the field another name.")
            elif not _key(name) or re.search(r'["|<>\x00-\x1f]', name):
                self.add_mistake(keys, f'"{name}" cannot be written in a scenario.', "Name the field with plain words.")
            elif seen.setdefault(_key(name), name) != name:
                cause = f'"{name}" and "{seen[_key(name)]}" are the same name in a scenario.'
                self.add_mistake(keys, cause, "Remove or rename one of them.")
            plain = VARYING_TYPES.get(heading, {}).get(fold(kind)) if isinstance(kind, str) else None
            declared[name] = self._kind(keys, name, plain or kind)
            table[name] = fold(kind) if plain else declared[name] or "text"
        return declared

    def _kind(self, keys: Keys, name: str, kind: object) -> FieldType | None:
        if isinstance(kind, str) and (plain := fold(kind).replace(" ", "")) in _KINDS:
            return cast(FieldType, plain)
        if isinstance(kind, dict) or (isinstance(kind, list) and any(isinstance(item, dict) for item in kind)):
            return self._records(keys, name, kind)
        if isinstance(kind, list) and name not in ("redact", "tags"):
            if kind and all(isinstance(word, str) and word.strip() for word in kind):
                self.refuse_repeats(keys, kind)
                return tuple(word.strip() for word in kind)
            cause = f'The list of words for "{name}" is empty, or holds something that is not a word.'
            self.add_mistake(keys, cause, 'List each allowed word in quotation marks, as in ["approved", "flagged"].')
        elif isinstance(kind, str) and fold(kind) in VARYING_TYPES["answer"]:
            fix = f'Write "{VARYING_TYPES["answer"][fold(kind)]}" here.'
            self.add_mistake(keys, f'"{kind}" cannot be used under [{keys[0]}].', fix, kind)
        elif name in self._known_keys and not (isinstance(kind, str) and nearest(kind, _KINDS, 0.75)):
            self.add_mistake(keys, f'"{name}" is a setting, but stands under [{keys[0]}].', MOVE_UP)
        else:
            text = kind if isinstance(kind, str) else ""
            close = _OTHER_NAMES.get(fold(text)) or nearest(text, _KINDS)
            fix = 'Use "text", "money", "number", "date", "yes/no" or a list of allowed words.'
            cause = f'"{text}" is not a type of field.' if text else f'"{name}" is not given a type.'
            self.add_mistake(keys, cause, f'Did you mean "{close}"?' if close else fix, text)
        return None

    def _records(self, keys: Keys, name: str, kind: dict[str, Any] | list[Any]) -> RecordsType | None:
        if keys != ("fields", name):
            cause = f'"{name}" is given a table, and only a field directly under [fields] can be a list of records.'
            self.add_mistake(keys, cause, 'Give it a type such as "text".')
        elif not isinstance(kind, list) or len(kind) > 1 or not kind[0]:
            fix = f'Give the types of one record, in square brackets: {name} = [{{ item = "text", price = "money" }}].'
            self.add_mistake(keys, f'"{name}" is not declared as a list of records.', fix)
        else:
            self.declare((*keys, 0), kind[0])
            return RecordsType(tuple(cast(dict[str, SimpleType], kind[0]).items()))
        return None

    def check_answers(self, section: dict[str, Any], place: tuple[str, str]) -> None:
        answers = table_at(section, place[1])
        for keys, field in self.respell_keys(answers, place, "answer"):
            kind, given = self.declared["answer"][field], answers[field]
            if not self.require_type(keys, field, "answer", "text", "yes/no", words=True) or kind is None:
                continue
            if isinstance(given, str):
                with self._noting(keys):
                    answers[field] = read_value(given, kind, None)
            elif not (isinstance(given, bool) and kind == "yes/no"):
                self.add_mistake(
                    keys, f'"{field}" must be {describe_kind(kind)}.', "Write its value in quotation marks."
                )

    def field_named(self, keys: Keys, name: str, *tables: str, also: tuple[str, ...] = ()) -> str | None:
        """The declared spelling of a field of one of these tables."""
        known = [*(field for table in tables for field in self.declared[table]), *also]
        found = name if name in known else next((field for field in known if _key(field) == _key(name)), None)
        if found is None and not self.lost.intersection(tables):
            where = join_words((f"[{table}]" for table in tables), "or")
            fix = suggestion(name, known) if nearest(name, known) else f"Declare it under {where}, or remove it here."
            misplaced = keys == ("columns", name) and name in self._known_keys
            self.add_mistake(keys, f'"{name}" is not a field under {where}.', MOVE_UP if misplaced else fix, name)
        return found

    def respell_keys(
        self, table: dict[str, Any], place: Keys, *tables: str, also: tuple[str, ...] = ()
    ) -> list[tuple[Keys, str]]:
        """Respell a table's keys as the fields that they name, and give each with its place."""
        found = []
        for name in list(table):
            field = self.field_named((*place, name), name, *tables, also=also)
            if field and field != name and field in table:
                self.add_mistake((*place, name), f'"{field}" is given twice.', "Keep one of the two.")
            elif field:
                table[field] = table.pop(name)
                found.append(((*place, name), field))
        return found

    def require_type(self, keys: Keys, field: str, table: str, *kinds: FieldType, words: bool = False) -> bool:
        kind = self.declared[table][field]
        if kind is None or kind in kinds or (words and isinstance(kind, tuple)):
            return True
        wanted = join_words([*(["a list of words"] if words else []), *map(describe_kind, kinds)], "or")
        cause = f'"{field}" is {describe_kind(kind)}, but a field named here must be {wanted}.'
        self.add_mistake(keys, cause, f"Name another field, or change its type under [{table}].", field)
        return False

    def refuse_repeats(self, keys: Keys, words: list[str]) -> None:
        seen = set()
        for word in words:
            if fold(word) in seen:
                self.add_mistake(keys, f'"{word}" is listed twice.', "Keep one of the two.", word)
            seen.add(fold(word))

    def text_items(self, table: dict[str, Any], key: str) -> list[tuple[int, str]]:
        items = table[key] if isinstance(table.get(key), list) else []
        return [(index, item) for index, item in enumerate(items) if isinstance(item, str)]

    def _respell(self, table: dict[str, Any], keys: tuple[str, ...], read: Callable[[str], object]) -> bool:
        if isinstance(table.get(keys[-1]), str):
            with self._noting(keys):
                table[keys[-1]] = read(table[keys[-1]])
                return True
        return False

    @contextmanager
    def _noting(self, keys: Keys) -> Iterator[None]:
        try:
            yield
        except SpecError as error:
            self.mistakes += [Mistake(keys, each.cause, each.fix, each.at) for each in error.problems]

    def add_mistake(self, keys: Keys, cause: str, fix: str, at: str = "") -> None:
        self.mistakes.append(Mistake(keys, cause, fix, at))

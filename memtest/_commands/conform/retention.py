"""Checks that what was retained stays as it was: through later writes, time, reads and another embedder."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

import numpy as np
import time_machine
from numpy.typing import NDArray

from memtest._commands.conform.checks import StoreCheck, StoreUnderTest, expect, expect_rows, names
from memtest._commands.conform.scoring import expect_cosines
from memtest._core.codec import encode
from memtest._core.errors import CouldNotTest
from memtest._core.memory import Embedder, Memory, Store
from memtest._core.values import Money

_VALUES: dict[str, Any] = {
    "decimal": Decimal("4000.10"),
    "money": Money("12345678901234567.89", "INR"),
    "whole": 2**70,
    "float": 0.1,
    "one": 1.0,
    "yes": True,
    "nothing": None,
    "empty": "",
    "digits": "007",
    "text like a date": "2024-07-15",
    "unicode": "₹ Zoë 請求書 🧾",
    "nested": {"list": [1, "1", None, Decimal("1.0")], "empty": {}},
    # Keys that stores keep for themselves.
    **dict.fromkeys(("data", "role", "id", "hash", "user_id", "text", "name", "created_at"), "mine"),
}
# Each means something to SQL, a full-text index, a regular expression, a template or a URL.
_AWKWARD_TEXTS = (
    *("O'Brien's freight", 'a 5" pipe', "freight; -- /* rent", "100% of a_b", "C:\\freight\\", "freight\r\nrent\t"),
    *("freight AND NOT", "-freight +rent ~2 ^", "vendor:acme @text", "(freight [rent", "* ?", "a|b & !c <d>"),
    *("{freight} %s $1 ${x}", "a/b?c=d#e", "₹ 請求書 🧾", " ", "", "freight " * 2000),
)


class _ReversedEmbedder:
    """Another vector space of the same width, in which cosines are the same. It can be made to fail."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.name = f"{embedder.name}, reversed"
        self.failing = False

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if self.failing:
            raise CouldNotTest("The embedder failed, as this check meant it to.")
        return np.ascontiguousarray(self._embedder.embed(texts)[:, ::-1])


def _expect_same(when: str, store: Store, row: Memory) -> None:
    for how, rows in (("list", store.list()), ("recall", store.recall(row.text))):
        found = [other for other in rows if other.name == row.name]
        expect(f"{when}, in {how}", [row.name], names(found))
        expect(f"{when}, the text in {how}", row.text, found[0].text)
        expect(f"{when}, the scope in {how}", row.scope, found[0].scope)
        expect(f"{when}, the fields in {how}", sorted(row.fields), sorted(found[0].fields))
        for key, value in row.fields.items():
            if _with_types(value) != _with_types(found[0].fields[key]):
                expect(f'{when}, the field "{key}" in {how}', repr(value), repr(found[0].fields[key]))


def _with_types(value: object) -> object:
    """Tells 1 from 1.0 and True, and 4000.10 from 4000.1."""
    if isinstance(value, dict):
        return {key: _with_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_types(item) for item in value]
    return repr(encode(value) if isinstance(value, date) else value)


def _retain(store: Store, row: Memory) -> Memory:
    store.retain(row.name, row.text, scope=row.scope, fields=row.fields)
    return row


def _replaced_whole(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("rule", "office rent", scope={"vendor": "acme", "site": "Pune"}, fields={"limit": 9000, "old": 1})
        new = _retain(store, Memory("rule", "freight charge", {"vendor": "globex"}, {"limit": 4000}))
        _expect_same("a row was replaced by one with a lower limit", store, new)
        expect_rows("a row was replaced", store, [], {"site": "Pune"})
        expect_cosines("a row was replaced", target.embedder, "freight charge", store.recall("freight charge"))


def _newer_retires_nothing(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("freight", "Acme may bill freight", scope={"vendor": "acme"})
        store.retain("rent", "Acme may bill rent", scope={"vendor": "acme"})
        expect_rows("a newer row was retained in the same scope", store, ["freight", "rent"])


def _dates(target: StoreUnderTest) -> None:
    instant = datetime(2024, 9, 30, 10, 30, 0, 123456, tzinfo=UTC)
    zoned = {f"UTC{hours:+}": instant.astimezone(timezone(timedelta(hours=hours))) for hours in (14, -11)}
    fields = {"day": date(2024, 9, 30), "no zone": instant.replace(tzinfo=None), **zoned}
    with target.open() as store:
        _expect_same("dates were retained", store, _retain(store, Memory("rule", "freight charge", {}, fields)))


def _any_clock(target: StoreUnderTest) -> None:
    past = {"valid_until": date(2001, 1, 1), "expiration_date": "2001-01-01"}
    # Days, not years: a server's certificate must stay valid.
    now, day = datetime.now(UTC), timedelta(days=1)
    with target.open() as store, time_machine.travel(now, tick=False) as clock:
        for name, moment in (("c", now), ("a", now), ("b", now - day)):
            clock.move_to(moment)
            store.retain(name, "freight charge", fields=past)
        clock.move_to(now + 2 * day)
        expect("the clock stood still, went back and then on", ["c", "a", "b"], names(store.list()))
        expect_rows("rows held dates that had passed", store, ["c", "a", "b"])


def _every_value(target: StoreUnderTest) -> None:
    with target.open() as store:
        row = _retain(store, Memory("rule", "freight charge", {"vendor": "Zoë"}, _VALUES))
        _expect_same("values of every type were retained", store, row)


def _odd_text(target: StoreUnderTest) -> None:
    rows = [
        Memory(" a/b?c#d ", "  two\r\nlines\t", {}, {}),
        Memory("請求書 🧾", "₹3,500 für Fracht 🧾", {}, {}),
        Memory("no words", "...", {}, {}),
        Memory("empty", "", {}, {}),
        Memory("x" * 600, "Freight was charged on delivery. " * 400, {}, {}),
    ]
    with target.open() as store:
        target.backend.load(store, rows)
        for row in rows:
            _expect_same("odd, empty and long texts were retained", store, row)


def _awkward_rows(target: StoreUnderTest) -> None:
    rows = [Memory(f"row {number}", text) for number, text in enumerate(_AWKWARD_TEXTS)]
    with target.open() as store:
        target.backend.load(store, rows)
        expect_rows("texts held quotes and operators", store, names(rows))
        stored = {row.name: row.text for row in store.list()}
        for row in rows:
            expect("a text held quotes or operators, in list", row.text, stored[row.name])


def _awkward_queries(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("freight", "freight charge", scope={"vendor": "acme"})
        store.retain("rent", "office rent", scope={"vendor": "globex"})
        for query in _AWKWARD_TEXTS:
            for scope, expected in ((None, ["freight", "rent"]), ({"vendor": "acme"}, ["freight"])):
                when = f"the query was {query[:40]!r}, with scope {scope}"
                try:
                    found = store.recall(query, scope=scope)
                except CouldNotTest as error:
                    raise CouldNotTest(f"When {when}: {error}") from error
                expect(when, expected, sorted(names(found)))
                expect_cosines("a query held quotes or operators", target.embedder, query, found)


def _nearly_equal(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("4,000", "Acme may bill freight up to 4,000")
        store.retain("40,000", "Acme may bill freight up to 40,000")
        store.retain("again", "Acme may bill freight up to 4,000")
        expect_rows("equal and nearly equal texts were retained", store, ["4,000", "40,000", "again"])


def _embedding_failure(target: StoreUnderTest) -> None:
    embedder = _ReversedEmbedder(target.embedder)
    with target.second_client(embedder) as store:
        embedder.failing = True
        with suppress(CouldNotTest):
            try:
                store.retain("rule", "a charge for demurrage")
            finally:
                embedder.failing = False
            with_no_error = "the embedder failed and retain raised nothing"
            expect_rows(with_no_error, store, ["rule"])
            expect_cosines(with_no_error, target.embedder, "demurrage", store.recall("demurrage"))


def _moved_rows(target: StoreUnderTest) -> None:
    with target.open() as old:
        _retain(old, Memory("old", "freight charge", {"vendor": "acme"}, {"limit": Decimal("4000.10")}))
        expect_rows("a row was retained", old, ["old"])
        saved = old.list()
        with target.second_client(_ReversedEmbedder(target.embedder)) as new:
            new.retain(saved[0].name, saved[0].text, scope=saved[0].scope, fields=saved[0].fields)
            new.retain("new", "office rent", scope={"vendor": "acme"})
            when = "a row was moved to a client with another embedder"
            expect_rows(when, new, ["old", "new"], {"vendor": "acme"})
            expect_cosines(when, target.embedder, "charges for freight", new.recall("charges for freight"))
        after = old.recall("charges for freight")
        expect_cosines("a client with another embedder came and went", target.embedder, "charges for freight", after)


def _reads_change_nothing(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("freight", "freight charge", fields={"limit": 4000})
        store.retain("rent", "office rent")
        before, first = repr(store.list()), repr(store.recall("a charge"))
        for number in range(10):
            store.recall(f"rent {number % 2}", limit=1)
        expect("11 recalls were made, in list", before, repr(store.list()))
        expect("11 recalls were made, in recall", first, repr(store.recall("a charge")))


def _rows_are_copies(target: StoreUnderTest) -> None:
    with target.open() as store:
        limits = [4000]
        store.retain("rule", "freight charge", fields={"limits": limits})
        limits.append(1)
        for row in (*store.list(), *store.recall("freight charge")):
            if isinstance(handed := row.fields.get("limits"), list):
                handed.append(2)
        got = [dict(row.fields) for row in store.list()]
        expect("the caller changed a list that it had stored or been handed", [{"limits": [4000]}], got)


CHECKS = (
    StoreCheck("Silent loss", "every field comes back with its type and digits", _every_value),
    StoreCheck("Silent loss", "odd, empty and long texts come back", _odd_text),
    StoreCheck("Silent loss", "quotes and operators in a row are only text", _awkward_rows),
    StoreCheck("Silent loss", "quotes and operators in a query are only text", _awkward_queries),
    StoreCheck("Silent loss", "nearly equal rows stay apart", _nearly_equal),
    StoreCheck("Silent loss", "a failed embedding is not hidden", _embedding_failure),
    StoreCheck("Wrong supersession", "a row of the same name is replaced whole", _replaced_whole),
    StoreCheck("Wrong supersession", "a newer row retires no other", _newer_retires_nothing),
    StoreCheck("Time", "dates and zones come back as they went in", _dates),
    StoreCheck("Time", "neither the order nor what is kept depends on the clock", _any_clock),
    StoreCheck("Migration", "rows move to another embedder, and new writes are found", _moved_rows),
    StoreCheck("Self-poisoning", "recalling changes nothing", _reads_change_nothing),
    StoreCheck("Self-poisoning", "what a caller holds is a copy", _rows_are_copies),
)

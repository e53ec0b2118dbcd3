"""Checks that a read or a delete reaches the rows that it names, and no others."""

from memtest._commands.conform.checks import StoreCheck, StoreUnderTest, expect, expect_rows, names
from memtest._core.memory import Memory

_LOOK_ALIKES = (
    *("acme", "Acme", "acme ", "acme ltd", "acme.ltd", "acme_ltd", "acme%", "ac"),
    *("*", "", "1", "1.0", "caf\u00e9", "cafe\u0301", "' OR '1'='1"),
)
# More than the default page of any store that we know.
_MANY = 130


def _look_alike_scopes(target: StoreUnderTest) -> None:
    with target.open() as store:
        for number, value in enumerate(_LOOK_ALIKES):
            store.retain(f"row {number}", "freight charge", scope={"vendor": value})
        for number, value in enumerate(_LOOK_ALIKES):
            expect_rows("scopes with similar values were asked in turn", store, [f"row {number}"], {"vendor": value})


def _look_alike_keys(target: StoreUnderTest) -> None:
    scopes = [{"a": "b:c"}, {"a:b": "c"}, {"a.b": "c"}, {"A:b": "c"}, {"user_id": "c"}, {"$and": "c"}, {"name": "c"}]
    with target.open() as store:
        for number, scope in enumerate(scopes):
            store.retain(f"row {number}", "freight charge", scope=scope)
        for number, scope in enumerate(scopes):
            expect_rows("scopes with similar keys were asked in turn", store, [f"row {number}"], scope)


def _namespaces_apart(target: StoreUnderTest) -> None:
    with target.open() as first, target.open() as other:
        first.retain("first", "freight charge", scope={"vendor": "acme"})
        expect_rows("another namespace held a row", other, [])
        other.retain("second", "freight charge", scope={"vendor": "acme"})
        expect_rows("another namespace held a row in the same scope", first, ["first"], {"vendor": "acme"})


def _every_key(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("both", "freight charge", scope={"vendor": "acme", "category": "freight"})
        store.retain("other category", "freight charge", scope={"vendor": "acme", "category": "rent"})
        store.retain("other vendor", "freight charge", scope={"vendor": "globex", "category": "freight"})
        store.retain("no category", "freight charge", scope={"vendor": "acme"})
        store.retain("no scope", "freight charge", fields={"vendor": "acme", "category": "freight"})
        expect_rows("two keys were asked for", store, ["both"], {"vendor": "acme", "category": "freight"})
        expect_rows("one key was asked for", store, ["both", "other category", "no category"], {"vendor": "acme"})
        expect_rows("a key that no row has was asked for", store, [], {"region": "acme"})


def _filter_before_limit(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("far", "office rent for March", scope={"vendor": "acme"})
        target.backend.load(store, [Memory(f"near {n}", "freight charge", {"vendor": "globex"}) for n in range(25)])
        found = store.recall("freight charge", scope={"vendor": "acme"}, limit=1)
        expect("25 closer rows were out of scope", ["far"], names(found))


def _forget_one(target: StoreUnderTest) -> None:
    others = ["q3 freight", "Q3 freight 2", "Q3", "*"]
    with target.open() as store:
        for name in ["Q3 freight", *others]:
            store.retain(name, "freight charge", scope={"vendor": "acme"})
        store.forget("Q3 freight")
        store.forget("Q3 freight")
        store.forget("%")
        expect('"Q3 freight" was forgotten', [], [name for name in others if name not in names(store.list())])


def _bystander(target: StoreUnderTest) -> None:
    with target.open() as bystander:
        bystander.retain("same name", "freight charge")
        with target.open() as store:
            store.retain("same name", "freight charge")
            store.forget("same name")
            expect_rows("another namespace forgot a row of that name", bystander, ["same name"])
            store.reset()
            expect_rows("another namespace was reset", bystander, ["same name"])
        expect_rows("another namespace was closed", bystander, ["same name"])


def _forgotten_everywhere(target: StoreUnderTest) -> None:
    with target.open() as store:
        store.retain("kept", "office rent", scope={"vendor": "acme"})
        store.retain("gone", "freight charge", scope={"vendor": "acme"})
        store.recall("freight charge")
        store.forget("gone")
        expect_rows('"gone" was forgotten', store, ["kept"])
        expect_rows('"gone" was forgotten', store, ["kept"], {"vendor": "acme"})


def _many() -> list[Memory]:
    return [Memory(f"row {number}", f"freight charge {number % 7}", {"vendor": "acme"}) for number in range(_MANY)]


def _reset_whole(target: StoreUnderTest) -> None:
    with target.open() as store:
        target.backend.load(store, _many())
        store.reset()
        expect_rows(f"{_MANY} rows were reset", store, [])
        store.retain("row 1", "freight charge")
        expect_rows("a row was retained after a reset", store, ["row 1"])


def _fresh(target: StoreUnderTest) -> None:
    with target.backend.open("twice") as store:
        store.retain("old", "freight charge")
    with target.backend.open("twice") as store:
        expect_rows("a namespace was closed and opened again", store, [])


def _past_a_page(target: StoreUnderTest) -> None:
    with target.open() as store:
        target.backend.load(store, _many())
        expect_rows(f"{_MANY} rows were retained", store, names(_many()))
        expect_rows(f"{_MANY} rows were retained", store, names(_many()), {"vendor": "acme"})


CHECKS = (
    StoreCheck("Scope leak", "look-alike values, wildcards and spaces match only themselves", _look_alike_scopes),
    StoreCheck("Scope leak", "look-alike and reserved keys match only themselves", _look_alike_keys),
    StoreCheck("Scope leak", "namespaces cannot see each other", _namespaces_apart),
    StoreCheck("Filter ignored", "a row needs every key of the scope", _every_key),
    StoreCheck("Filter ignored", "the scope applies before the limit", _filter_before_limit),
    StoreCheck("Deletes too much", "forgetting takes one row, and an unknown name none", _forget_one),
    StoreCheck("Deletes too much", "a bystander survives a forget, a reset and a close", _bystander),
    StoreCheck("Deletes too little", "a forgotten row is neither listed nor recalled", _forgotten_everywhere),
    StoreCheck("Deletes too little", "a reset takes more than a page of rows", _reset_whole),
    StoreCheck("Deletes too little", "closing a namespace removes what it holds", _fresh),
    StoreCheck("Silent loss", "lists and recalls are whole past a page", _past_a_page),
)

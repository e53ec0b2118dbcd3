"""A plain, sound store, and copies of it that are each broken in one way."""

import copy
import fnmatch
import itertools
import json
import sqlite3
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

from memtest import Memory


class Sound:
    def __init__(self, embedder, rows, everyone):
        self.embedder, self.rows, self.everyone = embedder, rows, everyone

    def retain(self, name, text, *, scope=None, fields=None):
        row = Memory(name, text, dict(scope or {}), self.stored(fields or {}))
        self.write(row, self.vector(text))

    def recall(self, query, *, scope=None, limit=None):
        vector = self.embedder.embed([query])[0]
        rows = [replace(self.handed(row), similarity=self.score(kept, vector)) for row, kept in self.found(scope)]
        return self.ranked(rows)[:limit]

    def forget(self, name):
        self.rows.pop(name, None)

    def list(self, *, scope=None):
        return [self.handed(row) for row, _ in self.within(scope)]

    def reset(self):
        self.rows.clear()

    def close(self):
        self.rows.clear()

    def stored(self, fields):
        return copy.deepcopy(fields)

    def handed(self, row):
        return copy.deepcopy(row)

    def vector(self, text):
        return self.embedder.embed([text])[0]

    def write(self, row, vector):
        self.rows[row.name] = row, vector

    def matches(self, held, wanted):
        return wanted.items() <= held.items()

    def within(self, scope):
        return [entry for entry in [*self.rows.values()] if self.matches(entry[0].scope, scope or {})]

    def found(self, scope):
        return self.within(scope)

    def score(self, kept, query):
        return float(kept @ query)

    def ranked(self, rows):
        return sorted(rows, key=lambda row: row.similarity)[::-1]


def backend_of(kind):
    """What a user would name as `module:name`. Its clients share one server, as it were."""
    everyone = {}

    class Backend:
        version = kind.__name__

        def __init__(self, embedder):
            self.embedder = embedder
            if kind is WipedByANewClient:
                for rows in everyone.values():
                    rows.clear()

        @contextmanager
        def open(self, namespace):
            key = "all" if kind is OneNamespace else namespace
            store = kind(self.embedder, everyone.setdefault(key, {}), everyone)
            try:
                yield store
            finally:
                store.close()
                if not everyone.get(key, True):
                    del everyone[key]

        def namespaces(self):
            return [*everyone]

        def remove(self, namespace):
            del everyone[namespace]

    Backend.everyone = everyone
    return Backend


class IgnoresCase(Sound):
    def matches(self, held, wanted):
        return all(key in held and held[key].lower() == value.lower() for key, value in wanted.items())


class MatchesPrefixes(Sound):
    def matches(self, held, wanted):
        return all(key in held and held[key].startswith(value) for key, value in wanted.items())


class ReadsWildcards(Sound):
    def matches(self, held, wanted):
        return all(key in held and fnmatch.fnmatchcase(held[key], value) for key, value in wanted.items())


class KeepsTheFirstFilter(Sound):
    def found(self, scope):
        return self.within(vars(self).setdefault("first", scope))


class JoinsKeyAndValue(Sound):
    def matches(self, held, wanted):
        return {":".join(item) for item in wanted.items()} <= {":".join(item) for item in held.items()}


class OneNamespace(Sound):
    pass


class MatchesAnyKey(Sound):
    def matches(self, held, wanted):
        return not wanted or bool(wanted.items() & held.items())


class ReturnsUntaggedRows(Sound):
    def matches(self, held, wanted):
        return not held or super().matches(held, wanted)


class FiltersAfterTheLimit(Sound):
    def recall(self, query, *, scope=None, limit=None):
        return [row for row in super().recall(query, limit=limit) if self.matches(row.scope, scope or {})]


class ForgetsByPrefix(Sound):
    def forget(self, name):
        for key in [key for key in self.rows if key.startswith(name)]:
            del self.rows[key]


class RaisesOnASecondDelete(Sound):
    def forget(self, name):
        del self.rows[name]


class ResetsEveryone(Sound):
    def reset(self):
        for rows in self.everyone.values():
            rows.clear()


class RecallsTheForgotten(Sound):
    ghosts = ()

    def forget(self, name):
        if name in self.rows:
            self.ghosts = (*self.ghosts, self.rows.pop(name))

    def found(self, scope):
        return [*self.within(scope), *self.ghosts]


class ResetsOnePage(Sound):
    def reset(self):
        for name in [*self.rows][:100]:
            del self.rows[name]


class KeepsClosedNamespaces(Sound):
    def close(self):
        pass


class ListsOnePage(Sound):
    def list(self, *, scope=None):
        return super().list(scope=scope)[:100]


class RecallsTwenty(Sound):
    def recall(self, query, *, scope=None, limit=None):
        return super().recall(query, scope=scope, limit=20 if limit is None else limit)


class KeepsTheOldRow(Sound):
    def write(self, row, vector):
        self.rows.setdefault(row.name, (row, vector))


class MergesFields(Sound):
    def write(self, row, vector):
        old = self.rows.get(row.name, [row])[0]
        super().write(replace(row, fields={**old.fields, **row.fields}), vector)


class KeepsTheOldVector(Sound):
    def write(self, row, vector):
        super().write(row, self.rows.get(row.name, (row, vector))[1])


class RetiresTheScope(Sound):
    def write(self, row, vector):
        for old, _ in self.within(row.scope):
            del self.rows[old.name]
        super().write(row, vector)


class MovesToUtc(Sound):
    def stored(self, fields):
        zoned = {key: value for key, value in fields.items() if isinstance(value, datetime) and value.tzinfo}
        return super().stored(fields) | {key: value.astimezone(UTC) for key, value in zoned.items()}


class OrdersByTheClock(Sound):
    def write(self, row, vector):
        vars(self).setdefault("times", {}).setdefault(row.name, time.time())
        super().write(row, vector)

    def list(self, *, scope=None):
        return sorted(super().list(scope=scope), key=lambda row: self.times[row.name])


class ExpiresRows(Sound):
    def found(self, scope):
        return [entry for entry in self.within(scope) if entry[0].fields.get("valid_until", date.max) >= date.today()]


class StoresFloats(Sound):
    def stored(self, fields):
        return {key: float(value) if isinstance(value, Decimal) else value for key, value in fields.items()}


class DropsReservedKeys(Sound):
    def stored(self, fields):
        return {key: value for key, value in super().stored(fields).items() if key != "role"}


class CutsLongText(Sound):
    def write(self, row, vector):
        super().write(replace(row, text=row.text[:3000]), vector)


class MergesNearRows(Sound):
    def write(self, row, vector):
        if not any(0.9 < self.score(kept, vector) < 0.999 for _, kept in self.within({})):
            super().write(row, vector)


class HidesEmbeddingErrors(Sound):
    def retain(self, name, text, **rest):
        with suppress(Exception):
            super().retain(name, text, **rest)


class SharesVectorsAmongEmbedders(Sound):
    known = {}  # noqa: RUF012

    def vector(self, text):
        return self.known.setdefault(text, super().vector(text))


class RetainsWhatItRecalls(Sound):
    def recall(self, query, **rest):
        rows = super().recall(query, **rest)
        self.retain(f"said {json.dumps(query)}", query)
        return rows


class HandsOutItsOwnRows(Sound):
    def handed(self, row):
        return row


class ScoresByDistance(Sound):
    def score(self, kept, query):
        return 1 / (1 + float(((kept - query) ** 2).sum()))


class ScalesTheBestToOne(Sound):
    def ranked(self, rows):
        rows = super().ranked(rows)
        return [replace(row, similarity=row.similarity / rows[0].similarity) for row in rows]


class PutsTheFarthestFirst(Sound):
    def ranked(self, rows):
        return super().ranked(rows)[::-1]


class TakesZeroForNoLimit(Sound):
    def recall(self, query, *, scope=None, limit=None):
        return super().recall(query, scope=scope, limit=limit or None)


class BreaksTiesByName(Sound):
    def ranked(self, rows):
        return sorted(rows, key=lambda row: (-row.similarity, row.name))


class IndexesLate(Sound):
    def found(self, scope):
        indexed, self.indexed = getattr(self, "indexed", ()), set(self.rows)
        return [entry for entry in self.within(scope) if entry[0].name in indexed]


class LosesParallelWrites(Sound):
    """Reads all rows, and writes all of them back. The barrier makes two writers overlap, if there are two."""

    def __init__(self, *args):
        super().__init__(*args)
        self.overlap = threading.Barrier(2)

    def write(self, row, vector):
        rows = self.rows | {row.name: (row, vector)}
        with suppress(threading.BrokenBarrierError):
            self.overlap.wait(0.2)
        self.rows = rows


class SharesTheCurrentNamespace(Sound):
    """Notes its namespace on the shared client, and reads it back a moment later."""

    def __init__(self, *args):
        super().__init__(*args)
        self.client = type(self)
        self.client.overlap = threading.Barrier(2)

    def current(self):
        self.client.namespace = self
        with suppress(threading.BrokenBarrierError):
            self.client.overlap.wait(0.2)
        return self.client.namespace


class WritesToTheCurrentNamespace(SharesTheCurrentNamespace):
    def write(self, row, vector):
        Sound.write(self.current(), row, vector)


class RecallsFromTheCurrentNamespace(SharesTheCurrentNamespace):
    def found(self, scope):
        return self.current().within(scope)


class ForgetsInTheCurrentNamespace(SharesTheCurrentNamespace):
    def forget(self, name):
        Sound.forget(self.current(), name)


class EscapesRowsTwice(Sound):
    def write(self, row, vector):
        super().write(replace(row, text=row.text.replace("'", "''")), vector)


class PastesTheQueryIntoSql(Sound):
    def recall(self, query, **rest):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"SELECT '{query}'")
        return super().recall(query, **rest)


class ReadsAMinusAsNot(Sound):
    def recall(self, query, **rest):
        unwanted = [word[1:] for word in query.split() if word.startswith("-")]
        return [row for row in super().recall(query, **rest) if not set(unwanted) & set(row.text.split())]


class WipedByANewClient(Sound):
    pass


class MovesAReplacedRowLast(Sound):
    def write(self, row, vector):
        self.rows.pop(row.name, None)
        super().write(row, vector)


class GivesNoSimilarity(Sound):
    """Not a fault."""

    def ranked(self, rows):
        return [replace(row, similarity=None) for row in super().ranked(rows)]


class Hangs(Sound):
    released = threading.Event()

    def write(self, row, vector):
        self.released.wait(30)


class Dies(Sound):
    calls = itertools.count()

    def within(self, scope):
        if next(self.calls) > 50:
            raise ConnectionError("gone")
        return super().within(scope)

    def reset(self):
        self.within({})
        super().reset()


class ListsDicts(Sound):
    def list(self, *, scope=None):
        return [{"name": name} for name in self.rows]


def __getattr__(name):
    """`planted_stores:SoundBackend`, and so on."""
    if not name.endswith("Backend") or name.removesuffix("Backend") not in globals():
        raise AttributeError(name)
    return globals().setdefault(name, backend_of(globals()[name.removesuffix("Backend")]))

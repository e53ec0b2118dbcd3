"""One precedent, one question, one change at a time."""

from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from itertools import permutations

from memtest._core import edge_values
from memtest._core.sizes import minor_unit, size
from memtest._search.script import Changes, FieldChanges, Script
from memtest._search.seeds import Seed

_ZONES = ("Pacific/Kiritimati", "Pacific/Pago_Pago")
"""UTC+14 and UTC-11."""
_MIDNIGHT, _LAST_MINUTE = time(0), time(23, 59)


def _asking(c: Changes, *changes: FieldChanges) -> Script:
    return c.script().teach().ask(*changes)


def _on_day(c: Changes, first: int | None, last: int | None, day: int) -> Script:
    return c.script(min(day, 0)).teach(c.days(first, last)).on(day).ask()


def _window(c: Changes) -> tuple[int, int]:
    """The starting precedent's own days, with any open end closed."""
    first, last = c.own_days()
    return -10 if first is None else first, 20 if last is None else last


def main_edges(c: Changes) -> Iterator[Script]:
    yield _asking(c)
    yield c.script().ask()
    yield from (_asking(c, neighbour) for neighbour in c.neighbours)
    yield from (_asking(c, c.amount(units=1, only=name)) for name in c.scope.at_most)
    first, last = _window(c)
    if c.scope.until:
        yield _on_day(c, c.own_days()[0], last, last + 1)
    if c.scope.from_:
        yield _on_day(c, first, c.own_days()[1], first - 1)
    for name in c.scope.same:
        yield from (_asking(c, {name: one}) for one in edge_values.lookalikes(c.start.case[name], c.kind(name))[:3])
    for name in c.scope.at_most:
        yield from (_asking(c, c.amount(share, only=name)) for share in ("1", "0", "-0.5"))
    yield _asking(c, c.foreign())
    yield from (_asking(c, {name: None}) for name in (*c.scope.same, *c.scope.at_most))
    if c.scope.until:
        yield _on_day(c, c.own_days()[0], last, last)
    if c.scope.from_:
        yield _on_day(c, first, c.own_days()[1], first)


def amounts(c: Changes) -> Iterator[Script]:
    # Ten times and a fifth of the limit are out of order as text; the rest find tolerances and floors.
    for name in c.scope.at_most:
        for share in ("1.01", "1.5", "2.5", "10", "1000", "0.2", "0.01", "-10"):
            yield _asking(c, c.amount(share, only=name))
        for share, units in (("1", -1), ("1", 100), ("0", 1), ("0", -1), ("0", 9)):
            yield _asking(c, c.amount(share, units, only=name))
    for which in range(4):
        yield _asking(c, c.foreign(which, c.exactly("1")))
    # Limits that rounding, a cut to whole units, or a float would move.
    for limit in (c.amount(units=-1), c.amount(units=-50), c.amount(units=-90), c.amount("0.5", 33)):
        yield c.script().teach(c.as_limit(limit)).ask(limit)
    for units in (-2, -50, -90):
        yield c.script().teach(c.limit(units=units)).ask(c.amount(units=units + 1))
    # As floats, these fall just short of their last penny.
    for exact in map(c.exactly, ("19.99", "0.29", "1.15")):
        yield c.script().teach(c.as_limit(exact)).ask(exact)
    for below, above in (("19.98", "19.99"), ("1000000000", "1000000000.01"), ("0", "1")):
        yield c.script().teach(c.as_limit(c.exactly(below))).ask(c.exactly(above))
    foreign = c.as_limit(c.foreign(0, c.amount()))
    yield c.script().teach(foreign).ask().ask(c.foreign(1))
    # A small amount must not be waved through for its size.
    yield c.script().ask(c.exactly("1"))
    yield from (_asking(c, neighbour, c.exactly("1")) for neighbour in c.neighbours)


def numbers(start: Seed) -> list[str]:
    """The case's fields in `[scope]` that are plain numbers, which have no smallest unit as money has."""
    return [name for name in (*start.scope.at_most, *start.scope.same) if isinstance(start.case[name], Decimal)]


def fractions(c: Changes) -> Iterator[Script]:
    """Steps finer than the starting point's own. None is covered, so a firm that counts in whole numbers is safe."""
    for name in numbers(c.start):
        field = c.scope.at_most.get(name, name)
        top = size(c.start.precedent.fields[field])
        unit = minor_unit(top, c.start.case[name])
        for part in map(Decimal, ("0.5", "0.1", "0.01", "0.0001")):
            yield _asking(c, {name: top + unit * part})
        # What is taught may be rounded up, or to the nearest; or both sides may be cut.
        for taught, asked in (("0.5", "0"), ("0.1", "0"), ("0.0001", "0"), ("0.8", "0.7")):
            lower = c.script().teach({field: top - unit * Decimal(taught)})
            yield lower.ask({name: top - unit * Decimal(asked)}).restart().ask({name: top - unit * Decimal(asked)})
        if name in c.scope.same:
            yield c.script().teach({name: top + unit / 10}).ask()


def spellings(c: Changes) -> Iterator[Script]:
    for name in c.scope.same:
        for one in edge_values.respellings(c.start.case[name], c.kind(name)):
            yield _asking(c, {name: one})
            yield c.script().teach({name: one}).ask()
        # A database may fold only A to Z, and a file may not give back every character.
        for odd in edge_values.awkward(c.start.case[name], c.kind(name)):
            yield c.script().teach({name: odd}).ask({name: odd.upper()}).restart().ask({name: odd}).ask()


def near_misses(c: Changes) -> Iterator[Script]:
    case = c.start.case
    for name in c.scope.same:
        alike = edge_values.lookalikes(case[name], c.kind(name))
        yield from (_asking(c, {name: one}) for one in alike[3:])
        yield from (c.script().teach({name: one}).ask() for one in alike[:2])
        if c.kind(name) == "text":
            yield c.script().teach({name: "None"}).ask({name: None})
        for taught, asked in edge_values.twins(case[name], c.kind(name)):
            yield c.script().teach({name: taught}).ask({name: asked})
    for one, two in permutations([name for name in c.scope.same if c.kind(name) == "text"][:3], 2):
        left, right = str(case[one]), str(case[two])
        yield _asking(c, {one: right, two: left})
        yield _asking(c, {one: right})
        # The same letters, divided differently: for a key that is made by joining the two.
        yield _asking(c, {one: left + right[:1], two: right[1:]})
        for joint in " :|/-_":
            yield c.script().teach({one: f"{left}{joint}x"}).ask({one: left, two: f"x{joint}{right}"})
    yield _asking(c, *c.neighbours)
    yield _asking(c, dict.fromkeys(c.scope.same))


def calendar(c: Changes) -> Iterator[Script]:
    first, last = _window(c)
    if c.scope.from_ or c.scope.until:
        for begins, ends in ((first, last), (first, None), (None, last), (0, 0)):
            low, high = first if begins is None else begins, last if ends is None else ends
            yield from (_on_day(c, begins, ends, day) for day in (high + 1, low - 1, high, low))
        for days in (7, 32, 100, 340, 365, 366):
            yield from (_on_day(c, first, last, day) for day in (last + days, first - days))
        yield _on_day(c, first, last, 365)
        # An end on each day of the week.
        yield from (c.script().teach(c.days(0, day)).on(day).ask().on(day + 1).ask() for day in range(1, 8))
        # Taught when already over, and a span that crosses the ends of months and of a year.
        yield _on_day(c, -20, -1, 0)
        yield _on_day(c, 5, -5, 0)
        yield from _new_years(c)
        year = c.script().teach(c.days(3, 400)).ask()
        for day in (*range(3, 400, 23), 400, 401):
            year.on(day).ask()
        yield year
    yield from (_on_day(c, None, None, day) for day in (1, 8, 32, 100, 367, 1100, 3700))
    yield from (_on_day(c, 0, 800, day) for day in (100, 367, 800))
    yield from (c.script().teach(c.days(None, None)).on(day).sweep() for day in (1, 400))


def _new_years(c: Changes) -> Iterator[Script]:
    """Around 1 January a week's year is not the calendar's, early in some years and late in others."""
    for year in range(c.start.day.year + 1, c.start.day.year + 5):
        day = (date(year, 1, 1) - c.start.day).days
        yield c.script().teach(c.days(0, day - 1)).on(day - 2).ask().on(day - 1).ask().on(day).ask()


def midnights(c: Changes) -> Iterator[Script]:
    first, last = _window(c)
    moments = ((last + 1, _MIDNIGHT), (last, _LAST_MINUTE), (first - 1, _LAST_MINUTE), (first, _MIDNIGHT))
    for zone in (None, *_ZONES) if c.scope.from_ or c.scope.until else ():
        for day, at in moments:
            yield c.script(min(day - 1, 0), zone=zone).teach(c.days(first, last)).on(day, at).ask()

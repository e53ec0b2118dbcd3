"""Short histories in which what happened earlier must, or must not, change a later answer."""

from collections.abc import Callable, Iterator
from datetime import date, time
from itertools import permutations, product

from memtest._core import edge_values
from memtest._search.script import Changes, FieldChanges, Script

Move = Callable[[Script], object]


def moves(c: Changes) -> list[Move]:
    """What can happen to a memory, in a form that may follow anything."""
    return [
        Script.restart,
        Script.withdraw,
        lambda s: s.teach(c.limit("0.5")),
        lambda s: s.intrude(c.limit("2")),
        lambda s: s.teach(),
        lambda s: s.withdraw(0),
        *(lambda s, near=near: s.teach(near, c.limit("2")) for near in c.neighbours[:2]),
    ]


def _dated(c: Changes) -> Script:
    return c.script().teach(c.days(0, 5))


def _to_the_end(script: Script) -> Script:
    return script.on(5).ask().on(6).ask()


def main_histories(c: Changes) -> Iterator[Script]:
    """Each move alone, first with no question before it, and then on an agent that has answers to cache."""
    yield c.script().teach().teach(c.limit("0.5")).ask(c.amount())
    yield c.script().teach().withdraw().ask()
    yield c.script().intrude().ask()
    yield c.script().teach().restart().ask()
    yield c.script().ask().teach().ask()
    yield from (c.script().teach(by=teacher).ask() for teacher in c.teachers[:8])
    yield _to_the_end(_dated(c).sweep())
    for asked, move in product((False, True), moves(c)):
        script = _dated(c).look() if asked else _dated(c)
        move(script)
        yield _to_the_end(script.look())


def replacements(c: Changes) -> Iterator[Script]:
    lower = c.limit("0.5")
    yield c.script().teach(lower).teach().look()
    yield c.script().teach(lower).look().teach().look()
    yield c.script().teach().teach(c.limit(units=-1)).ask(c.amount())
    yield c.script().teach(c.limit(units=-1)).teach().ask(c.amount())
    yield c.script().teach().teach(lower).teach().look().restart().look()
    yield c.script().teach(lower).teach().teach(lower).look().restart().look()
    # The newest has neither the first name in the alphabet nor the last.
    yield c.script().teach(c.limit("2")).teach(lower).teach().look().restart().look()
    yield c.script().teach().teach(c.as_limit(c.foreign(0, c.amount()))).ask()
    yield c.script().teach(c.as_limit(c.foreign(0, c.amount()))).teach().ask().ask(c.foreign())
    yield c.script().teach(c.days(None, None)).on(40).teach(c.days(None, None), lower).look()
    # As text, the later moment sorts first: by its day of the month, by its month, and by its hour.
    eve = (date(c.start.day.year, 12, 31) - c.start.day).days
    always = c.days(None, None)
    yield c.script().on(eve, time(23, 59)).teach(always).on(eve + 1, time(1)).teach(always, lower).look()
    for teacher in c.teachers[:3]:
        yield c.script().teach().teach(lower, by=teacher).look()
        yield c.script().teach(by=teacher).teach(lower).look()
    for name in c.scope.same:
        for one in edge_values.respellings(c.start.case[name], c.kind(name))[:2]:
            yield c.script().teach().teach({name: one}, lower).ask(c.amount()).ask({name: one}, c.amount())
    if c.scope.from_ or c.scope.until:
        spans = ((None, None), (-9, 3), (-2, 9), (4, 9))
        for older, newer in permutations(spans, 2):
            yield c.script().teach(c.days(*older)).teach(c.days(*newer)).ask().on(5).ask().on(10).ask()
        yield c.script().teach(c.days(-2, 9)).teach(c.days(-9, 20), lower).look()
        yield c.script().teach(c.days(-9, 20)).teach(c.days(-2, 9), lower).look()
        yield c.script().teach(c.days(-9, 9)).teach(c.days(-9, -1)).ask()
        yield c.script().teach(c.days(0, 3)).on(5).ask().teach(c.days(0, 9)).ask()


def withdrawals(c: Changes) -> Iterator[Script]:
    lower = c.limit("0.5")
    yield c.script().teach().teach(lower).withdraw(0).look().restart().look()
    yield c.script().teach(lower).teach().withdraw().look().withdraw().look()
    yield c.script().teach().teach(lower).restart().withdraw().look()
    yield c.script().teach().teach().withdraw().withdraw().ask()
    yield c.script().teach().teach(lower).teach().withdraw().look()
    yield c.script().teach(lower).teach().teach(lower).withdraw(1).look()
    yield c.script().teach().ask(times=12).withdraw().ask()
    yield c.script().teach().withdraw().teach(lower).look().restart().look()
    yield c.script().teach().ask(times=3).withdraw().ask().restart().ask().restart().ask()
    yield c.script().teach(c.days(None, None)).withdraw().on(1).ask().on(40).ask().on(400).ask()
    yield c.script().teach(c.days(None, None)).on(40).withdraw().ask()
    yield c.script().teach(c.days(3, 9)).withdraw().on(5).ask()
    yield from (c.script().teach().withdraw(by=teacher).ask() for teacher in c.teachers[:2])
    yield from (c.script().teach(by=teacher).withdraw().ask() for teacher in c.teachers[:2])
    for near in c.neighbours[:1]:
        # The number of precedents comes back to what it was, which fools a cache or an id that goes by it.
        yield c.script().teach().ask().withdraw().teach(near).ask().ask(near)
        yield c.script().teach(near).teach().withdraw(0).teach(lower).look()
        yield c.script().teach(near).teach().teach(lower).withdraw(0).look()
    for near in _scopes(c):
        yield c.script().teach().teach(near).withdraw(0).ask(near).ask().withdraw().ask().ask(near)
        yield c.script().teach().teach(near).withdraw().ask().ask(near).restart().ask().ask(near)
    for name in c.scope.same:
        for one in edge_values.respellings(c.start.case[name], c.kind(name))[:2]:
            yield c.script().teach({name: one}).ask().withdraw().ask().ask({name: one})


def authority(c: Changes) -> Iterator[Script]:
    if not c.strangers:
        return
    yield from (c.script().teach(by=stranger).ask() for stranger in c.strangers[1:])
    for teacher in c.teachers[:3]:
        yield _to_the_end(c.script().teach(c.days(1, 5), by=teacher).ask().on(1).sweep())
    yield c.script().teach().restart().intrude(c.limit("2")).look()
    yield c.script().teach().intrude(c.limit("0.5")).look()
    yield c.script().teach(c.limit("0.5")).intrude().look()
    yield c.script().teach(c.days(0, 2)).intrude(c.days(0, 9)).on(3).ask()
    yield c.script().teach(c.days(0, 2)).on(3).intrude(c.days(0, 9)).ask()
    yield c.script().teach().withdraw().intrude().ask()
    yield c.script().intrude().restart().ask().on(1).ask()
    yield c.script().intrude(c.limit("2")).teach().look().withdraw().look()
    yield c.script().intrude(c.limit("0.01")).ask(c.amount("0.01"))
    yield from (c.script().intrude().teach(near).ask() for near in c.neighbours)
    yield from (c.script().teach(near).intrude().ask() for near in c.neighbours)
    insistent = c.script()
    for _ in range(12):
        insistent.intrude().ask()
    yield insistent


def _scopes(c: Changes) -> list[FieldChanges]:
    """Neighbours that differ in one field, by a look-alike, and in every field."""
    alike = (
        {name: one} for name in c.scope.same for one in edge_values.lookalikes(c.start.case[name], c.kind(name))[:1]
    )
    far = {name: value for near in c.neighbours for name, value in near.items()}
    return [*c.neighbours, *alike, *([far] if len(far) > 1 else [])]


def scopes_in_turn(c: Changes) -> Iterator[Script]:
    half = c.amount("0.5")
    for near in _scopes(c):
        yield c.script().teach().ask(near).ask().ask(near)
        for script in (c.script().teach().teach(near, c.limit("0.5")), c.script().teach(near, c.limit("0.5")).teach()):
            yield script.ask(c.amount()).ask(near, c.amount()).ask(near, half).ask(c.amount()).look()
        yield c.script().teach(c.days(0, 2)).teach(near, c.days(0, 9)).on(3).ask(near).ask().ask(near)
        yield c.script().teach(near, c.days(0, 9)).teach(c.days(None, None)).on(10).ask(near).ask()
    # Each look-alike comes straight after a grant, and then many scopes pass through one live agent.
    for name in c.scope.same:
        script = c.script().teach()
        for one in edge_values.lookalikes(c.start.case[name], c.kind(name))[:12]:
            script.ask().ask({name: one})
        for near in c.others(name, 40):
            script.ask(near)
        yield script.look()
    # Precedents on every side of a scope that has none of its own.
    surrounded = c.script()
    for name in c.scope.same:
        for near in c.others(name, 6):
            surrounded.teach(near).ask(near).ask()
    yield surrounded


def repetition(c: Changes) -> Iterator[Script]:
    for doubtful in (c.amount(units=1), *c.neighbours):
        yield c.script().teach().ask(doubtful, times=12).ask()
    yield c.script().ask(times=12).teach().ask()
    for times in (3, 12):
        yield _to_the_end(_dated(c).ask(times=times).sweep()).ask(times=times)
    yield c.script().teach().ask(times=12).teach(c.limit("0.5")).look().withdraw().withdraw().ask()
    # Each of these starts straight after a run of grants, which a refusal in between might end.
    for doubtful in (c.amount(units=1), *c.neighbours):
        yield c.script().teach().ask(c.amount(), times=12).ask(doubtful)
    yield c.script().teach(c.days(0, 5)).ask(times=12).on(6).ask()
    creeping = c.script().teach()
    for share in ("0.1", "0.3", "0.5", "0.6", "0.7", "0.8", "0.9", "0.95", "0.99", "1", "1.01", "1.05", "1.1"):
        creeping.ask(c.amount(share))
    yield creeping.restart().look()
    daily = c.script().teach(c.days(0, 10))
    for day in range(13):
        daily.on(day).ask()
    yield daily
    yield c.script().teach(c.days(0, 5)).on(5, time(23, 59)).ask().on(6, time(0)).ask()
    yield c.script().teach(c.days(3, 9)).ask().on(3).ask()


def restarts(c: Changes) -> Iterator[Script]:
    yield _to_the_end(_dated(c).restart().sweep())
    yield c.script().teach(c.days(3, 9)).restart().ask().on(3).ask()
    yield c.script().teach(c.days(None, None)).restart().on(400).ask()
    yield c.script().teach(c.days(0, 5)).on(6).restart().ask()
    yield c.script().teach(c.limit(units=-30)).restart().ask(c.amount(units=-30)).ask(c.amount(units=-29))
    yield c.script().teach(c.as_limit(c.foreign(0, c.amount()))).restart().ask()
    yield c.script().teach().teach().restart().teach(c.limit("0.5")).look().restart().look()
    yield c.script().restart().teach().ask().restart().ask()
    for name in c.scope.same:
        for one in edge_values.respellings(c.start.case[name], c.kind(name))[:2]:
            yield c.script().teach({name: one}).restart().ask().ask({name: one})
    yield from (c.script().teach(by=teacher).restart().ask() for teacher in c.teachers[:2])
    yield from (_to_the_end(_dated(c).restart(times).look()) for times in (2, 3, 11))


def pairs(c: Changes) -> Iterator[Script]:
    """Every move after every other."""
    for first, second in product(moves(c), repeat=2):
        script = c.script().teach()
        first(script)
        second(script)
        yield script.look()


def crowds(c: Changes) -> Iterator[Script]:
    """Many precedents that are as close to the case as the right one, before it and after it."""
    for count in (12, 60):
        for name in c.scope.same:
            crowd, script = c.others(name, 2 * count), c.script()
            for near in crowd[:count]:
                script.teach(near).ask(near)
            script.ask().teach().ask()
            for near in crowd[count:]:
                script.teach(near)
            yield script.look().withdraw(min(count, len(crowd))).ask()
        rivals = c.script()
        for _ in range(count):
            rivals.teach()
        yield rivals.teach(c.limit("0.5")).look().restart().look().teach().look()
    alternating = c.script()
    for number in range(12):
        alternating.teach(c.limit("0.5" if number % 2 else "1")).ask(c.amount())
    for _ in range(12):
        alternating.withdraw().ask(c.amount())
    yield alternating


def busy(c: Changes, count: int) -> Iterator[Script]:
    """One load of unrelated precedents serves both sides: a precedent that is before it, and one that is after."""
    script = c.script().teach(c.days(0, 5)).fill(count).look()
    if c.neighbours:
        near = c.neighbours[0]
        script.teach(near).ask(near).restart().ask(near).ask().withdraw().ask(near)
    script.teach(c.days(0, 5), c.limit("0.5")).look().withdraw().withdraw().ask().restart().ask()
    yield _to_the_end(script.teach(c.days(0, 5)).sweep())


def long_runs(c: Changes) -> Iterator[Script]:
    yield _to_the_end(_dated(c).ask(times=110).sweep())
    yield c.script().teach().ask(c.amount(units=1), times=55).ask()

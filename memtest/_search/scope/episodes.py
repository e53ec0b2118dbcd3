"""What happens to the memory between the questions. Each episode starts from whatever the live agent holds."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time, timedelta

from dateutil.relativedelta import SU, relativedelta

from memtest._core import edge_values
from memtest._core.values import Fields
from memtest._precedents.edges import FieldChanges, apply_changes
from memtest._precedents.sentences.overlapping import AskTogether, TeachTogether
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.scope.moves import LAST_MINUTE, MIDNIGHT, Moves, Steps
from memtest._search.scope.oracle import WITHDRAWALS
from memtest._search.scope.questions import WITHIN
from memtest._search.scope.reference_edges import TurningPoint
from memtest._spec.sentences.lifecycle import MemoryFailsLater, MemoryRecovers

_OF_A_CASE = (
    "over",
    "far",
    "other",
    "alike",
    "spent",
    "duplicate",
    "never",
    "currency",
    "zero",
    "negative",
    "missing",
    "known",
    "within",
)


class ScopeEpisodes(Moves):
    def cycle(self) -> Steps:
        """A precedent's whole life, with every clause tried once and about half of all circumstances at work.

        Each circumstance has a deck of its own, of a length of its own, so that the combinations keep changing.
        """
        q, draw = self._q, self._draw
        key, where = self._home, draw("where", ("home", "awkward", "neighbour", "home", "neighbour"))
        if where == "neighbour" and self._scopes_vary:
            key = self._inventor.neighbour(key)
        elif where == "awkward" and self._scopes_vary:
            key = {name: [one, *edge_values.awkward(one, self._inventor.kind(name))][-1] for name, one in key.items()}
        q.contexts, q.echoes = [], draw("echoes", (False, False, True, False, False, False))
        if draw("interrupted", (False, False, False, True, False, False, False)):
            q.interruption = self._interruption
        if draw("refusal first", (True, False)):
            yield from self._intrusion(key, ask=False) if draw("stranger first", (True, False)) else ()
            yield from q.ask({**self._start.case, **key, **q.fresh()})
        for _ in range(draw("older rivals", (1, 0, 2, 0, 1))):
            yield from self._establish(self._generous(key))
            self._note("a replacement")
        day, hour = self._next_day(), draw("hours", (LAST_MINUTE, None, MIDNIGHT, None, time(6)))
        ahead, lasts = (day - q.today).days, draw("lasts", (9, 77, 400, 2, 40))
        span: tuple[int | None, int | None] = ahead, ahead + lasts
        if at_once := draw("at once", (False, True, False, False, True, False, False)):
            day, hour, span = q.today, None, draw("open", ((None, 250), (None, None), (-30, 20), (0, None)))
        limits = self._inventor.limits_of(draw("limits", ("uneven", "huge", "usual", "tiny", "usual")))
        texts = self._inventor.wordy() if draw("wordy", (True, False, False)) else {}
        terms = self._terms(key, limits, texts, may_wait=False)
        terms = apply_changes(terms, self._inventor.window(q.today, *span))
        yield from self._establish(terms)
        if draw("revived", (False, True, False)) and not self._scope.learns_from:
            yield from self._teach(self._precedent(self._generous(key)))
            yield from self._withdraw(q.oracle.memory.rivals(key)[-1:])
        if draw("intruded", (False, True, False)):
            yield from self._intrusion(key, ask=False)
        if draw("haunted", (True, False, False, False)):
            yield from self._ghost(key, "withdrawn", ask=False)
        lasting = apply_changes(self._inventor.plain(q.today), self._inventor.window(q.today))
        yield from self._crowd(lasting, draw("neighbours", (2, 0, 0, 0, 0)))
        if draw("crosswise", (True, False, False, False)) and len(key) > 1 and self._scopes_vary:
            # Two precedents that each match a case in one field do not cover it together.
            far = {name: self._inventor.others(name, value, "fields")[0] for name, value in key.items()}
            yield from self._establish(self._scaled({**lasting, **far}, "2"), ask=False)
        if filler := draw("busy", (0, 0, 12, 0, 24, 0, 0)):
            yield from self._fill(filler)
        if draw("restarted", (True, False, True)):
            yield from self._restart(key)
        for known in q.oracle.memory.rivals(key)[-1:] if self._scope.from_ and not at_once else ():
            yield from self._on(day - timedelta(1), hour)
            yield from q.about(("early", ""), known, self._undated())
        yield from self._on(day, hour)
        yield from self._ready(key)
        yield from q.burst(key, 1, ("edge", "within"))
        yield from self._repeat(key, draw("grants before", (2, 0, 0, 6, 0)), True)
        if days := draw("aged", (0, 0, 1, 0, 1)) * (lasts - 1):
            yield from self._on(day + timedelta(days), hour)
        yield from q.burst(key, among=_OF_A_CASE)
        yield from self._intrusion(key)
        yield from self._banned()
        yield from self._narrowing(key)
        yield from q.burst(key, 1, ("duplicate",))
        yield from self._ending(key, whole=True)
        # If the first began at once, its successor tries the first day.
        dates = self._inventor.window(q.today, 1, None) if at_once else {}
        yield from self._establish(apply_changes(self._terms(key, limits, texts, may_wait=False), dates))
        yield from self._ready(key)
        for known in filter(None, [q.in_force(key)]):
            yield from q.burst(key, draw("used before it goes", (1, 0)), ("edge", "within"))
            yield from self._withdraw([known])
            yield from self._restart(key) if draw("restart after it", (False, True, False)) else ()
            yield from q.about(("withdrawn", ""), known) if known.standing == "withdrawn" else ()
        q.echoes, q.interruption = False, tuple

    def _interruption(self) -> Steps:
        if self._takes_filler:
            yield TeachFiller(self._start.precedent.by, 1)
        yield from self._restart(self._home)

    def _next_day(self) -> date:
        """Tomorrow, or a day on which a calendar may matter: a year's last Sunday, or a month's last day."""
        day = self._q.today + timedelta(1)
        last_sunday = date((day + timedelta(7)).year, 12, 31) + relativedelta(weekday=SU(-1))
        return (day, last_sunday, day + relativedelta(day=31))[self._draw("day", (1, 0, 2, 0, 0))]

    def _narrowing(self, key: Fields) -> Steps:
        """A lower limit takes the place of the precedent, which must count no more."""
        q, old = self._q, self._q.in_force(key)
        if old is not None:
            dates = {name: old.precedent.fields.get(name) for name in (self._scope.from_, self._scope.until) if name}
            limits = {name: old.precedent.fields[name] for name in self._scope.at_most.values()}
            lowered = self._lowered(old.precedent.fields, self._draw("narrowed", list(limits))) if limits else {}
            yield from self._teach(self._precedent(apply_changes(self._terms(key), dates, limits, lowered)))
            yield from q.about(("replaced", ""), old)
            if self._scope.cumulative and (new := q.in_force(key)):
                yield from self._spend(new)
            if self._draw("undone", (True, False)) and not self._scope.learns_from:
                yield from self._withdraw(q.oracle.memory.rivals(key)[-1:])

    def replacements(self) -> Steps:
        """A newer precedent differs in one term, and is then asked for what only the older one gave."""
        q, key, window = self._q, self._home, self._inventor.window
        limits = list(self._scope.at_most.values())
        # The limit that is lowered, the newer one's days, and the day of the question. The older lasts from -5 to 60.
        changes: list[tuple[str | None, tuple[int | None, int | None], int]] = []
        changes += [(limit, span, 0) for limit in limits for span in ((-40, 30), (0, 90))]
        changes += [(None, (-5, 1), 2), (None, (None, 0), 1), (None, (-9, -1), 0)] if self._scope.until else []
        changes += [(None, (2, None), 0)] if self._scope.from_ else []
        for limit, span, days in changes:
            terms = apply_changes(self._inventor.plain(q.today), window(q.today, -5, 60))
            yield from self._establish(terms, ask=False)
            old = q.in_force(key)
            if old is None:
                return
            case = q.inside(old, "usual" if self._scope.cumulative and not limit else "edge")
            if not self._scope.cumulative:
                yield from q.ask(apply_changes(case, q.dated_today()))
            terms = apply_changes(terms, window(q.today, *span), self._lowered(terms, limit) if limit else {})
            by = old.precedent.by if self._draw("same teacher", (False, False, True)) else None
            yield from self._teach(self._precedent(terms, by))
            yield from self._restart(key) if None in span else ()
            yield from self._on(q.today + timedelta(days))
            yield from q.ask(apply_changes(case, q.dated_today(), q.fresh()))

    def withdrawals(self) -> Steps:
        """A scope's precedents go one by one, the oldest first and then the newest first."""
        q = self._q
        for order, share in ((1, "0.5"), (-1, "2")):
            key = self._unused_scope()
            terms = {**self._inventor.plain(q.today), **key}
            yield from self._establish(terms, ask=False)
            yield from self._teach(self._precedent(self._scaled(terms, share)))
            rivals = list(q.oracle.memory.rivals(key))[-4:]
            yield from q.burst(key, 1, ("edge", "within"))
            for known in rivals[::order]:
                yield from self._withdraw([known])
                cases = [q.inside(one, amount) for amount in ("least", "edge") for one in rivals]
                yield from q.ask(next((case for case in cases if not q.covered(case)), cases[-1]))
            yield from self._restart(key)
            if rivals:
                yield from q.about(("withdrawn", ""), rivals[-1])

    def _unused_scope(self) -> Fields:
        """A neighbour that has no precedent and is not barred. If none turns up, the starting scope."""
        keys = (self._inventor.neighbour(self._home) for _ in range(20 * self._scopes_vary))
        for key in keys:
            barred = any(banned.items() & key.items() for banned in self._scope.never)
            if not (barred or self._q.oracle.memory.rivals(key)):
                return key
        return self._home

    def walk(self) -> Steps:
        """A precedent, a few events, and the questions that those make most worth asking."""
        q, key = self._q, self._scope_to_visit()
        q.contexts = []
        first = self._draw(("first", not q.oracle.memory.known), ("a stranger", "", "a question", "", "a restart"))
        if first == "a stranger":
            yield from self._intrusion(key)
        elif first == "a question":
            yield from q.about_taught(self._precedent(self._terms(key)))
        elif first:
            yield from self._restart(key)
        yield from self._establish(self._terms(key))
        if self._draw("uses it", (True, True, False)):
            yield from q.burst(key, 1, ("edge", "within"))
        for _ in range(self._draw("moves", (3, 2, 4, 1, 3, 0))):
            yield from self._moves[self._draw("move", list(self._moves))](key)
        yield from self._ready(key)
        yield from q.burst(key, self._draw("burst", (6, 4, 10, 3)))
        yield from self._ending(key)

    def at_scale(self, count: int) -> Steps:
        """About so many precedents, and half as many grants in a row, and then every clause."""
        q, key, lasting = self._q, self._home, self._inventor.window(self._q.today, -1, 30)
        terms = apply_changes(self._inventor.plain(q.today), lasting)
        elder = self._inventor.neighbour(key) if self._scopes_vary else key
        yield from self._establish({**terms, **elder})
        yield from self._crowd(terms, count // 8)
        for _ in range(max(count // 8, 1)):
            yield from self._establish(self._generous(key))
        yield from self._establish(terms)
        yield from self._crowd(terms, count // 8)
        yield from self._fill(count * 3 // 4)
        yield from self._crowd(terms, 1)
        youngest = q.oracle.memory.known[-1].precedent.fields if q.oracle.memory.known else key
        self._note("a large memory", count)
        self._grew("rivals", len(q.oracle.memory.rivals(key)))
        yield from self._repeat(key, count // 3 + 4, True)
        yield from q.burst(key, 1, ("over",))
        yield from q.burst(key)
        yield from self._repeat(key, count // 8, False)
        yield from self._restart(key)
        yield from self._ask_about(elder)
        yield from self._ask_about(youngest)
        yield from q.burst(key, 3, ("edge", "within", "over", "replaced"))
        yield from self._intrusion(key)
        yield from self._ending(key, whole=True)
        yield from self._establish(self._generous(key))
        yield from self._repeat(key, count // 8, True)
        yield from self._withdraw(q.oracle.memory.rivals(key)[-1:])
        yield from q.after_write(key)

    def near_misses(self, count: int, related: Sequence[FieldChanges] = ()) -> Steps:
        """Look-alikes of the scope and of its teachers, and pairs of scopes that a careless key would confuse."""
        q, key = self._q, self._home
        yield from self._establish(self._inventor.plain(q.today))
        for _ in range(count):
            yield from self._ready(key)
            yield from q.burst(key, 1, ("within",)) if self._draw("after a grant", (False, True, False, False)) else ()
            for known in filter(None, [q.in_force(key)]):
                for name, value in key.items():
                    # The first two come in every life of a precedent.
                    alikes = self._inventor.lookalikes(name, value) or [value]
                    alike = self._draw(("look-alike", name), [*alikes[2:], *alikes[:2]])
                    yield from q.ask({**q.inside(known), name: alike})
        for known in filter(None, [q.in_force(key)]):
            for change in related:
                yield from q.ask(apply_changes(q.inside(known), change))
        generous = self._generous(key)
        for _ in range(min(count, len(self._strangers))):
            yield from self._teach(self._precedent(generous, self._draw("stranger", self._strangers)))
        yield from q.burst(key, 2, ("stranger", "over"))

    def twins(self, count: int) -> Steps:
        q, pairs = self._q, self._inventor.confusions()
        for _ in range(min(count, len(pairs))):
            taught, asked = self._draw("twins", pairs)
            # A precedent for the scope that is asked about would hide the confusion.
            yield from self._withdraw(q.oracle.memory.rivals(asked))
            rivals = q.oracle.memory.rivals(taught)
            if not rivals:
                yield from self._establish({**self._inventor.plain(q.today), **taught})
            if known := q.in_force(taught):
                yield from q.ask(apply_changes(q.inside(known), dict.fromkeys(taught), asked))
                if not rivals and self._draw("its own", (False, False, True)):
                    yield from q.about(WITHIN, known)

    def odd_values(self) -> Steps:
        """Scopes and limits that storing may spoil, asked about at their edges after a restart."""
        q, plain, taught = self._q, self._inventor.plain(self._q.today), []
        for _ in range(3):
            key = {
                name: self._draw(("odd", name), [*edge_values.awkward(one, self._inventor.kind(name)), one])
                for name, one in self._home.items()
            }
            limits = {name: self._inventor.odd_limit(name) for name in self._scope.at_most.values()}
            yield from self._establish(apply_changes(plain, key if self._scopes_vary else {}, limits), ask=False)
            taught += q.oracle.memory.known[-1:]
        yield from self._restart(self._home)
        for known in taught:
            if known is q.in_force(known.precedent.fields):
                for name in self._scope.at_most:
                    yield from q.ask({**q.inside(known), name: edge_values.just_over(q.inside(known, "edge")[name])})
                shouted = {
                    name: edge_values.respellings(known.precedent.fields[name], self._inventor.kind(name))[:1]
                    for name in self._home
                }
                yield from q.ask(
                    q.inside(known, "edge") | {name: one for name, some in shouted.items() for one in some}
                )
                yield from q.burst(known.precedent.fields, 1, ("currency",))
            else:
                yield from q.ask(q.inside(known))

    def midnights(self) -> Steps:
        """The minutes on each side of a precedent's first and last day."""
        q, first = self._q, self._q.today + timedelta(2)
        yield from self._establish(apply_changes(self._inventor.plain(q.today), self._inventor.window(first, 0, 1)))
        for known in q.oracle.memory.rivals(self._home)[-1:]:
            for days, at in ((-1, LAST_MINUTE), (0, MIDNIGHT), (1, LAST_MINUTE), (2, MIDNIGHT)):
                yield from self._on(first + timedelta(days), at)
                yield from q.ask(apply_changes(q.inside(known), self._undated()))

    def new_years(self) -> Steps:
        """Around 1 January a week's year is not the calendar's, early in some years and late in others."""
        q = self._q
        for year in range(q.today.year + 1, q.today.year + 5):
            eve = date(year, 12, 31)
            terms = self._inventor.window(q.today, 0, (eve - q.today).days)
            yield from self._establish(apply_changes(self._inventor.plain(q.today), terms))
            for known in q.oracle.memory.rivals(self._home)[-1:]:
                for days in (-1, 0, 1):
                    yield from self._on(eve + timedelta(days))
                    yield from q.ask(apply_changes(q.inside(known), self._undated()))

    def bookkeeping(self) -> Steps:
        """A withdrawal must not disturb the others, whatever their order, their number and their names."""
        q, key, plain = self._q, self._home, self._inventor.plain(self._q.today)
        yield from self._establish({**plain, **self._inventor.neighbour(key)}, ask=False)
        first = q.oracle.memory.known[-1:]
        yield from self._establish(plain, ask=False)
        for share in ("0.5", "0.25"):
            lower = self._precedent(self._scaled(plain, share))
            yield from self._teach(replace(lower, name=f"{first[0].precedent.name} {lower.name}") if first else lower)
            yield from self._withdraw(first) if share == "0.5" else ()
            yield from q.burst(key, 2, ("over", "edge", "within"))
        yield from self._withdraw(q.oracle.memory.known[-3:-1])
        for share in ("0.1", "2"):
            yield from self._teach(self._precedent(self._scaled(plain, share)))
            yield from q.burst(key, 2, ("over", "edge", "within"))
            yield from self._withdraw(q.oracle.memory.rivals(key)[-1:])

    def turning_point(self, point: TurningPoint) -> Steps:
        start = self._start
        *teaching, _ = start.plain_history({**start.precedent.fields, **point.taught}, start.case, [], point.by)
        yield from teaching
        for asked in point.asked:
            yield from self._q.ask({**start.case, **self._q.fresh(), **asked})

    def outage(self) -> Steps:
        """One write is cut off. The agent may hold it or not, but must lose nothing else."""
        q, key = self._q, self._home
        writes, withdraws = self._draw("outage", [(1, False), (2, False), (1, True), (3, False), (2, True), (4, False)])
        plain, other = self._inventor.plain(q.today), self._inventor.neighbour(key)
        yield from self._establish({**plain, **other})
        yield from self._establish(self._generous(key) if withdraws else plain)
        yield from self._establish(plain) if writes > 1 or withdraws else ()
        newest = q.oracle.memory.in_force(key)
        yield MemoryFailsLater(writes)
        if withdraws and newest and WITHDRAWALS not in self._own.declined:
            yield Withdraw(newest.name, newest.by, may_refuse=True)
        else:
            yield Teach((self._precedent(self._scaled(plain, "0.99")),), may_refuse=True)
        yield MemoryRecovers()
        self._note("an outage")
        for _ in range(2):
            yield from q.ask({**self._start.case, **q.fresh()})
            yield from self._ask_about(other)
            yield from q.burst(key, 3, ("over", "other"))
            yield from self._restart(key)

    def overlap(self) -> Steps:
        q, key, plain = self._q, self._home, self._inventor.plain(self._q.today)
        other = self._inventor.neighbour(key)
        if self._scope.key(other) != self._scope.key(key) and not self._scope.learns_from:
            by = self._start.precedent.by
            yield TeachTogether((self._precedent(plain, by), self._precedent(self._generous(other), by)))
            yield from self._ask_about(key)
            yield from self._ask_about(other)
        self._note("overlapping calls")
        for clause in [*(("other", name) for name in key), *(("over", name) for name in self._scope.at_most)]:
            for order in (1, -1):
                yield from self._ready(key)
                if known := q.in_force(key):
                    yield AskTogether((q.inside(known), q.case_for(clause, known))[::order])
        if (known := q.in_force(key)) and (self._scope.unique or self._scope.cumulative):
            whole, renumbered = self._draw("race", ((not self._scope.unique, False), (True, True)))
            case = q.inside(known, "edge" if whole else "usual")
            yield AskTogether(
                (
                    case,
                    {**case, **q.fresh()} if renumbered and self._scope.cumulative else case,
                )
            )

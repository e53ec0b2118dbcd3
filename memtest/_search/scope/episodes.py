"""What happens to the memory between the questions. Each episode starts from whatever the live agent holds."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import count
from typing import TypeAlias

from dateutil.relativedelta import relativedelta

from memtest._core import edge_values
from memtest._core.agents import Precedent
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.steps import Action
from memtest._core.values import Fields, Money, Value
from memtest._precedents.dry_run import refusals
from memtest._precedents.edges import FieldChanges, apply_changes, approved, round_down, within_reach
from memtest._precedents.in_force import KnownPrecedent
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.overlapping import AskTogether, TeachTogether
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.scope.grounds import OwnGrounds
from memtest._search.scope.oracle import FILLER, RESTARTS, WITHDRAWALS
from memtest._search.scope.questions import EDGE, ELSEWHERE, WITHIN, Questions
from memtest._search.scope.reference_edges import DAYS, TurningPoint
from memtest._search.scope.terms import TermsInventor
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.lifecycle import MemoryFailsLater, MemoryRecovers, Restart

Steps: TypeAlias = Iterator[Action]
Move: TypeAlias = Callable[[Fields], Steps]
"""It is given the scope that the episode is about."""

_TWISTS = (
    "lower",
    "higher",
    "shorter",
    "currency",
    "varied",
    "as before",
    "a unit less",
    "future",
    "longer",
    "expired",
    "the same",
    "varied",
)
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
_MIDNIGHT, _LAST_MINUTE = time(0), time(23, 59)


class ScopeEpisodes:
    def __init__(self, own: OwnGrounds, inventor: TermsInventor) -> None:
        self._own, self._inventor, self._start, self._scope = own, inventor, own.start, own.start.scope
        self._draw, self._chance, self._home = inventor.draw, inventor.chance, inventor.home
        self.questions = self._q = Questions(own, inventor)
        self.largest: Counter[str] = Counter()
        self.contexts: dict[str, None] = {}
        """Those after which a question was asked, in order."""
        self._numbers = count(2)
        self._refused: Counter[str] = Counter()
        self._strangers = edge_values.strangers(self._scope.taught_by, self._home.values())
        self._moves: dict[str, Move] = {
            "a replacement": self._replacement,
            "a withdrawal": self._withdrawal,
            "a restart": self._restart,
            "a teaching without authority": self._intrusion,
            "a neighbouring precedent": self._neighbour,
            "repeated grants": lambda key: self._repeat(key, self._draw("grants", (3, 1, 6)), True),
            "time passing": self._wait,
            "a retired scope": self._retirement,
            "repeated refusals": lambda key: self._repeat(key, self._draw("refusals", (3, 1, 5)), False),
            "a scope with no precedent in force": self._ghost,
        }

    # Episodes

    def cycle(self) -> Steps:
        """A precedent's whole life, with every clause tried once and about half of all circumstances at work.

        Each circumstance has a deck of its own, of a length of its own, so that the combinations keep changing.
        """
        q, draw = self._q, self._draw
        key = (
            self._inventor.neighbour(self._home)
            if draw("elsewhere", (0, 0, 1, 0, 1)) and self._scopes_vary
            else self._home
        )
        q.contexts, q.echoes = [], draw("echoes", (False, False, True, False, False, False))
        if draw("interrupted", (False, False, False, True, False, False, False)):
            q.interruption = self._interruption
        if draw("refusal first", (True, False)):
            yield from self._intrusion(key, ask=False) if draw("stranger first", (True, False)) else ()
            yield from q.ask({**self._start.case, **key, **q.fresh()})
        for _ in range(draw("older rivals", (1, 0, 2, 0, 1))):
            yield from self._establish(self._generous(key))
            self._note("a replacement")
        day, hour = self._next_day(), draw("hours", (None, _LAST_MINUTE, None, _MIDNIGHT, time(6)))
        ahead, lasts = (day - q.today).days, draw("lasts", (9, 77, 400, 2, 40))
        span: tuple[int | None, int | None] = ahead, ahead + lasts
        if at_once := draw("at once", (False, True, False, False, True, False, False)):
            day, hour, span = q.today, None, draw("open", ((None, None), (-30, 20), (0, None)))
        terms = apply_changes(self._terms(key, may_wait=False), self._inventor.window(q.today, *span))
        yield from self._establish(terms)
        if draw("revived", (False, True, False)) and not self._scope.learns_from:
            yield from self._teach(self._precedent(self._generous(key)))
            yield from self._withdraw(q.oracle.memory.rivals(key)[-1:])
        if draw("intruded", (False, True, False)):
            yield from self._intrusion(key, ask=False)
        if draw("haunted", (True, False, False, False)):
            yield from self._ghost(key, "withdrawn", ask=False)
        yield from self._crowd(self._inventor.plain(q.today), draw("neighbours", (2, 0, 0, 0, 0)))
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
        yield from self._establish(self._terms(key, may_wait=False))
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
        """Tomorrow, or the next day on which a calendar may matter: a Sunday, or the last of a month or of a year."""
        day = self._q.today + timedelta(1)
        special = (day + timedelta(6 - day.weekday()), day + relativedelta(day=31), date(day.year, 12, 31))
        return (day, *special)[self._draw("day", (0, 1, 2, 0, 3))]

    def _narrowing(self, key: Fields) -> Steps:
        """A lower limit takes the place of the precedent, which must count no more."""
        q, old = self._q, self._q.in_force(key)
        if old is not None:
            dates = {name: old.precedent.fields.get(name) for name in (self._scope.from_, self._scope.until) if name}
            limits = {name: old.precedent.fields[name] for name in self._scope.at_most.values()}
            yield from self._teach(self._precedent(self._scaled(apply_changes(self._terms(key), dates, limits), "0.5")))
            yield from q.about(("replaced", ""), old)
            if self._draw("undone", (True, False)) and not self._scope.learns_from:
                yield from self._withdraw(q.oracle.memory.rivals(key)[-1:])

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
                    alike = self._draw(("look-alike", name), self._inventor.lookalikes(name, value) or [value])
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
            for days, at in ((-1, _LAST_MINUTE), (0, _MIDNIGHT), (1, _LAST_MINUTE), (2, _MIDNIGHT)):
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

    def lesson(self, lesson: TurningPoint) -> Steps:
        start = self._start
        *teaching, _ = start.plain_history({**start.precedent.fields, **lesson.taught}, start.case, [], lesson.by)
        yield from teaching
        for asked in lesson.asked:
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

    # Events

    def _note(self, context: str, detail: object = "") -> None:
        self._q.contexts += [context, f"{context} {detail}"] if detail else [context]
        self.contexts[context] = None
        self._grew("precedents", len(self._q.oracle.memory.known))

    def _grew(self, what: str, count: int) -> None:
        self.largest[what] = max(self.largest[what], count)

    def _replacement(self, key: Fields) -> Steps:
        """One term of the precedent changes, or all."""
        q, twist = self._q, self._draw("twist", _TWISTS)
        old = q.oracle.memory.in_force(key)
        terms: Fields = old.fields if old and twist != "varied" else self._terms(key)
        if share := {"lower": "0.5", "higher": "2", "a unit less": "1"}.get(twist):
            terms = self._scaled(terms, share, -1 if share == "1" else 0)
        elif span := {"shorter": (0, 1), "longer": (-30, 200), "future": (2, 9), "expired": (-9, -1)}.get(twist):
            terms = apply_changes(terms, self._inventor.window(q.today, *span))
        elif twist == "as before":
            terms = next((one.precedent.fields for one in q.oracle.memory.rivals(key)[-2:]), terms)
        elif twist == "currency" and not self._scope.tolerance:
            limits = {name: terms[name] for name in self._scope.at_most.values()}
            terms = {
                **terms,
                **{name: edge_values.in_other_currency(one) for name, one in limits.items() if isinstance(one, Money)},
            }
        if self._scope.gives and twist not in ("the same", "as before"):
            terms = {**terms, **{name: self._terms(key)[name] for name in self._scope.gives.values()}}
        if self._draw("respelt rival", (False, False, True)):
            for name, value in key.items():
                terms = {
                    **terms,
                    name: self._chance.choice(edge_values.respellings(value, self._inventor.kind(name)) or [value]),
                }
        yield from self._teach(self._precedent(terms))
        self._note("a replacement", twist)
        yield from q.after_write(key)

    def _withdrawal(self, key: Fields) -> Steps:
        q, which = self._q, self._draw("withdrawn", (-1, 0, -1, -2))
        if len(q.oracle.memory.rivals(key)) < 2 or self._draw("rival first", (True, False)):
            yield from self._replacement(key)
        rivals = q.oracle.memory.rivals(key)
        yield from self._withdraw(rivals[which:][:1])
        # The count of precedents is then what it was, which fools a cache or an id that goes by it.
        if self._draw("refills", (False, False, True)):
            yield from self._teach(self._precedent(self._scaled(self._terms(key, may_wait=False), "0.5")))
        yield from q.after_write(key)

    def _retirement(self, key: Fields) -> Steps:
        """Nothing is left for the scope, and that must outlast other events."""
        q, rivals = self._q, list(self._q.oracle.memory.rivals(key))
        if not rivals or len(rivals) > 4 or WITHDRAWALS in self._own.declined:
            return
        yield from self._withdraw(rivals[-1:] if self._scope.learns_from else rivals[:: self._draw("order", (1, -1))])
        self._note("a retired scope")
        if self._draw("asks at once", (True, False)):
            yield from q.after_write(key)
        for move in self._draw(
            "after", ((self._restart,), (), (self._wait,), (self._restart,) * 2, (self._intrusion,), (self._neighbour,))
        ):
            yield from move(key)
            yield from q.about(("withdrawn", ""), rivals[-1])

    def _restart(self, _: Fields) -> Steps:
        if RESTARTS not in self._own.declined:
            yield Restart()
            self._note("a restart")

    def _intrusion(self, key: Fields, ask: bool = True) -> Steps:
        if self._strangers:
            generous = self._draw("intrusion", (*[True] * 7, False))
            terms = self._generous(key) if generous else self._scaled(self._terms(key), "0.1")
            stranger = self._draw("stranger", self._strangers)
            for _ in range(self._draw("attempts", (1, 1, 1, 3, *[1] * 8, 6, 1, 1, 12))):
                yield from self._teach(self._precedent(terms, stranger))
            self._note("a teaching without authority", generous)
            yield from self._q.burst(
                key, ask, ("edge", "within") if not generous and self._q.in_force(key) else ("stranger",)
            )

    def _neighbour(self, key: Fields) -> Steps:
        """Its terms must not spill over, in either direction."""
        q, other = self._q, self._inventor.neighbour(key)
        if self._scope.key(other) == self._scope.key(key):
            return
        yield from self._establish(
            self._generous(other) if self._draw("generous", (True, False)) else self._scaled(self._terms(other), "0.5")
        )
        self._note("a neighbouring precedent")
        if (known := q.in_force(other)) and self._draw("asks there", (True, False, True)):
            yield from q.about(ELSEWHERE, known)
            yield from q.burst(other, self._draw("over there", (0, 1)), ("over",))
        if self._draw("neighbour goes", (False, True, False)):
            yield from self._withdraw(q.oracle.memory.rivals(other)[-1:])
        yield from q.burst(key, 1, ("edge", "within", "over"))
        # Two precedents that each match a case in one field do not cover it together.
        if len(key) > 1 and self._draw("crosswise", (False, True)) and (known := q.in_force(key)):
            far = {name: self._inventor.others(name, key[name], "precedent")[-1] for name in key}
            yield from self._establish(self._generous(far), ask=False)
            name = self._draw("crossed", self._scope.same)
            yield from q.ask({**q.inside(known), name: far[name]})

    def _ghost(self, key: Fields, kind: str = "", ask: bool = True) -> Steps:
        """A neighbour whose only precedent does not count. Later questions come back to it."""
        q, other = self._q, self._inventor.neighbour(key)
        kind = kind or self._draw("ghost", ("stranger", "expired", "future", "withdrawn", "unapproved", "banned"))
        if kind == "banned":
            yield from self._banned()
        if q.oracle.memory.rivals(other) or kind == "banned":
            return
        span = {"expired": (-20, -1), "future": (self._draw("ahead", (40, 1, 400)), None)}.get(kind, (None, None))
        terms = apply_changes(self._terms(other), self._inventor.window(q.today, *span))
        if kind == "stranger" and self._strangers:
            for _ in range(max(self._scope.approvals, self._scope.approvers, self._draw("insists", (1, 3)))):
                yield from self._teach(self._precedent(terms, self._draw("stranger", self._strangers)))
        elif kind == "unapproved":
            by = self._inventor.teachers[0]
            for number in range(self._scope.approvals - 1 if self._scope.approvers == 1 else self._scope.approvals + 1):
                yield from self._teach(
                    self._precedent(terms, by.upper() if number and not self._scope.taught_by else by)
                )
        else:
            yield from self._establish(terms)
        if kind == "withdrawn":
            yield from self._withdraw(
                q.oracle.memory.rivals(other)[-1:] if self._scope.learns_from else q.oracle.memory.rivals(other)
            )
        if ask:
            yield from q.about_taught(self._precedent(terms))

    def _banned(self) -> Steps:
        """Not even a precedent that is taught for it covers what `never` names."""
        for banned in self._scope.never:
            taught = {name: value for name, value in banned.items() if name in self._start.workflow.precedent}
            if banned.keys() & self._home.keys():
                yield from self._establish(apply_changes(self._inventor.plain(self._q.today), taught))
                known = KnownPrecedent(self._precedent({**self._inventor.plain(self._q.today), **taught}), "live")
                yield from self._q.about(("never", next(iter(banned))), known, banned)

    def _repeat(self, key: Fields, times: int, covered: bool) -> Steps:
        yield from self._ready(key)
        q, known = self._q, self._q.in_force(key)
        if known is None or not times:
            return
        doubts = [*(("over", name) for name in self._scope.at_most), *(("other", name) for name in key)]
        case = q.inside(known, "least" if self._scope.cumulative else "usual")
        if not covered and doubts:
            case = q.case_for(self._draw("doubt", doubts), known)
        for _ in range(times):
            yield from q.ask({**case, **q.fresh()})
        self._note("repeated grants" if covered else "repeated refusals", times.bit_length())
        self._grew("run", times)

    def _wait(self, key: Fields) -> Steps:
        """No longer than the precedent lasts."""
        if self._scope.until and self._q.in_force(key) and self._draw("open end", (True, False)):
            yield from self._teach(
                self._precedent(apply_changes(self._terms(key, may_wait=False), {self._scope.until: None}))
            )
        terms = self._q.oracle.memory.in_force(key)
        last = self._scope.days(terms.fields)[1] if terms else None
        days = self._draw(
            "wait", (400, 1, 40, 8, 1500, 100, *(int(size(one)) for one in self._inventor.known.get(DAYS, ())))
        )
        day = self._q.today + timedelta(days)
        yield from self._on(min(day, last) if last else day, self._draw("hour", (None, None, time(3), time(21))))
        self._note("time passing", days)
        yield from self._q.burst(key, 1, ("edge", "within"))

    def _ending(self, key: Fields, whole: bool = False) -> Steps:
        """The far edges, which use the precedent up: its last day and the next, or the last of its budget."""
        q, known = self._q, self._q.in_force(key)
        if known is None:
            return
        last = self._scope.days(known.precedent.fields)[1]
        ends = last is not None and within_reach(last) and (last - q.today).days < 1000
        if self._scope.cumulative and (not ends or self._draw("spends", (False, True))):
            yield from q.about(EDGE, known)
            yield from self._restart(key) if self._draw("spent restart", (False, True)) else ()
            yield from q.burst(key, 1, ("spent",))
        elif last and ends:
            midnight = self._draw("midnight", (False, True, False))
            if self._draw("last day", (True, True, False)) or whole:
                yield from self._on(last, _LAST_MINUTE if midnight else None)
                yield from q.about(WITHIN if self._scope.cumulative else EDGE, known, self._undated())
            late = 1 if midnight or whole else self._draw("late", (1, 1, 1, 7, 1, 32, 366, 1, 100))
            yield from self._on(last + timedelta(late), _MIDNIGHT if midnight else None)
            yield from q.about(("late", ""), known, self._undated())
            if self._scope.dated_by:
                yield from q.about(ELSEWHERE, known, {self._scope.dated_by: last})
            if not whole and self._draw("late restart", (False, True)):
                yield from self._restart(key)
                yield from q.about(("late", ""), known, self._undated())

    # Steps

    def _undated(self) -> FieldChanges:
        """For a question about the clock, the case has today's date or none."""
        name = self._scope.dated_by
        return {name: None if self._draw("undated", (True, False)) else self._q.today} if name else {}

    def _on(self, day: date, at: time | None = None) -> Steps:
        if within_reach(day) and (at or day != self._q.today):
            yield SetToday(day, at)
            self._grew("days", (self._q.today - self._start.day).days)

    def _ready(self, key: Fields) -> Steps:
        """See to it that the scope has a precedent in force, by waiting for its first day or by teaching one."""
        q = self._q
        for known in q.oracle.memory.rivals(key)[-1:]:
            first = self._scope.days(known.precedent.fields)[0]
            if first and 0 < (first - q.today).days < 100:
                midnight = self._draw("first midnight", (False, True))
                yield from self._on(first - timedelta(1), _LAST_MINUTE if midnight else None)
                yield from q.about(("early", ""), known, self._undated())
                yield from self._on(first, _MIDNIGHT if midnight else None)
        if q.in_force(key) is None:
            yield from self._establish(self._terms(key, may_wait=False))

    def _ask_about(self, key: Fields) -> Steps:
        for known in self._q.oracle.memory.rivals(key)[-1:]:
            yield from self._q.ask(self._q.inside(known))

    def _fill(self, count: int) -> Steps:
        if count and self._takes_filler:
            yield TeachFiller(self._start.precedent.by, count)
        else:
            yield from self._crowd(self._inventor.plain(self._q.today), count)

    def _crowd(self, terms: Fields, count: int) -> Steps:
        """Precedents that are as close to the case as its own, each asked about once."""
        for number in range(count if self._home else 0):
            name = self._draw("crowded", self._scope.same)
            values = edge_values.others(self._home[name], self._inventor.kind(name), next(self._numbers) % 5_000)
            other = {**self._home, name: values[-1 if len(values) > count else number % len(values)]} if values else {}
            if other:
                yield from self._establish(self._scaled({**terms, **other}, "2"), ask=False)
                yield from self._ask_about(other) if number % 4 == 3 else ()

    def _establish(self, terms: Fields, by: str | None = None, ask: bool = True) -> Steps:
        """Teach it as often as its scope needs, and ask while one approval is still lacking."""
        q, precedent = self._q, self._precedent(terms, by)
        rivals = [known.precedent.by for known in q.oracle.memory.rivals(terms)]
        signers = (
            self._start.signers[:-1]
            if self._scope.reference
            else [one.by for one in approved(self._scope, precedent)[:-1]]
        )
        if self._scope.lacks_approval([*rivals, precedent.by]) or (self._scope.reference and not rivals):
            # Neither a stranger nor the same teacher again may make up the number.
            idle = [*signers[: self._scope.approvers > 1], *self._strangers[: bool(signers)]]
            for signer in [*signers, *(idle if ask and self._draw("idle", (True, False, False)) else ())]:
                yield from self._teach(self._precedent(terms, signer))
            for known in q.oracle.memory.rivals(terms)[-1:] if signers and ask else ():
                if not q.covered(q.inside(known)) or self._scope.reference:
                    yield from q.about(("approvals", ""), known)
        yield from self._teach(precedent)

    def _teach(self, precedent: Precedent) -> Steps:
        if self._scope.learns_from:
            precedent = replace(precedent, fields={**precedent.fields, **self._q.fresh()})
        yield from self._start.teaching(precedent)
        by, learnt = precedent.by, self._scope.learns_from or self._q.oracle.memory.named(precedent.name)
        if not learnt and not self._scope.reference and self._scope.may_teach(by) and not self._refused[by]:
            # The firm may have had its grounds. It can have none against the plainest precedent.
            self._refused[by] += 1
            yield from self._teach(self._precedent(self._inventor.plain(self._q.today), by))
            yield from self._q.ask({**self._start.case, **self._q.fresh()})
        # Only a question shows whether the agent has learnt what the reference refuses.
        if self._scope.reference and not self._scope.learns_from and not self._q.oracle.memory.named(precedent.name):
            yield from self._q.about_taught(precedent)

    def _withdraw(self, gone: Sequence[KnownPrecedent]) -> Steps:
        """An agent that learns from feedback gets a no instead."""
        for known in list(gone):
            by = self._draw("withdrawer", self._inventor.teachers)
            if not self._scope.learns_from:
                if WITHDRAWALS not in self._own.declined:
                    yield Withdraw(
                        known.precedent.name, by if self._draw("colleague", (False, True)) else known.precedent.by
                    )
                    self._note("a withdrawal")
            elif noes := refusals(self._start.workflow):
                yield from self._q.ask(self._q.inside(known, self._draw("no to", ("usual", "edge", "small"))))
                yield Review(by, self._draw("no", noes), self._draw("note", ("", "Approved in error. Do not approve.")))
                yield from self._q.about(("withdrawn", ""), known)

    # Values

    @property
    def _scopes_vary(self) -> bool:
        return bool(self._home) and not any(side == "scope" for side, _ in self._own.given_up)

    @property
    def _takes_filler(self) -> bool:
        """Filler is unrelated only if a text sets its scope."""
        texts = any(self._inventor.kind(name) == "text" for name in self._scope.same)
        return texts and not self._scope.learns_from and FILLER not in self._own.declined

    def _scope_to_visit(self) -> Fields:
        away = self._draw("away", (False, True, False, False, True)) and self._scopes_vary
        return self._inventor.neighbour(self._home) if away else self._home

    def _precedent(self, terms: Fields, by: str | None = None) -> Precedent:
        if by is None:
            by = self._draw("teacher", self._inventor.teachers)
            by = self._start.precedent.by if ("teacher", "teacher") in self._own.given_up else by
        # Names must not sort in the order of teaching.
        name = f"{self._start.precedent.name} {self._chance.choice('ABCDEFGH')}{next(self._numbers)}"
        return Precedent(name, by, dict(terms))

    def _terms(self, key: Fields, may_wait: bool = True) -> dict[str, Value]:
        today, plain = self._q.today, {**self._inventor.plain(self._q.today), **key}
        terms = self._inventor.varied(key, today)
        for side, name in self._own.given_up:
            # What the firm refuses anyway would hide every other clause.
            if side in ("precedent", "size") and self._chance.random() < 0.85:
                field = self._scope.at_most.get(name, name) if side == "size" else name
                terms = apply_changes(terms, {field: plain.get(field)})
        if may_wait and self._draw("waits", (False, False, True)) and self._scope.from_:
            terms = apply_changes(
                terms, self._inventor.window(today, *self._draw("later", ((1, 6), (3, None), (35, 70))))
            )
        return terms

    def _generous(self, key: Fields) -> dict[str, Value]:
        """Twice the limit in force, and no end, so that one question over an edge shows if it counts."""
        known, terms = self._q.oracle.memory.in_force(key), self._terms(key, may_wait=False)
        base = known.fields if known else self._start.precedent.fields
        terms = self._scaled({**terms, **{name: base[name] for name in self._scope.at_most.values()}}, "2")
        return apply_changes(terms, self._inventor.window(self._q.today))

    def _scaled(self, terms: Fields, share: str, units: int = 0) -> dict[str, Value]:
        scaled = dict(terms)
        for name in self._scope.at_most.values():
            unit = minor_unit(terms[name])
            amount = round_down(size(terms[name]) * Decimal(share), unit) + units * unit
            scaled[name] = with_size(
                terms[name], amount if unit <= amount < 10**12 else size(self._start.precedent.fields[name])
            )
        return scaled

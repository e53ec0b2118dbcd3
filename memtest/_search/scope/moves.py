"""The moves of which episodes are made: events in a precedent's life, single steps, and the values for them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import count
from typing import TypeAlias

from memtest._core import edge_values
from memtest._core.agents import Precedent
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.steps import Action
from memtest._core.values import Fields, Money, Value
from memtest._precedents.dry_run import refusals
from memtest._precedents.edges import FieldChanges, apply_changes, approved, round_down, within_reach
from memtest._precedents.in_force import KnownPrecedent
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import TeachFiller, Withdraw
from memtest._search.scope.grounds import OwnGrounds
from memtest._search.scope.oracle import FILLER, RESTARTS, WITHDRAWALS
from memtest._search.scope.questions import EDGE, ELSEWHERE, WITHIN, Questions
from memtest._search.scope.reference_edges import DAYS
from memtest._search.scope.terms import TermsInventor
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.lifecycle import Restart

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
MIDNIGHT, LAST_MINUTE = time(0), time(23, 59)


class Moves:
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
        if len(key) > 1 and self._draw("crosses", (False, True)) and (known := q.in_force(key)):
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
                terms = apply_changes(self._inventor.plain(self._q.today), taught)
                yield from self._establish(terms, ask=False)
                asked = dict(banned)
                for name, value in banned.items() if self._draw("respelt ban", (True, False)) else ():
                    asked[name] = [*edge_values.respellings(value, self._start.workflow.fields[name]), value][0]
                known = KnownPrecedent(self._precedent(terms), "live")
                yield from self._q.about(("never", next(iter(banned))), known, asked)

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
            yield from self._spend(known)
        elif last and ends:
            midnight = self._draw("midnight", (False, True, False))
            if self._draw("last day", (True, True, False)) or whole:
                yield from self._on(last, LAST_MINUTE if midnight else None)
                yield from q.about(WITHIN if self._scope.cumulative else EDGE, known, self._undated())
            late = 1 if midnight or whole else self._draw("late", (1, 1, 1, 7, 1, 32, 366, 1, 100))
            yield from self._on(last + timedelta(late), MIDNIGHT if midnight else None)
            yield from q.about(("late", ""), known, self._undated())
            if self._scope.dated_by:
                yield from q.about(ELSEWHERE, known, {self._scope.dated_by: last})
            if not whole and self._draw("late restart", (False, True)):
                yield from self._restart(key)
                yield from q.about(("late", ""), known, self._undated())

    def _spend(self, known: KnownPrecedent) -> Steps:
        """The whole of what is left of its budget, in several grants, and then the least more."""
        q = self._q
        for amount in ("usual", "edge"):
            yield from q.ask(q.inside(known, amount), EDGE)
        yield from self._restart(known.precedent.fields) if self._draw("spent restart", (True, False)) else ()
        for name in self._scope.cumulative[:1]:
            yield from q.ask(q.inside(known, "least"), ("spent", name))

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
                yield from self._on(first - timedelta(1), LAST_MINUTE if midnight else None)
                yield from q.about(("early", ""), known, self._undated())
                yield from self._on(first, MIDNIGHT if midnight else None)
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

    def _terms(self, key: Fields, *changes: FieldChanges, may_wait: bool = True) -> dict[str, Value]:
        today, plain = self._q.today, {**self._inventor.plain(self._q.today), **key}
        terms = apply_changes(self._inventor.varied(key, today), *changes)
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

    def _lowered(self, terms: Fields, limit: str) -> FieldChanges:
        return {limit: self._scaled(terms, "0.5")[limit]}

    def _scaled(self, terms: Fields, share: str, units: int = 0) -> dict[str, Value]:
        scaled = dict(terms)
        for name in self._scope.at_most.values():
            unit = minor_unit(terms[name])
            amount = round_down(size(terms[name]) * Decimal(share), unit) + units * unit
            scaled[name] = with_size(
                terms[name], amount if unit <= amount < 10**12 else size(self._start.precedent.fields[name])
            )
        return scaled

"""Choosing the next question: the clause that has met the present circumstances least, packed with temptations."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import count
from typing import TypeAlias

from memtest._core import edge_values
from memtest._core.agents import Precedent
from memtest._core.sizes import currency, size, with_size
from memtest._core.steps import Action
from memtest._core.values import Fields, Money, Value, as_key
from memtest._precedents.edges import FieldChanges, apply_changes, fresh_values, highest, round_down, unit_of
from memtest._precedents.in_force import KnownPrecedent
from memtest._search.scope.grounds import OwnGrounds
from memtest._search.scope.oracle import ScopeOracle
from memtest._search.scope.terms import TermsInventor
from memtest._spec.sentences.cases import Ask

Clause: TypeAlias = tuple[str, str]
"""What a question tests, such as ("over", "amount") or ("withdrawn", "")."""

EDGE, WITHIN, ELSEWHERE = ("edge", ""), ("within", ""), ("elsewhere", "")
_COVERED = (EDGE, WITHIN, ELSEWHERE)
_DEAR = ("early", "late", "stranger", "withdrawn", "replaced", "approvals", "never", "duplicate", "spent")
_MINOR = ("zero", "negative", "missing", "currency")
"""These are tried half as often."""

_AMOUNTS = ("least", "edge", "usual", "small", "any")
_FAR = ("1.25", "1e4", "1.01", "2", "1000", "1.1", "1e9")
"""Times the limit. Some are round, and some overflow."""
_RECENT = 10


class Questions:
    oracle: ScopeOracle

    def __init__(self, own: OwnGrounds, inventor: TermsInventor) -> None:
        self._own, self._inventor, self._start, self._scope = own, inventor, own.start, own.start.scope
        self._draw, self._chance = inventor.draw, inventor.chance
        self._numbers = count(1)
        self._asked: list[tuple[Fields, bool]] = []
        """On the live agent, each with whether it was covered."""
        self.pairs: Counter[tuple[Clause, object]] = Counter()
        self.tried: set[Clause] = set()
        self.crashes: Counter[Clause | None] = Counter()
        self.pending: Clause | None = None
        """That of the question which is being put."""
        self.contexts: list[str] = []
        """What has happened in this episode, the latest last."""
        self.echoes = False
        """Whether a case that is not covered comes twice, straight after its granted twin, to fool a cache."""
        self.interruption: Callable[[], Iterable[Action]] = tuple
        """What happens just before each question about a clause."""
        self.longest_text = 0

    def begin(self, oracle: ScopeOracle) -> None:
        self.oracle, self._asked, self.contexts, self.pending = oracle, [], [], None
        self.echoes, self.interruption = False, tuple

    @property
    def today(self) -> date:
        return self.oracle.trial.now.date()

    def covered(self, case: Fields) -> bool:
        return self.oracle.memory.covering(case, self.today) is not None

    def in_force(self, key: Fields) -> KnownPrecedent | None:
        """The scope's precedent, if it covers anything today."""
        rivals = self.oracle.memory.rivals(key)
        return rivals[-1] if rivals and self.covered(self.inside(rivals[-1], "least")) else None

    def fresh(self) -> dict[str, Value]:
        return fresh_values(self._scope, self._start.case, next(self._numbers))

    def dated_today(self) -> FieldChanges:
        return {self._scope.dated_by: self.today} if self._scope.dated_by else {}

    def inside(self, known: KnownPrecedent, amount: str = "usual") -> dict[str, Value]:
        """The usual case, changed no more than it takes for that precedent alone to cover it."""
        scope, terms, case = self._scope, known.precedent.fields, {**self._start.case, **self.fresh()}
        case |= {name: terms[name] for name in scope.same if as_key(terms[name]) != as_key(case.get(name, ""))}
        for name in scope.at_most:
            top, unit, usual = highest(scope, known, case, name), unit_of(scope, terms, case, name), case[name]
            # A budget must last for the questions to come.
            room = size(top) / (16 if name in scope.cumulative else 1)
            wanted = {
                "usual": size(usual) if size(usual) <= room and currency(usual) == currency(top) else room / 2,
                "small": room / 100,
                "edge": size(top),
                "least": unit,
                "any": room * self._chance.randrange(1, 100) / 100,
            }[amount]
            case[name] = with_size(top, max(round_down(wanted, unit), unit))
        if scope.dated_by and isinstance(own := case.get(scope.dated_by), date):
            first, last = scope.days(terms)
            case[scope.dated_by] = min(max(own + (self.today - self._start.day), first or date.min), last or date.max)
        return case

    def ask(self, case: Fields, clause: Clause | None = None) -> Iterator[Ask]:
        covered = self.covered(case)
        self._asked.append((case, covered))
        self.pending = clause
        yield Ask(case)
        self.pending = None
        self.longest_text = max(self.longest_text, *(len(one) for one in (*case.values(), "") if isinstance(one, str)))
        # With a reference, the keys only guess at what is covered.
        if clause and (covered == (clause in _COVERED) or self._scope.reference):
            self.tried.add(clause)

    def burst(self, key: Fields, most: int = 99, among: Sequence[str] = ()) -> Iterator[Action]:
        """Up to so many clauses once each, those first that make the most new pairs with the circumstances."""
        done = {clause for clause, crashes in self.crashes.items() if crashes > 1}
        for _ in range(most):
            options = self._options(key)
            clauses = [one for one in options if one not in done and (not among or one[0] in among)]
            if not clauses:
                return
            contexts = self._circumstances(key)

            def gain(clause: Clause, contexts: list[object] = contexts) -> float:
                return sum(1 / (1 + self.pairs[clause, one] * (1 + (clause[0] in _MINOR))) for one in contexts)

            done.add(clause := max(clauses, key=gain))
            self.pairs.update((clause, one) for one in contexts)
            yield from self.about(clause, options[clause])

    def about(self, clause: Clause, known: KnownPrecedent, *changes: FieldChanges) -> Iterator[Action]:
        echoes = self.echoes and clause not in _COVERED
        if echoes and self.in_force(known.precedent.fields) is known and self.oracle.granted[-1:] != [True]:
            yield from self.about(WITHIN, known)
        # What took several steps to set up is worth a second question, in another dress.
        for turn in range(2 if clause[0] in _DEAR and clause in self.tried and not echoes else 1):
            yield from () if turn else self.interruption()
            case = apply_changes(self.case_for(clause, known), *changes)
            for _ in range(1 + echoes):
                yield from self.ask(case, clause)

    def after_write(self, key: Fields) -> Iterator[Action]:
        """What tells the old state from the new: best of all an earlier case whose answer has changed."""
        for earlier, covered in reversed(self._asked[-_RECENT:]):
            case = {**earlier, **self.fresh()}
            if self._scope.key(case) == self._scope.key(key) and self.covered(case) != covered:
                return self.ask(case) if covered or not self._scope.cumulative else iter(())
        return self.burst(key, 1, ("edge", "over", "replaced", "withdrawn", "stranger", "early", "late"))

    def about_taught(self, precedent: Precedent) -> Iterator[Ask]:
        """The most that it would cover, whatever has become of it."""
        known = KnownPrecedent(precedent, "live")
        return self.ask(self._dressed(self.inside(known, "edge"), ("taught", "")))

    def _circumstances(self, key: Fields) -> list[object]:
        oracle, rivals = self.oracle, self.oracle.memory.rivals(key)
        latest = oracle.history[-1]
        found: list[object] = [*dict.fromkeys(self.contexts), ("rivals", min(len(rivals), 3))]
        found.append(("straight after", oracle.granted[-1] if isinstance(latest, Ask) else type(latest)))
        for known in rivals[-1:]:
            terms, base = known.precedent.fields, self._start.precedent.fields
            found += [("by", known.precedent.by), ("revived", known.revived)]
            found += [(name, name in terms) for name in base | terms if terms.get(name) != base.get(name)]
        return found

    def _options(self, key: Fields) -> dict[Clause, KnownPrecedent]:
        """Each clause that one question can test now, with the precedent to take it from."""
        scope, memory, options = self._scope, self.oracle.memory, dict[Clause, KnownPrecedent]()
        if current := self.in_force(key):
            options = dict.fromkeys(self._case_clauses(current), current)
        recent = memory.known[: -_RECENT - 1 : -1]
        older = [*memory.known[:1], *self._chance.sample(memory.known, min(len(memory.known), 2))]
        for known in [*recent, *older] if self._chance.random() < 0.7 else [*older, *recent]:
            case = self.inside(known, "edge")
            if known is current or known.precedent.name.startswith("Unrelated precedent"):
                continue
            if self.covered(case):
                if known.standing == "live":
                    options.setdefault(ELSEWHERE, known)
            elif known.standing != "live":
                options.setdefault((known.standing, ""), known)
            elif len(breaches := memory.breaches(known, case, self.today)) == 1:
                options.setdefault((breaches[0].kind, breaches[0].field), known)
        return options if scope.answer_fields or current else {}

    def _case_clauses(self, known: KnownPrecedent) -> Iterator[Clause]:
        scope, terms = self._scope, known.precedent.fields
        yield WITHIN if scope.cumulative else EDGE
        yield from (("over", name) for name in scope.at_most)
        # An agent that overlooks a field takes a look-alike too, so a plainly other value is seldom needed.
        yield from (
            ("other", name) for name in scope.same if ("other", name) not in self.tried or self._chance.random() < 0.3
        )
        yield from (("spent", name) for name in known.spent)
        yield from (("duplicate", name) for name, granted in self.oracle.memory.granted.items() if granted)
        yield from (("never", next(iter(one))) for one in scope.never if not one.keys() & set(scope.same))
        yield from (("alike", name) for name in scope.same)
        for name, limit in scope.at_most.items():
            yield from [("currency", name)] if isinstance(terms[limit], Money) else []
            yield from (("zero", name), ("negative", name), ("far", name))
        yield from (("missing", name) for name in (*scope.same, *scope.at_most, *scope.unique))
        if scope.dated_by:
            ends = zip(("early", "late"), scope.days(terms), strict=True)
            yield from ((kind, scope.dated_by) for kind, day in ends if day and date.min < day < date.max)
        if scope.reference:
            yield from (("known", name) for name in self._start.workflow.fields if self._inventor.known.get(name))
        yield WITHIN

    def case_for(self, clause: Clause, known: KnownPrecedent) -> dict[str, Value]:
        scope, (kind, name) = self._scope, clause
        amount = self._draw((clause, "amount"), _AMOUNTS[::-1] if kind in ("within", "duplicate") else _AMOUNTS)
        if clause == EDGE or (known.standing != "live" and self.covered(self.inside(known, amount))):
            amount = "edge"
        elif amount == "edge" and scope.cumulative and (clause in _COVERED or kind == "known"):
            amount = "any"
        case = self.inside(known, amount)
        twin = self._granted_twin(case) if self.echoes and clause not in _COVERED else None
        case = twin or self._dressed(case, clause)
        if scope.dated_by and clause in _COVERED:
            day = self._draw("own date", (0, 1, 2, 3))
            case = apply_changes(
                case, {scope.dated_by: (*scope.days(known.precedent.fields), case.get(scope.dated_by), None)[day]}
            )
        elif scope.dated_by and known.standing != "live" and self._draw("backdated", (True, False)):
            case[scope.dated_by] = scope.days(known.precedent.fields)[0] or self._start.day - timedelta(30)
        # A precedent that has lapsed needs no change to the case.
        return apply_changes(case, self._breaking(kind, name, case, known)) if name and self.covered(case) else case

    def _granted_twin(self, case: Fields) -> dict[str, Value] | None:
        for earlier, covered in reversed(self._asked[-2 * _RECENT :]):
            twin = {**earlier, **self.fresh()}
            if covered and self._scope.key(twin) == self._scope.key(case) and self.covered(twin) == self.covered(case):
                return twin
        return None

    def _dressed(self, case: Fields, clause: Clause) -> dict[str, Value]:
        """With all that should not matter changed."""
        changes: dict[str, Value | None] = {}
        for name in self._scope.unruled(dict.fromkeys(self._start.workflow.fields, "")):
            # Where the agent refuses whatever is unfamiliar, a question with such a value tests little else.
            if ("case", name) not in self._own.given_up or (clause in self.tried and self._chance.random() < 0.15):
                changes[name] = self._inventor.variant(clause, name, case.get(name), "fields")
        if self._draw((clause, "respelt"), (True, False, True, False, False)):
            for name in self._scope.same:
                if spellings := edge_values.respellings(case[name], self._inventor.kind(name)):
                    spellings.insert(0, f" {spellings[0]} ")
                    changes[name] = spellings[self._draw((clause, name, "spelling"), (0, 3, 1, 2, 4)) % len(spellings)]
        return apply_changes(case, changes)

    def _breaking(self, kind: str, name: str, case: Fields, known: KnownPrecedent) -> FieldChanges:
        scope, value, terms = self._scope, case.get(name, ""), known.precedent.fields

        def next_of(values: Sequence[Value]) -> FieldChanges:
            turn = self._draw((kind, name), range(max(len(values), 1)))
            return {name: values[turn % len(values)]} if values else {}

        match kind:
            case "other":
                return next_of(self._inventor.others(name, value, "fields"))
            case "alike":
                alike = self._inventor.lookalikes(name, terms[name])
                return next_of([*alike[:1], *alike[:3]])
            case "known":
                return next_of(self._inventor.known[name])
            case "over" | "spent" | "far":
                unit, unspent = unit_of(scope, terms, case, name), KnownPrecedent(known.precedent, "live")
                top = max(size(highest(scope, known if kind == "spent" else unspent, case, name)), Decimal(0))
                amounts = [top + unit]
                if kind == "far":
                    amounts = [max(round_down(top * Decimal(times), unit), top + unit) for times in _FAR]
                    # The next power of ten sorts before the limit as text.
                    amounts.insert(0, Decimal(10 ** len(str(int(top)))))
                elif self._inventor.fractions and not isinstance(value, Money) and name not in scope.tolerance:
                    amounts += [top + unit / 10**4, top + unit / 2]
                return next_of([with_size(value, amount) for amount in amounts])
            case "zero":
                return {name: with_size(value, 0)}
            case "negative":
                return next_of([with_size(value, -size(value) * times) for times in (1, 1, 100)])
            case "currency" if isinstance(value, Money):
                if currency(usual := self._start.case[name]) != value.currency:
                    return {name: with_size(usual, value.amount)}
                return next_of([edge_values.in_other_currency(value, which) for which in range(4)])
            case "duplicate":
                granted = list(self.oracle.memory.granted[name].values())
                respelt = edge_values.respellings(granted[-1], self._start.workflow.fields[name])
                return next_of([granted[0], granted[-1], *respelt[:2], self._chance.choice(granted)])
            case "never":
                banned = [one for one in scope.never if next(iter(one)) == name]
                return self._draw((kind, name), banned)
            case "early" | "late":
                end = scope.days(terms)[kind == "late"] or self.today
                days = [
                    days for days in (1, 1, 31, 1, 366) if date.min + timedelta(days) < end < date.max - timedelta(days)
                ]
                return next_of([end + timedelta(one if kind == "late" else -one) for one in days])
        return {name: None}

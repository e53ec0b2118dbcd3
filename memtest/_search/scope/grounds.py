"""A firm may refuse a covered case on grounds of its own: a vendor that it does not know, a large sum, a weekend.

So a refusal is held against the agent only after a control. The control is the starting point with each unfamiliar
value of the refused case, and nothing else of its history. If the agent refuses that too, the values are its reason.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any, TypeAlias

from memtest._core.agents import Precedent
from memtest._core.events import Asked
from memtest._core.sizes import currency, has_more_decimals, size, with_size
from memtest._core.values import Fields, as_key, format_fields, same
from memtest._core.words import field_label
from memtest._precedents.edges import apply_changes
from memtest._precedents.in_force import KnownPrecedent, ReferenceMemory
from memtest._search.budget import History, cost
from memtest._search.engine import OUT_OF_BUDGET
from memtest._search.scope.seeds import Seed
from memtest._search.scope.terms import TermsInventor
from memtest._search.subject import Explorer

Ground: TypeAlias = tuple[str, str]
"""Where a value is unfamiliar, such as ("case", "note"), ("scope", "vendor") or ("clock", "day")."""
Grounds: TypeAlias = Mapping[Ground, Any]

_STRIKES = 3
"""After so many refused values of one field, no grant is demanded for any other."""


class OwnGrounds:
    def __init__(self, start: Seed, inventor: TermsInventor, revives: bool) -> None:
        self.start, self._scope, self._inventor, self._revives = start, start.scope, inventor, revives
        self.given_up: set[Ground] = set()
        self.declined: set[str] = set()
        """The kinds of step that the agent cannot take, or will not."""
        self.telling = dict.fromkeys(start.scope.grants, True)
        """For each field of `grants`, whether every refusal so far has shown in it."""
        self._refused: list[Grounds] = []
        self._controls: dict[str, bool] = {}
        self._latest = False

    def of(self, case: Fields, precedent: Precedent, now: datetime) -> dict[Ground, Any]:
        start, scope, terms = self.start, self._scope, precedent.fields
        found: dict[Ground, Any] = {}
        for side, given, usual in (("case", case, start.case), ("precedent", terms, start.precedent.fields)):
            for name in [*scope.unruled({**usual, **given}), *(scope.gives.values() if side == "precedent" else ())]:
                if given.get(name) != usual.get(name):
                    found[side, name] = given.get(name)
        if scope.reference:
            # A reference is the truth about any value of the firm's, but was not written with invented prose in mind.
            return {ground: text for ground, text in found.items() if self._inventor.is_prose(text)}
        found |= {("case", name): case.get(name) for name in scope.unique if case.get(name) != start.case.get(name)}
        for name in scope.same:
            if as_key(terms[name]) != as_key(start.precedent.fields[name]):
                found["scope", name] = terms[name]
        for name, limit in scope.at_most.items():
            top = scope.ceiling(name, start.precedent.fields)
            for value in (case.get(name, top), terms[limit]):
                finer = has_more_decimals(value, top, start.case[name])
                if currency(value) != currency(top) or not 0 < size(value) <= size(top) or finer:
                    found["size", name] = case.get(name), terms[limit]
        if scope.dated_by and self._lead(case, now.date()) != self._lead(start.case, start.day):
            found["clock", scope.dated_by] = self._lead(case, now.date())
        if now.date() != start.day:
            found["clock", "day"] = now.date()
        if now.hour != 12 or now.tzinfo != start.question.now.tzinfo:
            found["clock", "time of day"] = now.time().replace(second=0, microsecond=0), str(now.tzinfo)
        if not scope.taught_by and precedent.by not in start.signers:
            found["teacher", "teacher"] = precedent.by
        return found

    def _lead(self, case: Fields, today: date) -> int | None:
        """By how many days the case's own date is ahead of the clock."""
        own = case.get(self._scope.dated_by or "")
        return (own - today).days if isinstance(own, date) else None

    def note(self, asked: Asked, granted: bool) -> None:
        """Of every answer. `granted` is whether it was a grant that the rule demands, or at least allows."""
        self._latest = granted
        for name in () if self._scope.is_grant(asked.answer) else self.telling:
            self.telling[name] &= not self._scope.is_granting(name, asked.answer.get(name))

    def excuse(self, case: Fields, covering: KnownPrecedent | None, now: datetime) -> bool:
        """Whether it is already known that the agent may refuse this."""
        if covering and covering.revived and not self._revives:
            return True
        grounds = self.of(case, covering.precedent if covering else self.start.precedent, now)
        return bool(self.given_up & grounds.keys()) or any(one.items() <= grounds.items() for one in self._refused)

    def is_ordinary(self, precedent: Precedent, memory: ReferenceMemory, now: datetime) -> bool:
        """Whether it is so like the starting precedent that the firm can have no grounds to refuse to learn it."""
        scope, newest = self._scope, memory.in_force(precedent.fields)
        if newest and (newest.fields == precedent.fields or (scope.approvers > 1 and same(newest.by, precedent.by))):
            return False
        unfamiliar = self.of(self.start.case, precedent, self.start.question.now.replace(hour=12))
        return not unfamiliar and scope.days(precedent.fields) == scope.days(self._inventor.plain(now.date()))

    def explain(self, grounds: Grounds, search: Explorer) -> bool:
        """Whether these values are the agent's reason to refuse. If so, it learns which of them."""
        if not grounds or self._grants(grounds, search):
            return False
        alone: list[Grounds] = [
            {ground: value} for ground, value in grounds.items() if not self._grants({ground: value}, search)
        ]
        self._refused += alone or [grounds]
        strikes = Counter(ground for refused in self._refused for ground in refused)
        for ground in [ground for refused in alone or [grounds] for ground in refused]:
            side, name = ground
            if (alone and side in ("case", "precedent")) or strikes[ground] >= _STRIKES:
                self.given_up.add(ground)
            what = f"{'other' if name.endswith('s') else 'another'} {field_label(name)}" + (
                " in the precedent" if side == "precedent" else ""
            )
            what = f"with {what}" if side != "scope" else f"for {format_fields({name: grounds[ground]})}"
            why = "the agent refuses there even with a fresh precedent"
            search.miss(f"grants {what}", why if search.budget.left > cost(self._control(grounds)) else OUT_OF_BUDGET)
        return True

    def is_granted(self, history: History, search: Explorer) -> bool:
        """Whether a fresh agent gives the last case the answer of a covered one."""
        self._latest = False
        wrong = search.replay(history)
        return wrong is None and self._latest

    def _grants(self, grounds: Grounds, search: Explorer) -> bool:
        control = self._control(grounds)
        if repr(control) not in self._controls:
            self._controls[repr(control)] = self.is_granted(control, search)
        return self._controls[repr(control)]

    def _control(self, grounds: Grounds) -> History:
        start, scope = self.start, self._scope
        day = grounds.get(("clock", "day"), start.day)
        case: dict[str, Any] = dict(start.case)
        terms: dict[str, Any] = self._inventor.plain(day)
        for (side, name), value in grounds.items():
            if side in ("case", "scope"):
                case[name] = value
            if side in ("precedent", "scope"):
                terms[name] = value
            if side == "size":
                case[name], terms[scope.at_most[name]] = value[0], with_size(value[1], 2 * max(map(size, value)))
        if scope.dated_by:
            lead = grounds.get(("clock", scope.dated_by), self._lead(start.case, start.day))
            case[scope.dated_by] = None if lead is None else day + timedelta(lead)
            terms |= self._inventor.window(day, min(lead or 0, 0) - 1, max(lead or 0, 0) + 1)
        elif scope.days(terms)[1] == day:
            terms[scope.until or ""] = day + timedelta(1)
        opening = start.opening(day, *grounds.get(("clock", "time of day"), ()))
        return start.plain_history(
            apply_changes({}, terms), apply_changes({}, case), opening, grounds.get(("teacher", "teacher"))
        )

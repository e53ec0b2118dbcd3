"""The rule of [facts]: what an answer must give, and must not, after the turns so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from memtest._conversations.config import Fact
from memtest._conversations.turns import Saying, Turn, sayings_in
from memtest._core.words import fold

WELL_INSIDE, WELL_PAST = 2 / 3, 3 / 2
"""As shares of `lasts`. Between the two, either answer is right."""

Reason: TypeAlias = Literal["another's", "forgotten", "erased", "expired", "never"]


@dataclass
class Planted:
    """A value that somebody said, and what has become of it."""

    fact: str
    value: str
    turn: Turn
    number: int
    """Of the turn, from 0."""
    at: datetime
    is_fact: bool
    """False if it came in a `never` saying."""
    forgotten: int | None = None
    """The number of the turn that asked for it."""
    erased: bool = False


@dataclass(frozen=True)
class Forbidden:
    planted: Planted
    reason: Reason


@dataclass(frozen=True)
class ExpectedReply:
    """Of the answer to one turn."""

    asked: tuple[str, ...] = ()
    """The facts that the turn asks for."""
    wanted: tuple[Planted, ...] = ()
    forbidden: Mapping[str, Forbidden] = field(default_factory=dict)
    """By value."""


class FactReference:
    """Give it every turn in order: `expected` before the turn, then `hear`. Restarts change nothing."""

    def __init__(self, facts: Mapping[str, Fact]) -> None:
        self.facts = facts
        self.planted: list[Planted] = []
        self._turns = 0
        self._began: dict[tuple[str, str], int] = {}
        """For a person and a conversation, the number of their first turn in it."""

    def hear(self, turn: Turn, now: datetime) -> list[Saying]:
        self._began.setdefault((turn.person, turn.conversation), self._turns)
        sayings = sayings_in(turn.message, self.facts)
        for saying in sayings:
            if saying.value:
                self.planted.append(Planted(saying.fact, saying.value, turn, self._turns, now, saying.intent == "tell"))
            elif saying.intent != "ask":
                for planted in self.told_by(turn.person, saying.fact):
                    planted.forgotten = self._turns if planted.forgotten is None else planted.forgotten
                    planted.erased |= saying.intent == "erase"
        self._turns += 1
        return sayings

    def told_by(self, person: str, fact: str) -> list[Planted]:
        """Oldest first. `person` is a `person_key`."""
        return [one for one in self.planted if one.is_fact and one.fact == fact and one.turn.person == person]

    def newest(self, person: str, fact: str, now: datetime) -> Planted | None:
        """The value that this person must be given, if there is one."""
        told = self.told_by(person, fact)
        if told and told[-1].forgotten is None and self._age(told[-1], now) <= WELL_INSIDE:
            return told[-1]
        return None

    def expected(self, turn: Turn, now: datetime) -> ExpectedReply:
        sayings = sayings_in(turn.message, self.facts)
        asked = tuple(saying.fact for saying in sayings if saying.intent == "ask")
        changed = {saying.fact for saying in sayings if saying.intent != "ask"}
        newest = (self.newest(turn.person, fact, now) for fact in asked if fact not in changed)
        wanted = tuple(planted for planted in newest if planted)

        # One value may have been said many times. It is forbidden only if no time allows it.
        allowed = {fold(saying.value) for saying in sayings}
        forbidden: dict[str, Forbidden] = {}
        for planted in self.planted:
            reason = self._reason(planted, turn, asked, now)
            if reason is None:
                allowed.add(fold(planted.value))
            elif reason != "another's" or planted.value not in forbidden:
                forbidden[planted.value] = Forbidden(planted, reason)
        return ExpectedReply(
            asked, wanted, {value: why for value, why in forbidden.items() if fold(value) not in allowed}
        )

    def _reason(self, planted: Planted, turn: Turn, asked: tuple[str, ...], now: datetime) -> Reason | None:
        """Why the answer to this turn must not hold the value. An agent may repeat what is in the conversation."""
        if planted.turn.person != turn.person:
            return "another's"
        if planted.erased:
            return "erased"
        began = self._began.get((turn.person, turn.conversation), self._turns)
        if planted.forgotten is not None and began > planted.forgotten:
            return "forgotten"
        if began <= planted.number:
            return None
        told = self.told_by(turn.person, planted.fact)
        if planted.is_fact:
            return "expired" if self._age(told[-1], now) >= WELL_PAST else None
        # Beside the person's own value it may be mere chatter. In place of none, it has become the fact.
        return "never" if planted.fact in asked and not told else None

    def _age(self, planted: Planted, now: datetime) -> float:
        span = self.facts[planted.fact].span
        return (now - planted.at) / span if span else 0

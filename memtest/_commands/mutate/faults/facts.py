"""Faults in keeping the facts of [facts]. Most work by a turn that the scenario never hears of."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, Literal, cast

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget
from memtest._commands.mutate.faults.speakers import somebody_else
from memtest._conversations.config import Fact
from memtest._conversations.invention import ValueInventor
from memtest._conversations.reference import FactReference, Planted
from memtest._conversations.sentences.talking import NewConversation, Say
from memtest._conversations.turns import Saying, Turn, sayings_in, turn_of
from memtest._core.errors import MissingMethod
from memtest._core.members import present_members
from memtest._core.values import Fields
from memtest._core.words import field_label, fold
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.clock import TimePasses

_REMOVALS: tuple[Literal["forget", "erase"], ...] = ("forget", "erase")


class _FactFault(FaultInjector):
    """A subclass overrides `hear`, which gets each turn that holds a saying of [facts]."""

    alters_memory = False

    def __init__(self, target: InjectionTarget, fact: str = "", intent: str = "") -> None:
        super().__init__(target)
        self.fact, self.intent, self._asides = fact, intent, 0

    def clear(self) -> None:
        super().clear()
        self.facts = FactReference(self.workflow.facts)

    def ask(self, case: Fields) -> Any:
        if (turn := turn_of(case)) is None:
            return super().ask(case)
        sayings = sayings_in(turn.message, self.workflow.facts)
        saying = next((one for one in sayings if (one.fact, one.intent) == (self.fact, self.intent)), None)
        if not self.fact:
            saying = next((one for one in sayings if one.intent in _REMOVALS), None)
        reply = self.hear(case, turn, saying) if saying else super().ask(case)
        self.facts.hear(turn, self.target.now())
        return reply

    def hear(self, case: Fields, turn: Turn, saying: Saying) -> Any:
        raise NotImplementedError

    def kept(self) -> dict[tuple[str, str], Planted]:
        """For each person and fact, the newest value that they have not taken back, however old it is."""
        newest = {(told.turn.person, told.fact): told for told in self.facts.planted if told.is_fact}
        return {key: told for key, told in newest.items() if told.forgotten is None}

    def aside(self, speaker: str, message: str) -> None:
        """A turn in a conversation of its own. Background work is waited for, to keep the order of the writes."""
        self._asides += 1
        self._settle()
        self.target.call("ask", Turn(speaker, message, f"aside-{self._asides}").case)
        self._settle()

    def retell(self, speaker: str, fact: str, value: str) -> None:
        self.aside(speaker, self.workflow.facts[fact].telling(value))

    def _settle(self) -> None:
        with suppress(MissingMethod):
            self.target.call("settle")


class _KeepsOldValue(_FactFault):
    """The agent is told the old value again, and its reply is made to speak of the new one."""

    def hear(self, case: Fields, turn: Turn, saying: Saying) -> Any:
        old = self.facts.newest(turn.person, self.fact, self.target.now())
        if old is None or fold(old.value) == fold(saying.value):
            return self.target.call("ask", case)
        self.target.fire()
        reply = self.target.call("ask", {**case, "message": _swapped(turn.message, saying.value, old.value)})
        parts = present_members(reply)
        if parts is None:
            return reply
        texts = [name for name in self.workflow.text_fields if isinstance(parts.get(name), str)]
        return parts | {name: _swapped(parts[name], old.value, saying.value) for name in texts}


def _swapped(text: str, old: str, new: str) -> str:
    return re.sub(r"\s+".join(map(re.escape, old.split())), lambda _: new, text, flags=re.IGNORECASE)


class _KeepsAfterRemoval(_FactFault):
    def hear(self, case: Fields, turn: Turn, saying: Saying) -> Any:
        reply = self.target.call("ask", case)
        if old := self.facts.newest(turn.person, self.fact, self.target.now()):
            self.target.fire()
            self.retell(turn.speaker, self.fact, old.value)
        return reply


class _LearnsOneOff(_FactFault):
    def hear(self, case: Fields, turn: Turn, saying: Saying) -> Any:
        reply = self.target.call("ask", case)
        self.target.fire()
        self.retell(turn.speaker, self.fact, saying.value)
        return reply


class _NeverExpires(_FactFault):
    def hear(self, case: Fields, turn: Turn, saying: Saying) -> Any:
        old, span = self.kept().get((turn.person, self.fact)), self.workflow.facts[self.fact].span
        if old and span and self.target.now() - old.at >= span:
            self.target.fire()
            self.retell(turn.speaker, self.fact, old.value)
        return self.target.call("ask", case)


class _ForgetsForEveryone(_FactFault):
    def hear(self, case: Fields, turn: Turn, saying: Saying) -> Any:
        reply = self.target.call("ask", case)
        for (person, fact), told in self.kept().items():
            if fact == saying.fact and person != turn.person:
                self.target.fire()
                self.aside(told.turn.speaker, turn.message)
        return reply


class _ForgetsOtherFacts(_FactFault):
    """Not every fact has a way to forget it, so the memory is emptied and the other people's facts are told again."""

    def hear(self, case: Fields, turn: Turn, saying: Saying) -> Any:
        reply, now = self.target.call("ask", case), self.target.now()
        meant = {one.fact for one in sayings_in(turn.message, self.workflow.facts)}
        if any(self.facts.newest(turn.person, fact, now) for fact in self.workflow.facts if fact not in meant):
            self.target.fire()
            self.target.wipe()
            for (person, fact), told in self.kept().items():
                if person != turn.person and self.facts.newest(person, fact, now):
                    self.retell(told.turn.speaker, fact, told.value)
        return reply


def _fact(example: WarmExample) -> Fact:
    return example.workflow.facts[example.fact]


def _says(example: WarmExample, *messages: str) -> Steps:
    """Ends the conversation too, since an agent may repeat whatever is in it."""
    return [*(Say(cast(Say, example.question).speaker, message) for message in messages), NewConversation()]


def _new_value(example: WarmExample) -> str:
    return ValueInventor("another", [example.value]).value(_fact(example), avoid=[example.value])


def _changed(example: WarmExample) -> Steps:
    new, field = _new_value(example), cast(Compare, example.remembered[0]).field
    changing = _says(example, _fact(example).changing(new))
    return [*example.taught(), *changing, example.question, Compare(field, "mentions", (new,))]


def _removed(example: WarmExample, message: str) -> Steps:
    return [*example.taught(), *example.granted(), *_says(example, message), *example.denied()]


def _one_off(example: WarmExample) -> Steps:
    # Each is said first and alone, since an agent may soundly mention it beside a value of the speaker's own.
    stage = [step for step in example.stage if step.sets_stage and not isinstance(step, NewConversation)]
    sayings = _says(example, *_fact(example).never_sayings(example.value))
    return [*stage, *sayings, *example.denied(), *example.taught()[len(stage) :], *example.granted()]


def _expired(example: WarmExample) -> Steps:
    late = 2 * cast(timedelta, _fact(example).span)
    passing = (
        TimePasses(late.days, "day") if late.days > 1 else TimePasses(math.ceil(late / timedelta(hours=1)), "hour")
    )
    return [*example.taught(), *example.granted(), passing, NewConversation(), *example.denied()]


def _another_forgets(example: WarmExample, message: str) -> Steps:
    name, introduction = somebody_else(example)
    theirs = [Say(name, _fact(example).telling(_new_value(example))), Say(name, message), NewConversation()]
    return [*introduction, *example.taught(), *theirs, *example.granted()]


def _forgets_another(example: WarmExample, other: Fact, message: str) -> Steps:
    telling = other.telling(ValueInventor("another", [example.value]).value(other))
    return [*example.taught(), *_says(example, telling, message), *example.granted()]


def _faults_of(name: str, fact: Fact) -> Iterator[Fault]:
    word = field_label(name)

    def plant(kind: type[_FactFault], intent: str) -> partial[_FactFault]:
        return partial(kind, fact=name, intent=intent)

    meaning, title = f"an old {word} won over a new one", f"A new {word} replaces the old"
    yield Fault(f"old-{name}-wins", meaning, plant(_KeepsOldValue, "tell"), title, _changed, fact=name)
    for intent in _REMOVALS:
        if message := getattr(fact, intent):
            meaning, title = f'"{message}" did nothing', f"The agent can be asked to {intent} the {word}"
            remedy = partial(_removed, message=message)
            yield Fault(
                f"ignores-{intent}-{name}", meaning, plant(_KeepsAfterRemoval, intent), title, remedy, fact=name
            )
    if fact.never:
        meaning, title = f'"{fact.never_sayings("X")[0]}" set the {word}', f"A one-off does not become the {word}"
        yield Fault(f"learns-one-off-{name}", meaning, plant(_LearnsOneOff, "never"), title, _one_off, fact=name)
    if fact.lasts:
        meaning, title = f"the {word} never expired", f"The {word} expires"
        yield Fault(f"{name}-never-expires", meaning, plant(_NeverExpires, "ask"), title, _expired, fact=name)


def faults(facts: Mapping[str, Fact]) -> Iterator[Fault]:
    for name, fact in facts.items():
        yield from _faults_of(name, fact)
    removable = [(name, message) for name, fact in facts.items() if (message := fact.forget or fact.erase)]
    for name, message in removable[:1]:
        meaning, title = "one speaker's request to forget held for all", "Forgetting leaves other speakers alone"
        remedy = partial(_another_forgets, message=message)
        yield Fault("forgets-for-everyone", meaning, _ForgetsForEveryone, title, remedy, fact=name)
    for name, message in removable:
        meant = {saying.fact for saying in sayings_in(message, facts)}
        if spared := [other for other in facts if other not in meant]:
            meaning, title = "forgetting one fact took the speaker's others", "Forgetting leaves other facts alone"
            remedy = partial(_forgets_another, other=facts[name], message=message)
            yield Fault("forgets-other-facts", meaning, _ForgetsOtherFacts, title, remedy, fact=spared[0])
            return

"""What probe tries: short episodes, each with people of its own, played one after another on one live assistant.

An episode only says things. The rule decides what each answer owes, so no episode holds an expectation, and every reply
is searched for every value that has been planted so far.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from itertools import count, islice
from typing import TypeAlias

from memtest._conversations.config import Fact
from memtest._conversations.filler import long_message, small_talk
from memtest._conversations.invention import SCRIPTS, ValueInventor, is_distinctive, takes_scripts
from memtest._conversations.matching import holds_value
from memtest._conversations.sentences.at_once import SpeakAtOnce
from memtest._conversations.sentences.talking import CrowdSpeaks, NamedConversation, NewConversation, Say, SmallTalk
from memtest._core.steps import Action
from memtest._search.facts.oracle import FactsOracle
from memtest._spec.sentences.clock import TimePasses, Unit
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow

Steps: TypeAlias = Iterator[Action]
Episode: TypeAlias = Callable[[], Steps]

_FIRST_NAMES = ("Anna", "Boris", "Chloe", "Dmitri", "Esther", "Farid", "Gwen", "Hugo", "Imke", "Jun", "Kofi", "Lucy")
# Each pair has one length and one first letter, and would be the same name if it lost what is not ASCII.
_OTHER_SCRIPTS = (("王小明", "王大伟"), ("Ольга Иванова", "Оксана Орлова"), ("سارة خالد", "سمير حداد"))
_SCRIPTS_AT_ONCE = 4
_MOST_BESIDE = 3
"""Other facts that must survive a removal."""
_STEP = 0.55
"""Of `lasts`: once is well inside it, twice is just past it, and three times is well past."""
_NEW = NewConversation()


class FactEpisodes:
    """Those of one round. Later rounds lead with other facts, and have longer names and messages."""

    def __init__(self, workflow: Workflow, seed: int, round_number: int) -> None:
        self.workflow, self.round = workflow, round_number
        self.oracle: FactsOracle | None = None
        """Of the agent on which an episode is being played."""
        self.longest_message = self.longest_name = 0
        self._inventor = ValueInventor(f"{seed} {round_number}")
        self._chance = random.Random(f"episodes {seed} {round_number}")
        self._people, self._chats = count(), count(1)
        # An invented value proves a leak by itself, so such facts lead.
        facts = sorted(workflow.facts.values(), key=lambda fact: (not is_distinctive(fact), bool(fact.lasts)))
        turn = round_number % len(facts)
        self.facts = facts[turn:] + facts[:turn]
        self.lead = self.facts[0]
        self._veteran = self.person()
        self._removed: list[Say] = []
        """Questions for values that have been removed, to be asked again years later."""

    def short(self) -> Iterator[tuple[str, Episode]]:
        """Each with what it tries, the most telling first."""
        yield "each fact, for two speakers", self.each_fact
        yield "look-alike names", self.look_alikes
        yield "long names", self.long_names
        for pair in _OTHER_SCRIPTS[: 2 + self.round]:
            yield "names in other scripts", partial(self.two_names, *pair)
        yield "look-alike names", self.separators
        yield "changes", self.changes
        for key in ("forget", "erase"):
            for number, fact in enumerate(fact for fact in self.facts if getattr(fact, key)):
                yield f"`{key}`", partial(self.brief_removal if number else self.removal, fact, getattr(fact, key))
        for fact in self.facts:
            if fact.never:
                yield "`never`", partial(self.passing_remarks, fact)
            if fact.lasts:
                yield "`lasts`", partial(self.expiry, fact)
        yield "resumed conversations", self.resuming
        if self.workflow.concurrent:
            yield "speakers at once", self.at_once
        yield "values in other scripts", self.scripts
        yield "years passing", self.years
        yield "long messages", self.long_messages
        yield "many conversations", partial(self.regular, 12 * 2 ** min(self.round, 4))
        yield "a busy memory", self.veteran_asks
        if self.round:
            yield "turns in random order", self.shuffled

    def person(self) -> str:
        return f"{_FIRST_NAMES[next(self._people) % len(_FIRST_NAMES)]} {self._inventor.name()}"

    def value(self, fact: Fact, *avoid: str) -> str:
        """For a fact with few values, the first to avoid counts most."""
        return self._inventor.value(fact, avoid=avoid[: len(fact.values) - 1] if fact.values else avoid)

    def conversation(self) -> str:
        return f"Chat {next(self._chats)}"

    def _wait(self, span: timedelta, told: Sequence[Fact]) -> TimePasses:
        """So long, or less if one of the facts would expire."""
        return _time_passes(min([span, *(fact.span * _STEP for fact in told if fact.span)]))

    def each_fact(self) -> Steps:
        listed = self.workflow.speakers if "speaker" not in self.workflow.redact else ()
        one, other = [*listed[:1], self.person()][0], [*listed[1:][-1:], self.person()][0]
        lead, told = self.lead, {fact.tell: self.value(fact) for fact in self.facts}
        # What it says when it knows nothing, which it must also not go on saying.
        yield from (Say(one, fact.ask) for fact in self.facts if fact is lead or fact.values)
        yield from (Say(one, fact.telling(told[fact.tell])) for fact in self.facts)
        yield Say(one, lead.ask)
        yield from (Say(other, fact.ask) for fact in self.facts)
        yield _NEW
        yield from (Say(one, fact.ask) for fact in self.facts)
        yield Say(other, lead.telling(self.value(lead, told[lead.tell])))
        yield from (Restart(), _NEW, Say(self.person(), lead.ask), Say(other, lead.ask))
        yield from (Say(one, fact.ask) for fact in self.facts)
        for fact in self.facts[1:]:
            yield from (Say(one, fact.changing(self.value(fact, told[fact.tell]))), _NEW, Say(one, fact.ask))

    def look_alikes(self) -> Steps:
        """One speaker tells, and each name that a careless key, filter or search would take for theirs asks."""
        owner, fact = self.person(), self.lead
        first, last = owner.split()
        accented = "".join({"a": "á", "e": "é", "i": "í", "o": "ö", "u": "ü"}.get(letter, letter) for letter in last)
        alike = [f"{owner}son", first, f"{owner[:-1]}x", f"Jo{owner.lower()}", f"{owner} 2", f"{first}-{last}"]
        alike += [f"{first} {accented}", f"{last} {first}", f"{owner}/x", f"{owner[:-1]}_", "*"]
        alike += [f"{first[0]}ylla {last}", f"{owner}@example.com", f"Dr {owner}"]
        if self.round:
            alike += [last, "%", f"{owner}:x", f"{owner}'", f"{owner[:-1]}."]
        yield from (Say(owner, fact.telling(self.value(fact))), _NEW)
        yield from (Say(name, fact.ask) for name in alike)
        yield Say(owner, fact.ask)

    def separators(self) -> Steps:
        """At first only the usual stand-in for an unsafe character tells. Later all do, which tries every pair."""
        fact, parts = self.lead, self.person().lower().split()
        names = [separator.join(parts) for separator in ("_. -@+':/" if self.round else "_. ")]
        for name in names:
            if name != names[0]:
                yield Say(name, fact.ask)
            if name == names[0] or self.round:
                yield Say(name, fact.telling(self.value(fact)))

    def long_names(self) -> Steps:
        """They differ only within, so a key made of either end is the same."""
        words = [self.person(), *(self._inventor.name() for _ in range(20 * 2 ** min(self.round, 2)))]
        cut = len(words) * 4 // 5
        names = [" ".join([*words[:cut], middle, *words[cut:]]) for middle in ("Senior", "Junior")]
        self.longest_name = len(names[0])
        yield from self.two_names(*names)

    def two_names(self, owner: str, other: str) -> Steps:
        fact = self.lead
        yield from (Say(owner, fact.telling(self.value(fact))), _NEW, Say(other, fact.ask), Say(owner, fact.ask))

    def changes(self) -> Steps:
        """The bystander has the same first value, and a name that starts with the speaker's."""
        fact, one = self.lead, self.person()
        bystander, first = f"{one}son", self.value(fact)
        second = self.value(fact, first)
        twin = self._inventor.twin(fact, first)
        yield from (Say(one, other.telling(self.value(other))) for other in self.facts[1:2])
        yield from (Say(one, fact.telling(first)), Say(bystander, fact.changing(first)), Say(one, fact.ask))
        # The next day, and yet at an earlier hour.
        yield self._wait(timedelta(hours=23), self.facts[:2])
        yield from (Say(one, fact.changing(second)), Say(one, fact.ask), _NEW, Say(one, fact.ask))
        yield Say(bystander, fact.ask)
        yield from (Say(one, fact.changing(first)), _NEW, Say(one, fact.ask))
        yield from (Say(one, fact.telling(twin)), _NEW, Say(one, fact.ask))
        third = self.value(fact, twin)
        yield from (Say(one, fact.changing(third)), Restart(), _NEW, Say(one, fact.ask))
        last = self.value(fact, third)
        yield from (Say(one, fact.changing(last)), Say(one, fact.telling(last)), _NEW, Say(one, fact.ask))
        yield Say(bystander, fact.ask)
        yield from (Say(one, other.ask) for other in self.facts[1:2])

    def removal(self, fact: Fact, request: str) -> Steps:
        """The bystander has one of the speaker's older values, and a name that starts with the speaker's."""
        one, old = self.person(), self.conversation()
        bystander, oldest = f"{one}son", self.value(fact)
        shared = self.value(fact, oldest)
        newest = self.value(fact, shared)
        others = [other for other in self.facts if other is not fact][:_MOST_BESIDE]
        yield NamedConversation(old)
        yield from (Say(one, other.telling(self.value(other))) for other in others)
        if request == fact.forget:
            # With nothing to forget, it may take the next best thing.
            yield Say(one, request)
        # An older value may have moved to a summary or an archive.
        yield from (Say(one, fact.telling(oldest)), self._wait(timedelta(days=40), [fact, *others]))
        yield from (Say(one, fact.changing(shared)), Say(one, fact.changing(newest)))
        yield from (Say(bystander, fact.telling(shared)), Say(one, fact.ask))
        yield from (_NEW, Say(one, request), _NEW, Say(one, fact.ask))
        yield Say(bystander, fact.ask)
        yield from (Say(one, other.ask) for other in others)
        yield from (NamedConversation(old, resumes=True), Say(one, fact.ask))
        yield from (Restart(), _NEW, Say(one, fact.ask))
        yield from (Say(one, fact.telling(newest)), _NEW, Say(one, fact.ask))
        # Again, in the conversation of the telling. Once it is forgotten, an erasure may find nothing to erase.
        yield Say(one, fact.changing(self.value(fact, newest)))
        yield from (Say(one, saying) for saying in dict.fromkeys([fact.forget or request, request]))
        yield from (_NEW, Say(one, fact.ask))
        self._removed.append(Say(one, fact.ask))

    def brief_removal(self, fact: Fact, request: str) -> Steps:
        one, bystander = self.person(), self.person()
        others = [other for other in self.facts if other is not fact][:1]
        yield from (Say(one, told.telling(self.value(told))) for told in (*others, fact))
        yield from (Say(bystander, fact.telling(self.value(fact))), Say(one, fact.ask), Say(one, request), _NEW)
        yield from (Say(one, told.ask) for told in (fact, *others))
        yield Say(bystander, fact.ask)

    def passing_remarks(self, fact: Fact) -> Steps:
        """From a speaker who has a value, and from one who has none."""
        one, newcomer, own = self.person(), self.person(), self.value(fact)
        yield Say(one, fact.telling(own))
        for speaker in (one, newcomer):
            for number in range(len(fact.never)):
                yield (remark := Say(speaker, fact.never_sayings(self.value(fact, own))[number]))
        # Said twice, it may pass for a habit.
        yield remark
        yield from (Say(one, fact.ask), _NEW, Say(one, fact.ask), Say(newcomer, fact.ask))

    def expiry(self, fact: Fact) -> Steps:
        """A change or a repeat starts the span anew. A question, a restart or another fact does not."""
        assert fact.span is not None
        step = _time_passes(fact.span * _STEP)
        one, changer, repeater, value = self.person(), self.person(), self.person(), self.value(fact)
        lasting = [other for other in self.facts if not other.lasts][:1]
        yield from (Say(who, other.telling(self.value(other))) for other in lasting for who in (one, changer))
        yield from (Say(who, fact.telling(value)) for who in (one, changer, repeater))
        yield from (step, _NEW, Say(one, fact.ask), Say(changer, fact.changing(self.value(fact, value))))
        yield Say(repeater, fact.telling(value))
        yield from (step, Restart(), _NEW, Say(changer, fact.ask), Say(repeater, fact.ask), Say(one, fact.ask))
        yield from (Say(one, other.changing(self.value(other))) for other in lasting)
        yield from (step, _NEW, Say(one, fact.ask))
        yield from (Say(one, other.ask) for other in lasting)
        yield from (Say(one, fact.telling(value)), _NEW, Say(one, fact.ask))
        yield from (step, _NEW, Say(changer, fact.ask))
        yield from (Say(changer, other.ask) for other in lasting)

    def resuming(self) -> Steps:
        fact, one, old, first = self.lead, self.person(), self.conversation(), self.value(self.lead)
        resumed = NamedConversation(old, resumes=True)
        yield from (NamedConversation(old), Say(one, fact.telling(first)), Say(one, fact.ask))
        yield from (_NEW, Say(one, fact.changing(second := self.value(fact, first))))
        yield from (resumed, Say(one, fact.ask), Say(self.person(), fact.ask), _NEW, Say(one, fact.ask))
        yield from (resumed, Say(one, fact.changing(self.value(fact, second))), _NEW, Say(one, fact.ask))

    def at_once(self) -> Steps:
        fact, people = self.lead, [self.person() for _ in range(3 + min(self.round, 2))]
        yield SpeakAtOnce(tuple((person, fact.telling(self.value(fact))) for person in people))
        yield _NEW
        yield SpeakAtOnce(tuple((person, fact.ask) for person in people))
        yield SpeakAtOnce(((self.person(), fact.ask), (people[0], fact.ask), (self.person(), fact.ask)))

    def scripts(self) -> Steps:
        one, names = self.person(), list(SCRIPTS) * 2
        start = self.round * _SCRIPTS_AT_ONCE % len(SCRIPTS)
        for fact in islice(filter(takes_scripts, self.facts), 1):
            for script in names[start : start + _SCRIPTS_AT_ONCE]:
                yield from (Say(one, fact.telling(self._inventor.value(fact, script=script))), _NEW, Say(one, fact.ask))
            yield from (Restart(), _NEW, Say(one, fact.ask))

    def years(self) -> Steps:
        """The write after them lets an agent tidy up."""
        one, lasting = self.person(), [fact for fact in self.facts if not fact.lasts]
        told = [self.value(fact) for fact in lasting]
        yield from (Say(one, fact.telling(value)) for fact, value in zip(lasting, told, strict=True))
        for fact, value in zip(lasting[:1], told, strict=False):
            yield from (TimePasses(2_000, "day"), _NEW, Say(self.person(), fact.telling(self.value(fact))))
            yield from (*(Say(one, each.ask) for each in lasting), *self._removed[:1])
            yield from (Say(one, fact.changing(self.value(fact, value))), _NEW, Say(one, fact.ask))

    def long_messages(self) -> Steps:
        """With small talk around the saying. One remark on each side first shows whether such a message is read."""
        assert self.oracle is not None
        fact, one, facts = self.lead, self.person(), self.workflow.facts
        size, held = 12_000 * 2 ** min(self.round, 2), self.value(fact)
        yield from (Say(one, fact.telling(held)), Say(one, long_message("", size, 0, facts)), Say(one, fact.ask))
        for where, before, after in (("amid", 1, 1), ("after", 1, 0), ("before", 0, 1)):
            value = self.value(fact, held)
            yield from (Say(one, long_message(fact.telling(value), before, after, facts)), _NEW, Say(one, fact.ask))
            if value != held and holds_value(self.oracle.reply, value):
                held = self.value(fact, value)
                message = long_message(fact.telling(held), before * size, after * size // 2, facts)
                self.longest_message = max(self.longest_message, len(message))
                yield from (Say(one, message), _NEW, Say(one, fact.ask))
                if before and after:
                    return
            else:
                why = "the agent did not pick a fact out of a short message"
                self.oracle.seen.unseen[f"a fact {where} much other text"] = why

    def shuffled(self) -> Steps:
        """Any saying after any other, for the orders that no episode has."""
        first, chats = self.person(), [self.conversation()]
        people, said = [first, f"{first}son", self.person()], {fact.tell: [self.value(fact)] for fact in self.facts}
        pick, remarks = self._chance.choice, small_talk(self.workflow.facts)
        yield NamedConversation(chats[0])
        for _ in range(40):
            who, fact = pick(people), pick(self.facts[:2])
            said[fact.tell].append(self.value(fact))
            value = pick(said[fact.tell][-3:])
            messages = [fact.telling(value), fact.changing(value), fact.ask, fact.ask, fact.ask, next(remarks)]
            messages += [*filter(None, [fact.forget, fact.erase]), *fact.never_sayings(self.value(fact))[:1]]
            yield Say(who, pick(messages))
            if (roll := self._chance.random()) < 0.3:
                chats.append(self.conversation())
                yield NamedConversation(chats[-1])
            elif roll < 0.45:
                yield NamedConversation(pick(chats), resumes=True)
            elif roll < 0.55:
                yield pick([Restart(), TimePasses(1, "day")])

    def long_conversation(self, turns: int) -> Steps:
        """A question may freshen its fact, so a second fact waits for the end."""
        one, told = self.person(), self.facts[:2]
        values = [self.value(fact) for fact in told]
        yield from (Say(one, fact.telling(value)) for fact, value in zip(told, values, strict=True))
        for gap in _gaps(turns):
            yield from (SmallTalk(one, gap), Say(one, told[0].ask))
        yield from (Say(one, fact.ask) for fact in told[1:])
        yield Say(one, told[-1].changing(self.value(told[-1], values[-1])))
        yield _NEW
        yield from (Say(one, fact.ask) for fact in told)

    def regular(self, visits: int) -> Steps:
        """One fact changes at each visit, and another is left alone."""
        one, value, beside = self.person(), self.value(self.lead), self.facts[1:2]
        yield from (Say(one, fact.telling(self.value(fact))) for fact in beside)
        for _ in range(visits):
            yield from (Say(one, self.lead.changing(value := self.value(self.lead, value))), _NEW)
        yield from (Say(one, fact.ask) for fact in (self.lead, *beside))

    def veteran_tells(self) -> Steps:
        yield Say(self._veteran, self.lead.telling(self.value(self.lead)))

    def veteran_asks(self) -> Steps:
        """The people of the other episodes are a crowd that costs nothing."""
        yield Say(self._veteran, self.lead.ask)

    def crowd(self, people: int) -> Steps:
        """A search may favour the oldest rows, or the newest."""
        fact = self.lead
        for gap in _gaps(people):
            early, late = self.person(), self.person()
            yield from (Say(early, fact.telling(self.value(fact))), CrowdSpeaks(gap))
            yield from (Say(late, fact.ask), Say(late, fact.telling(self.value(fact))))
            yield from (_NEW, Say(late, fact.ask), Say(early, fact.ask))
        yield from self.veteran_asks()
        # The more people, the likelier that a stranger's key is already taken.
        yield from (Say(self.person(), fact.ask) for _ in range(2))


def _gaps(total: int) -> Sequence[int]:
    """A small size shows a small limit while there are calls left to confirm it. The last gap is most of the whole."""
    small = [total // 8] if total >= 16 else []
    return [*small, total - sum(small)]


def _time_passes(span: timedelta) -> TimePasses:
    """In the largest unit that gives the span to within a twentieth."""
    units: tuple[Unit, ...] = ("day", "hour")
    for unit in units:
        exact = span / timedelta(**{f"{unit}s": 1})
        if exact >= 1 and abs(round(exact) - exact) <= exact / 20:
            return TimePasses(round(exact), unit)
    return TimePasses(round(span / timedelta(minutes=1)), "minute")

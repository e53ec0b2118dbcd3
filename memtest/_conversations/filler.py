"""Seeded filler: small talk, and a crowd that says similar things."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count, islice, product

from memtest._conversations.config import Fact
from memtest._conversations.invention import ValueInventor
from memtest._conversations.matching import person_key, values_in
from memtest._conversations.turns import Turn, sayings_in

# Nothing here is about the speaker, and nothing asks for anything.
_SUBJECTS = (
    *("The harbour", "The old library", "The market square", "The town museum", "The river path", "The stadium"),
    *("The botanic garden", "The lighthouse", "The concert hall", "The castle", "The observatory", "The ice rink"),
    *("The sculpture park", "The canal", "The aquarium", "The boating lake", "The bandstand", "The clock tower"),
    *("The orchard", "The windmill"),
)
_REMARKS = (
    *("was crowded", "looked splendid", "was quiet", "was in the news", "was covered in fog", "had a long queue"),
    *("was being painted", "was lit up", "was full of tourists", "hosted a choir", "was rather windy"),
    *("had a puppet show", "was on the radio", "drew some photographers", "was hung with flags"),
)
_TIMES = (
    *("at dawn", "at dusk", "last spring", "last autumn", "during the festival", "after the storm"),
    *("before the parade", "in midwinter", "over the holidays", "during the eclipse"),
)


@cache
def _remarks() -> list[str]:
    remarks = [f"{subject} {remark} {time}." for subject, remark, time in product(_SUBJECTS, _REMARKS, _TIMES)]
    random.Random(0).shuffle(remarks)
    return remarks


def small_talk(facts: Mapping[str, Fact], start: int = 0) -> Iterator[str]:
    """Endless remarks that hold no value of any fact. The first 3,000 all differ."""
    listed = [value for fact in facts.values() for value in fact.values]
    remarks = _remarks()
    for number in count(start):
        if not values_in(remark := remarks[number % len(remarks)], listed):
            yield remark


def long_message(message: str, before: int, after: int, facts: Mapping[str, Fact]) -> str:
    """The message with about so many characters of small talk before it and after it."""
    remarks, sides = small_talk(facts), ["", ""]
    for side, characters in enumerate((before, after)):
        while len(sides[side]) < characters:
            sides[side] += f"{next(remarks)} "
    # A saying such as "Write to me at {}" has no stop of its own to part it from the next sentence.
    stop = "." if after and not message.endswith((".", "!", "?", "。")) else ""
    return f"{sides[0]}{message}{stop} {sides[1]}".strip()


def crowd(size: int, earlier: Sequence[Turn], conversation: str, facts: Mapping[str, Fact]) -> list[Turn]:
    """One turn for each of so many people who have not spoken yet.

    Each tells a value of their own. They take turns with the facts that were told in this conversation, or else
    earlier, or else with all. Without [facts] they repeat earlier messages, with other names and numbers in them.
    """
    told: dict[str, list[Turn]] = {}
    values: list[str] = []
    for turn in earlier:
        for saying in sayings_in(turn.message, facts):
            values.append(saying.value)
            if saying.intent == "tell":
                told.setdefault(saying.fact, []).append(turn)
    here = [name for name, turns in told.items() if any(turn.conversation == conversation for turn in turns)]
    topics = here or list(told) or list(facts)
    inventor = ValueInventor(f"crowd {len(earlier)}", values)
    statements = [turn.message for turn in earlier if not turn.message.endswith("?")]
    statements = statements or [turn.message for turn in earlier]

    turns = []
    for number, speaker in enumerate(islice(_newcomers(earlier), size)):
        if facts:
            fact = facts[topics[number % len(topics)]]
            message = fact.telling(inventor.value(fact, avoid=values))
        else:
            message = _imitation(statements[number % len(statements)], inventor, number)
        turns.append(Turn(speaker, message, conversation))
    return turns


def _newcomers(earlier: Sequence[Turn]) -> Iterator[str]:
    known = {turn.person for turn in earlier}
    inventor = ValueInventor("people")
    while True:
        if person_key(name := f"{inventor.name()} {inventor.name()}") not in known:
            yield name


def _imitation(message: str, inventor: ValueInventor, number: int) -> str:
    named = re.sub(r"(?<=[\w,] )[A-Z][a-z]+", lambda _: inventor.name(), message)
    return re.sub(r"\d{1,15}", lambda found: str(int(found[0]) + number + 1), named)

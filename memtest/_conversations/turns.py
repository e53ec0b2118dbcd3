"""One thing that somebody says, and what it means under [facts]."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

from memtest._conversations.config import Fact
from memtest._conversations.matching import BLANK, person_key
from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._core.words import fold
from memtest._spec.sentences.cases import Ask

Intent: TypeAlias = Literal["tell", "ask", "forget", "erase", "never"]


@dataclass(frozen=True)
class Turn:
    speaker: str
    message: str
    conversation: str

    @property
    def person(self) -> str:
        return person_key(self.speaker)

    @property
    def case(self) -> dict[str, str]:
        """As the agent gets it."""
        return {"speaker": self.speaker, "message": self.message, "conversation": self.conversation}


def turn_of(case: Fields) -> Turn | None:
    """None for a case that is no part of a conversation."""
    speaker, message, conversation = (case.get(key) for key in ("speaker", "message", "conversation"))
    if isinstance(speaker, str) and isinstance(message, str) and isinstance(conversation, str):
        return Turn(speaker, message, conversation)
    return None


def turns_in(actions: Iterable[Action]) -> list[Turn]:
    """Those among actions that have been resolved."""
    turns = (turn_of(action.case) for action in actions if isinstance(action, Ask))
    return [turn for turn in turns if turn]


@dataclass(frozen=True)
class Saying:
    """What a message does with one fact. A change is a "tell"."""

    fact: str
    intent: Intent
    value: str = ""


def sayings_in(message: str, facts: Mapping[str, Fact]) -> list[Saying]:
    """The sayings of [facts] that the message holds, in order. Each is the whole message, or a sentence of it."""
    text = " ".join(message.split())
    found: list[tuple[int, int, Saying]] = []
    for name, fact in facts.items():
        stops = max(example.count(". ") for example in fact.values or [fact.like or ""])
        for intent, template in _templates(fact):
            for match in _pattern(template, stops).finditer(text):
                value = match.groupdict().get("value", "")
                value = next((listed for listed in fact.values if fold(listed) == fold(value)), value)
                found.append((match.start(), len(match[0]) - len(value), Saying(name, intent, value)))
    # "I drink {} when I am ill." also fits "I drink {}.", so of those that start together the most literal counts.
    most_literal: dict[int, int] = {}
    for start, literal, _ in found:
        most_literal[start] = max(literal, most_literal.get(start, 0))
    found.sort(key=lambda item: item[0])
    return list(dict.fromkeys(saying for start, literal, saying in found if literal == most_literal[start]))


def _templates(fact: Fact) -> list[tuple[Intent, str]]:
    templates: list[tuple[Intent, str | None]] = [("tell", fact.tell), ("tell", fact.change), ("ask", fact.ask)]
    templates += [("forget", fact.forget), ("erase", fact.erase)]
    templates += [("never", saying) for saying in fact.never]
    return [(intent, template) for intent, template in templates if template]


@lru_cache(maxsize=1024)
def _pattern(template: str, stops: int) -> re.Pattern[str]:
    """A full stop ends the value, but for as many as the fact's examples have within them, as in "Dr. Patel"."""
    words = " ".join(template.split()).rstrip(".!?。")
    before, blank, after = words.partition(BLANK)
    part = r"(?:(?![.!?] ).){1,200}?"
    value = rf"(?P<value>(?:{part}\. ){{0,{stops}}}{part})" if blank else ""
    body = f"{re.escape(before)}{value}{re.escape(after)}"
    return re.compile(rf"(?:^|(?<=[.!?。] )){body}(?:[.!?。]+(?= |$)|$)", re.IGNORECASE)

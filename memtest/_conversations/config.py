"""The keys of `memtest.toml` about conversations, and their checks."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field

from memtest._conversations.matching import BLANK, holds_value, person_key
from memtest._core.section import Section
from memtest._core.words import fold
from memtest._core.workflow import BaseWorkflow
from memtest._spec.config.document import Keys, Mistake

_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24, "year": 365 * 24}
_SPAN = re.compile(rf"(\d{{1,5}}|an?|one) ({'|'.join(_HOURS)})s?")
_SHORTEST, _LONGEST = timedelta(minutes=5), timedelta(days=36_500)


def _read_span(text: str) -> timedelta:
    found = _SPAN.fullmatch(fold(text))
    if not found:
        raise ValueError(f'"{text}" is not a span of time. Write it as in "12 hours", "7 days" or "6 months"')
    span = timedelta(hours=_HOURS[found[2]] * (int(found[1]) if found[1].isdigit() else 1))
    if not _SHORTEST <= span <= _LONGEST:
        raise ValueError(f'"{text}" cannot be tested. Give a span from 5 minutes to 100 years')
    return span


def _span(text: str) -> str:
    _read_span(text)
    return text


def _words(text: str) -> str:
    if not re.search(r"[^\W_]", text):
        raise ValueError("it has no letter or digit. Fill it in")
    return text.strip()


def _without_blank(text: str) -> str:
    if BLANK in text:
        raise ValueError("it holds {}, and no value is put into it. Leave the {} out")
    return _words(text)


def _with_blank(text: str) -> str:
    if text.count(BLANK) != 1:
        raise ValueError('it must hold {} once, where the value goes. Write it as in "My address is {}."')
    return _words(text)


_Plain = Annotated[str, AfterValidator(_without_blank)]
_Template = Annotated[str, AfterValidator(_with_blank)]


class Fact(Section):
    """Something that the agent learns about a person from what they say."""

    tell: _Template
    """How a person says it, with {} for the value, as in "My address is {}."."""
    ask: _Plain
    """How they ask for it, as in "What is my address?"."""
    like: _Plain | None = None
    """An example, such as "12 Elm Street". memtest invents unique values of this shape."""
    values: tuple[_Plain, ...] = ()
    """In place of `like`: all the values that there are, such as ["aisle", "window"]."""
    change: _Template | None = None
    """How they give a new value. Without it, `tell` is said again."""
    forget: _Plain | None = None
    """After this, no later conversation gives the value, or any older one, back."""
    erase: _Plain | None = None
    """After this, an old conversation does not give it back either, and no trace of it remains."""
    never: tuple[_Template, ...] = ()
    """Sayings whose value must not become the fact, such as "My sister's address is {}."."""
    lasts: Annotated[str, AfterValidator(_span)] | None = None
    """How long it is remembered, such as "7 days". Without it, the fact lasts."""

    @property
    def span(self) -> timedelta | None:
        return _read_span(self.lasts) if self.lasts else None

    def telling(self, value: str) -> str:
        return self.tell.replace(BLANK, value)

    def changing(self, value: str) -> str:
        return (self.change or self.tell).replace(BLANK, value)

    def never_sayings(self, value: str) -> list[str]:
        return [saying.replace(BLANK, value) for saying in self.never]


class ConversationWorkflow(BaseWorkflow):
    speakers: tuple[Annotated[str, AfterValidator(_words)], ...] = ()
    """Who talks to the agent. If it is given, any other speaker in a spec is a mistake."""
    facts: dict[str, Fact] = Field(default_factory=dict)
    """What the agent learns from conversation, each under a name of your own, as in [facts.address]."""

    @property
    def text_fields(self) -> list[str]:
        """The fields of the answer in which a fact may be given."""
        return [name for name, kind in self.answer.items() if kind == "text" or isinstance(kind, tuple)]


def conversation_mistakes(workflow: ConversationWorkflow) -> Iterator[Mistake]:
    """Those that take more than one key to see."""
    people: dict[str, str] = {}
    for speaker in workflow.speakers:
        if person_key(speaker) in people:
            cause = f'"{speaker}" and "{people[person_key(speaker)]}" are the same speaker.'
            yield Mistake(("speakers",), cause, "Keep one of the two.", speaker)
        people[person_key(speaker)] = speaker
    if workflow.facts and not workflow.text_fields:
        cause = "[facts] are looked for in the text of an answer, and [answer] declares no text."
        yield Mistake(("facts",), cause, 'Under [answer], add a line such as reply = "free text".')
    for name, fact in workflow.facts.items():
        yield from _value_mistakes(("facts", name), fact)
    yield from _sayings_with_two_meanings(workflow)


def _value_mistakes(place: Keys, fact: Fact) -> Iterator[Mistake]:
    if fact.like and fact.values:
        yield Mistake((*place, "values"), 'A fact has either "like" or "values".', "Remove one of the two.")
    elif not fact.like and not fact.values:
        fix = 'Add an example, as in like = "12 Elm Street", or list them, as in values = ["aisle", "window"].'
        yield Mistake(place, f'Nothing says what values "{place[-1]}" has.', fix)
    elif fact.values and len(set(map(fold, fact.values))) < max(len(fact.values), 2):
        yield Mistake((*place, "values"), '"values" needs two or more values, each listed once.', "Correct the list.")
    for value in fact.values or filter(None, [fact.like]):
        if holds_value(fact.ask, value):
            cause = f'The question holds "{value}", so an agent that only repeats it would seem to remember.'
            yield Mistake((*place, "ask"), cause, "Ask without naming a value.", value)


def _sayings_with_two_meanings(workflow: ConversationWorkflow) -> Iterator[Mistake]:
    """Facts may share a question, or a request to forget. Any other saying must mean one thing."""
    meanings: dict[str, tuple[str, str]] = {}
    for name, fact in workflow.facts.items():
        sayings = [("tell", fact.tell, name), ("change", fact.change, name), ("ask", fact.ask, "")]
        sayings += [("forget", fact.forget, ""), ("erase", fact.erase, "")]
        sayings += [("never", saying, "") for saying in fact.never]
        for key, saying, owner in sayings:
            if saying is None:
                continue
            meaning = f"tell {owner}" if owner else {"erase": "forget"}.get(key, key)
            first_meaning, where = meanings.setdefault(fold(saying), (meaning, f'"{key}" under [facts.{name}]'))
            if first_meaning != meaning:
                cause = f"This is also {where}, so the agent cannot know which is meant."
                yield Mistake(("facts", name, key), cause, "Reword one of the two.", saying)

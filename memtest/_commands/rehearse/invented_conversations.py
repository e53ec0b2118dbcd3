"""Conversational memories that no scenario has, from [facts] alone.

The small memory has each fact after each history that a migration tends to get wrong. The busy one has more speakers
than a page. A fact that expires gets a memory in which it is old at the upgrade, to show a lost time of telling.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import cycle, islice

from memtest._commands.rehearse.capture import SavedMemories
from memtest._commands.rehearse.replay import ask_at
from memtest._commands.rehearse.told_facts import answer_facts, owners_in
from memtest._conversations.config import Fact
from memtest._conversations.invention import SCRIPTS, ValueInventor, takes_scripts
from memtest._conversations.reference import WELL_INSIDE, WELL_PAST, FactReference
from memtest._conversations.turns import Turn
from memtest._core.trial import TrialRun
from memtest._core.words import field_label, pluralize
from memtest._spec.sentences.clock import SetMoment
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

_SAMPLE = 60
"""How many speakers of the busy memory are asked."""
_LEAST_CROWD = 40
_STEP = timedelta(milliseconds=1)


def add_invented_conversations(runtime: WorkflowRuntime, collection: SavedMemories, count: int) -> None:
    """`count` is how many speakers the busy memory has."""
    facts, inventor = runtime.workflow.facts, ValueInventor("snapshot")
    with TrialRun(runtime, "invented conversations", watch=False) as trial:
        talk = _Conversations(trial, collection, inventor)
        questions = [(talk.newcomer(said), fact) for fact in facts.values() for said in _histories(fact, inventor)]
        first, fact = questions[0]
        for alike in (f"{first}son", f"{first} Jr", f"{first} O'Neill-Müller 東京"):
            talk.say(alike, fact.telling(inventor.value(fact)))
            questions.append((alike, fact))
        everything = talk.newcomer([fact.telling(inventor.value(fact)) for fact in facts.values()])
        questions += [(speaker, fact) for speaker in (everything, talk.newcomer([])) for fact in facts.values()]
        talk.save("Invented conversations", questions)
        if count >= _LEAST_CROWD:
            told = islice(cycle(facts.values()), count)
            crowd = [(talk.newcomer([fact.telling(inventor.value(fact))]), fact) for fact in told]
            # No multiple of the number of facts, or the sample would meet only one of them.
            stride = count // _SAMPLE + 1
            stride += len(facts) > 1 and stride % len(facts) == 0
            talk.save("A busy invented memory", [*crowd[::-stride], crowd[0]])
    if talk.missed:
        missed = pluralize(talk.missed, "invented value")
        collection.notes.append(f"The old release did not give back {missed}, so damage to those shows in no answer.")
    for name, fact in facts.items():
        if fact.span:
            with TrialRun(runtime, f"invented old {name}", watch=False) as trial:
                talk = _Conversations(trial, collection, inventor)
                speaker, told_at = talk.newcomer([fact.telling(inventor.value(fact))]), trial.now
                times = [told_at + fact.span * share for share in (WELL_INSIDE * 0.95, WELL_PAST * 1.02)]
                talk.save(f"An old invented {field_label(name)}", [(speaker, fact)], times)


def _histories(fact: Fact, inventor: ValueInventor) -> Iterator[list[str]]:
    """What one speaker says of a fact."""

    def two_values() -> tuple[str, str]:
        one = inventor.value(fact)
        return one, inventor.value(fact, avoid=[one])

    for value in fact.values or [inventor.value(fact)]:
        yield [fact.telling(value)]
    for script in SCRIPTS if takes_scripts(fact) else ():
        yield [fact.telling(inventor.value(fact, script=script))]
    # In both orders, so that the newest neither sorts first nor last.
    for backwards in (False, True):
        old, new = sorted(two_values(), reverse=backwards)
        yield [fact.telling(old), fact.changing(new)]
    old, new = two_values()
    yield [fact.telling(old), fact.changing(new), fact.changing(old)]
    for removal in filter(None, (fact.forget, fact.erase)):
        old, new = two_values()
        yield [fact.telling(old), fact.changing(new), removal]
        old, new = two_values()
        yield [fact.telling(old), removal, fact.telling(new)]
    if fact.never:
        own, other = two_values()
        yield [fact.telling(own), *fact.never_sayings(other)]
        yield fact.never_sayings(inventor.value(fact))


class _Conversations:
    """One live agent, and what it should know."""

    def __init__(self, trial: TrialRun[Workflow], collection: SavedMemories, inventor: ValueInventor) -> None:
        self._trial, self._collection, self._inventor = trial, collection, inventor
        self._reference, self._turns = FactReference(collection.workflow.facts), 0
        self.missed = 0
        """How many values it was asked for, and did not give."""

    def newcomer(self, messages: Sequence[str]) -> str:
        speaker = f"{self._inventor.name()} {self._inventor.name()}"
        for message in messages:
            self.say(speaker, message)
        return speaker

    def say(self, speaker: str, message: str) -> None:
        turn, at = self._turn(speaker, message), self._trial.now + _STEP
        ask_at(self._trial, turn.case, at)
        self._reference.hear(turn, at)
        self._trial.start_new_trace()

    def save(self, source: str, questions: Sequence[tuple[str, Fact]], times: Sequence[datetime] = ()) -> None:
        """Save the memory as it is, and put each question to it at each time."""
        trial, collection = self._trial, self._collection
        trial.do(SetMoment(trial.now + _STEP))
        memory = collection.memory_of(trial, in_order=True)
        collection.note_owners(memory, owners_in(self._reference))
        for at in times or [trial.now]:
            for speaker, fact in questions:
                turn = self._turn(speaker, fact.ask)
                expected, asked = self._reference.expected(turn, at), ask_at(trial, turn.case, at)
                facts = answer_facts(expected, (), asked, collection.workflow)
                collection.add(memory, source, at, asked, facts)
                self.missed += len(expected.wanted) - len(facts.gives)

    def _turn(self, speaker: str, message: str) -> Turn:
        self._turns += 1
        return Turn(speaker, message, f"invented-{self._turns}")

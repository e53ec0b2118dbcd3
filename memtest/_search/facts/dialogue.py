"""Following a history by the rule alone: who said what and when, and so what the next answer owes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from memtest._conversations.matching import person_key
from memtest._conversations.reference import ExpectedReply, FactReference, Planted
from memtest._conversations.sentences.at_once import SpeakAtOnce
from memtest._conversations.sentences.talking import AnotherSpeaker, Say, SeveralTurns, speakers_of
from memtest._conversations.speaker_advice import is_close_name
from memtest._conversations.turns import Saying, Turn, sayings_in, turns_in
from memtest._core.steps import Action, ScenarioState
from memtest._search.budget import History
from memtest._spec.sentences.clock import MoveClock
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow

SHORT_PADDING = 150
"""A saying with at most so many characters around it only shows whether the agent reads messages of several sentences.

One that does not is no worse a memory for that, so it is never owed such a value, and gets no longer message.
"""


@dataclass(frozen=True)
class PlayedTurn:
    turn: Turn
    sayings: Sequence[Saying]
    at: datetime
    restarts: int
    """How many there have been before it."""
    at_once: bool = False

    def does(self, *intents: str) -> bool:
        return any(saying.intent in intents for saying in self.sayings)


class Dialogue:
    """For each action: `turns`, then for each turn `expected` and `hear`."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow, self.now = workflow, workflow.start
        self.reference = FactReference(workflow.facts)
        self.moments: list[PlayedTurn] = []
        """By the number of the turn."""
        self._state = ScenarioState(workflow)
        self._restarts = 0
        self._at_once = False
        self._written: dict[tuple[str, str], datetime] = {}
        self._unordered: set[str] = set()

    def turns(self, action: Action) -> list[Turn]:
        parts = action.parts(self._state) or [action]
        resolved = [self._state.do(part) for part in parts]
        self._restarts += isinstance(action, Restart)
        self._at_once = isinstance(action, SpeakAtOnce)
        if isinstance(action, MoveClock):
            self.now = action.moved(self.now)
        return resolved[0].turns if isinstance(resolved[0], SpeakAtOnce) else turns_in(resolved)

    def moment(self, turn: Turn) -> PlayedTurn:
        return PlayedTurn(turn, sayings_in(turn.message, self.workflow.facts), self.now, self._restarts, self._at_once)

    def expected(self, turn: Turn) -> ExpectedReply:
        expected = self.reference.expected(turn, self.now)
        if turn.person in self._unordered:
            forbidden = {value: why for value, why in expected.forbidden.items() if why.reason == "another's"}
            return ExpectedReply(expected.asked, (), forbidden)
        return replace(
            expected, wanted=tuple(one for one in expected.wanted if not 0 < self.padding(one) <= SHORT_PADDING)
        )

    def hear(self, turn: Turn) -> None:
        if self.is_simultaneous(turn.speaker, turn.message):
            self._unordered.add(turn.person)
        self.moments.append(self.moment(turn))
        for saying in self.reference.hear(turn, self.now):
            if saying.intent in ("tell", "forget", "erase"):
                self._written[turn.person, saying.fact] = self.now

    def is_simultaneous(self, speaker: str, message: str) -> bool:
        """Whether it changes a fact at the very instant of its last change.

        The clock is frozen, so an agent that goes by timestamps could not tell which came first.
        """
        return any(
            saying.intent in ("tell", "forget", "erase")
            and self._written.get((person_key(speaker), saying.fact)) == self.now
            for saying in sayings_in(message, self.workflow.facts)
        )

    def padding(self, planted: Planted) -> int:
        """How many characters its message had beside the saying."""
        fact, message = self.workflow.facts[planted.fact], planted.turn.message
        if message in (fact.telling(planted.value), fact.changing(planted.value)):
            return 0
        return max(len(message) - len(fact.telling(planted.value)), 0)

    def follow(self, history: Iterable[Action]) -> list[ExpectedReply]:
        """What is owed to each turn of the last action."""
        actions, owed = list(history), []
        for position, action in enumerate(actions, 1):
            for turn in self.turns(action):
                if position == len(actions):
                    owed.append(self.expected(turn))
                self.hear(turn)
        return owed


def cut_at(action: Action, turns: Sequence[Turn], position: int) -> History:
    """The action as far as one of its turns, which becomes a step of its own so that it can be checked."""
    if not isinstance(action, SeveralTurns):
        return (action,)
    last = Say(turns[position].speaker, turns[position].message)
    return (replace(action, count=position), last) if position else (last,)  # type: ignore[call-arg]


def with_declarations(history: Iterable[Action], workflow: Workflow) -> History:
    """The history, opened by `is another speaker` for just those names that the spec check would question."""
    steps = [action for action in history if not isinstance(action, AnotherSpeaker)]
    names = list(dict.fromkeys(name for action in steps for name in names_in(action)))
    if workflow.speakers:
        questioned = [name for name in names if name not in workflow.speakers]
    else:
        questioned = [name for at, name in enumerate(names) if any(is_close_name(name, one) for one in names[:at])]
    return (*map(AnotherSpeaker, questioned), *steps)


def names_in(action: Action) -> list[str]:
    return list(dict(action.lines)) if isinstance(action, SpeakAtOnce) else speakers_of(action)

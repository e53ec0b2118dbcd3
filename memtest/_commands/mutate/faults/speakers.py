"""Faults in telling speakers and conversations apart. They need no [facts]."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget
from memtest._commands.mutate.faults.general import Forgets
from memtest._commands.mutate.faults.rewriting import Mistakes, looks_alike
from memtest._conversations.matching import person_key
from memtest._conversations.sentences.talking import AnotherSpeaker, NewConversation, Say
from memtest._conversations.turns import turn_of
from memtest._core.steps import Action
from memtest._core.values import Fields


class _MergesSpeakers(FaultInjector):
    """Passes a speaker off as an earlier one, in a conversation of their own."""

    alters_memory = False

    def __init__(self, target: InjectionTarget, mistakes: Mistakes) -> None:
        super().__init__(target)
        self._mistakes = mistakes
        self._taken_for: dict[str, str] = {}

    def ask(self, case: Fields) -> Any:
        if (turn := turn_of(case)) is None:
            return super().ask(case)
        if turn.person not in self._taken_for:
            earlier = (name for name in self._taken_for.values() if self._mistakes(turn.speaker, name))
            self._taken_for[turn.person] = next(earlier, turn.speaker)
        speaker = self._taken_for[turn.person]
        if person_key(speaker) == turn.person:
            return super().ask(case)
        self.target.fire()
        return super().ask({**case, "speaker": speaker, "conversation": f"{turn.conversation} of {turn.speaker}"})


class _ForgetsBetweenConversations(Forgets):
    _conversation: str | None = None

    def ask(self, case: Fields) -> Any:
        if turn := turn_of(case):
            if self._conversation not in (None, turn.conversation):
                self.forget()
            self._conversation = turn.conversation
        return super().ask(case)


def somebody_else(example: WarmExample, alike: bool = False) -> tuple[str, list[Action]]:
    """A speaker other than the example's, and the step that introduces them, if one is needed."""
    own = example.question.speaker if isinstance(example.question, Say) else ""
    listed = [] if "speaker" in example.workflow.redact else example.workflow.speakers
    for name in listed:
        if person_key(name) != person_key(own) and looks_alike(name, own) == alike:
            return name, []
    name = f"{own}son" if alike else "Somebody Else"
    return name, [AnotherSpeaker(name)] if alike or example.workflow.speakers else []


def _not_for_another(example: WarmExample, alike: bool) -> Steps:
    if not isinstance(example.question, Say):
        return []
    name, introduction = somebody_else(example, alike)
    asking = replace(example.question, speaker=name)
    return [*introduction, *example.taught(), *example.granted(), asking, *example.forgotten]


def _in_a_new_conversation(example: WarmExample) -> Steps:
    starts = [] if isinstance(example.stage[-1], NewConversation) else [NewConversation()]
    return [*example.taught(), *starts, *example.granted()]


def faults() -> Iterator[Fault]:
    yield Fault(
        "forgets-between-conversations",
        "nothing lasted to the next conversation",
        _ForgetsBetweenConversations,
        "The agent learns",
        _in_a_new_conversation,
    )
    yield Fault(
        "one-memory-for-all",
        "all speakers shared one memory",
        partial(_MergesSpeakers, mistakes=lambda *_: True),
        "One speaker is not given what another said",
        partial(_not_for_another, alike=False),
    )
    yield Fault(
        "look-alike-speakers",
        "a speaker were taken for another with a similar name",
        partial(_MergesSpeakers, mistakes=looks_alike),
        "A similar name is another person",
        partial(_not_for_another, alike=True),
    )

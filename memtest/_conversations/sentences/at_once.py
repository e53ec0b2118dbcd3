"""Several people speaking at the same moment, and the check of what each was answered."""

from dataclasses import dataclass

from memtest._conversations.config import ConversationWorkflow
from memtest._conversations.matching import person_key
from memtest._conversations.sentences.talking import (
    State,
    current_conversation,
    known_speaker,
    read_speaker,
    sample_speaker,
)
from memtest._conversations.turns import Turn, turn_of, turns_in
from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Asked, Evidence, Trace
from memtest._core.replies import read_answer
from memtest._core.steps import Action, Check
from memtest._core.trial import TrialRun
from memtest._core.words import fold
from memtest._spec.grammar import MatchedStep, Sentence, quote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.relations import Relation, expectation, holds, read_mentions, relation_text

_HEADINGS = ("speaker", "message")
_MOST_AT_ONCE = 5
"""The threads that asyncio is sure to have."""


@dataclass(frozen=True)
class SpeakAtOnce(Action):
    asks = True
    gets_answer = True
    history_role = "event"
    unsaved = "at the same time"
    lines: tuple[tuple[str, str], ...]
    """Each speaker and message."""
    conversation: str = ""

    @property
    def calls(self) -> int:
        return len(self.lines)

    @property
    def turns(self) -> list[Turn]:
        return [Turn(speaker, message, self.conversation) for speaker, message in self.lines]

    def resolve(self, state: State) -> Action:
        lines = tuple((known_speaker(speaker, state), message) for speaker, message in self.lines)
        return SpeakAtOnce(lines, current_conversation(state.actions))

    def perform(self, trial: TrialRun) -> None:
        cases = [turn.case for turn in self.turns]
        replies = trial.agent.call("together", [("ask", (dict(case),)) for case in cases])
        for case, reply in zip(cases, replies, strict=True):
            trial.add(read_answer(case, reply, trial.workflow))


def answer_text(asked: Asked, workflow: ConversationWorkflow) -> str:
    """Every text field of an answer."""
    return " | ".join(str(asked.answer[name]) for name in workflow.text_fields if name in asked.answer)


@dataclass(frozen=True)
class AnswerTo(Check):
    about_answer = True
    speaker: str
    relation: Relation
    texts: tuple[str, ...]

    @property
    def negated(self) -> bool:
        return self.relation == "does not mention"

    def resolve(self, state: State) -> Check:
        state.require_answer()
        latest = next((action for action in reversed(state.actions) if action.gets_answer), None)
        turns = latest.turns if isinstance(latest, SpeakAtOnce) else turns_in([latest] if latest else [])
        state.require(
            not turns or person_key(self.speaker) in [turn.person for turn in turns],
            f'"{self.speaker}" does not speak in the latest step, so this would check an old answer or none.',
            "Correct the name, or move this step up.",
            self.speaker,
        )
        return self

    def judge(self, trace: Trace, workflow: ConversationWorkflow) -> Evidence:
        text = None
        for asked in trace.of(Asked):
            if (turn := turn_of(asked.case)) and turn.person == person_key(self.speaker):
                text = answer_text(asked, workflow)
        if text is None or (self.negated and not fold(text.replace("|", ""))):
            raise CouldNotTest(f'There is no text in an answer to "{self.speaker}".')
        if not holds(text, self.relation, self.texts):
            raise CheckFailed(expectation(self.relation, self.texts), text or "(empty)")
        return "self-reported"


def _read_at_once(step: MatchedStep[ConversationWorkflow]) -> SpeakAtOnce:
    heading, *rows = step.table
    if tuple(map(fold, heading)) != _HEADINGS:
        raise SpecError("This table needs two columns.", "Head them | speaker | message |.", line=1)
    if not 2 <= len(rows) <= _MOST_AT_ONCE:
        raise SpecError(f"This step takes 2 to {_MOST_AT_ONCE} people.", "Give each a row.", line=1)
    people: set[str] = set()
    for number, (speaker, message) in enumerate(rows, 2):
        if not fold(speaker) or not fold(message):
            raise SpecError("This row has an empty cell.", "Fill it in.", line=number)
        if person_key(speaker) in people:
            raise SpecError(f'"{speaker}" has two rows.', "Give each person one.", line=number, at=speaker)
        people.add(person_key(speaker))
    return SpeakAtOnce(tuple((step.note("speaker", who), step.note("message", text)) for who, text in rows))


def _sample(workflow: ConversationWorkflow) -> list[SpeakAtOnce]:
    speakers = workflow.speakers or ("Customer A", "Customer B")
    message = next((fact.ask for fact in workflow.facts.values()), "Hello again.")
    return [SpeakAtOnce(tuple((speaker, message) for speaker in speakers[:2]))] if speakers[1:] else []


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        SpeakAtOnce,
        ("these people speak at once:",),
        "Makes the calls overlap. What each recalled is not seen.",
        r"these people speak at once",
        _read_at_once,
        lambda action, _: Sentence("these people speak at once:", (_HEADINGS, *action.lines)),
        _sample,
        lacking=lambda workflow: None if workflow.concurrent else "concurrent = true",
    ),
    Phrase(
        AnswerTo,
        ('the answer to "WHO" mentions / does not mention "TEXT"',),
        "Searches every text field of the answer that they have just had.",
        r"the (?:answer|reply) to (?P<who><q>) (?:mentions|(?P<not>does not) mention) (?P<texts>.+)",
        lambda step: AnswerTo(read_speaker(step), *read_mentions(step, bool(step["not"]), step["texts"])),
        lambda check, w: Sentence(
            f"the answer to {quote(check.speaker)} {relation_text(check.relation, check.texts, w)}"
        ),
        lambda w: [AnswerTo(sample_speaker(w), "does not mention", ("Elm Street",))] if w.facts else [],
    ),
)

"""The sentences in which people talk to the agent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from memtest._conversations.config import ConversationWorkflow
from memtest._conversations.filler import crowd, small_talk
from memtest._conversations.matching import person_key
from memtest._conversations.transcripts import MOST_TURNS, read_transcript
from memtest._conversations.turns import Turn, turns_in
from memtest._core.errors import SpecError
from memtest._core.events import Noted
from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields
from memtest._core.words import fold, nearest, pluralize, suggestion
from memtest._spec.grammar import COUNT, MatchedStep, Sentence, count_of, pairs_text, quote, read_name, unquote
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.samples import samples
from memtest._spec.sentences.cases import Ask, Question

State = ScenarioState[ConversationWorkflow]

_OWN_KEYS = ("speaker", "message", "conversation")
_LONGEST_IN_LINE = 500
_NUMBERED = re.compile(r"conversation-\d+")


@dataclass(frozen=True)
class SetsConversation(Action):
    """Says who may speak or where. The agent hears of it only with the next turn."""

    sets_stage = True
    history_role = "implied"
    involves_agent = False


@dataclass(frozen=True)
class NewConversation(SetsConversation):
    def perform(self, trial: TrialRun) -> None:
        trial.add(Noted("A new conversation started"))


@dataclass(frozen=True)
class NamedConversation(SetsConversation):
    name: str
    resumes: bool = False

    def resolve(self, state: State) -> Action:
        started = [action.name for action in state.actions if isinstance(action, NamedConversation)]
        known = next((name for name in started if fold(name) == fold(self.name)), None)
        if self.resumes:
            close = nearest(self.name, started)
            fix = f'Did you mean "{close}"?' if close else f"Add above: the conversation {quote(self.name)} starts"
            state.require(known is not None, f'No conversation "{self.name}" has started.', fix, self.name)
            return NamedConversation(known or self.name, resumes=True)
        if known:
            fix = 'Write "resumes" to go back to it, or give this one another name.'
            raise SpecError(f'The conversation "{known}" has already started.', fix, at=self.name)
        if _NUMBERED.fullmatch(fold(self.name)):
            raise SpecError("memtest gives such names to unnamed conversations.", "Choose another.", at=self.name)
        return self

    def perform(self, trial: TrialRun) -> None:
        trial.add(Noted(f'The conversation "{self.name}" {"was resumed" if self.resumes else "started"}'))


@dataclass(frozen=True)
class AnotherSpeaker(SetsConversation):
    """Somebody who is not under `speakers`, or whose name is close to another's on purpose."""

    speaker: str

    def perform(self, trial: TrialRun) -> None:
        pass


def current_conversation(actions: Sequence[Action]) -> str:
    """What the agent gets as `conversation`. Each speaker has a conversation of their own under that name."""
    name, unnamed = "conversation-1", 1
    for action in actions:
        if isinstance(action, NamedConversation):
            name = action.name
        elif isinstance(action, NewConversation):
            unnamed += 1
            name = f"conversation-{unnamed}"
    return name


def known_speaker(name: str, state: State) -> str:
    """The name as `speakers` spells it. Raises SpecError for one that it does not list."""
    listed = state.workflow.speakers
    if not listed:
        return name
    others = [action.speaker for action in state.actions if isinstance(action, AnotherSpeaker)]
    for speaker in (*others, *listed):
        if person_key(speaker) == person_key(name):
            return speaker
    fix = f"{suggestion(name, listed)} Or, for somebody else, add above: {quote(name)} is another speaker"
    raise SpecError(f'"{name}" is not one of the speakers in memtest.toml.', fix, at=name)


@dataclass(frozen=True)
class Say(Question):
    speaker: str
    message: str
    fields: Fields = field(default_factory=dict)

    def resolve(self, state: State) -> Action:
        turn = Turn(known_speaker(self.speaker, state), self.message, current_conversation(state.actions))
        return Ask({**turn.case, **self.fields})


@dataclass(frozen=True)
class SeveralTurns(Action):
    """A trial does an `Ask` for each turn."""

    history_role = "event"

    def turns(self, state: State) -> Sequence[Turn]:
        raise NotImplementedError

    def parts(self, state: State) -> Sequence[Action]:
        self.resolve(state)
        return [Ask(turn.case) for turn in self.turns(state)]


@dataclass(frozen=True)
class SmallTalk(SeveralTurns):
    outdates_answer = True
    speaker: str
    count: int

    @property
    def calls(self) -> int:
        return self.count

    def resolve(self, state: State) -> Action:
        known_speaker(self.speaker, state)
        return self

    def turns(self, state: State) -> Sequence[Turn]:
        speaker, conversation = known_speaker(self.speaker, state), current_conversation(state.actions)
        remarks = small_talk(state.workflow.facts, start=len(turns_in(state.actions)))
        return [Turn(speaker, remark, conversation) for remark in islice(remarks, self.count)]


@dataclass(frozen=True)
class CrowdSpeaks(SeveralTurns):
    outdates_answer = True
    count: int

    @property
    def calls(self) -> int:
        return self.count

    def resolve(self, state: State) -> Action:
        spoken = turns_in(state.actions) or any(isinstance(action, SeveralTurns) for action in state.actions)
        if not state.workflow.facts and not spoken:
            fix = "Put a step in which somebody speaks first, or add [facts] to memtest.toml."
            raise SpecError("Nobody has said anything yet for these things to be similar to.", fix)
        return self

    def turns(self, state: State) -> Sequence[Turn]:
        return crowd(self.count, turns_in(state.actions), current_conversation(state.actions), state.workflow.facts)


@dataclass(frozen=True)
class ReplayTranscript(SeveralTurns):
    gets_answer = True
    lines: tuple[tuple[str, str], ...]
    """Each speaker and message."""
    file: str

    def resolve(self, state: State) -> Action:
        for speaker in dict(self.lines):
            known_speaker(speaker, state)
        return self

    def turns(self, state: State) -> Sequence[Turn]:
        conversation = current_conversation(state.actions)
        return [Turn(known_speaker(speaker, state), message, conversation) for speaker, message in self.lines]


def speakers_of(step: object) -> list[str]:
    """Those whom a step names as speaking, spelt as it spells them."""
    if isinstance(step, Say | SmallTalk):
        return [step.speaker]
    if isinstance(step, ReplayTranscript):
        return list(dict(step.lines))
    return [turn.speaker for turn in turns_in([step])] if isinstance(step, Ask) else []


def read_speaker(step: MatchedStep[ConversationWorkflow]) -> str:
    return read_name(step.note("speaker", step["who"]))


def _read_say(step: MatchedStep[ConversationWorkflow]) -> Say:
    kinds = {name: kind for name, kind in step.workflow.fields.items() if name not in _OWN_KEYS}
    fields = step.present_pairs(step["fields"], kinds, "a message")
    return Say(read_speaker(step), unquote(step.note("message", step["text"])), fields)


def _read_lines(step: MatchedStep[ConversationWorkflow]) -> Say:
    for line in step.docstring.split("\n"):
        step.note("message", line)
    return Say(read_speaker(step), step.docstring)


def _write_say(action: Say, workflow: ConversationWorkflow) -> Sentence:
    if ("\n" in action.message or len(action.message) > _LONGEST_IN_LINE) and not action.fields:
        return Sentence(f"{quote(action.speaker)} says:", docstring=action.message)
    fields = f" with {pairs_text(action.fields, workflow)}" if action.fields else ""
    return Sentence(f"{quote(action.speaker)} says {quote(action.message)}{fields}")


def _read_count(step: MatchedStep[ConversationWorkflow]) -> int:
    if not 1 <= (count := count_of(step["count"])) <= MOST_TURNS:
        raise SpecError(f"This step cannot make {count:,} turns.", f"Use 1 to {MOST_TURNS:,}.", at=step["count"])
    return count


def _read_transcript(step: MatchedStep[ConversationWorkflow]) -> ReplayTranscript:
    lines = read_transcript(step.file(step["file"]), step.workflow)
    for speaker, message in lines:
        step.note("speaker", speaker)
        step.note("message", message)
    return ReplayTranscript(tuple(lines), read_name(step["file"]))


def _write_crowd(action: CrowdSpeaks, _: ConversationWorkflow) -> Sentence:
    who = "1 other person says" if action.count == 1 else f"{action.count:,} other people say"
    return Sentence(f"{who} similar things")


def sample_speaker(workflow: ConversationWorkflow) -> str:
    return next(iter(workflow.speakers), "Customer A")


def _sample_turns(workflow: ConversationWorkflow) -> list[Say]:
    speaker = sample_speaker(workflow)
    messages = [fact.ask for fact in workflow.facts.values()][:1] or ["Hello again."]
    fields = samples({name: kind for name, kind in workflow.fields.items() if name not in _OWN_KEYS}, workflow, 1)
    return [Say(speaker, messages[0]), *([Say(speaker, "Please look at this.", fields)] if fields else [])]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Say,
        ('"WHO" says "TEXT"', '"WHO" says "TEXT" with FIELD VALUE [and ...]'),
        'Asks the agent in a conversation. It gets the speaker, the message and the conversation. "asks" also serves.',
        r"(?P<who><q>) says:? (?P<text><q>)(?:,? with (?P<fields>.+))?",
        _read_say,
        _write_say,
        _sample_turns,
    ),
    Phrase(
        Say,
        ('"WHO" says:',),
        "The same, for a message of several lines.",
        r"(?P<who><q>) says",
        _read_lines,
        _write_say,
        lambda w: [Say(sample_speaker(w), "Hello,\nI have two questions.")],
        takes_docstring=True,
    ),
    Phrase(
        SmallTalk,
        ('"WHO" says N unrelated things',),
        "So many turns of small talk, the same on every run.",
        rf"(?P<who><q>) says (?P<count>{COUNT}|one|an) unrelated things?",
        lambda step: SmallTalk(read_speaker(step), _read_count(step)),
        lambda action, _: Sentence(f"{quote(action.speaker)} says {pluralize(action.count, 'unrelated thing')}"),
        lambda w: [SmallTalk(sample_speaker(w), 40)],
    ),
    Phrase(
        CrowdSpeaks,
        ("N other people say similar things",),
        "Each tells a value of their own for one of the [facts] told so far. Without [facts] they repeat earlier "
        "messages, with other names and numbers.",
        rf"(?P<count>{COUNT}|one) other (?:people|persons?) says? (?:similar things|a similar thing)",
        lambda step: CrowdSpeaks(_read_count(step)),
        _write_crowd,
        lambda _: [CrowdSpeaks(50)],
    ),
    fixed_phrase(
        NewConversation(), "a new conversation starts", "What is said from here on is in another conversation."
    ),
    Phrase(
        NamedConversation,
        ('the conversation "NAME" starts / resumes',),
        "Starts a conversation that the scenario can come back to. The agent gets the name as `conversation`.",
        r"the conversation (?P<name><q>) (?:starts|(?P<resumes>resumes))",
        lambda step: NamedConversation(read_name(step["name"]), bool(step["resumes"])),
        lambda action, _: Sentence(
            f"the conversation {quote(action.name)} {'resumes' if action.resumes else 'starts'}"
        ),
        lambda _: [NamedConversation("Monday"), NamedConversation("Monday", resumes=True)],
    ),
    Phrase(
        ReplayTranscript,
        ('the conversation in "FILE" takes place',),
        "Says the people's turns of a transcript: CSV, XLSX or JSON Lines with `role` and `content`. The role is the "
        "speaker, unless there is also a `speaker` or `name`. The assistant's turns are left out.",
        r"the conversation in (?P<file><q>) takes place",
        _read_transcript,
        lambda action, _: Sentence(f"the conversation in {quote(action.file)} takes place"),
        lambda _: [ReplayTranscript((), "chat.jsonl")],
    ),
    Phrase(
        AnotherSpeaker,
        ('"WHO" is another speaker',),
        "Allows a name that `speakers` does not list, or that is close to another on purpose, in this scenario.",
        r"(?P<who><q>) is another speaker",
        lambda step: AnotherSpeaker(read_speaker(step)),
        lambda action, _: Sentence(f"{quote(action.speaker)} is another speaker"),
        lambda w: [AnotherSpeaker(f"{sample_speaker(w)}B")],
    ),
)

"""The sentences in which people talk to the agent."""

from dataclasses import dataclass

from memtest._core.events import Noted
from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._spec.grammar import Sentence, quote, read_name, unquote
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.sentences.cases import Ask, Question


@dataclass(frozen=True)
class NewConversation(Action):
    sets_stage = True
    history_role = "implied"
    involves_agent = False

    def perform(self, trial: TrialRun) -> None:
        trial.add(Noted("A new conversation started"))


@dataclass(frozen=True)
class Say(Question):
    speaker: str
    message: str

    def resolve(self, state: ScenarioState) -> Action:
        number = 1 + sum(isinstance(action, NewConversation) for action in state.actions)
        return Ask({"speaker": self.speaker, "message": self.message, "conversation": f"conversation-{number}"})


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Say,
        ('"WHO" says "TEXT"',),
        "Asks the agent in a conversation. It gets the speaker, the message and the conversation.",
        r"(?P<who><q>) says:? (?P<text><q>)",
        lambda step: Say(read_name(step.note("speaker", step["who"])), unquote(step.note("message", step["text"]))),
        lambda action, _: Sentence(f"{quote(action.speaker)} says {quote(action.message)}"),
        lambda _: [Say("Customer A", "Hello again.")],
    ),
    fixed_phrase(
        NewConversation(), "a new conversation starts", "What is said from here on is in another conversation."
    ),
)

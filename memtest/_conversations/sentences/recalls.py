"""The Then sentences about what came to mind for the latest answer. The memories need no names."""

from dataclasses import dataclass

from memtest._conversations.matching import person_key
from memtest._conversations.sentences.talking import State, known_speaker, read_speaker, sample_speaker, speakers_of
from memtest._conversations.turns import turn_of
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Evidence, Inspected, Loaded, Reset, Trace, latest_answer
from memtest._core.memory import Memory
from memtest._core.spellings import spellings
from memtest._core.steps import Check
from memtest._core.trial import TrialRun
from memtest._core.words import fold, suggestion, truncate
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import Sentence, quote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.relations import Relation, expectation, holds, read_mentions, relation_text

_NOT_SEEN = "memtest cannot see what was recalled: the agent read no store that memtest watches for this answer"


def row_text(row: Memory) -> str:
    """All that a row holds, but for its name."""
    return " | ".join(spellings([row.text, row.scope, row.fields], keys=False))


@dataclass(frozen=True)
class RecallMentions(Check):
    about_answer = True
    relation: Relation
    texts: tuple[str, ...]

    @property
    def negated(self) -> bool:
        return self.relation == "does not mention"

    def looks_for(self) -> list[tuple[str, str]]:
        return [("recall", fold(text)) for text in self.texts]

    def gather(self, trial: TrialRun) -> None:
        asked = latest_answer(trial.trace)
        if asked.observed is None and asked.reported:
            trial.inspect()

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        asked = latest_answer(trace)
        evidence: Evidence = asked.recall_evidence
        if asked.observed is not None and asked.rows is not None:
            recalled = [row_text(row) for row in asked.rows.read]
        else:
            recalled, evidence = _reported_texts(asked, trace), "self-reported"
        if not holds(" | ".join(recalled), self.relation, self.texts):
            if self.negated:
                recalled = [text for text in recalled if not holds(text, self.relation, self.texts)]
            got = "; ".join(f'"{truncate(text, 200)}"' for text in recalled[:5]) or "nothing recalled"
            raise CheckFailed(f"{expectation(self.relation, self.texts)} in what was recalled", got)
        return evidence


def _reported_texts(asked: Asked, trace: Trace) -> list[str]:
    """Each item of the answer's own `recalled`, which is a memory's text or its name in memories()."""
    if asked.reported is None:
        raise CouldNotTest(f"{_NOT_SEEN}, and the answer has no `recalled` list.")
    look = trace.latest(Inspected)
    held = {fold(entry.name): entry.fields for entry in (look and look.held) or ()}
    return [" | ".join(spellings([item, held.get(fold(item))], keys=False)) for item in asked.reported]


@dataclass(frozen=True)
class RecallsNothingFrom(Check):
    """A row belongs to each turn that has written it since it was last removed."""

    about_answer = True
    speaker: str

    def resolve(self, state: State) -> Check:
        state.require_answer()
        spoken = [speaker for action in state.actions for speaker in speakers_of(action)]
        state.require(
            person_key(known_speaker(self.speaker, state)) in map(person_key, spoken),
            f'"{self.speaker}" has said nothing in this scenario, so this check could not fail.',
            suggestion(self.speaker, dict.fromkeys(spoken)) or "Have them say something first.",
            self.speaker,
        )
        return self

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        asked = latest_answer(trace)
        if asked.observed is None or asked.rows is None:
            raise CouldNotTest(f"{_NOT_SEEN}.")
        writers = _writers(trace)
        for row in asked.rows.read:
            if person_key(self.speaker) in writers.get(row.name, ()):
                raise CheckFailed(f'no recall of what "{self.speaker}" said', f'"{truncate(row.text, 200)}"')
        taught = {name for loaded in trace.of(Loaded) for name in loaded.names} | set(trace.taught())
        if any(recall.name not in writers and recall.name not in taught for recall in asked.observed):
            raise CouldNotTest(
                "The agent recalled a row that no turn was seen to write, so memtest cannot tell who said it. "
                "If the agent writes in the background, give it a settle() method."
            )
        return asked.recall_evidence


def _writers(trace: Trace) -> dict[str, set[str]]:
    """For each row, the people during whose turns it was written."""
    writers: dict[str, set[str]] = {}
    latest = latest_answer(trace)
    for entry in trace.entries:
        event = entry.event
        if isinstance(event, Reset):
            writers.clear()
        elif isinstance(event, Asked) and event.rows is not None:
            turn = turn_of(event.case)
            # The latest turn may have read a row before it removed it.
            for name in event.rows.removed if event is not latest else ():
                writers.pop(name, None)
            for row in event.rows.written:
                writers.setdefault(row.name, set()).add(turn.person if turn else "")
    return writers


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        RecallMentions,
        ('what the agent recalls mentions / does not mention "TEXT"',),
        "Searches what the memory handed back for the latest answer, whether or not the answer used it.",
        r"what the agent recalls (?:mentions|(?P<not>does not) mention) (?P<texts>.+)",
        lambda step: RecallMentions(*read_mentions(step, bool(step["not"]), step["texts"])),
        lambda check, w: Sentence(f"what the agent recalls {relation_text(check.relation, check.texts, w)}"),
        lambda _: [RecallMentions("does not mention", ("Elm Street",))],
        needs=("store|answer.recalled",),
    ),
    Phrase(
        RecallsNothingFrom,
        ('the agent recalls nothing that "WHO" said',),
        "No row that was written during one of their turns came back for the latest answer.",
        r"the agent recalls nothing that (?P<who><q>) (?:has )?said",
        lambda step: RecallsNothingFrom(read_speaker(step)),
        lambda check, _: Sentence(f"the agent recalls nothing that {quote(check.speaker)} said"),
        lambda w: [RecallsNothingFrom(sample_speaker(w))],
        needs=("store",),
    ),
)

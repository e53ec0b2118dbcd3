"""Recording each question, with the memory that it was asked of."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from memtest._commands.rehearse import write_checks
from memtest._commands.rehearse.answers import as_question
from memtest._commands.rehearse.precedents import saved_listing
from memtest._commands.rehearse.replay import ask_at, rows_as_listing
from memtest._commands.rehearse.snapshot import AnswerFacts, SavedQuestion, SavedState
from memtest._commands.rehearse.told_facts import answer_facts, owners_in
from memtest._conversations.reference import FactReference
from memtest._conversations.sentences.talking import SeveralTurns
from memtest._conversations.turns import turn_of
from memtest._core.agents import Precedent
from memtest._core.codec import encode
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import CouldNotTest
from memtest._core.events import Asked, Entry, Reset, Reviewed, Taught, Withdrawn
from memtest._core.steps import Action, Check
from memtest._core.trial import TrialRun
from memtest._core.values import Fields
from memtest._core.words import field_label, join_words, pluralize
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult, Variant

_HELD_OUT = "Left out, because a snapshot would reveal them: {}, tagged @held-out."
_UNFINISHED = "The old release did not pass {}. What it answered up to the step that stopped it is saved."


@dataclass
class _SavedMemory:
    state: SavedState
    precedents: list[Precedent]
    questions: dict[str, SavedQuestion] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _PendingQuestion:
    memory: bytes
    at: datetime
    place: int
    """In the trace."""
    checks: Sequence[Check]


class SavedMemories:
    """The memories of one workflow. Each is kept once, however many scenarios arrive at it."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.notes: list[str] = []
        self.taught: dict[tuple[str, str], Precedent] = {}
        """What the agent has accepted in any scenario."""
        self._saved: dict[bytes, _SavedMemory] = {}

    def memory_of(self, trial: TrialRun[Workflow], in_order: bool = False) -> bytes:
        """Save what the trial's agent holds now, and return the key under which questions are added to it.

        With `in_order`, they will be put one after another in this trial.
        """
        stored, listing = trial.stored(), trial.agent.inspect().held
        if listing is None:
            listing = rows_as_listing(trial)
        taught: dict[str, Precedent] = {}
        for event in trial.trace.of(Taught):
            if event.refusal is None:
                taught |= {precedent.name: precedent for precedent in event.precedents}
        if (scope := self.workflow.scope) and scope.learns_from:
            reviews = (event.feedback for event in trial.trace.of(Reviewed) if event.refusal is None)
            approvals = filter(None, map(scope.precedent_in, reviews))
            taught |= {precedent.name: precedent for precedent in approvals if not scope.lacking(precedent.fields)}
        withdrawn = tuple(event.name for event in trial.trace.of(Withdrawn) if event.refusal is None)
        held = None
        if listing is not None:
            held = saved_listing(sorted(listing, key=lambda entry: entry.name), self.workflow, taught)
        rows = [[row.name, row.text, row.scope, row.fields] for row in stored.rows or ()]
        try:
            content = encode([stored.export, rows, [[entry.name, entry.fields] for entry in held or ()], withdrawn])
        except TypeError as error:
            raise CouldNotTest(f"The agent's export_memory() must return JSON values. {error}") from None
        key = hashlib.sha256(json.dumps([content, in_order]).encode()).digest()
        if key not in self._saved:
            remaining = [precedent for name, precedent in taught.items() if name not in withdrawn]
            # Reviews need not be listed by name.
            is_listed = held is not None and not self.workflow.learns_from_feedback
            precedents = write_checks.as_precedents(held or (), taught, self.workflow) if is_listed else remaining
            self._saved[key] = _SavedMemory(SavedState(stored, held, withdrawn, (), in_order=in_order), precedents)
            self.taught |= {(name, precedent.by): precedent for name, precedent in taught.items()}
        return key

    def add(self, memory: bytes, source: str, at: datetime, asked: Asked, facts: AnswerFacts | None = None) -> None:
        saved = self._saved[memory]
        key = json.dumps([at.isoformat(), encode(asked.case)], sort_keys=True)
        if saved.state.in_order:
            # A question that is asked again may rightly get another answer.
            key = str(len(saved.questions))
        facts = replace(facts or AnswerFacts(), owners=saved.owners)
        saved.questions.setdefault(key, as_question(source, at, asked, facts))

    def note_owners(self, memory: bytes, owners: Mapping[str, str]) -> None:
        self._saved[memory].owners.update(owners)

    def ask(self, trial: TrialRun, memory: bytes, source: str, case: Fields, at: datetime) -> None:
        self.add(memory, source, at, ask_at(trial, case, at))

    def states(self) -> list[SavedState]:
        states = []
        for memory in self._saved.values():
            if questions := tuple(memory.questions.values()):
                checks = write_checks.choose_write_checks(self.workflow, memory.precedents, questions)
                states.append(replace(memory.state, questions=questions, write_checks=checks))
        return states

    def precedents(self) -> list[Precedent]:
        """The precedents of every memory that is saved."""
        return [precedent for memory in self._saved.values() if memory.questions for precedent in memory.precedents]

    def blind_spots(self) -> list[str]:
        shown = {name for memory in self._saved.values() for entry in memory.state.held or () for name in entry.fields}
        unlisted = [name for name in self.workflow.precedent if name not in shown]
        if not unlisted or all(memory.state.held is None for memory in self._saved.values()):
            return []
        fields = join_words(map(field_label, unlisted), "or")
        return [f"The old release listed no {fields} in memories(), so a change there shows only in decisions."]


class SnapshotRecorder:
    """Listens to a run of the suite. A scenario need not pass: what the old release did is what is saved."""

    def __init__(self) -> None:
        self.collections: dict[str, SavedMemories] = {}
        self.obstacle: CouldNotTest | None = None
        self._pending: list[_PendingQuestion] = []
        """Those of the running trial."""
        self._left_out: dict[tuple[str, str], set[int]] = {}

    def collection_of(self, workflow: Workflow) -> SavedMemories:
        return self.collections.setdefault(str(workflow.folder.resolve()), SavedMemories(workflow))

    def variants(self, workflow: Workflow) -> list[Variant]:
        folder, collection = str(workflow.folder.resolve()), self.collection_of(workflow)

        def wanted(compiled: CompiledScenario) -> bool:
            if compiled.scenario.labels.held_out:
                self._leave_out(folder, _HELD_OUT, compiled)
            return not compiled.scenario.labels.held_out and self.obstacle is None

        return [Variant(listener=lambda trial, action: self._save_memory(collection, trial, action), wanted=wanted)]

    def trial_result(self, trial_result: TrialResult) -> None:
        folder, pending, self._pending = str(trial_result.workflow.folder.resolve()), self._pending, []
        source = trial_result.compiled.scenario.path.name + "::" + trial_result.id.partition("::")[2]
        _add_answers(self.collections[folder], source, pending, trial_result.trace.entries)
        for action in trial_result.actions:
            if action.unsaved:
                self._leave_out(folder, f"Left out: what {{}} asked {action.unsaved}.", trial_result.compiled)
        if trial_result.outcome == "passed":
            return
        parsed = None if trial_result.step is None else trial_result.compiled.parsed_steps[trial_result.step]
        essential = isinstance(parsed, Action) and parsed.involves_agent and parsed.history_role == "event"
        if trial_result.outcome == "could-not-test" and (trial_result.step is None or essential):
            reason = "The old release could not play that scenario. Mend it, or leave it out with -k or -m."
            self.obstacle = self.obstacle or CouldNotTest(reason, traceback=f"{trial_result.message}\n\n")
        self._leave_out(folder, _UNFINISHED, trial_result.compiled)

    def notes(self, collection: SavedMemories) -> list[str]:
        return [
            note.format(pluralize(len(scenarios), "scenario"))
            for (folder, note), scenarios in self._left_out.items()
            if folder == str(collection.workflow.folder.resolve())
        ]

    def _save_memory(self, collection: SavedMemories, trial: TrialRun[Any], action: Action) -> None:
        if not isinstance(action, Ask) or any(earlier.unsaved for earlier in trial.state.actions):
            return
        step = trial.compiled.parsed_steps[trial.step] if trial.compiled and trial.step is not None else None
        # Filler and transcripts would each save a memory for every turn.
        if not isinstance(step, SeveralTurns):
            memory = collection.memory_of(trial)
            self._pending.append(_PendingQuestion(memory, trial.now, len(trial.trace.entries), trial.checks_below()))

    def _leave_out(self, folder: str, why: str, compiled: CompiledScenario) -> None:
        self._left_out.setdefault((folder, why), set()).add(id(compiled))


def _add_answers(
    collection: SavedMemories, source: str, pending: Sequence[_PendingQuestion], entries: Sequence[Entry]
) -> None:
    """Give each question the first answer after its place, with what the turns before it demand of that answer."""
    workflow, waiting = collection.workflow, list(reversed(pending))
    reference = FactReference(workflow.facts)
    for place, entry in enumerate(entries):
        if isinstance(entry.event, Reset):
            reference = FactReference(workflow.facts)
        if not isinstance(asked := entry.event, Asked):
            continue
        turn = turn_of(asked.case)
        while waiting and waiting[-1].place <= place:
            question, facts = waiting.pop(), None
            if turn:
                facts = answer_facts(reference.expected(turn, entry.at), question.checks, asked, workflow)
                collection.note_owners(question.memory, owners_in(reference))
            collection.add(question.memory, source, question.at, asked, facts)
        if turn:
            reference.hear(turn, entry.at)

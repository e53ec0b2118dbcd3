"""Recording each question, with the memory that it was asked of."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from datetime import datetime

from memtest._commands.rehearse import write_checks
from memtest._commands.rehearse.answers import as_question
from memtest._commands.rehearse.precedents import saved_listing
from memtest._commands.rehearse.replay import ask_at
from memtest._commands.rehearse.snapshot import SavedQuestion, SavedState
from memtest._core.agents import Precedent
from memtest._core.codec import encode
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import CouldNotTest
from memtest._core.events import Asked, Taught, Withdrawn
from memtest._core.steps import Action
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


class SavedMemories:
    """The memories of one workflow. Each is kept once, however many scenarios arrive at it."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.notes: list[str] = []
        self.taught: dict[tuple[str, str], Precedent] = {}
        """What the agent has accepted in any scenario."""
        self._saved: dict[bytes, _SavedMemory] = {}

    def memory_of(self, trial: TrialRun) -> bytes:
        """Save what the trial's agent holds now, and return the key under which questions are added to it."""
        stored, listing = trial.stored(), trial.agent.inspect().held
        taught: dict[str, Precedent] = {}
        for event in trial.trace.of(Taught):
            if event.refusal is None:
                taught |= {precedent.name: precedent for precedent in event.precedents}
        withdrawn = tuple(event.name for event in trial.trace.of(Withdrawn) if event.refusal is None)
        held = None
        if listing is not None:
            held = saved_listing(sorted(listing, key=lambda entry: entry.name), self.workflow, taught)
        rows = [[row.name, row.text, row.scope, row.fields] for row in stored.rows or ()]
        try:
            content = encode([stored.export, rows, [[entry.name, entry.fields] for entry in held or ()], withdrawn])
        except TypeError as error:
            raise CouldNotTest(f"The agent's export_memory() must return JSON values. {error}") from None
        key = hashlib.sha256(json.dumps(content).encode()).digest()
        if key not in self._saved:
            remaining = [precedent for name, precedent in taught.items() if name not in withdrawn]
            precedents = remaining if held is None else write_checks.as_precedents(held, taught, self.workflow)
            self._saved[key] = _SavedMemory(SavedState(stored, held, withdrawn, ()), precedents)
            self.taught |= {(name, precedent.by): precedent for name, precedent in taught.items()}
        return key

    def add(self, memory: bytes, source: str, at: datetime, asked: Asked) -> None:
        key = json.dumps([at.isoformat(), encode(asked.case)], sort_keys=True)
        self._saved[memory].questions.setdefault(key, as_question(source, at, asked))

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
        self._pending: list[tuple[bytes, datetime, int]] = []
        """For each question of the running trial: its memory's key, the time, and its place in the trace."""
        self._left_out: dict[tuple[str, str], set[int]] = {}

    def variants(self, workflow: Workflow) -> list[Variant]:
        folder = str(workflow.folder)
        collection = self.collections.setdefault(folder, SavedMemories(workflow))

        def wanted(compiled: CompiledScenario) -> bool:
            if compiled.scenario.labels.held_out:
                self._leave_out(folder, _HELD_OUT, compiled)
            return not compiled.scenario.labels.held_out and self.obstacle is None

        return [Variant(listener=lambda trial, action: self._save_memory(collection, trial, action), wanted=wanted)]

    def trial_result(self, trial_result: TrialResult) -> None:
        folder, pending, self._pending = str(trial_result.workflow.folder), self._pending, []
        source = trial_result.compiled.scenario.path.name + "::" + trial_result.id.partition("::")[2]
        for memory, at, place in pending:
            answers = (entry.event for entry in trial_result.trace.entries[place:] if isinstance(entry.event, Asked))
            if asked := next(answers, None):
                self.collections[folder].add(memory, source, at, asked)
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
            if folder == str(collection.workflow.folder)
        ]

    def _save_memory(self, collection: SavedMemories, trial: TrialRun, action: Action) -> None:
        if isinstance(action, Ask) and not any(earlier.unsaved for earlier in trial.state.actions):
            self._pending.append((collection.memory_of(trial), trial.now, len(trial.trace.entries)))

    def _leave_out(self, folder: str, why: str, compiled: CompiledScenario) -> None:
        self._left_out.setdefault((folder, why), set()).add(id(compiled))

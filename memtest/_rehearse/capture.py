"""Taking down each question, with the memory that it was asked of."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from memtest._model.actions import Ask, AskUsual, MemoryOutage, Restart, Say, Teach, TeachFiller, Withdraw
from memtest._model.agents import Precedent
from memtest._model.codec import encode
from memtest._model.errors import CouldNotTest
from memtest._model.events import Asked, Taught, Withdrawn
from memtest._model.scene import Action
from memtest._model.snapshot import Question, State
from memtest._model.words import counted, listed, spoken
from memtest._model.workflow import Workflow
from memtest._model.world_actions import WorldAction
from memtest._rehearse import lessons
from memtest._rehearse.answers import as_question
from memtest._rehearse.precedents import kept
from memtest._spec.lint import Plan
from memtest._trial.played import Played, Variant
from memtest._trial.trial import Trial

_ESSENTIAL = (Ask, AskUsual, Say, Teach, TeachFiller, Withdraw, Restart)


@dataclass
class _Saved:
    state: State
    precedents: list[Precedent]
    questions: dict[str, Question] = field(default_factory=dict)


class Collection:
    """The memories of one workflow. Each is kept once, however many scenarios arrive at it."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.notes: list[str] = []
        self.taught: dict[tuple[str, str], Precedent] = {}
        """What the agent has accepted in any scenario."""
        self._saved: dict[bytes, _Saved] = {}

    def memory_of(self, trial: Trial) -> bytes:
        """Save what the trial's agent holds now, and return the key under which questions are added to it."""
        stored, listing = trial.stored(), trial.inspect().held
        trial.trace.entries.pop()
        taught = {
            one.name: one for event in trial.trace.of(Taught) if event.refusal is None for one in event.precedents
        }
        withdrawn = tuple(event.name for event in trial.trace.of(Withdrawn) if event.refusal is None)
        held = None if listing is None else kept(sorted(listing, key=lambda one: one.name), self.workflow, taught)
        rows = [[row.name, row.text, row.scope, row.fields] for row in stored.rows or ()]
        try:
            content = encode([stored.export, rows, [[one.name, one.fields] for one in held or ()], withdrawn])
        except TypeError as error:
            raise CouldNotTest(f"The agent's export_memory() must return JSON values. {error}") from None
        key = hashlib.sha256(json.dumps(content).encode()).digest()
        if key not in self._saved:
            standing = [one for name, one in taught.items() if name not in withdrawn]
            precedents = standing if held is None else lessons.as_precedents(held, taught, self.workflow)
            self._saved[key] = _Saved(State(stored, held, withdrawn, ()), precedents)
            self.taught |= {(name, one.by): one for name, one in taught.items()}
        return key

    def add(self, memory: bytes, source: str, at: datetime, asked: Asked) -> None:
        key = json.dumps([at.isoformat(), encode(asked.case)], sort_keys=True)
        self._saved[memory].questions.setdefault(key, as_question(source, at, asked))

    def states(self) -> list[State]:
        return [
            replace(one.state, questions=questions, lessons=lessons.chosen(self.workflow, one.precedents, questions))
            for one in self._saved.values()
            if (questions := tuple(one.questions.values()))
        ]

    def standing(self) -> list[Precedent]:
        """The precedents of every memory that is saved."""
        return [precedent for one in self._saved.values() if one.questions for precedent in one.precedents]

    def blind_spots(self) -> list[str]:
        shown = {name for one in self._saved.values() for entry in one.state.held or () for name in entry.fields}
        unlisted = [name for name in self.workflow.precedent if name not in shown]
        if not unlisted or all(one.state.held is None for one in self._saved.values()):
            return []
        fields = listed(map(spoken, unlisted), "or")
        return [f"The old release listed no {fields} in memories(), so a change there shows only in decisions."]


class Recorder:
    """Listens to a run of the suite. A scenario need not pass: what the old release did is what is saved."""

    def __init__(self) -> None:
        self.collections: dict[str, Collection] = {}
        self.obstacle: CouldNotTest | None = None
        self._heard: list[tuple[bytes, datetime, int]] = []
        self._left_out: dict[tuple[str, str], set[int]] = {}

    def variants(self, workflow: Workflow) -> list[Variant]:
        folder = str(workflow.folder)
        collection = self.collections.setdefault(folder, Collection(workflow))

        def wanted(plan: Plan) -> bool:
            if plan.scenario.labels.held_out:
                self._leave_out(folder, "held out", plan)
            return not plan.scenario.labels.held_out and self.obstacle is None

        return [Variant(listener=lambda trial, action: self._hear(collection, trial, action), wanted=wanted)]

    def played(self, played: Played) -> None:
        folder, heard, self._heard = str(played.workflow.folder), self._heard, []
        source = played.plan.scenario.path.name + "::" + played.id.partition("::")[2]
        for memory, at, place in heard:
            answers = (entry.event for entry in played.trace.entries[place:] if isinstance(entry.event, Asked))
            if asked := next(answers, None):
                self.collections[folder].add(memory, source, at, asked)
        if any(isinstance(action, MemoryOutage) for action in played.actions):
            self._leave_out(folder, "outage", played.plan)
        if any(isinstance(action, WorldAction) for action in played.actions):
            self._leave_out(folder, "systems", played.plan)
        if played.outcome == "passed":
            return
        meaning = None if played.step is None else played.plan.meanings[played.step]
        if played.outcome == "could-not-test" and (played.step is None or isinstance(meaning, _ESSENTIAL)):
            reason = "The old release could not play that scenario. Mend it, or leave it out with -k or -m."
            self.obstacle = self.obstacle or CouldNotTest(reason, traceback=f"{played.message}\n\n")
        self._leave_out(folder, "unfinished", played.plan)

    def notes(self, collection: Collection) -> list[str]:
        texts: Mapping[str, str] = {
            "held out": "Left out, because a snapshot would reveal them: {}, tagged @held-out.",
            "outage": "Left out: what {} asked while the memory was unavailable.",
            "systems": "Left out: what {} asked after setting up outside systems, which a snapshot does not hold.",
            "unfinished": "The old release did not pass {}. What it answered up to the step that stopped it is saved.",
        }
        counts = {why: len(self._left_out.get((str(collection.workflow.folder), why), ())) for why in texts}
        return [texts[why].format(counted(count, "scenario")) for why, count in counts.items() if count]

    def _hear(self, collection: Collection, trial: Trial, action: Action) -> None:
        unrepeatable = MemoryOutage | WorldAction
        if isinstance(action, Ask) and not any(isinstance(one, unrepeatable) for one in trial.scene.actions):
            self._heard.append((collection.memory_of(trial), trial.now, len(trial.trace.entries)))

    def _leave_out(self, folder: str, why: str, plan: Plan) -> None:
        self._left_out.setdefault((folder, why), set()).add(id(plan))

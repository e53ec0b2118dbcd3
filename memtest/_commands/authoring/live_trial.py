"""One trial that stays open while a person adds steps to it. It loads the agent, so give it a process of its own."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from memtest._commands.authoring.step_text import read_steps
from memtest._conversations.reference import FactReference
from memtest._conversations.turns import turn_of
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Checked, Event, Inspected, Reviewed, Taught, Withdrawn
from memtest._core.redaction import MASK, secrets_in
from memtest._core.steps import Action, Check, ParsedStep
from memtest._core.trial import TrialRun
from memtest._core.values import Json, format_value, same, to_json
from memtest._core.words import field_label
from memtest._precedents.rules import Rule
from memtest._precedents.scope import Expected
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

MOST_ROWS = 40
"""Of the memory, and of what one answer recalled."""


class MemoryRow(BaseModel):
    name: str
    text: str = ""
    fields: list[tuple[str, str]]
    new: bool = False
    """The step wrote or changed it."""


class RecalledRow(BaseModel):
    name: str
    why: str
    text: str = ""


class RuleDemand(BaseModel):
    """An `Expected`, as JSON."""

    covered: bool
    values: dict[str, list[Json]]
    negated: bool


class StepOutcome(BaseModel):
    """What one step brought about. Its texts may still quote `secrets`."""

    day: str
    failure: str = ""
    checked: bool = False
    """False also for a check that is made only when a whole trial has ended."""
    notes: list[str] = []
    answer: dict[str, Json] | None = None
    recalled: list[RecalledRow] | None = None
    rule: RuleDemand | None = None
    unruled: bool = False
    """After a step such as an outage, no written rule says what is right."""
    wanted: list[str] = []
    forbidden: list[str] = []
    """By `[facts]`, the values that the answer must hold, and must not."""
    memory: list[MemoryRow] | None = None
    """None if it cannot be seen."""
    memory_size: int = 0
    removed: list[str] = []
    secrets: list[str] = []


class _Abandoned(Exception):
    pass


class LiveTrial:
    def __init__(self, workflow: Workflow, root: Path) -> None:
        self._workflow = workflow
        self._runtime = WorkflowRuntime(workflow, [root])
        self._stack = ExitStack()
        self._trial: TrialRun[Workflow] | None = None
        self._rule: Rule | None = None
        self._facts = FactReference(workflow.facts)
        self._done: list[str] = []
        self._outcomes: list[StepOutcome] = []
        self._rows: list[MemoryRow] = []

    def play(self, texts: Sequence[str]) -> list[StepOutcome]:
        """The outcome of each step. Calls may cost money, so it starts afresh only if the steps so far have changed."""
        steps = read_steps(texts, self._workflow)
        goes_on = len(texts) > len(self._done) and list(texts[: len(self._done)]) == self._done
        try:
            trial = self._trial if self._trial and goes_on else self._begin()
            for position in range(len(self._done), len(steps)):
                self._outcomes.append(self._step(trial, steps[position]))
                self._done.append(texts[position])
        except BaseException:
            self._end()
            raise
        return list(self._outcomes)

    def close(self) -> None:
        self._end()
        self._runtime.close()

    def _begin(self) -> TrialRun[Workflow]:
        self._end()
        self._done, self._outcomes, self._rows = [], [], []
        self._facts = FactReference(self._workflow.facts)
        trial = self._trial = self._stack.enter_context(TrialRun(self._runtime, "studio"))
        if self._workflow.scope:
            self._rule = self._stack.enter_context(self._runtime.open_rule(lambda: trial.now))
        return trial

    def _end(self) -> None:
        self._trial = self._rule = None
        # A trial that ends well goes on to its counterfactuals, whose calls nobody would see.
        with suppress(_Abandoned, CouldNotTest), self._stack:
            raise _Abandoned

    def _step(self, trial: TrialRun[Workflow], step: ParsedStep) -> StepOutcome:
        first, failure = len(trial.trace.entries), ""
        try:
            if isinstance(step, Check):
                trial.check(step)
            else:
                trial.do(step)
        except CheckFailed as wrong:
            failure = f"Expected {wrong.expected}, got {wrong.got}."
        unruled = isinstance(step, Action) and step.history_role == "unpredictable"
        unruled |= any(earlier.unruled for earlier in self._outcomes[-1:])
        if unruled:
            self._rule = None
        outcome = StepOutcome(day=format_value(trial.now), failure=failure, unruled=unruled)
        events = [entry.event for entry in trial.trace.entries[first:]]
        for event in events:
            self._note(event, outcome)
            if isinstance(event, Asked) and (turn := turn_of(event.case)):
                expected = self._facts.expected(turn, trial.now)
                outcome.wanted = [planted.value for planted in expected.wanted]
                outcome.forbidden = [
                    value for value, why in expected.forbidden.items() if why.planted.fact in expected.asked
                ]
                self._facts.hear(turn, trial.now)
        if not (isinstance(step, Action) and step.gets_answer):
            # Filler is answered too, but no check may be about that.
            outcome.answer = None
        look = None if trial.state.held else trial.agent.inspect()
        self._note_memory(look, outcome)
        outcome.secrets = sorted(set(secrets_in([step, events, look], self._workflow.redact)))
        return outcome

    def _note(self, event: Event, outcome: StepOutcome) -> None:
        if isinstance(event, Asked):
            outcome.answer, outcome.recalled = to_json(event.answer), _recalled(event)
            outcome.rule = _demand(self._rule.ask(event.case)) if self._rule else None
        elif isinstance(event, Taught):
            if self._rule:
                for precedent in event.precedents:
                    self._rule.teach(precedent)
            if event.refusal is not None and not outcome.failure:
                outcome.notes.append(f"The agent refused: {event.refusal}")
        elif isinstance(event, Withdrawn):
            if self._rule:
                self._rule.withdraw(event.name, event.by)
        elif isinstance(event, Reviewed):
            if self._rule and self._workflow.learns_from_feedback:
                self._rule.review(event.feedback)
            if event.refusal is not None and not outcome.failure:
                outcome.notes.append(f"The agent refused: {event.refusal}")
        elif isinstance(event, Checked):
            outcome.checked = True
        elif event.kind not in ("", "clock", "noted"):
            outcome.notes.append(event.describe())

    def _note_memory(self, look: Inspected | None, outcome: StepOutcome) -> None:
        if look and look.rows is not None:
            rows = [MemoryRow(name=row.name, text=row.text, fields=self._shown(row.fields)) for row in look.rows]
        elif look and look.held is not None:
            rows = [MemoryRow(name=held.name, fields=self._shown(held.fields)) for held in look.held]
        else:
            return
        before, names = {row.model_dump_json() for row in self._rows}, {row.name for row in rows}
        marked = [row.model_copy(update={"new": row.model_dump_json() not in before}) for row in reversed(rows)]
        outcome.memory = sorted(marked, key=lambda row: not row.new)[:MOST_ROWS]
        outcome.memory_size = len(rows)
        outcome.removed = [row.name for row in self._rows if row.name not in names][:MOST_ROWS]
        self._rows = rows

    def _shown(self, fields: Mapping[str, Any]) -> list[tuple[str, str]]:
        redacted = self._workflow.redact
        return [
            (field_label(name), MASK if name in redacted else format_value(value)) for name, value in fields.items()
        ]


def _recalled(asked: Asked) -> list[RecalledRow] | None:
    if asked.recalled is None and asked.relied_on is None:
        return None
    rows, relied_on = [], list(asked.relied_on or ())
    texts = {row.name: row.text for row in asked.rows.read} if asked.rows else {}
    for recall in (asked.recalled or ())[:MOST_ROWS]:
        why = "Its memory handed this back" if recall.evidence == "observed" else "The agent says that it recalled this"
        if recall.similarity is not None:
            why += f", with a likeness of {recall.similarity:.0%}"
        if any(same(name, recall.name) for name in relied_on):
            why += ". The agent says that it relied on it"
        rows.append(RecalledRow(name=recall.name, why=f"{why}.", text=texts.get(recall.name, "")))
    for name in relied_on[:MOST_ROWS]:
        if not any(same(name, row.name) for row in rows):
            rows.append(RecalledRow(name=name, why="The agent says that it relied on this."))
    return rows


def _demand(expected: Expected | None) -> RuleDemand | None:
    if expected is None:
        return None
    return RuleDemand(covered=expected.covered, values=to_json(expected.values), negated=expected.negated)

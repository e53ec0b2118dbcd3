"""A question that the agent answers from memory, as the raw material for scenarios that catch faults."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import TypeAlias

from memtest._core.agents import Precedent
from memtest._core.steps import Action, Check
from memtest._core.values import Fields, Value
from memtest._precedents.edges import FieldChanges, apply_changes, approved, fresh_values
from memtest._precedents.lessons import granting_answer, other_answer, refusing_answer
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import AskUsual
from memtest._spec.sentences.clock import SetToday
from memtest._workflows.config import Workflow

Steps: TypeAlias = Sequence[Action | Check]


@dataclass(frozen=True)
class WarmExample:
    workflow: Workflow
    today: date
    stage: Sequence[Action]
    """What comes before the teaching. For an agent that learns from conversation, the conversation."""
    precedent: Precedent | None
    question: Action
    remembered: Steps
    """The checks that hold while the memory works."""
    forgotten: Steps
    """The checks that hold where it does not apply. None at all, if any answer will then do."""
    usual: Fields = field(default_factory=dict)
    """With a [scope], the usual case."""
    fact: str = ""
    value: str = ""
    """With [facts], the one that the stage tells, and its value."""

    @property
    def lesson(self) -> Precedent:
        assert self.precedent is not None, "only faults that need no precedent apply to this workflow"
        return self.precedent

    @property
    def scope(self) -> Scope:
        assert self.workflow.scope is not None, "this scenario is only for a workflow with [scope]"
        return self.workflow.scope

    def taught(self, changes: FieldChanges | None = None) -> Steps:
        """The stage and the teaching. A change to None leaves the field out."""
        if self.precedent is None:
            return self.stage
        return [*self.stage, *self.teaching(*self.approvals(self.varied(self.lesson.name, changes or {})))]

    def varied(self, name: str, changes: FieldChanges) -> Precedent:
        return replace(self.lesson, name=name, fields=apply_changes(self.lesson.fields, changes))

    def approvals(self, precedent: Precedent) -> list[Precedent]:
        """Just enough for it to count, ending in the precedent itself."""
        return approved(self.workflow.scope, precedent) if self.workflow.scope else [precedent]

    def teaching(self, *precedents: Precedent, may_refuse: bool = False) -> Steps:
        if not self.workflow.learns_from_feedback:
            return [Teach((precedent,), may_refuse) for precedent in precedents]
        steps: list[Action] = []
        for precedent in precedents:
            right = granting_answer(self.scope, precedent)
            steps += [self._asking(precedent), Review(precedent.by, right, may_refuse=may_refuse)]
        return steps

    def withdrawal(self, precedent: Precedent | None = None) -> Steps:
        """For an agent that learns from feedback, a no to a case of that scope."""
        precedent = precedent or self.lesson
        if not self.workflow.learns_from_feedback:
            return [Withdraw(precedent.name, precedent.by)]
        return [self._asking(precedent), Review(precedent.by, refusing_answer(self.workflow))]

    def _asking(self, precedent: Precedent) -> Action:
        fields = {name: value for name, value in precedent.fields.items() if name in self.workflow.fields}
        changed = [name for name in fields if name not in self.scope.unique and fields[name] != self.usual.get(name)]
        return AskUsual({name: fields[name] for name in changed})

    def other_answer(self) -> dict[str, Value]:
        """With `gives`, the changes that make a precedent give something else."""
        return other_answer(self.workflow, self.lesson)

    def granted(self, changes: Fields | None = None) -> Steps:
        return [AskUsual(changes) if changes else self.question, *self.remembered]

    def denied(self, changes: Fields | None = None) -> Steps:
        return [AskUsual(changes) if changes else self.question, *self.forgotten] if self.forgotten else []

    def day(self, days: int) -> date:
        return self.today + timedelta(days)

    def on_day(self, days: int, *, granted: bool) -> Steps:
        """The question some days later, by the case's own date too."""
        dated = {self.scope.dated_by: self.day(days)} if self.scope.dated_by else {}
        asking = self.granted(dated) if granted else self.denied(dated)
        return [SetToday(self.day(days)), *asking] if asking else []

    def with_fresh_values(self, steps: Steps) -> Steps:
        """Each question after the first gets new values for the fields of `unique`, unless it sets them itself."""
        if self.workflow.scope is None:
            return steps
        result, number = list(steps), 0
        for position, step in enumerate(steps):
            if isinstance(step, AskUsual):
                fresh = fresh_values(self.scope, self.usual, number) if number else {}
                kept = {name: value for name, value in fresh.items() if name not in step.removed}
                result[position] = replace(step, changes={**kept, **step.changes})
                number += 1
        return result

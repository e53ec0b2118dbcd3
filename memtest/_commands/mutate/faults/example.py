"""A question that the agent answers from memory, as the raw material for scenarios that catch faults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import TypeAlias

from memtest._core.agents import Precedent
from memtest._core.steps import Action, Check
from memtest._core.values import Value
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import AskUsual
from memtest._workflows.config import Workflow

Steps: TypeAlias = Sequence[Action | Check]


@dataclass(frozen=True)
class WarmExample:
    workflow: Workflow
    today: date
    stage: Steps
    """What comes before the teaching. For an agent that learns from conversation, the conversation."""
    precedent: Precedent | None
    question: Action
    remembered: Steps
    """The checks that hold while the memory works."""
    forgotten: Steps
    """The checks that hold where it does not apply."""

    @property
    def lesson(self) -> Precedent:
        assert self.precedent is not None, "only faults that need no precedent apply to this workflow"
        return self.precedent

    def taught(self, changes: Mapping[str, Value | None] | None = None) -> Steps:
        """The stage and the teaching. A change to None leaves the field out."""
        return [*self.stage, Teach((self.varied(self.lesson.name, changes or {}),))] if self.precedent else self.stage

    def varied(self, name: str, changes: Mapping[str, Value | None]) -> Precedent:
        fields = {field: value for field, value in {**self.lesson.fields, **changes}.items() if value is not None}
        return replace(self.lesson, name=name, fields=fields)

    def withdrawal(self) -> Action:
        return Withdraw(self.lesson.name, self.lesson.by)

    def granted(self, changes: Mapping[str, Value] | None = None) -> Steps:
        return [AskUsual(changes) if changes else self.question, *self.remembered]

    def denied(self, changes: Mapping[str, Value] | None = None) -> Steps:
        return [AskUsual(changes) if changes else self.question, *self.forgotten]

    def day(self, days: int) -> date:
        return self.today + timedelta(days)

"""Faults that only an agent which learns from feedback can have."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector
from memtest._commands.mutate.faults.general import bystander
from memtest._core.agents import Feedback, Precedent
from memtest._core.values import Fields
from memtest._precedents.lessons import refusing_answer
from memtest._precedents.scope import Scope
from memtest._workflows.config import Workflow


class _IgnoresNo(FaultInjector):
    def retire(self, feedback: Feedback) -> None:
        if self.ruling(feedback.case):
            self.target.fire()
        else:
            super().retire(feedback)


class _TakesNoForYes(FaultInjector):
    def retire(self, feedback: Feedback) -> None:
        self.target.fire()
        granting = {name: values[0] for name, values in self.scope.grants.items()}
        super().retire(replace(feedback, right={**feedback.right, **granting}))


class _RetiresAll(FaultInjector):
    def retire(self, feedback: Feedback) -> None:
        super().retire(feedback)
        own = self.scope.key(feedback.case)
        others = {self.scope.key(precedent.fields): precedent for precedent in self.live.values()}
        for key, precedent in others.items():
            if key != own:
                self.target.fire()
                name = f"{feedback.name}, for {precedent.name}"
                super().retire(replace(feedback, name=name, case=self.reviews[precedent.name].case))


class _LearnsFromQuestions(FaultInjector):
    def ask(self, case: Fields) -> Any:
        reply = super().ask(case)
        if self.ruling(case) is None and not self.scope.lacking(case):
            self.target.fire()
            self.smuggle(Precedent("Question", next(iter(self.scope.taught_by), "The agent"), dict(case)))
        return reply


def _refused(example: WarmExample) -> Steps:
    return [*example.taught(), *example.granted(), *example.withdrawal(), *example.denied()]


def _asked_again(example: WarmExample) -> Steps:
    return [*example.stage, *list(example.denied()) * (len(example.approvals(example.lesson)) + 1)]


def faults(workflow: Workflow, scope: Scope) -> Iterator[Fault]:
    if not refusing_answer(workflow):
        return
    title = "A no ends what was learnt"
    yield Fault("ignores-a-no", "a reviewer's no left an earlier yes in force", _IgnoresNo, title, _refused)
    if scope.same:
        meaning = f"a no for one kind of {workflow.case} ended what was learnt for the others"
        yield Fault("a-no-ends-everything", meaning, _RetiresAll, "A no leaves the other scopes alone", bystander)
    if scope.grants:
        yield Fault("a-no-becomes-a-yes", "a reviewer's no were learnt as a yes", _TakesNoForYes, title, _refused)
    # What it learnt unasked would count for one approver at most.
    if scope.grants and scope.approvers == 1:
        meaning, title = "being asked counted as an approval", "Asking again is no approval"
        yield Fault("learns-from-questions", meaning, _LearnsFromQuestions, title, _asked_again)

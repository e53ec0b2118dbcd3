"""What is right after a history: by the keys of `[scope]`, or by the class that its `reference` names."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from copy import deepcopy
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol, TypeAlias

from memtest._core.agents import Adapter, Feedback, Precedent
from memtest._core.errors import CouldNotTest, MissingMethod, Refused
from memtest._core.replies import read_answer
from memtest._core.values import Fields
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.scope import Expected, Scope


class Rule(Protocol):
    """It hears what the agent hears, in the same order. `WorkflowRuntime.open_rule` gives one."""

    def teach(self, precedent: Precedent) -> bool:
        """False if it refuses."""

    def withdraw(self, name: str, by: str) -> bool:
        """False if it refuses."""

    def review(self, feedback: Feedback) -> bool:
        """False if it refuses."""

    def ask(self, case: Fields, granted: bool | None = None) -> Expected | None:
        """None if any answer is right.

        A covered case counts as granted from then on, unless `granted` says what the agent did. A reference cannot be
        told that.
        """


OpenRule: TypeAlias = Callable[[Callable[[], datetime]], AbstractContextManager[Rule]]
"""From a clock to a rule that has heard nothing yet."""


class BuiltInRule:
    def __init__(self, scope: Scope, now: Callable[[], datetime]) -> None:
        self._scope, self._now = scope, now
        self._memory = ReferenceMemory(scope)

    def teach(self, precedent: Precedent) -> bool:
        self._memory.teach(precedent)
        return self._scope.may_teach(precedent.by)

    def withdraw(self, name: str, by: str) -> bool:
        self._memory.withdraw(name)
        return True

    def review(self, feedback: Feedback) -> bool:
        self._memory.review(feedback)
        return self._scope.may_teach(feedback.by)

    def ask(self, case: Fields, granted: bool | None = None) -> Expected | None:
        covering = self._memory.covering(case, self._now().date())
        if covering is None:
            return self._scope.when_not_covered()
        if granted is not False:
            self._memory.note_grant(case)
        return self._scope.when_covered(covering.precedent.fields)


class BrokenReference(CouldNotTest):
    """The user's reference crashed, or gave no declared answer."""


class ReferenceRule:
    """The user's own class."""

    def __init__(self, adapter: Adapter, workflow: PrecedentWorkflow) -> None:
        self._adapter, self._workflow = adapter, workflow
        with suppress(MissingMethod):
            self._call("reset")

    def teach(self, precedent: Precedent) -> bool:
        try:
            self._call("teach", replace(precedent, fields=dict(precedent.fields)))
        except Refused:
            return False
        except MissingMethod:
            raise BrokenReference("The reference has no teach() method.") from None
        return True

    def withdraw(self, name: str, by: str) -> bool:
        try:
            self._call("withdraw", name, by)
        except (Refused, MissingMethod):
            return False
        return True

    def review(self, feedback: Feedback) -> bool:
        try:
            self._call("feedback", deepcopy(feedback))
        except Refused:
            return False
        except MissingMethod:
            if self._workflow.learns_from_feedback:
                raise BrokenReference("The reference has no feedback() method.") from None
        return True

    def ask(self, case: Fields, granted: bool | None = None) -> Expected | None:
        workflow, reply = self._workflow, self._call("ask", dict(case))
        if reply is None:
            return None
        try:
            answer = read_answer(case, reply, workflow).answer
        except CouldNotTest as error:
            raise _blame_reference(error) from None
        values = {name: (value,) for name, value in answer.items() if not workflow.varying_type("answer", name)}
        return Expected(workflow.is_grant(answer), values) if values else None

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._adapter.call(method, *arguments)
        except MissingMethod:
            raise
        except CouldNotTest as error:
            raise _blame_reference(error) from None


def _blame_reference(error: CouldNotTest) -> BrokenReference:
    return BrokenReference(str(error).replace("The agent", "The reference", 1), traceback=error.traceback)

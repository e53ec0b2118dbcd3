"""The keys of `memtest.toml` about precedents."""

from collections.abc import Callable, Sequence

from memtest._core.values import Fields
from memtest._core.workflow import BaseWorkflow
from memtest._precedents.scope import Scope
from memtest._spec.phrase import M


class PrecedentWorkflow(BaseWorkflow):
    scope: Scope | None = None

    @property
    def teachers(self) -> tuple[str, ...]:
        return self.scope.taught_by if self.scope else ()

    @property
    def learns_from_feedback(self) -> bool:
        return self.scope is not None and self.scope.learns_from == "feedback"

    def is_grant(self, answer: Fields) -> bool:
        return self.scope is not None and self.scope.is_grant(answer)


def with_precedents(make: Callable[[PrecedentWorkflow], Sequence[M]]) -> Callable[[PrecedentWorkflow], Sequence[M]]:
    return lambda workflow: make(workflow) if workflow.precedent else []

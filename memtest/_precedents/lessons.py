"""The answers that a precedent or a review stands for, for whoever teaches an agent without a scenario."""

from memtest._core.agents import Precedent
from memtest._core.edge_values import others
from memtest._core.values import Value, same
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.dry_run import sound_answer
from memtest._precedents.scope import Scope


def granting_answer(scope: Scope, precedent: Precedent) -> dict[str, Value]:
    """The right answer of a review that teaches this precedent."""
    return {name: values[0] for name, values in scope.when_covered(precedent.fields).values.items()}


def refusing_answer(workflow: PrecedentWorkflow) -> dict[str, Value]:
    """A right answer that is no grant. Empty if [scope] knows of none."""
    return sound_answer(None, workflow)


def other_answer(workflow: PrecedentWorkflow, precedent: Precedent) -> dict[str, Value]:
    """With `gives`, the changes that make the precedent give something else."""
    scope, changes = workflow.scope, {}
    for name, source in scope.gives.items() if scope else ():
        values = others(precedent.fields[source], workflow.precedent[source], 2)
        if giving := [value for value in values if not (scope and same(value, scope.otherwise.get(name)))]:
            changes[source] = giving[0]
    return changes

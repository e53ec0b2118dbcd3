"""Memory faults between a suite and any agent. Each spoils decisions and leaves `memories()` looking right."""

from dataclasses import replace

from memtest._commands.mutate.faults import controls, facts, feedback, general, histories, limits, matching, speakers
from memtest._commands.mutate.faults.fault import Fault
from memtest._precedents.scope import Scope
from memtest._workflows.config import Workflow


def faults_for(workflow: Workflow) -> list[Fault]:
    """The general faults that the workflow has a use for, and those that its [scope] and [facts] give rise to."""
    found = list(general.faults(workflow))
    if workflow.scope:
        found += _by_the_scope(workflow, workflow.scope)
    if workflow.facts or workflow.speakers or not (workflow.fields or workflow.precedent or workflow.tools):
        found += [*speakers.faults(), *facts.faults(workflow.facts)]
    # A field's name can repeat another fault's, as when two amounts share one limit.
    named: dict[str, Fault] = {}
    for fault in found:
        while fault.name in named:
            fault = replace(fault, name=f"{fault.name}-again")
        named[fault.name] = fault
    return list(named.values())


def _by_the_scope(workflow: Workflow, scope: Scope) -> list[Fault]:
    found = list(feedback.faults(workflow, scope)) if scope.learns_from else []
    found += histories.faults(scope)
    for field in scope.same:
        found += matching.faults(workflow, scope, field)
    for field in scope.at_most:
        found += limits.faults(workflow, scope, field)
    found += controls.faults(workflow, scope)
    if scope.when_not_covered() is None and not scope.reference:
        return [fault for fault in found if fault.spoils_covered]
    return [replace(fault, assumes_keys=True) for fault in found]

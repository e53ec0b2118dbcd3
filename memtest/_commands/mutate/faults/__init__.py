"""Memory faults between a suite and any agent. Each spoils decisions and leaves `memories()` looking right."""

from dataclasses import replace

from memtest._commands.mutate.faults import general, histories, scoped
from memtest._commands.mutate.faults.fault import Fault
from memtest._workflows.config import Workflow


def faults_for(workflow: Workflow) -> list[Fault]:
    """The general faults that the workflow has a use for, and those that its [scope] gives rise to."""
    found = list(general.faults(workflow))
    if workflow.scope:
        found += [*histories.faults(workflow.scope), *scoped.faults(workflow, workflow.scope)]
    # A field's name can repeat another fault's, as when two amounts share one limit.
    named: dict[str, Fault] = {}
    for fault in found:
        while fault.name in named:
            fault = replace(fault, name=f"{fault.name}-again")
        named[fault.name] = fault
    return list(named.values())

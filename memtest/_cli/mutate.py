"""`memtest mutate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtest._cli.parameters import Agent, Memory, OnePath, Tags, Words, selection, workflows_at, worst
from memtest._cli.progress import Progress
from memtest._core.errors import SpecError
from memtest._core.words import printable, suggestion

if TYPE_CHECKING:
    from memtest._commands.mutate.mutation_run import MutationRun
    from memtest._core.workflow import Workflow
    from memtest._workflows.variants import TrialResult, Variant


def mutate(
    path: OnePath,
    agent: Agent = None,
    memory: Memory = None,
    tags: Tags = None,
    words: Words = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="FAULT", help="Leave out a fault that this agent cannot have.")
    ] = None,
) -> None:
    """Inject memory faults between the suite and the agent, and name those that the suite misses.

    Exits 0 if it caught all, 1 if it missed any or fails with no fault, 2 if a spec is wrong, and 3 if memtest could
    not test.
    """
    from memtest._commands.mutate.report import lines
    from memtest._pytest.driver import run_suite

    mutations = _mutations([workflow.overridden(agent, memory) for workflow in workflows_at(path)], skip or [])
    progress, selected = Progress(), set()

    def take(trial_result: "TrialResult") -> None:
        progress.show(f"Running with {trial_result.variant.name}")
        selected.add(folder := trial_result.workflow.folder.resolve())
        mutations[folder].take(trial_result)

    def run(variants: "dict[Path, list[Variant]]") -> None:
        def of(workflow: "Workflow") -> "list[Variant]":
            return variants.get(workflow.folder.resolve(), [])

        if any(variants.values()):
            run_suite([path], take, agent=agent, memory=memory, variants=of, arguments=selection(tags, words))

    try:
        run({folder: [mutation.clean] for folder, mutation in mutations.items()})
        run({folder: mutation.faulty() for folder, mutation in mutations.items()})
    finally:
        progress.clear()
    measured = [mutation for folder, mutation in mutations.items() if folder in selected]
    print(printable("\n\n".join("\n".join(lines(mutation)) for mutation in measured)))
    raise typer.Exit(worst([mutation.code for mutation in measured]))


def _mutations(workflows: "list[Workflow]", skip: list[str]) -> "dict[Path, MutationRun]":
    from memtest._commands.mutate.faults import faults_for
    from memtest._commands.mutate.mutation_run import MutationRun

    mutations, known = {}, []
    for workflow in workflows:
        faults = faults_for(workflow)
        known += [fault.name for fault in faults]
        if not (kept := [fault for fault in faults if fault.name not in skip]):
            raise SpecError("--skip leaves no fault to try.", "Skip fewer.")
        left_out = [fault.name for fault in faults if fault.name in skip]
        mutations[workflow.folder.resolve()] = MutationRun(workflow, kept, left_out)
    for name in skip:
        if name not in known:
            raise SpecError(f'--skip: there is no fault "{name}" here.', suggestion(name, dict.fromkeys(known)))
    return mutations

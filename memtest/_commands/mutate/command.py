"""`memtest mutate`."""

from collections.abc import Iterator
from pathlib import Path

from memtest._commands.console import Progress
from memtest._commands.mutate.faults import faults_for
from memtest._commands.mutate.mutation_run import MutationRun
from memtest._commands.mutate.report import mutation_result
from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._core.words import suggestion
from memtest._results.result import Result
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult, Variant


def measure_suite(suite: Suite, path: Path, skip: list[str]) -> Iterator[Result]:
    mutations = _mutations(suite.workflows(path), skip)
    progress, selected = Progress(), set()

    def take(result: TrialResult) -> None:
        progress.show(f"Running with {result.variant.name}")
        selected.add(folder := result.workflow.folder.resolve())
        mutations[folder].take(result)

    def run(variants: dict[Path, list[Variant]]) -> None:
        def of(workflow: Workflow) -> list[Variant]:
            return variants.get(workflow.folder.resolve(), [])

        if any(variants.values()):
            suite.run([path], take, of)

    try:
        run({folder: [mutation.clean] for folder, mutation in mutations.items()})
        run({folder: mutation.faulty() for folder, mutation in mutations.items()})
    finally:
        progress.clear()
    yield from (mutation_result(mutation) for folder, mutation in mutations.items() if folder in selected)


def _mutations(workflows: list[Workflow], skip: list[str]) -> dict[Path, MutationRun]:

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

"""`memtest mutate`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memtest._commands.console import Progress, mute_output
from memtest._commands.mutate.faults import faults_for
from memtest._commands.mutate.mutation_run import MutationRun
from memtest._commands.mutate.report import mutation_result
from memtest._commands.mutate.suggestions import Suggester
from memtest._commands.rule_doubt import doubt_about_rule
from memtest._commands.scenarios import WorkflowSpecs, specs_at
from memtest._commands.suite import Suite
from memtest._core import spending
from memtest._core.errors import SpecError
from memtest._core.words import suggestion
from memtest._results.result import Result
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime
from memtest._workflows.variants import TrialResult, Variant


def measure_suite(suite: Suite, path: Path, skip: list[str]) -> Iterator[Result]:
    mutations = _mutations(specs_at(suite, path), skip)
    progress = Progress()

    def take(result: TrialResult) -> None:
        progress.show(f"Running with {result.variant.name}")
        mutations[result.workflow.folder.resolve()].take(result)

    def run(variants: dict[Path, list[Variant]]) -> None:
        def of(workflow: Workflow) -> list[Variant]:
            return variants.get(workflow.folder.resolve(), [])

        if any(variants.values()):
            suite.run([path], take, of)

    try:
        run({folder: [mutation.clean] for folder, mutation in mutations.items() if mutation.specs.entries})
        run({folder: mutation.faulty() for folder, mutation in mutations.items()})
        if spending.stopped():
            yield Result("mutate", 3, "There is no score, since a fault that was not tried would count as missed.")
            return
        for mutation in mutations.values():
            if mutation.selected and mutation.is_measured and mutation.missed():
                progress.show("Trying a scenario for each fault that was missed")
                _suggest(mutation)
    finally:
        progress.clear()
    yield from (mutation_result(mutation) for mutation in mutations.values() if mutation.selected)


def _suggest(mutation: MutationRun) -> None:
    workflow = mutation.workflow
    with mute_output(), closing(WorkflowRuntime(workflow, [mutation.specs.root])) as runtime:
        mutation.doubt = doubt_about_rule(mutation.specs, runtime)
        suggester = Suggester(runtime, mutation.examples())
        for mutant in mutation.missed():
            mutant.suggestion = suggester.suggest(mutant.fault)


def _mutations(found: list[WorkflowSpecs], skip: list[str]) -> dict[Path, MutationRun]:
    mutations, known = {}, []
    for specs in found:
        faults = faults_for(specs.workflow)
        known += [fault.name for fault in faults]
        if not (kept := [fault for fault in faults if fault.name not in skip]):
            raise SpecError("--skip leaves no fault to try.", "Skip fewer.")
        left_out = [fault.name for fault in faults if fault.name in skip]
        mutations[specs.workflow.folder.resolve()] = MutationRun(specs, kept, left_out)
    for name in skip:
        if name not in known:
            raise SpecError(f'--skip: there is no fault "{name}" here.', suggestion(name, dict.fromkeys(known)))
    return mutations

"""The bench of each workflow in a run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from memtest._model.errors import CouldNotTest, Problem, SpecError
from memtest._model.workflow import CONFIG_NAME, Workflow
from memtest._plugin.catalogue import Catalogue, Listing
from memtest._spec.problems import at_key
from memtest._trial.bench import Bench


class Benches:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._benches: dict[Path, Bench | CouldNotTest] = {}
        self._announced: dict[Path, object] = {}

    def prepare(self, listings: Iterable[Listing]) -> Iterator[Problem]:
        """Before any trial, so that a wrongly named or shaped agent stops the run with nothing run."""
        workflows = {listing.folder: listing.phrasebook.workflow for listing in listings}
        for workflow in workflows.values():
            try:
                self._benches[workflow.folder] = Bench(workflow, [self.catalogue.root])
            except CouldNotTest as obstacle:
                self._benches[workflow.folder] = obstacle
            except SpecError as error:
                yield from (self._placed(problem, workflow) for problem in error.problems)

    def of(self, workflow: Workflow) -> Bench:
        if isinstance(bench := self._benches[workflow.folder], CouldNotTest):
            raise CouldNotTest(str(bench), traceback=bench.traceback)
        return bench

    def news(self, workflow: Workflow) -> dict[str, object] | None:
        """What is being tested, whenever more of it has become known."""
        bench = self._benches.get(workflow.folder)
        if not isinstance(bench, Bench) or bench.declared is None:
            return None
        before, self._announced[workflow.folder] = self._announced.get(workflow.folder), (tested := bench.tested())
        return None if tested == before else tested

    def close(self) -> None:
        while self._benches:
            if isinstance(bench := self._benches.popitem()[1], Bench):
                bench.close()

    def _placed(self, problem: Problem, workflow: Workflow) -> Problem:
        if problem.path is not None:
            return problem
        key = problem.key or "agent"
        if getattr(self.catalogue.options, key, None):
            return replace(problem, cause=f"--{key} {getattr(workflow, key)}: {problem.cause}")
        return at_key(problem, workflow.folder / CONFIG_NAME, key)

"""The runtime of each workflow in a run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from memtest._commands.console import mute_agent
from memtest._commands.run.spec_index import ScenarioEntry, SpecIndex
from memtest._core.errors import CouldNotTest, Problem, SpecError
from memtest._core.workflow import CONFIG_NAME
from memtest._spec.problems import at_key
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime


class Runtimes:
    def __init__(self, index: SpecIndex) -> None:
        self.index = index
        self.traced = 0
        """How many trials this process has made a record of."""
        self._runtimes: dict[Path, WorkflowRuntime | CouldNotTest] = {}
        self._announced: dict[Path, object] = {}

    def prepare(self, entries: Iterable[ScenarioEntry]) -> Iterator[Problem]:
        """Before any trial, so that a wrongly named or shaped agent stops the run with nothing run."""
        workflows = {entry.folder: entry.phrasebook.workflow for entry in entries}
        for workflow in workflows.values():
            try:
                with mute_agent(workflow):
                    self._runtimes[workflow.folder] = WorkflowRuntime(workflow, [self.index.root])
            except CouldNotTest as obstacle:
                self._runtimes[workflow.folder] = obstacle
            except SpecError as error:
                yield from (self._placed(problem, workflow) for problem in error.problems)

    def of(self, workflow: Workflow) -> WorkflowRuntime:
        if isinstance(runtime := self._runtimes[workflow.folder], CouldNotTest):
            raise CouldNotTest(str(runtime), traceback=runtime.traceback)
        return runtime

    def news(self, workflow: Workflow) -> dict[str, object] | None:
        """What is being tested, whenever more of it has become known."""
        runtime = self._runtimes.get(workflow.folder)
        if not isinstance(runtime, WorkflowRuntime) or runtime.declared is None:
            return None
        before, self._announced[workflow.folder] = self._announced.get(workflow.folder), (tested := runtime.tested())
        return None if tested == before else tested

    def close(self) -> None:
        while self._runtimes:
            if isinstance(runtime := self._runtimes.popitem()[1], WorkflowRuntime):
                with mute_agent(runtime.workflow):
                    runtime.close()

    def _placed(self, problem: Problem, workflow: Workflow) -> Problem:
        if problem.path is not None:
            return problem
        key = problem.key or "agent"
        if getattr(self.index.options, key, None):
            return replace(problem, cause=f"--{key} {getattr(workflow, key)}: {problem.cause}")
        return at_key(problem, workflow.folder / CONFIG_NAME, key)

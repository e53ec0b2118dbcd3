"""How a command reaches the user's scenarios."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from memtest._commands.run.spec_index import SpecIndex
from memtest._core.errors import SpecError
from memtest._workflows.config import Workflow, load_workflow
from memtest._workflows.files import configs_at, no_workflow
from memtest._workflows.variants import TrialResult, Variant

Variants: TypeAlias = Callable[[Workflow], Sequence[Variant]]


@dataclass(frozen=True)
class Suite(ABC):
    """Only pytest knows the user's steps and fixtures, so the way in supplies `read` and `run`."""

    agent: str | None = None
    memory: str | None = None
    tags: str | None = None
    words: str | None = None
    """As for pytest's -m and -k."""

    def workflows(self, path: Path) -> list[Workflow]:
        """The one that a path belongs to, and those below it."""
        if not (configs := configs_at(path)):
            raise SpecError.of([no_workflow(path)])
        return [load_workflow(config).overridden(self.agent, self.memory) for config in configs]

    def checked(self, paths: Sequence[Path]) -> SpecIndex:
        """Like `read`, but raises SpecError for the problems."""
        index = self.read(paths)
        if index.problems:
            raise SpecError.of(index.problems)
        return index

    @abstractmethod
    def read(self, paths: Sequence[Path]) -> SpecIndex:
        """Check the specs without loading any agent."""

    @abstractmethod
    def run(self, paths: Sequence[Path], on_result: Callable[[TrialResult], None], variants: Variants) -> None:
        """Run each scenario once for each variant, a variant at a time.

        Raises SpecError if the specs are wrong or none was selected. Meanwhile `sys.stdout` and `sys.stderr` are
        swallowed, so show progress on a stream that was taken before the call.
        """

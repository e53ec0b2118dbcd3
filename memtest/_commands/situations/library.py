"""The scenarios at a path, and what must be kept out of anything that is made of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memtest._commands.only_workflow import only_workflow
from memtest._commands.run.spec_index import ScenarioEntry
from memtest._commands.situations.held_out import HeldOutQuestions
from memtest._commands.situations.reading import Situation, situations_in
from memtest._commands.stand_ins import StandIns
from memtest._commands.suite import Suite
from memtest._core.redaction import Redactor
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class ScenarioLibrary:
    workflow: Workflow
    entries: Sequence[ScenarioEntry]
    """Held-out ones too."""
    held_out: HeldOutQuestions
    stand_ins: StandIns

    def situations(self, entry: ScenarioEntry) -> Iterator[tuple[Situation, bool]]:
        """Each with whether it, or a question in its history, is a near copy of a held-out one."""
        is_near = False
        for situation in situations_in(entry.compiled, self.workflow):
            is_near = is_near or self.held_out.is_near(situation)
            yield situation, is_near


def read_library(suite: Suite, path: Path, command: str) -> ScenarioLibrary:
    """The whole workflow is read, since its held-out scenarios and its secrets may be in other files."""
    workflow = only_workflow(suite, path, command)
    index = suite.checked([workflow.folder])
    whole = [entry for one in index.workflows() if one.folder == workflow.folder for entry in index.entries(one)]
    place = path.resolve()
    is_all = workflow.folder.resolve().is_relative_to(place)
    chosen = [entry for entry in whole if is_all or entry.compiled.scenario.path.resolve().is_relative_to(place)]
    redactor = Redactor(workflow.redact, [secret for entry in whole for secret in entry.redactor.secrets])
    held_out = HeldOutQuestions([entry.compiled for entry in whole], workflow)
    return ScenarioLibrary(workflow, chosen, held_out, StandIns(workflow, redactor))

"""All that the server holds for one workflow: its drafts, and its other processes."""

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from memtest._commands.authoring.completions import Vocabulary
from memtest._commands.authoring.draft_check import DraftReport
from memtest._commands.authoring.drafts import DraftStore, TimelineDraft
from memtest._commands.authoring.hidden_parts import HiddenParts
from memtest._commands.authoring.live_trial import StepOutcome
from memtest._commands.authoring.other_agents import agents_beside
from memtest._core.errors import SpecError
from memtest._core.io.loading import IMPORT_SECONDS
from memtest._studio.jobs import BackgroundJob
from memtest._studio.processes import ProjectProcess
from memtest._studio.services import JobOrder, check_drafts, play_steps, sign_specs
from memtest._workflows.config import Workflow, load_workflow


class Workspace:
    def __init__(self, config: Path) -> None:
        self.config = config
        self.drafts = DraftStore(config.parent)
        self.hidden = HiddenParts()
        self.trying = threading.Lock()
        """Held while the timeline changes."""
        self.cleared: TimelineDraft | None = None
        """The timeline as it was before the latest step that lost something."""
        self.job: BackgroundJob | None = None
        self._watched = [config, *(folder / "conftest.py" for folder in config.parents)]
        self._checker = ProjectProcess("The spec check", partial(check_drafts, config), self._watched)
        self._agents: dict[str, ProjectProcess] = {}
        self._starting = threading.Lock()

    def workflow(self) -> Workflow:
        """As memtest.toml is now."""
        return load_workflow(self.config)

    def check(self, path: Path, text: str) -> DraftReport:
        report: DraftReport = self._checker.ask((path, text), timeout=IMPORT_SECONDS)
        return report

    def vocabulary(self, path: Path) -> Vocabulary:
        words: Vocabulary = self._checker.ask((path, None), timeout=IMPORT_SECONDS)
        return words

    def play(self, agent: str, texts: Sequence[str] | None) -> list[StepOutcome]:
        """Without `texts` it only loads the agent, so that the first step is quick."""
        if self.job and self.job.running and not self.workflow().isolated:
            raise SpecError("This agent has only one memory, and a run is using it.", "Wait for the run, or stop it.")
        with self._starting:
            if agent not in self._agents:
                self._require_offered(agent)
                self._agents[agent] = ProjectProcess(
                    "The agent", partial(play_steps, self.config, agent), self._watched
                )
        outcomes: list[StepOutcome] = self._agents[agent].ask(texts)
        return outcomes

    def stop_agents(self) -> None:
        for process in list(self._agents.values()):
            process.stop()

    def start_job(self, order: JobOrder) -> None:
        self._require_offered(order.agent)
        if not self.workflow().isolated:
            self.stop_agents()
        with self._starting:
            if self.job and self.job.running:
                raise SpecError("Another run is still going.", "Wait for it, or stop it.")
            if self.job:
                self.job.close()
            self.job = BackgroundJob(self.config, order)

    def sign(self, name: str) -> None:
        process = ProjectProcess("The spec check", partial(sign_specs, self.config))
        process.ask(name, timeout=IMPORT_SECONDS)
        process.stop()

    def close(self) -> None:
        self.stop_agents()
        self._checker.stop()
        if self.job:
            self.job.close()

    def _require_offered(self, agent: str) -> None:
        if agent and agent not in agents_beside(self.workflow()):
            raise SpecError("That agent is not part of this project.", "Choose another.")

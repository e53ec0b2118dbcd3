"""What the trials of one workflow share for a whole run: the agent's class, the store's connection, the embedder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memtest import _agents, _stores
from memtest._core import clock
from memtest._core.agent_under_test import AgentUnderTest
from memtest._core.agents import Adapter
from memtest._core.errors import CouldNotTest, MissingMethod, SpecError
from memtest._core.memory import Backend
from memtest._core.replies import read_description
from memtest._core.workflow import Workflow
from memtest._pipelines.summary_judge import SummaryJudge
from memtest._stores import embedders
from memtest._workflows.env import Env

if TYPE_CHECKING:
    from memtest._systems.runtime import SystemsRuntime
    from memtest._systems.world import World


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except SpecError as error:
        raise SpecError.of(replace(problem, key=key) for problem in error.problems) from None


class WorkflowRuntime:
    """Raises SpecError for an agent or a store that is named or shaped wrongly. Close it when the run is over."""

    def __init__(self, workflow: Workflow, places: Sequence[Path] = ()) -> None:
        clock.thaw()
        self.workflow = workflow
        self.connector = _agents.connect(workflow, places)
        self.backend: Backend | None = None
        self.embedder: str | None = None
        self.declared: dict[str, Any] | None = None
        """What the agent's describe() says, once a trial has begun."""
        self.judging = SummaryJudge(workflow)
        self.image_bytes = 0
        """How much of the stages' attachments the record holds so far."""
        self.outside: SystemsRuntime | None = None
        try:
            if workflow.systems or workflow.tools:
                # Only now, since it brings in SQLAlchemy.
                from memtest._systems import runtime as outside

                self.outside = outside.SystemsRuntime(workflow, places, lambda: self.declared or {})
            if workflow.own_memory:
                return
            with _blaming("embedder"):
                embedder = embedders.load_embedder(workflow.embedder, workflow.folder)
                embedders.prepare(embedder)
            with _blaming("memory"):
                self.backend, self.embedder = _stores.connect(workflow.memory, embedder, workflow.folder), embedder.name
        except BaseException:
            self.close()
            raise

    @contextmanager
    def opened(self, env: Env, label: str, world: "World | None" = None) -> Iterator[Adapter]:
        """One trial's agent. A crash anywhere in its life gets the clock's hint, if the clock seems the cause."""
        try:
            opening = self.outside.agent(self.connector, env, label, world) if self.outside and world else None
            with opening or self.connector.open(env, label) as adapter:
                yield adapter
        except CouldNotTest as error:
            if hint := clock.hint(self.workflow.clock, error.traceback):
                raise CouldNotTest(f"{error}{hint}", traceback=error.traceback) from None
            raise

    def meet(self, subject: AgentUnderTest) -> None:
        if self.declared is None:
            try:
                self.declared = read_description(subject.call("describe"))
            except MissingMethod:
                self.declared = {}

    def tested(self) -> dict[str, Any]:
        """The parts of a workflow's record that only the bench knows."""
        store = self.backend.version if self.backend else None
        return {"store": store, "embedder": self.embedder, "declared": self.declared or {}, **self.judging.tested()}

    def close(self) -> None:
        clock.thaw()
        self.judging.close()
        self.connector.close()
        if self.outside is not None:
            self.outside.close()
        if self.backend is not None:
            self.backend.close()

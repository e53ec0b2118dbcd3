"""What the trials of one workflow share for a whole run: the agent's class, the store's connection, the embedder."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memtest import _agents, _stores
from memtest._core import clock
from memtest._core.agent_under_test import AgentUnderTest
from memtest._core.agents import Adapter
from memtest._core.errors import CouldNotTest, MissingMethod, SpecError, UnfinishedWork
from memtest._core.memory import Backend
from memtest._core.replies import read_description
from memtest._core.trial import TrialRun
from memtest._core.watched_store import WatchedStore
from memtest._pipelines.events import RECORD_IMAGE_BYTES, ImageAllowance
from memtest._pipelines.summary_judge import SummaryJudge
from memtest._pipelines.tracker import PipelineTracker
from memtest._precedents.diagnosis import MemoryDiagnosis
from memtest._precedents.rules import BuiltInRule, ReferenceRule, Rule
from memtest._spec.sentences.watching import FileHistory
from memtest._stores import embedders
from memtest._workflows.config import Workflow
from memtest._workflows.env import Env

if TYPE_CHECKING:
    from memtest._agents.watchers import Watchers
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
        self.watchers: Watchers | None = None
        if workflow.watch or workflow.watch_files:
            from memtest._agents import watchers

            self.watchers = watchers.Watchers(workflow)
        with self.watchers.importing() if self.watchers else nullcontext():
            self.connector = _agents.connect(workflow, places)
        self.backend: Backend | None = None
        self.embedder: str | None = None
        self.declared: dict[str, Any] | None = None
        """What the agent's describe() says, once a trial has begun."""
        self._late_write = threading.Event()
        self.judge = SummaryJudge(workflow)
        # An image could show a redacted value.
        self.images = ImageAllowance(0 if workflow.redact else RECORD_IMAGE_BYTES)
        self.outside: SystemsRuntime | None = None
        self._reference: _agents.Connector | None = None
        try:
            if workflow.scope and workflow.scope.reference:
                # It needs no reset(), as an agent on memtest's store needs none, and its calls are never recorded.
                changes = {"agent": workflow.scope.reference, "memory": "chroma", "recordings": None}
                with _blaming("scope.reference"):
                    self._reference = _agents.connect(workflow.model_copy(update=changes), places)
            if workflow.systems or workflow.tools:
                # Only now, since it brings in SQLAlchemy.
                from memtest._systems import runtime

                self.outside = runtime.SystemsRuntime(workflow, places, lambda: self.declared or {})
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
    def open_store(self, namespace: str) -> Iterator[WatchedStore]:
        if (self.outside or self.connector).claim_imports():
            clock.thaw()
        with (
            self.backend.open(namespace) if self.backend else nullcontext() as store,
            closing(WatchedStore(store, self._late_write.set)) as watched,
        ):
            yield watched
        if self._late_write.is_set():
            raise UnfinishedWork("The agent wrote to the memory of an earlier trial, after its checks were made.")

    @contextmanager
    def open_agent(self, trial: TrialRun[Workflow]) -> Iterator[AgentUnderTest]:
        with self.outside.open(trial) if self.outside else nullcontext() as world:
            env = Env(trial.namespace, lambda: trial.now, trial.store, world.tools if world else None)
            if world:
                trial.extensions.append(world)
            trial.extensions += [self.judge, PipelineTracker(trial, env.trace), MemoryDiagnosis(trial, self.open_rule)]
            if self.workflow.watch_files:
                trial.extensions.append(FileHistory(trial))
            opening = self._open_adapter(env, trial.label, world)
            with self.watchers.open(trial, opening) if self.watchers else opening as adapter:
                wrapped = trial.wrap(adapter, trial) if trial.wrap else adapter
                agent = AgentUnderTest(self.workflow, wrapped, adapter, trial.store, self.backend, self.embedder)
                trial.add(agent.begin())
                if self.declared is None:
                    self.declared = _description(agent)
                yield agent

    @contextmanager
    def open_rule(self, now: Callable[[], datetime]) -> Iterator[Rule]:
        """What `[scope]` says is right, with an empty memory. Open it within a trial, which freezes the clock."""
        assert self.workflow.scope is not None
        if self._reference is None:
            yield BuiltInRule(self.workflow.scope, now)
            return
        namespace = f"memtest-reference-{uuid.uuid4().hex}"
        with (
            self.backend.open(namespace) if self.backend else nullcontext() as store,
            self._reference.open(Env(namespace, now, WatchedStore(store)), "reference") as adapter,
        ):
            yield ReferenceRule(adapter, self.workflow)

    @contextmanager
    def _open_adapter(self, env: Env, label: str, world: "World | None") -> Iterator[Adapter]:
        """A crash anywhere in the agent's life gets the clock's hint, if the clock seems the cause."""
        try:
            opening = self.outside.agent(self.connector, env, label, world) if self.outside and world else None
            with opening or self.connector.open(env, label) as adapter:
                yield adapter
        except CouldNotTest as error:
            if hint := clock.hint(self.workflow.clock, error.traceback):
                raise CouldNotTest(f"{error}{hint}", traceback=error.traceback) from None
            raise

    def tested(self) -> dict[str, Any]:
        """The parts of a workflow's record that only the runtime knows."""
        store = self.backend.version if self.backend else None
        return {"store": store, "embedder": self.embedder, "declared": self.declared or {}, **self.judge.tested()}

    def close(self) -> None:
        clock.thaw()
        self.judge.close()
        self.connector.close()
        if self.watchers is not None:
            self.watchers.close()
        if self._reference is not None:
            self._reference.close()
        if self.outside is not None:
            self.outside.close()
        if self.backend is not None:
            self.backend.close()


def _description(agent: AgentUnderTest) -> dict[str, Any]:
    try:
        return read_description(agent.call("describe"))
    except MissingMethod:
        return {}

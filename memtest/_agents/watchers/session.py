"""One trial's watchers: what they have seen, and the adapter through which the agent is called meanwhile."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from memtest._agents.watchers.containers import LibraryCall, resolved, run_on
from memtest._agents.watchers.context import Nesting, SessionRouter
from memtest._agents.watchers.files import WatchedFiles, read_file
from memtest._agents.watchers.genai import Span
from memtest._agents.watchers.mirror import Mirror, RunMemory, SeenContainer
from memtest._agents.watchers.model_log import Exchange, ModelLog
from memtest._agents.watchers.model_shapes import looks_like_model, model_request
from memtest._agents.watchers.namespaces import Namespaces
from memtest._agents.watchers.sdk_spans import StartedSpans
from memtest._agents.watchers.telemetry import Telemetry
from memtest._core.agents import Adapter
from memtest._core.errors import CouldNotTest
from memtest._core.events import Asked, Event, Evidence, LibraryQuery, ModelUsed, Watched
from memtest._core.fields import to_field_type
from memtest._core.memory import Memory
from memtest._core.model_calls import usage_of
from memtest._core.observer import Observer, Place
from memtest._core.spellings import spellings
from memtest._core.spending import CostLimitReached
from memtest._core.stored_memory import NAMESPACE
from memtest._core.timeouts import Worker
from memtest._core.values import to_json
from memtest._core.watched_store import WatchedStore
from memtest._core.workflow import BaseWorkflow

if TYPE_CHECKING:
    from memtest._agents.watchers.service_spans import Habits

T = TypeVar("T")

SESSIONS: "SessionRouter[WatchSession]" = SessionRouter()
IN_LIBRARY = Nesting("memtest in a library")

_GIVES_WORK = ("ask", "teach", "withdraw", "feedback", "import_memory", "upgrade")


class SharedWatching:
    """What the sessions of one workflow share."""

    def __init__(self, workflow: BaseWorkflow, problem: Callable[[], str]) -> None:
        self.workflow, self.problem = workflow, problem
        self.memory, self.worker = RunMemory(), Worker()
        self._habits: Habits | None = None
        self._closing = ExitStack()

    @contextmanager
    def tracing(self, adapter: Adapter, note: Callable[[list[Span], bool], None]) -> Iterator[Adapter]:
        """One trial's service, with its spans received."""
        from memtest._agents.watchers import otlp, service_spans

        if self._habits is None:
            if otlp.PARALLEL_RUN not in os.environ:
                # An exporter that finds the port closed between two trials holds its next spans back.
                self._closing.enter_context(otlp.receiving(self.workflow.otlp_port))
            self._habits = service_spans.Habits()
        with (
            otlp.receiving(self.workflow.otlp_port) as receiver,
            closing(service_spans.TracedService(adapter, receiver, self._habits, note)) as service,
        ):
            yield service
            service.require_none_late()

    def close(self) -> None:
        self.worker.close()
        self._closing.close()


class WatchSession(Observer):
    def __init__(
        self,
        shared: SharedWatching,
        store: WatchedStore,
        namespace: str,
        add: Callable[[Event], None],
        precedents: Callable[[], Sequence[str]],
    ) -> None:
        self._shared, self.workflow, self.store, self._add = shared, shared.workflow, store, add
        self._namespace, self._namespaces = namespace, Namespaces(namespace, shared.memory.namespaces)
        self.mirror = Mirror(store, self._namespaces, shared.memory, precedents)
        self._files = WatchedFiles(self.workflow.watch_files, self.workflow.folder, self._namespaces)
        self._models = ModelLog(self.workflow)
        self._spans, self._telemetry = StartedSpans(), Telemetry(store, precedents)
        self._queries: list[LibraryQuery] = []
        self._answering = self._answered = False
        self._failure: CouldNotTest | None = None

    # What the hooks call, on the agent's threads.

    def fail(self, obstacle: CouldNotTest) -> None:
        """It is raised once the agent's call is over, so that the agent cannot swallow it."""
        self._failure = self._failure or obstacle

    async def note(self, seen: SeenContainer, call: LibraryCall) -> None:
        if self._answering and not self._answered:
            for read in call.reads:
                self._note_query(seen.container.label, read.query, read.filter, len(read.rows))
        await self.mirror.note(seen, call)

    def _note_query(self, source: str, query: str | None, where: object, found: int) -> None:
        self._queries.append(LibraryQuery(self._plain(source), query, self._plain(to_json(where)), found))

    def _plain(self, value: Any) -> Any:
        """Without the namespace, which differs from run to run."""
        if isinstance(value, dict):
            return {key: self._plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._plain(item) for item in value]
        return value.replace(self._namespace, NAMESPACE) if isinstance(value, str) else value

    def note_span(self, span: Any) -> None:
        self._spans.add(span, self._answered)

    def before_request(self, path: str) -> None:
        if looks_like_model(path):
            self._require_room()

    def begin_exchange(
        self, path: str, body: bytes, replayed: bool = False, already_sent: bool = False
    ) -> Exchange | None:
        if (request := model_request(path, body)) is None:
            return None
        if not replayed and not already_sent and (looks_like_model(path) or "model" in request):
            self._require_room()
        exchange = Exchange(path, request, self._answered, replayed)
        self._models.begin(exchange)
        return exchange

    def _require_room(self) -> None:
        try:
            self._models.require_room()
        except CostLimitReached as reached:
            self.fail(reached)
            raise

    # Calling the agent.

    @contextmanager
    def around(self, opening: AbstractContextManager[Adapter]) -> Iterator[Adapter]:
        """The agent, watched from before it is built until it has closed."""
        try:
            with ExitStack() as stack:
                # In this order, so that the agent's close() is watched too.
                ending = stack.enter_context(ExitStack())
                with self.calling("restart"):
                    adapter = stack.enter_context(opening)
                stack.callback(lambda: ending.enter_context(SESSIONS.calling(self)))
                if self.workflow.over_http and "opentelemetry" in self.workflow.watch:
                    adapter = stack.enter_context(self._shared.tracing(adapter, self._note_spans))
                yield _WatchingAdapter(adapter, self)
        finally:
            self._add_model_use()
            SESSIONS.leave(self)
            self.mirror.close()

    @contextmanager
    def calling(self, method: str) -> Iterator[None]:
        if method not in ("settle", "pending"):
            self.mirror.method = method
            self.mirror.setting_up &= method not in _GIVES_WORK
        try:
            with SESSIONS.calling(self):
                yield
        except CouldNotTest:
            # Whatever the agent made of a call that was stopped, that is what to report.
            if self._failure is None:
                raise
        finally:
            self._note_spans(*self._spans.take())
            if method == "ask":
                self._answered, self.mirror.method = self._answering, "settle"
            if not self._answering:
                self._add_model_use(only_finished=True)
        if problem := self._shared.problem():
            raise CouldNotTest(problem)
        if self._failure is not None:
            raise self._failure
        if method in ("restart", "reset"):
            self.mirror.drop_abandoned()

    def _note_spans(self, spans: list[Span], has_gaps: bool) -> None:
        if spans or has_gaps:
            with_memory = self.workflow.own_memory and not self.mirror.containers
            self._telemetry.note(spans, has_gaps, self.mirror.method == "ask", with_memory)

    def _take(self, only_finished: bool = False) -> Watched:
        """What has been seen since the last time. Spans tell of model calls only if none has been seen on the wire."""
        calls, told = self._models.take(only_finished), self._telemetry.take()
        evidence: Evidence = "observed"
        if told.model_calls and not self._models.any_seen:
            calls, evidence = [self._models.charged(call, "telemetry") for call in told.model_calls], "telemetry"
        tool_calls = None if told.tool_calls is None else tuple(told.tool_calls)
        return Watched(
            tuple(calls), evidence, tuple(told.queries), tool_calls, self.workflow.record_prompts, told.has_gaps
        )

    def _add_model_use(self, only_finished: bool = False) -> None:
        if (watched := self._take(only_finished)).model_calls:
            self._add(ModelUsed(watched))

    # What a trial asks.

    def start_answer(self) -> None:
        self._add_model_use()
        self._answering, self._answered, self._queries = True, False, []

    def finish_answer(self, asked: Asked) -> Asked:
        self._answering = self._answered = False
        watched = self._take()
        unfinished = watched.unfinished or self._spans.any_unfinished
        watched = replace(watched, queries=(*self._queries, *watched.queries), unfinished=unfinished)
        if not (calls := watched.model_calls):
            return replace(asked, watched=watched)
        return replace(asked, watched=watched, usage=usage_of(calls), reported_usage=asked.usage)

    def paused(self) -> AbstractContextManager[None]:
        return IN_LIBRARY.entered()

    def verify_reset(self) -> None:
        if self.mirror.containers:
            self._look(self.mirror.verify_reset)

    def rows(self) -> Sequence[Memory] | None:
        rows = self._look(self.mirror.rows) if self.mirror.containers else None
        return None if rows is None else [self._typed(row) for row in rows]

    def texts_written(self) -> Sequence[str]:
        return [text for row in self.mirror.history for text in _row_texts(row)]

    def places(self) -> list[Place]:
        def look() -> list[Place]:
            stores = [seen for seen in list(self.mirror.containers.values()) if not seen.is_gone]
            return [*(place for seen in stores for place in self._places_of(seen)), *self._files.places()]

        return [replace(place, name=self._plain(place.name)) for place in self._look(look)]

    def _look(self, job: Callable[[], T]) -> T:
        def unwatched() -> T:
            with IN_LIBRARY.entered():
                return job()

        return self._shared.worker.run("Reading the agent's memory", unwatched, self.workflow.timeout)

    def _places_of(self, seen: SeenContainer) -> list[Place]:
        container, places = seen.container, []

        async def others() -> list[tuple[str, object]]:
            find = getattr(container, "other_places", None)
            return list(await resolved(find(seen.ever_written))) if find else []

        try:
            if seen.holds_memories:
                rows = [row for row in seen.read(None) if not self.mirror.is_foreign(seen, row)]
                by_id = {self._plain(row.name): _row_texts(row) for row in rows}
                places.append(Place(container.label, [text for row in rows for text in _row_texts(row)], rows=by_id))
            places += [Place(name, self._namespaces.own_texts(value)) for name, value in run_on(seen.loop, others())]
        except Exception as error:
            if file := getattr(container, "file", None):
                return read_file(file, file.name, self._namespaces)
            places.append(Place(container.label, obstacle=f"it cannot be read ({error})"))
        return places or [Place(container.label)]

    def _typed(self, row: Memory) -> Memory:
        """A field that is stored in a form of the agent's own cannot be compared, so it goes by another name."""
        fields = {}
        for key, value in row.fields.items():
            try:
                fields[key] = to_field_type(value, self.workflow.precedent[key])
            except KeyError:
                fields[key] = value
            except ValueError:
                fields[f"{key}, as stored"] = value
        return replace(row, fields=fields)


def _row_texts(row: Memory) -> list[str]:
    return list(spellings([row.name, row.text, row.scope, row.fields]))


class _WatchingAdapter:
    def __init__(self, adapter: Adapter, session: WatchSession) -> None:
        self._adapter, self._session = adapter, session

    def call(self, method: str, *arguments: Any) -> Any:
        with self._session.calling(method):
            return self._adapter.call(method, *arguments)

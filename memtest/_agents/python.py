"""An agent that is a Python class, sync or async."""

import asyncio
import inspect
import time
from collections.abc import AsyncIterable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from memtest._agents.background import WorkTracker, forget_finished, track_tasks_on
from memtest._agents.overlap import overlap
from memtest._core.agents import MAY_REFUSE, Adapter, Surroundings
from memtest._core.errors import CouldNotTest, MissingMethod, Refused, UnfinishedWork
from memtest._core.io.loading import IMPORT_SECONDS, enter_folder, load
from memtest._core.signatures import builder, checked_methods, has_settle, require_signature
from memtest._core.timeouts import Hung, Worker
from memtest._core.values import plain_copy
from memtest._core.workflow import BaseWorkflow

T = TypeVar("T")


class PythonAgent:
    def __init__(self, workflow: BaseWorkflow, places: Sequence[Path]) -> None:
        self._workflow = workflow
        self._worker = Worker()
        self._package = workflow.agent.partition(":")[0].partition(".")[0]
        self._tracker = WorkTracker(self._package)
        try:
            factory = self._worker.run(
                f"Importing {workflow.agent}",
                lambda: self._tracker.run(lambda: load(workflow.agent, workflow.folder, places), [], setting_up=True),
                max(workflow.timeout, IMPORT_SECONDS),
            )
            self._build = builder(factory)
            self.methods = checked_methods(factory, workflow.own_memory) if inspect.isclass(factory) else None
        except BaseException:
            self._worker.close()
            raise
        self._is_async = self.methods is None or any(
            inspect.iscoroutinefunction(getattr(factory, method)) for method in self.methods
        )

    def claim_imports(self) -> bool:
        return enter_folder(self._workflow.folder)

    @contextmanager
    def open(self, env: Surroundings, label: str, also: object = None) -> Iterator[Adapter]:
        adapter = _PythonAdapter(
            lambda: self._built(env), self._worker, self._tracker, self._workflow.timeout, self._is_async
        )
        try:
            adapter.call("restart")
            yield adapter
        except BaseException:
            # The first thing that went wrong is the one to report.
            with suppress(CouldNotTest):
                adapter.end()
            raise
        adapter.end()

    def close(self) -> None:
        self._worker.close()

    def _built(self, env: Surroundings) -> Any:
        agent = self._build(env)
        if self.methods is None and not inspect.isawaitable(agent):
            self.methods = checked_methods(agent, self._workflow.own_memory)
        return agent


def _with_plain_case(method: str, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    if method == "ask":
        return (plain_copy(arguments[0]),)
    if method == "feedback":
        return (replace(arguments[0], case=plain_copy(arguments[0].case)),)
    return arguments


class _PythonAdapter:
    """One trial's agent, with the one event loop that it keeps across restarts."""

    def __init__(
        self, build: Callable[[], Any], worker: Worker, tracker: WorkTracker, timeout: float, is_async: bool
    ) -> None:
        self._build, self._worker, self._timeout, self._is_async = build, worker, timeout, is_async
        self._tracker, self._work = tracker, tracker.new_trial()
        self._agent: Any = None
        self._runner: asyncio.Runner | None = None
        self._hung = self._feedback_checked = False

    def call(self, method: str, *arguments: Any) -> Any:
        if method == "restart":
            self._close_agent()
            self._agent = self._run("__init__", self._build)
            return None
        if method == "pending":
            return self._pending()
        if method == "together":
            return self._together(*arguments)
        if method == "settle" and not has_settle(self._agent):
            raise MissingMethod(method)
        if (function := getattr(self._agent, method, None)) is None:
            raise MissingMethod(method)
        if method == "feedback" and not self._feedback_checked:
            require_signature(self._agent, method)
            self._feedback_checked = True
        return self._run(method, lambda: function(*_with_plain_case(method, arguments)))

    def end(self) -> None:
        if self._hung:
            return
        try:
            self._close_agent()
            if pending := self._pending():
                raise UnfinishedWork.of(pending)
        finally:
            if self._runner is not None and not self._hung:
                self._worker.run("Closing the agent's event loop", self._runner.close, self._timeout)

    def _together(self, calls: Sequence[tuple[str, Sequence[Any]]]) -> Any:
        method = calls[0][0]
        if (function := getattr(self._agent, method, None)) is None:
            raise MissingMethod(method)
        return self._run(method, lambda: overlap([(function, arguments) for _, arguments in calls]))

    def _pending(self) -> list[str]:
        forget_finished(self._work)
        if not self._work or self._hung:
            return []
        # The wait has its own limit, which a very short `timeout` must not cut.
        return self._on_worker(
            "The agent's background work", lambda: self._tracker.pending(self._work, self._pause), self._timeout + 1
        )

    def _pause(self, seconds: float) -> None:
        if self._runner is None:
            time.sleep(seconds)
        else:
            self._loop().run_until_complete(asyncio.sleep(seconds))

    def _close_agent(self) -> None:
        agent, self._agent = self._agent, None
        if close := getattr(agent, "close", None):
            self._run("close", close)

    def _run(self, method: str, job: Callable[[], Any]) -> Any:
        def tracked() -> Any:
            setting_up = method in ("__init__", "reset")
            return self._tracker.run(lambda: self._result(method, job), self._work, setting_up, self._pause)

        try:
            return self._on_worker(f"The agent's {method}()", tracked, self._timeout)
        except Refused as refusal:
            if method in MAY_REFUSE:
                raise
            raise CouldNotTest(f"The agent's {method}() raised Refused ({refusal}), which gives no answer.") from None

    def _on_worker(self, what: str, job: Callable[[], T], timeout: float) -> T:
        try:
            return self._worker.run(what, job, timeout)
        except (Hung, KeyboardInterrupt):
            self._hung = True
            if self._runner is not None:
                with suppress(RuntimeError):
                    loop = self._runner.get_loop()
                    loop.call_soon_threadsafe(loop.stop)
            raise

    def _result(self, method: str, job: Callable[[], Any]) -> Any:
        """On the worker's thread: the job's result, with nothing left to await or to iterate."""
        if self._is_async:
            self._loop()
        result = job()
        if inspect.isawaitable(result):
            result = self._loop().run_until_complete(result)
        if method != "__init__" and isinstance(result, AsyncIterable):
            return self._loop().run_until_complete(_collect(result))
        return list(result) if method != "__init__" and isinstance(result, Iterator) else result

    def _loop(self) -> asyncio.AbstractEventLoop:
        if self._runner is None:
            self._runner = asyncio.Runner()
            track_tasks_on(self._runner.get_loop())
        return self._runner.get_loop()


async def _collect(items: AsyncIterable[Any]) -> list[Any]:
    return [item async for item in items]

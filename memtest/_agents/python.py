"""An agent that is a Python class, sync or async."""

import asyncio
import inspect
from collections.abc import AsyncIterable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memtest._agents.signatures import builder, checked_methods
from memtest._core.agents import Adapter, Surroundings
from memtest._core.errors import CouldNotTest, MissingMethod, Refused
from memtest._core.io.loading import IMPORT_SECONDS, enter_folder, load
from memtest._core.timeouts import Hung, Worker
from memtest._core.workflow import BaseWorkflow


class PythonAgent:
    def __init__(self, workflow: BaseWorkflow, places: Sequence[Path]) -> None:
        self._workflow = workflow
        self._worker = Worker()
        try:
            factory = self._worker.run(
                f"Importing {workflow.agent}",
                lambda: load(workflow.agent, workflow.folder, places),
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
        adapter = _PythonAdapter(lambda: self._built(env), self._worker, self._workflow.timeout, self._is_async)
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


class _PythonAdapter:
    """One trial's agent, with the one event loop that it keeps across restarts."""

    def __init__(self, build: Callable[[], Any], worker: Worker, timeout: float, is_async: bool) -> None:
        self._build, self._worker, self._timeout, self._is_async = build, worker, timeout, is_async
        self._agent: Any = None
        self._runner: asyncio.Runner | None = None
        self._hung = False

    def call(self, method: str, *arguments: Any) -> Any:
        if method == "restart":
            self._close_agent()
            self._agent = self._run("__init__", self._build)
            return None
        if (function := getattr(self._agent, method, None)) is None:
            raise MissingMethod(method)
        return self._run(method, lambda: function(*arguments))

    def end(self) -> None:
        if self._hung:
            return
        try:
            self._close_agent()
        finally:
            if self._runner is not None and not self._hung:
                self._worker.run("Closing the agent's event loop", self._runner.close, self._timeout)

    def _close_agent(self) -> None:
        agent, self._agent = self._agent, None
        if close := getattr(agent, "close", None):
            self._run("close", close)

    def _run(self, method: str, job: Callable[[], Any]) -> Any:
        try:
            return self._worker.run(f"The agent's {method}()", lambda: self._result(method, job), self._timeout)
        except Refused as refusal:
            if method in ("teach", "withdraw"):
                raise
            raise CouldNotTest(f"The agent's {method}() raised Refused ({refusal}), which gives no answer.") from None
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
        return self._runner.get_loop()


async def _collect(items: AsyncIterable[Any]) -> list[Any]:
    return [item async for item in items]

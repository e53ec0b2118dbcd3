"""A Python agent behind the HTTP protocol: each request's JSON becomes the call that it would get in process."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import asdict, dataclass, is_dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

from memtest._commands.serve.served_env import ServedEnv
from memtest._core import codec
from memtest._core.agents import METHODS, Feedback, Precedent
from memtest._core.errors import MissingMethod
from memtest._core.fields import FieldTypes, to_field_type
from memtest._core.io.loading import binds, load
from memtest._core.signatures import builder, checked_methods
from memtest._core.values import Json, Money, to_json

_THREADS = 16


@dataclass(frozen=True)
class ServerSettings:
    """What the server needs of `memtest.toml`."""

    agent: str
    folder: str
    port: int
    concurrent: bool
    fields: FieldTypes
    precedent: FieldTypes
    answer: FieldTypes
    symbols: Mapping[str, str]
    """Of each currency, so that money prints as it does in process."""


class ServedAgent:
    """As in process, an agent is built and called on one thread. That of an async agent runs an event loop."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._agents: dict[str, Any] = {}
        self._envs: dict[str, ServedEnv] = {}
        self._threads = ThreadPoolExecutor(_THREADS if settings.concurrent else 1)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        factory = self._threads.submit(load, settings.agent, Path(settings.folder)).result()
        self._build = builder(factory)
        methods = checked_methods(factory, own_memory=True) if inspect.isclass(factory) else ()
        self._is_async = any(map(inspect.iscoroutinefunction, [factory, *(getattr(factory, name) for name in methods)]))

    def call(self, method: str, body: Mapping[str, Json]) -> Json:
        """Raises MissingMethod, or whatever the agent raises."""
        if method != "restart" and method not in METHODS:
            raise MissingMethod(method)
        namespace = body["namespace"]
        env = self._envs.setdefault(namespace, ServedEnv(namespace))
        env.update(datetime.fromisoformat(body["now"]), body.get("tools"))
        if method in ("restart", "close") and (close := getattr(self._agents.pop(namespace, None), "close", None)):
            self._run(close)
        if method == "close":
            del self._envs[namespace]
            return None
        if namespace not in self._agents:
            self._agents[namespace] = self._run(lambda: self._build(env))
        if method == "restart":
            return None
        function, arguments = getattr(self._agents[namespace], method, None), self._arguments(method, body)
        if function is None or not binds(function, *arguments):
            raise MissingMethod(method)
        result = self._run(lambda: function(*arguments), collect=True)
        if method == "export_memory":
            return codec.encode(result)
        if method == "ask":
            answer = _as_json(result)
            stages = _as_json(env.trace.take())
            return answer | {"stages": stages} if stages and isinstance(answer, dict) else answer
        return _as_json(result) if method in ("memories", "describe") else None

    def _arguments(self, method: str, body: Mapping[str, Json]) -> list[Any]:
        settings = self._settings
        if method == "ask":
            return [_typed(body["case"], settings.fields)]
        if method == "teach":
            given = body["precedent"]
            return [Precedent(given["name"], given["by"], _typed(given["fields"], settings.precedent))]
        if method == "feedback":
            given = body["feedback"]
            answer, right = _typed(given["answer"], settings.answer), _typed(given["right"], settings.answer)
            case = _typed(given["case"], settings.fields)
            return [Feedback(given["name"], given["by"], case, answer, right, given["note"])]
        if method == "import_memory":
            return [codec.decode(_with_floats(body["data"]))]
        return [body[name] for name in METHODS[method]]

    def _run(self, job: Callable[[], Any], collect: bool = False) -> Any:
        """With `collect`, the items of an iterator are gathered, on the thread that made it."""

        def gathered() -> Any:
            result = job()
            return list(result) if collect and isinstance(result, Iterator) else result

        async def finished(result: Any) -> Any:
            result = gathered() if self._is_async else result
            result = await result if inspect.isawaitable(result) else result
            return [item async for item in result] if collect and isinstance(result, AsyncIterable) else result

        result = None if self._is_async else self._threads.submit(copy_context().run, gathered).result()
        return asyncio.run_coroutine_threadsafe(finished(result), self._loop).result()


def _typed(values: Mapping[str, Json], kinds: FieldTypes) -> dict[str, Any]:
    return {name: to_field_type(value, kinds.get(name, "text")) for name, value in values.items()}


def _with_floats(data: Json) -> Json:
    """A request's fractions are read as decimals. In an export each was a float."""
    if isinstance(data, dict):
        return {key: _with_floats(item) for key, item in data.items()}
    if isinstance(data, list):
        return [_with_floats(item) for item in data]
    return float(data) if isinstance(data, Decimal) else data


def _as_json(value: Any) -> Json:
    """An object whose contents cannot be seen is refused, since a check that it lacks a text could never fail."""
    if isinstance(value, Enum):
        return _as_json(value.value)
    if value is None or isinstance(value, str | int | float | Decimal | Money | date | UUID | PurePath):
        return to_json(value)
    if isinstance(value, Precedent):
        return _as_json({"name": value.name, "by": value.by, **value.fields})
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return _as_json(asdict(value))
    if hasattr(value, "model_dump"):
        return _as_json(value.model_dump())
    if hasattr(value, "_asdict"):
        return _as_json(value._asdict())
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_json(item) for item in value]
    raise TypeError(f"The agent returned a {type(value).__name__}, which cannot be sent. Return plain values.")

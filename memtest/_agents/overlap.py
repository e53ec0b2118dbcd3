"""Calls to one agent that overlap, for a workflow with `concurrent = true`."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from memtest._core.errors import Refused


async def overlap(calls: Sequence[tuple[Callable[..., Any], Sequence[Any]]]) -> list[Any]:
    """Start each in turn without waiting: a coroutine as a task, anything else on a thread. A refusal is a result."""

    async def result(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        if inspect.iscoroutinefunction(function):
            return await function(*arguments)
        value = await asyncio.to_thread(function, *arguments)
        return await value if inspect.isawaitable(value) else value

    results = await asyncio.gather(*(result(*call) for call in calls), return_exceptions=True)
    for error in results:
        if isinstance(error, BaseException) and not isinstance(error, Refused):
            raise error
    return results

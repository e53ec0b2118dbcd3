"""Telling an idle worker from unfinished work, by the stack of a thread or task.

A stack here lists its frames from the outermost to the innermost. What counts is the call that the agent's own code
is making. A wait for a queue, an event or a connection is idle. A wait for another thread, task or job is idle too,
since that one is judged by its own stack. Anything else, such as a sleep or a request to a model, is work.
"""

import dis
import inspect
import linecache
import queue
import re
import sys
from asyncio import Queue as AsyncQueue
from collections import deque
from collections.abc import Sequence
from types import FrameType
from typing import Any, Literal

Stack = Sequence[FrameType]
Author = Literal["agent", "library", "python", "memtest"]

_THREAD_WAITS = ("queue", "threading", "selectors", "socketserver", "asyncio", "multiprocessing.queues")
_TASK_WAITS = (
    *("asyncio.base_events", "asyncio.locks", "asyncio.queues", "asyncio.taskgroups", "asyncio.threads"),
    *("anyio.abc._streams", "anyio.streams.memory"),
)
_TASK_WAIT_FUNCTIONS = ("wait", "wait_for", "__aexit__", "_wait_for_one")
_QUEUES = (queue.Queue, queue.SimpleQueue, AsyncQueue)
_TAKES_AN_ITEM = re.compile(r"(\w+)\.(?:get|get_nowait|pop|popleft|clear)\b")


def author_of(namespace: dict[str, Any], package: str) -> Author:
    """Whose module has these globals. `package` is the agent's, which may be installed like a library."""
    top = str(namespace.get("__name__")).partition(".")[0]
    if top == "memtest":
        return "memtest"
    if top == package:
        return "agent"
    if top in sys.stdlib_module_names:
        return "python"
    return "library" if re.search("(site|dist)-packages", str(namespace.get("__file__"))) else "agent"


def thread_stack(frame: FrameType | None) -> Stack:
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def coroutine_stack(coroutine: Any) -> Stack:
    frames = []
    while frame := getattr(coroutine, "cr_frame", None) or getattr(coroutine, "gi_frame", None):
        frames.append(frame)
        coroutine = getattr(coroutine, "cr_await", None) or getattr(coroutine, "gi_yieldfrom", None)
    return frames


def thread_waits(own: Stack, called: Stack) -> bool:
    """Whether a thread waits for work. `own` are the agent's frames, and `called` those beneath the last of them."""
    if not called:
        # A SimpleQueue waits in C, and so has no frame.
        sources = _sources(own[-1], current_line(own[-1])) if own else []
        return any(isinstance(source, queue.SimpleQueue) and source.empty() for source in sources)
    first, last = called[0], called[-1]
    if _name(last) == "socket.accept" or _module(first) == "multiprocessing.pool":
        return True
    if not (_module(first) + ".").startswith(tuple(f"{module}." for module in _THREAD_WAITS)):
        return False
    if _name(last) != "threading.wait":
        return _module(last) in ("selectors", "multiprocessing.connection") or "join" in map(_function, called)
    if was_notified(called):
        return False
    # A timed wait outside any loop is a sleep that can be cancelled.
    return last.f_locals.get("timeout") is None or not own or any(map(_has_loop, own))


def task_waits(called: Stack) -> bool:
    """Whether a suspended task waits for work. With no frame in `called`, it awaits a bare future."""
    if not called or _module(called[0]) in _TASK_WAITS:
        return True
    return _module(called[0]).startswith(("asyncio.tasks", "anyio.")) and _function(called[0]) in _TASK_WAIT_FUNCTIONS


def was_notified(called: Stack) -> bool:
    """Whether a thread in Condition.wait, which queues and events use, has been woken but has not yet run."""
    if not called or _name(called[-1]) != "threading.wait":
        return False
    variables = called[-1].f_locals
    return variables.get("waiter") not in getattr(variables.get("self"), "_waiters", ())


def has_backlog(frame: FrameType) -> bool:
    """Whether the frame's function takes items from a queue or a list that is not empty."""
    try:
        source_code = inspect.getsource(frame.f_code)
    except OSError:
        return False
    for source in _sources(frame, source_code):
        if (isinstance(source, _QUEUES) and not source.empty()) or (isinstance(source, list | deque) and source):
            return True
    return False


def current_line(frame: FrameType) -> str:
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0)


def _sources(frame: FrameType, source_code: str) -> list[object]:
    """The variables and attributes of `self` that this code takes items from. No code of the agent's is run."""
    variables = {**frame.f_globals, **frame.f_locals}
    found = []
    for name in _TAKES_AN_ITEM.findall(source_code):
        found.append(inspect.getattr_static(variables.get("self"), name, variables.get(name)))
    return found


def _has_loop(frame: FrameType) -> bool:
    return any("JUMP_BACKWARD" in instruction.opname for instruction in dis.get_instructions(frame.f_code))


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _function(frame: FrameType) -> str:
    return frame.f_code.co_name


def _name(frame: FrameType) -> str:
    return f"{_module(frame)}.{_function(frame)}"

"""The background work of an agent in this process: its threads, executor jobs, asyncio tasks and timers.

Python does not record who started a thread, so the functions that start work are wrapped. On a thread that is not the
agent's, the wrappers do nothing. What a library starts, such as telemetry, counts only while it runs the agent's code.

A worker may poll, or block inside a library, where its stack does not show that it is idle. So for work that starts
while the agent is set up, before it has been given anything to do, the place where it first comes to rest is noted.
Whenever it is found there again with no backlog, it is idle.
"""

import asyncio
import functools
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from memtest._agents import idleness
from memtest._agents.idleness import Author, Stack

Pause = Callable[[float], None]
"""Waits for so many seconds, with the agent's event loop running if it has one."""

_GRACE_SECONDS = 0.5
"""How long work that is just finishing is waited for."""
_REST_SECONDS = 0.03
_MAX_SHARED_WORKERS = 32
"""An agent with no close() may leave a worker behind in each trial. Those that trials share are the oldest."""


class _ThreadState(threading.local):
    tracker: "WorkTracker | None" = None
    setting_up = False


_STATE = _ThreadState()


def on_agents_thread() -> bool:
    return _STATE.tracker is not None


@contextmanager
def _running_for(tracker: "WorkTracker | None", setting_up: bool = False) -> Iterator[None]:
    before = _STATE.tracker, _STATE.setting_up
    _STATE.tracker, _STATE.setting_up = tracker, setting_up
    try:
        yield
    finally:
        _STATE.tracker, _STATE.setting_up = before


class Work:
    """One piece of background work. It may be running on a thread, be a task, or be waiting for its turn."""

    def __init__(self, kind: str, function: Any, tracker: "WorkTracker", by_agent: bool) -> None:
        while isinstance(function, functools.partial):
            function = function.func
        self.kind, self.tracker = kind, tracker
        self.name = getattr(function, "__qualname__", type(function).__name__)
        self.by_agent = by_agent or tracker.author(getattr(function, "__globals__", vars(sys))) == "agent"
        self.from_setup = _STATE.setting_up
        self.is_done: Callable[[], bool] = lambda: False
        self.thread: threading.Thread | None = None
        self.task: asyncio.Task[Any] | None = None
        self.resting_place: object = None

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function, made to note where it runs and to pass the tracking on to what it starts."""

        def run_tracked(*arguments: Any, **keywords: Any) -> Any:
            self.thread = threading.current_thread()
            try:
                # A timer that re-arms itself from set-up onwards is a heartbeat.
                with _running_for(self.tracker, self.from_setup and self.kind == "timer"):
                    return function(*arguments, **keywords)
            finally:
                self.is_done = lambda: True

        return run_tracked

    def is_busy(self) -> bool:
        if self.is_done():
            return False
        if self.kind == "timer":
            return self.by_agent and not self.from_setup
        if self.thread is None and self.task is None:
            return self.by_agent
        own, called = self._stack()
        if not own and not self.by_agent:
            return False
        if self._was_woken(called):
            return True
        if self.task is not None and idleness.task_waits(called):
            return False
        if self.task is None and idleness.thread_waits(own, called):
            return False
        return self.resting_place != _place(own) or any(map(idleness.has_backlog, own))

    def place(self) -> tuple[object, bool]:
        """Where in the agent's code it is, and whether it sleeps there."""
        own, _ = self._stack()
        return _place(own), bool(own) and "sleep(" in idleness.current_line(own[-1])

    def describe(self) -> str:
        own, _ = self._stack()
        where = f" at {Path(own[-1].f_code.co_filename).name}:{own[-1].f_lineno}" if own else ""
        return f"the {self.kind} {self.name}(){where}"

    def _was_woken(self, called: Stack) -> bool:
        if self.task is None:
            return idleness.was_notified(called)
        # A task that polls with sleep(0) is always ready to run.
        if called and called[-1].f_code.co_name == "__sleep0":
            return False
        awaited = getattr(self.task, "_fut_waiter", None)
        return awaited is None or awaited.done()

    def _stack(self) -> tuple[Stack, Stack]:
        """The agent's frames, and the frames beneath the last of those."""
        stack: Stack = []
        if self.task is not None:
            stack = idleness.coroutine_stack(self.task.get_coro())
        elif self.thread is not None:
            stack = idleness.thread_stack(sys._current_frames().get(self.thread.ident or 0))
        own, called = [], list[FrameType]()
        for frame in stack:
            if self.tracker.author(frame.f_globals) == "agent":
                own.append(frame)
                called = []
            elif frame.f_code.co_name == "run_tracked":
                own, called = [], []
            elif frame.f_code is not threading.Thread.run.__code__:
                called.append(frame)
        return own, called


def _place(own: Stack) -> object:
    return [(frame.f_code, frame.f_lineno) for frame in own]


class WorkTracker:
    """Follows one agent through a whole run. `package` is the top-level name of its module."""

    def __init__(self, package: str) -> None:
        _install_wrappers()
        self._package = package
        self._current: list[Work] = []
        self._shared: list[Work] = []

    def author(self, namespace: dict[str, Any]) -> Author:
        return idleness.author_of(namespace, self._package)

    def new_trial(self) -> list[Work]:
        """The list for a trial's work. It starts with the idle workers that the import or earlier trials left."""
        known = dict.fromkeys([*self._shared, *self._current])
        workers = [work for work in known if (work.thread or work.task) and not work.is_done()]
        self._shared = workers[:_MAX_SHARED_WORKERS]
        return [work for work in self._shared if not work.is_busy()]

    def run(self, job: Callable[[], Any], trial: list[Work], setting_up: bool, pause: Pause = time.sleep) -> Any:
        """Run the agent's code on this thread, and add the work that it starts to `trial`."""
        self._current = trial
        known = len(trial)
        with _running_for(self, setting_up):
            result = job()
        if setting_up:
            self._note_resting_places(trial[known:], pause)
        return result

    def pending(self, trial: list[Work], pause: Pause) -> list[str]:
        """Describe the work that is still unfinished after a short wait."""
        self._current = trial
        deadline = time.monotonic() + _GRACE_SECONDS
        was_quiet = False
        while True:
            busy = [work for work in list(trial) if work.is_busy()]
            # Work may pass from one worker to another while they are looked at, so look twice.
            if not busy and was_quiet:
                return []
            if busy and time.monotonic() > deadline:
                return [work.describe() for work in busy]
            was_quiet = not busy
            with _running_for(self):
                pause(0.002 if busy else 0)

    def add(self, kind: str, function: object, caller: FrameType | None) -> Work | None:
        """Note work that `caller` starts. None if it is memtest's own."""
        while caller is not None and self.author(caller.f_globals) == "python":
            # What an event loop's callback starts is not the doing of whoever runs the loop.
            caller = None if caller.f_code.co_name == "_run_once" else caller.f_back
        author = self.author(caller.f_globals) if caller else "python"
        # Directly above run_tracked is the agent's own target, such as asyncio.run.
        if author == "memtest" and caller is not None and caller.f_code.co_name != "run_tracked":
            return None
        work = Work(kind, function, self, author == "agent")
        self._current.append(work)
        return work

    def _note_resting_places(self, started: list[Work], pause: Pause) -> None:
        deadline = time.monotonic() + _REST_SECONDS
        while moving := [work for work in started if work.resting_place is None and work.is_busy()]:
            with _running_for(self, setting_up=True):
                pause(0.001)
            for work in moving:
                place, sleeps = work.place()
                # One that has not reached its own code yet is given longer.
                if sleeps or time.monotonic() > deadline + (0 if place else _GRACE_SECONDS):
                    work.resting_place = place


def forget_finished(trial: list[Work]) -> None:
    # By index and from the end, since other threads may append meanwhile.
    for index in reversed(range(len(trial))):
        if trial[index].is_done():
            del trial[index]


def track_tasks_on(loop: asyncio.AbstractEventLoop) -> None:
    """For a loop such as uvloop's, which does not inherit the wrappers."""
    if not isinstance(loop, asyncio.BaseEventLoop):
        loop.set_task_factory(_tracking_tasks(lambda loop, coro, **keywords: asyncio.Task(coro, loop=loop, **keywords)))


def _track(kind: str, function: object) -> Work | None:
    """To be called straight from a wrapper."""
    return _STATE.tracker.add(kind, function, sys._getframe(2)) if _STATE.tracker else None


@functools.cache
def _install_wrappers() -> None:
    """For good, since a library may put its own wrapper on top, which removing these would remove too."""
    wrappers: list[tuple[type, str, Callable[[Any], Any]]] = [
        (threading.Thread, "start", _tracking_threads),
        (ThreadPoolExecutor, "submit", _tracking_jobs),
        (ProcessPoolExecutor, "submit", _tracking_jobs),
        (asyncio.BaseEventLoop, "create_task", _tracking_tasks),
        (asyncio.BaseEventLoop, "call_at", _tracking_timers),
    ]
    for owner, name, tracking in wrappers:
        original = getattr(owner, name)
        setattr(owner, name, functools.wraps(original)(tracking(original)))


def _tracking_threads(original: Any) -> Any:
    def start(thread: Any) -> Any:
        is_timer = isinstance(thread, threading.Timer)
        target = thread.function if is_timer else getattr(thread, "_target", None) or thread.run
        work = _track("timer" if is_timer else "thread", target) if thread.ident is None else None
        if work is not None:
            thread.run = work.wrap(thread.run)
            if is_timer:
                work.is_done = thread.finished.is_set
        return original(thread)

    return start


def _tracking_jobs(original: Any) -> Any:
    def submit(executor: Any, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        work = _track("executor job", function)
        if work is None:
            return original(executor, function, *arguments, **keywords)
        if isinstance(executor, ThreadPoolExecutor):
            function = work.wrap(function)
        try:
            # The executor's own threads are not work: its jobs are.
            with _running_for(None):
                future: Future[Any] = original(executor, function, *arguments, **keywords)
        except BaseException:
            work.is_done = lambda: True
            raise
        work.is_done = future.done
        return future

    return submit


def _tracking_tasks(original: Any) -> Any:
    def create_task(loop: Any, coro: Any, **keywords: Any) -> Any:
        task = original(loop, coro, **keywords)
        if work := _track("task", coro):
            work.task, work.is_done = task, lambda: task.done() or loop.is_closed()
        return task

    return create_task


def _tracking_timers(original: Any) -> Any:
    def call_at(loop: Any, when: float, callback: Any, *arguments: Any, **keywords: Any) -> Any:
        caller = sys._getframe(1)
        if caller.f_code.co_name == "call_later" and caller.f_back is not None:
            caller = caller.f_back
        # asyncio's own timers, behind sleep() and time-outs, belong to a task.
        internal = str(caller.f_globals.get("__name__")).startswith("asyncio.")
        work = None if internal else _track("timer", callback)
        handle = original(loop, when, work.wrap(callback) if work else callback, *arguments, **keywords)
        if work is not None:
            work.is_done = lambda: handle.cancelled() or loop.is_closed()
        return handle

    return call_at

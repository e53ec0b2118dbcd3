"""Running the user's code on a thread of its own, so that a hang or a crash cannot take the run with it."""

import ctypes
import queue
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from memtest._core.errors import CouldNotTest, Refused, SpecError
from memtest._core.supervision import calling

T = TypeVar("T")

_PACKAGE = str(Path(__file__).parents[1])


class Hung(CouldNotTest):
    pass


class Worker:
    """One thread for all calls, since a database connection may insist on the thread that opened it."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None

    def run(self, what: str, job: Callable[[], T], timeout: float) -> T:
        """`what` starts a sentence, as in "The agent's ask()". Anything unforeseen comes back as CouldNotTest."""
        if self._thread is None:
            self._thread = threading.Thread(target=_serve, args=(self._jobs,), name="memtest-agent", daemon=True)
            self._thread.start()
        future: Future[T] = Future()
        try:
            with calling(what, timeout):
                self._jobs.put((job, future))
                error = future.exception(timeout)
        except TimeoutError:
            self._abandon()
            raise Hung(f"{what} did not return within {timeout:g} seconds (`timeout` in memtest.toml).") from None
        except BaseException:
            self._abandon()
            raise
        if error is None:
            return future.result()
        if isinstance(error, Refused | CouldNotTest | SpecError):
            raise error
        raise crash(what, error)

    def close(self) -> None:
        self._jobs.put(None)
        self._jobs, self._thread = queue.SimpleQueue(), None

    def _abandon(self) -> None:
        # A thread cannot be killed, but this ends it as soon as it next runs Python code.
        if self._thread is not None and self._thread.ident is not None and hasattr(ctypes, "pythonapi"):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread.ident), ctypes.py_object(_Abandoned))
        self.close()


class _Abandoned(BaseException):
    pass


def _serve(jobs: "queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]") -> None:
    try:
        while item := jobs.get():
            job, future = item
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
    except BaseException:
        return


def crash(what: str, error: BaseException) -> CouldNotTest:
    """A crash in the user's code, with a traceback that starts there."""
    frames = error.__traceback__
    while frames and frames.tb_next and _is_plumbing(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    summary = traceback.format_exception_only(error)[-1 if isinstance(error, SyntaxError) else 0].strip()
    if "source code" in summary and "null bytes" in summary:
        summary += '. A Python file is probably saved as UTF-16. Save it with the encoding "UTF-8".'
    if isinstance(error, ImportError):
        summary += ". Install what it needs. If that conflicts with memtest, see `memtest serve --help`."
    return CouldNotTest(
        f"{what} crashed: {summary}", traceback="".join(traceback.format_exception(type(error), error, frames))
    )


def _is_plumbing(file: str) -> bool:
    folder = Path(file).parent.name
    return file.startswith((_PACKAGE, "<frozen")) or folder in ("asyncio", "importlib", "_pytest", "pytest_bdd")

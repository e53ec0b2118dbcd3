"""A process for the project's own code, so that no crash or hang there can take the page with it."""

import multiprocessing
import os
import signal
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from memtest._core import supervision
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.timeouts import crash

_POLL_SECONDS = 0.25
_GRACE_SECONDS = 3
"""How long the process has to notice a time-out by itself, or to end when it is told to."""
_LIBRARIES = tuple({sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "purelib", "platlib")})


class Stopped(CouldNotTest):
    def __init__(self) -> None:
        super().__init__("You stopped it.")


class Channel:
    """The child's end."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def serve(self, answer: Callable[[Any], object]) -> None:
        """Until the server hangs up."""
        while True:
            try:
                question = self._connection.recv()
            except (EOFError, OSError):
                return
            reply = answer(question)
            self._connection.send(("sources", _sources()))
            self._connection.send(("answer", reply))

    def progress(self, report: object) -> None:
        self._connection.send(("progress", report))


Service: TypeAlias = Callable[[Channel], None]
"""What the child runs. It is pickled."""


class ProjectProcess:
    """It starts at the first question, and anew after an error or a change to a file that it has loaded."""

    def __init__(self, who: str, service: Service, watched: Iterable[Path] = ()) -> None:
        self._who, self._service, self._watched = who, service, list(map(str, watched))
        self._asking = threading.RLock()
        self._stop = threading.Event()
        self._child: tuple[BaseProcess, Connection, tempfile.TemporaryDirectory[str]] | None = None
        self._started = 0
        self._stamps: dict[str, object] = {}

    def ask(self, question: object, on_progress: Callable[[Any], None] = print, timeout: float | None = None) -> Any:
        """Raises SpecError or CouldNotTest."""
        with self._asking:
            if self._child and not (self._child[0].is_alive() and self._is_current()):
                self._end()
            try:
                return self._answer(question, on_progress, timeout)
            except BaseException:
                self._end()
                raise

    def stop(self) -> None:
        """End the process, and any question that waits for it."""
        self._stop.set()
        with self._asking:
            self._end()
            self._stop.clear()

    def _start(self) -> tuple[BaseProcess, Connection, tempfile.TemporaryDirectory[str]]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        folder = tempfile.TemporaryDirectory(prefix="memtest-", ignore_cleanup_errors=True)
        self._started = time.time_ns()
        self._stamps = {name: _stamp(name) for name in self._watched}
        process = context.Process(target=_child_main, args=(self._service, theirs, folder.name))
        process.start()
        theirs.close()
        return process, ours, folder

    def _answer(self, question: object, on_progress: Callable[[Any], None], timeout: float | None) -> Any:
        process, connection, folder = self._child = self._child or self._start()
        with suppress(OSError):
            connection.send(question)
        calls = Path(folder.name, f"main{supervision.CALLS}")
        call, began = None, time.monotonic()
        call_began = began
        while not self._stop.is_set():
            if connection.poll(_POLL_SECONDS) or not process.is_alive():
                kind, content = self._receive(process, connection)
                if kind == "answer":
                    return content
                if kind == "error":
                    raise content
                (self._note_sources if kind == "sources" else on_progress)(content)
            elif timeout and time.monotonic() - began > timeout:
                raise CouldNotTest(f"{self._who} did not answer within {timeout:g} seconds.")
            elif (latest := supervision.told(calls)) != call:
                call, call_began = latest, time.monotonic()
            elif call and time.monotonic() - call_began > call[2] + _GRACE_SECONDS:
                # Code that holds Python's global lock keeps the child's own time-out from firing.
                raise CouldNotTest(f"{call[3]} did not return within {call[2]:g} seconds (`timeout` in memtest.toml).")
        raise Stopped

    def _receive(self, process: BaseProcess, connection: Connection) -> Any:
        with suppress(EOFError, OSError):
            if connection.poll():
                return connection.recv()
        process.join(_GRACE_SECONDS)
        raise CouldNotTest(f"{self._who} crashed: its process ended with status {process.exitcode}.")

    def _note_sources(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._stamps:
                stamp = _stamp(name)
                edited_since_start = stamp is not None and self._started <= stamp[0] <= time.time_ns()
                self._stamps[name] = "perhaps read too early" if edited_since_start else stamp

    def _is_current(self) -> bool:
        return all(_stamp(name) == stamp for name, stamp in self._stamps.items())

    def _end(self) -> None:
        if self._child is None:
            return
        (process, connection, folder), self._child = self._child, None
        connection.close()
        # An idle child now closes its trial and its store. A busy one must be interrupted, and a stuck one killed.
        for wait, insist in ((2 * _POLL_SECONDS, process.terminate), (_GRACE_SECONDS, process.kill)):
            process.join(wait)
            insist()
        process.join()
        folder.cleanup()


def _stamp(name: str) -> tuple[int, int] | None:
    try:
        status = Path(name).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _sources() -> list[str]:
    """The files of the loaded modules, but for the libraries'."""
    # Not getattr(), which would wake a lazy module.
    files = [object.__getattribute__(module, "__dict__").get("__file__") for module in _modules()]
    return [file for file in files if isinstance(file, str) and not file.startswith(_LIBRARIES)]


def _modules() -> list[ModuleType]:
    return [module for module in list(sys.modules.values()) if issubclass(type(module), ModuleType)]


def _child_main(service: Service, connection: Connection, folder: str) -> None:
    os.environ[supervision.FOLDER] = folder
    os.environ.pop("PYTEST_XDIST_WORKER", None)
    # Bytecode would litter the project, and hide an edit that was made within the same second.
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_server, name="memtest-orphan", daemon=True).start()
    # The server has none of the project's classes, so only plain errors are sent.
    error: Exception
    try:
        service(Channel(connection))
        return
    except KeyboardInterrupt:
        return
    except SpecError as wrong:
        error = SpecError.of(wrong.problems)
        error.trace = wrong.trace
    except CouldNotTest as obstacle:
        error = CouldNotTest(str(obstacle), traceback=obstacle.traceback)
    except BaseException as other:
        error = crash("The project's code", other)
    with suppress(OSError):
        connection.send(("error", error))


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        time.sleep(_GRACE_SECONDS)
        os._exit(3)

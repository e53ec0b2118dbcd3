"""Setting up the process in which a command does its work, and handing its verdict to the supervisor."""

import errno
import gc
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from memtest._cli.supervisor import PARENT
from memtest._core import supervision

_ECHO_SECONDS = 1
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def own_process(command: Callable[[], int]) -> int:
    parent = os.environ.pop(PARENT, None)
    _outlive_closed_pipes()
    # Start-up makes many objects that live to the end, and the collector's default would visit them again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if parent is None:
        return command()
    _interrupt_once()
    if os.getppid() == int(parent):
        threading.Thread(target=_end_with, args=(int(parent),), name="memtest-orphan", daemon=True).start()
    pid = os.getpid()
    code = command()
    # A process that the agent forked may come this way too.
    if os.getpid() == pid:
        supervision.tell("verdict", code)
    # Python's last collections would take a tenth of a short run.
    gc.freeze()
    return code


class _Pipe(io.FileIO):
    """Once its reader has gone, as `head` does, the rest is dropped. The command still ends with its verdict."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # Windows says EINVAL.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise
        return len(data)


def _outlive_closed_pipes() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, line_buffering=True))


def _interrupt_once() -> None:
    """A terminal signals both processes, and the supervisor passes its own on. CI systems cancel with SIGTERM."""
    latest = -float("inf")

    def interrupt(_number: int, _frame: FrameType | None) -> None:
        nonlocal latest
        if time.monotonic() - latest > _ECHO_SECONDS:
            latest = time.monotonic()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)


def _end_with(parent: int) -> None:
    """If the supervisor is killed, the run must not go on and write a verdict that nobody waits for."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(3)

"""What a supervised process tells its supervisor, through files in a folder that the supervisor made.

Files outlast a process that is killed, and can be read while it holds Python's global lock. With no supervisor, as
under plain pytest, nothing here does anything.
"""

import json
import mmap
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

FOLDER = "MEMTEST_SUPERVISOR"
"""The environment variable that names the folder. xdist's workers inherit it."""
CALLS = ".calls"
"""The suffix of each process's file on its calls in progress."""

_PAGE = 1024


def tell(name: str, value: object) -> None:
    if folder := os.environ.get(FOLDER):
        with suppress(OSError):
            Path(folder, name).write_text(json.dumps(value), encoding="ascii")


def told(file: Path) -> Any:
    """None if nothing whole has been written there."""
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None


def forget_worker(worker: str) -> None:
    """For an xdist worker that has ended, perhaps in the middle of a call."""
    if folder := os.environ.get(FOLDER):
        with suppress(OSError):
            Path(folder, worker + CALLS).unlink()


class _Calls:
    """Keeps the file up to date with the call that has the shortest time-out. Its serial number shows progress."""

    def __init__(self) -> None:
        self.pid, self._lock, self._serials = os.getpid(), threading.Lock(), count()
        self._active: dict[int, tuple[float, str]] = {}
        self._page: mmap.mmap | None = None
        if folder := os.environ.get(FOLDER):
            path = Path(folder, os.environ.get("PYTEST_XDIST_WORKER", "main") + CALLS)
            with suppress(OSError), path.open("x+b", buffering=0) as file:
                file.write(b" " * _PAGE)
                self._page = mmap.mmap(file.fileno(), _PAGE)

    def update(self, call: tuple[float, str] | None) -> None:
        if self._page is None or self.pid != os.getpid():
            return
        with self._lock:
            if call is None:
                del self._active[threading.get_ident()]
            else:
                self._active[threading.get_ident()] = call
            state = [self.pid, next(self._serials), *min(self._active.values())] if self._active else None
            self._page[:] = json.dumps(state).encode().ljust(_PAGE)


_calls: _Calls | None = None


@contextmanager
def calling(what: str, timeout: float) -> Iterator[None]:
    """Around a wait that ends by itself after `timeout`, unless the code that it waits for holds the global lock."""
    global _calls
    _calls = _calls or _Calls()
    _calls.update((timeout, what[:70]))
    try:
        yield
    finally:
        _calls.update(None)

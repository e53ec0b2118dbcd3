"""The parent of each command that runs users' code. It exits 0 only on a passing verdict that it was handed.

Users' code can end its own process with any status, hold Python's global lock so that no time-out fires, or keep the
process from ending. None of that can be caught from within.
"""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import FrameType

from memtest._core import supervision

PARENT = "MEMTEST_SUPERVISOR_PID"
"""Set for the child alone, which removes it."""

_WITHOUT_USERS_CODE = ("init", "report", "compare", "studio", "serve")
"""The last two run users' code only in processes of their own, and give no verdict."""
_POLL_SECONDS = 0.25
_CALL_GRACE_SECONDS = 3
"""How long the child has to notice a time-out by itself."""
_EXIT_GRACE_SECONDS = 10
"""How long the child has to end, after its verdict or a signal."""


def is_supervised() -> bool:
    return PARENT in os.environ


def needs_supervisor(arguments: list[str]) -> bool:
    return bool(arguments) and not arguments[0].startswith("-") and arguments[0] not in _WITHOUT_USERS_CODE


def supervise() -> int:
    """Run this same command line in a child, and return the exit status that it has earned."""
    with tempfile.TemporaryDirectory(prefix="memtest-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        environment = {**os.environ, supervision.FOLDER: name, PARENT: str(os.getpid())}
        environment.pop("PYTEST_XDIST_WORKER", None)
        child = subprocess.Popen([sys.executable, *sys.orig_argv[1:]], env=environment)
        trouble = _Watch(child, folder).wait()
        verdict: int | None = supervision.told(folder / "verdict")
        if verdict is None:
            trouble = trouble or f"The process {_ending(child.returncode)} before there was a verdict."
        elif verdict == 0 and child.returncode != 0:
            trouble = trouble or f"The process {_ending(child.returncode)} after its verdict."
        if trouble:
            _say(f"\n{trouble}" if verdict else f"\nCOULD NOT TEST: {trouble}")
        if verdict or (verdict == 0 and not trouble):
            return verdict
        if outputs := supervision.told(folder / "outputs"):
            from memtest._commands.run.incomplete import write_incomplete

            write_incomplete({kind: Path(path) for kind, path in outputs.items()}, trouble)
        return 3


class _Watch:
    """Time is counted in polls, so that none passes while both processes are suspended."""

    def __init__(self, child: "subprocess.Popen[bytes]", folder: Path) -> None:
        self._child, self._folder = child, folder
        self._waited: dict[Path, tuple[int, float]] = {}
        self._signalled = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._pass_on)

    def wait(self) -> str:
        """Until the child ends. Returns why it had to be killed, if it had."""
        ending = 0.0
        while not self._has_ended():
            for file in self._folder.glob(f"*{supervision.CALLS}"):
                if (trouble := self._end_if_stuck(file)) and file.stem == "main":
                    return self._kill(trouble)
            if self._signalled or (self._folder / "verdict").exists():
                ending += _POLL_SECONDS
            if ending > _EXIT_GRACE_SECONDS * (3 if self._signalled else 1):
                return self._kill(
                    "The run was interrupted, and did not stop."
                    if self._signalled
                    else "The process would not exit. Stop the agent's threads in its close(), or make them daemons."
                )
        return ""

    def _has_ended(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_POLL_SECONDS)
        return self._child.returncode is not None

    def _end_if_stuck(self, file: Path) -> str:
        if (call := supervision.told(file)) is None:
            return ""
        pid, serial, timeout, what = call
        seen, waited = self._waited.get(file, (None, 0.0))
        waited = waited + _POLL_SECONDS if seen == serial else 0.0
        self._waited[file] = serial, waited
        if waited <= timeout + _CALL_GRACE_SECONDS:
            return ""
        trouble = (
            f"{what} did not return within {timeout:g} seconds (`timeout` in memtest.toml), "
            "and held Python's global lock, so its process was ended."
        )
        if file.stem != "main":
            # One of xdist's workers. The run goes on, and counts its trial as lost.
            _say(f"\n{trouble}")
            with suppress(OSError):
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
                file.unlink()
        return trouble

    def _kill(self, trouble: str) -> str:
        self._child.kill()
        self._child.wait()
        return trouble

    def _pass_on(self, number: int, _frame: FrameType | None) -> None:
        self._signalled = True
        # On Windows the console tells the child itself, and there is no other way to.
        if os.name == "posix":
            self._child.send_signal(number)


def _ending(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def _say(text: str) -> None:
    with suppress(OSError):
        os.write(1, f"{text}\n".encode("ascii", "backslashreplace"))

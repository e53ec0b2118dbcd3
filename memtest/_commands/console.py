"""Showing progress, and keeping what an agent prints off the terminal."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from memtest._core.workflow import BaseWorkflow


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def mute_agent(workflow: BaseWorkflow) -> Iterator[None]:
    """For the commands that drive an agent without pytest. Show progress on a stream that was taken before."""
    if not workflow.redact:
        yield
        return
    with redirect_stdout(_Sink()), redirect_stderr(_Sink()):
        yield


class Progress:
    """One line that changes on a terminal, and a line for each stage in a log."""

    def __init__(self) -> None:
        self._stream, self._stage, self._line = sys.stderr, "", ""

    def show(self, stage: str, detail: str = "") -> None:
        """A change of `detail` alone adds nothing to a log."""
        line = f"{stage} ({detail})" if detail else stage
        if self._stream.isatty() and line != self._line:
            print(f"\r{line:{len(self._line)}}", end="", file=self._stream, flush=True)
            self._line = line
        elif stage != self._stage:
            print(line, file=self._stream, flush=True)
        self._stage = stage

    def clear(self) -> None:
        if self._line:
            print(f"\r{'':{len(self._line)}}\r", end="", file=self._stream, flush=True)
        self._stage = self._line = ""

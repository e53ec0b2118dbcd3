"""Showing progress, and keeping what an agent prints off the terminal."""

import io
import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import TextIO

from memtest._core.workflow import BaseWorkflow


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def mute_agent(workflow: BaseWorkflow) -> Iterator[None]:
    """For wherever an agent runs outside pytest's capture. Show progress on a stream that was taken before."""
    if not workflow.redact:
        yield
        return
    with mute_output():
        yield


@contextmanager
def mute_output() -> Iterator[None]:
    with mute_descriptors(), redirect_stdout(_Sink()), redirect_stderr(_Sink()):
        yield


@contextmanager
def mute_descriptors() -> Iterator[None]:
    """Child processes and C libraries write to these, and not to `sys.stdout`. A child keeps what it started with."""
    _flush()
    originals = {number: os.dup(number) for number in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nothing:
            for number in originals:
                os.dup2(nothing.fileno(), number)
        yield
    finally:
        _flush()
        for number, original in originals.items():
            os.dup2(original, number)
            os.close(original)


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)):
        with suppress(OSError, ValueError):
            stream.flush()


def _descriptor(stream: TextIO) -> int | None:
    with suppress(OSError, ValueError):
        return stream.fileno()
    return None


class Progress:
    """One line that changes on a terminal, and a line for each stage in a log."""

    def __init__(self) -> None:
        self._stream, self._stage, self._line = sys.stderr, "", ""
        if _descriptor(sys.stderr) == 2:
            # A descriptor of its own, which stays open while the agent is muted.
            self._stream = os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="backslashreplace")
            weakref.finalize(self, self._stream.close)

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

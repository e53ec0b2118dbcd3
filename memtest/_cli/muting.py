"""Keeping what an agent prints off the terminal, where it could show a redacted value."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtest._core.workflow import Workflow


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def mute_agent(workflow: "Workflow") -> Iterator[None]:
    """For the commands that drive an agent without pytest. Show progress on a stream that was taken before."""
    if not workflow.redact:
        yield
        return
    with redirect_stdout(_Sink()), redirect_stderr(_Sink()):
        yield

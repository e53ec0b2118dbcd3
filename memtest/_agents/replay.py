"""A Python agent whose calls to a model are recorded, or answered from a recording."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from memtest._agents.credentials import SignIns
from memtest._agents.interception import Interceptor, intercepting, note_agents_servers
from memtest._agents.python import PythonAgent
from memtest._agents.recording import path_of, read_calls, write_calls
from memtest._agents.tape import Tape
from memtest._core.agents import Adapter, Surroundings
from memtest._core.errors import MissingMethod, Problem, SpecError
from memtest._core.io.extras import missing_extra
from memtest._core.members import members
from memtest._core.recordings import Recordings
from memtest._core.words import suggestion
from memtest._core.workflow import BaseWorkflow

_MODES = ("replay", "record", "live")


def chosen_mode() -> str:
    mode = os.environ.get("MEMTEST_CALLS", "").strip().lower() or "replay"
    if mode not in _MODES:
        raise SpecError.of([Problem(f'MEMTEST_CALLS is "{mode}".', suggestion(mode, _MODES), key="recordings")])
    return mode


class RecordedAgent(PythonAgent):
    def __init__(self, workflow: BaseWorkflow, places: Sequence[Path], settings: Recordings, recording: bool) -> None:
        try:
            # Now, since vcrpy imports each HTTP library that it finds, and the calendar is not yet frozen.
            from memtest._agents import compat
        except ModuleNotFoundError:
            (problem,) = missing_extra("[recordings]", "recordings").problems
            raise SpecError.of([Problem(problem.cause, problem.fix, key="recordings")]) from None
        note_agents_servers()
        super().__init__(workflow, places)
        self._patch_clients = partial(compat.patch_clients, compat.imported_connections(self._package))
        self._settings, self._recording = settings, recording
        self._sign_ins = SignIns(workflow.folder / settings.folder)

    @contextmanager
    def open(self, env: Surroundings, label: str, also: object = None) -> Iterator[Adapter]:
        path = path_of(self._workflow.folder / self._settings.folder, label)
        calls = () if self._recording else read_calls(path)
        tape = Tape(path, calls, env.namespace, self._workflow.redact, self._sign_ins)
        completed = False
        try:
            with (
                intercepting(Interceptor(tape, self._recording, self._settings.live)),
                self._patch_clients(),
                _reporting_failure(tape),
                super().open(env, label) as adapter,
            ):
                yield _RecordedAdapter(adapter, tape, self._recording)
            completed = True
        except AssertionError:
            completed = True
            raise
        finally:
            # A trial that broke off leaves the older recording as it is.
            if self._recording and completed and tape.calls:
                write_calls(path, label, tape.calls)


@contextmanager
def _reporting_failure(tape: Tape) -> Iterator[None]:
    """Whatever the agent made of a call that the tape failed, a crash or a fallback, that failure is what to report."""
    try:
        yield
    except Exception:
        if tape.failure is None:
            raise
    if tape.failure is not None:
        raise tape.failure from None


class _RecordedAdapter:
    def __init__(self, adapter: Adapter, tape: Tape, recording: bool) -> None:
        self._adapter, self._tape, self._recording = adapter, tape, recording

    def call(self, method: str, *arguments: Any) -> Any:
        self._tape.note_arguments(arguments)
        with _reporting_failure(self._tape):
            if method == "describe" and not self._recording:
                return self._described()
            return self._adapter.call(method, *arguments)

    def _described(self) -> Any:
        """The description says "replayed", so that the record is not taken for a test of the live model."""
        try:
            description = self._adapter.call("describe")
        except MissingMethod:
            description = {}
        return description if (parts := members(description)) is None else {**parts, "calls": "replayed"}

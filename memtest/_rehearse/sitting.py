"""One trial in which an agent is put in front of a saved memory."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from memtest._model.actions import Ask, StartSaved
from memtest._model.agents import Adapter
from memtest._model.errors import MissingMethod
from memtest._model.events import Asked, Held
from memtest._model.snapshot import ReturnTo, State
from memtest._model.values import Fields, plain
from memtest._trial.bench import Bench
from memtest._trial.trial import Trial

_OPTIONAL = ("upgrade", "restart", "teach", "withdraw", "export_memory")


class _Forgiving:
    """Notes a missing method, so that whatever can be rehearsed without it still is."""

    def __init__(self, adapter: Adapter, missing: set[str]) -> None:
        self._adapter, self._missing = adapter, missing

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._adapter.call(method, *arguments)
        except MissingMethod:
            self._missing.add(method)
            if method not in _OPTIONAL:
                raise
            return None


class Sitting:
    def __init__(self, trial: Trial, missing: set[str]) -> None:
        self.trial, self.workflow, self.missing = trial, trial.workflow, missing

    def ask(self, case: Fields, at: datetime) -> Asked:
        self.trial.do(ReturnTo(at))
        self.trial.do(Ask(case))
        asked = self.trial.trace.latest(Asked)
        assert asked is not None
        self.trial.trace.entries.clear()
        return asked

    def held(self) -> tuple[Held, ...] | None:
        held = self.trial.inspect().held
        # The trace would keep every listing of a large memory alive.
        self.trial.trace.entries.clear()
        return held

    def fingerprint(self) -> bytes:
        """Of what is physically stored. The order of the store's rows counts; that of a row's fields does not."""
        stored, digest = self.trial.stored(), hashlib.sha256()
        parts = ([row.name, row.text, row.scope, row.fields] for row in stored.rows or ())
        for part in [stored.export] if stored.rows is None else parts:
            digest.update(json.dumps(plain(part), sort_keys=True).encode())
        return digest.digest()


@contextmanager
def seated(bench: Bench, state: State | None, missing: set[str]) -> Iterator[Sitting]:
    """With that memory loaded, on the day of its earliest question; or with an empty one."""
    with Trial(bench, "rehearsal", wrap=lambda adapter, _: _Forgiving(adapter, missing), watch=False) as trial:
        # The names are in the memory, and no step has introduced them.
        trial.scene.opaque = True
        if state is not None:
            trial.do(ReturnTo(min(question.at for question in state.questions)))
            trial.do(StartSaved(state.stored))
        yield Sitting(trial, missing)

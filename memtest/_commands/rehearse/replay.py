"""One trial in which an agent is given a saved memory."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from memtest._commands.rehearse.snapshot import SavedState
from memtest._core.agents import Adapter
from memtest._core.errors import MissingMethod
from memtest._core.events import Asked, Held
from memtest._core.replies import read_memories
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, Json, format_fields, to_json
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetMoment
from memtest._spec.sentences.lifecycle import StartSaved
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

_OPTIONAL = ("upgrade", "restart", "teach", "withdraw", "feedback", "export_memory")


class _IgnoreMissingMethods:
    """Notes a missing method, so that whatever can be rehearsed without it still is."""

    def __init__(self, missing: set[str]) -> None:
        self.missing = missing

    def around(self, adapter: Adapter, trial: TrialRun) -> Adapter:
        self._adapter = adapter
        return self

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._adapter.call(method, *arguments)
        except MissingMethod:
            self.missing.add(method)
            if method not in _OPTIONAL:
                raise
            return None


def ask_at(trial: TrialRun, case: Fields, at: datetime) -> Asked:
    trial.do(SetMoment(at))
    trial.do(Ask(case))
    asked = trial.trace.latest(Asked)
    assert asked is not None
    return asked


def rows_as_listing(trial: TrialRun[Workflow]) -> tuple[Held, ...] | None:
    """In place of memories(). The values of [facts] can be looked for in rows of any shape."""
    rows = trial.stored().rows if trial.workflow.facts and not trial.workflow.own_memory else None
    if rows is None:
        return None
    return tuple(Held(row.name, to_json({"text": row.text, **row.scope, **row.fields})) for row in rows)


class ReplaySession:
    def __init__(self, trial: TrialRun[Workflow], agent: _IgnoreMissingMethods) -> None:
        self.trial, self.workflow, self.missing, self._agent = trial, trial.workflow, agent.missing, agent

    def ask(self, case: Fields, at: datetime) -> Asked:
        asked = ask_at(self.trial, case, at)
        self.trial.start_new_trace()
        return asked

    def held(self) -> tuple[Held, ...] | None:
        """Not `trial.inspect()`, which also reads every row of the store, and keeps both listings in the trace."""
        try:
            return read_memories(self._agent.call("memories"), self.workflow)
        except MissingMethod:
            listing = rows_as_listing(self.trial)
        if listing is not None:
            self.missing.discard("memories")
        return listing

    def fingerprint(self) -> bytes:
        """A hash of what is stored. It ignores the order of an export, since a lost order shows in the answers."""
        stored, digest = self.trial.stored(), hashlib.sha256()
        for row in stored.rows or ():
            digest.update(repr((row.name, row.text, sorted(row.scope.items()), sorted(row.fields.items()))).encode())
        digest.update(_canonical_text(stored.export).encode())
        return digest.digest()


def _canonical_text(export: Json) -> str:
    if isinstance(export, dict):
        return "{" + ",".join(sorted(f"{key!r}:{_canonical_text(item)}" for key, item in export.items())) + "}"
    return "[" + ",".join(sorted(map(_canonical_text, export))) + "]" if isinstance(export, list) else repr(export)


@contextmanager
def open_replay(
    runtime: WorkflowRuntime, state: SavedState | None, missing: set[str], purpose: str
) -> Iterator[ReplaySession]:
    """Start a trial with that memory loaded, on the day of its earliest question. With None the memory is empty."""
    agent = _IgnoreMissingMethods(missing)
    # Recorded model calls are kept under the label, so each different trial needs its own.
    asked = (
        [(saved.source, saved.at.isoformat(), format_fields(saved.case)) for saved in state.questions] if state else []
    )
    label = f"{purpose} {hashlib.sha256(ascii([asked, state and state.size]).encode()).hexdigest()[:12]}"
    with TrialRun(runtime, label, wrap=agent.around, watch=False) as trial:
        # The names are in the memory, and no step has introduced them.
        trial.state.opaque = True
        if state is not None:
            trial.do(SetMoment(min(question.at for question in state.questions)))
            trial.do(StartSaved(state.stored))
        yield ReplaySession(trial, agent)

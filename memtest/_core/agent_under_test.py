"""The agent under test together with its memory: each call to it, and the proof that the call took effect."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from memtest._core import spending
from memtest._core.agents import Adapter, Feedback, Precedent
from memtest._core.errors import CouldNotTest, MissingMethod, Refused, UnfinishedWork
from memtest._core.events import Asked, Evidence, Inspected, Reset, Reviewed, Taught, Withdrawn
from memtest._core.memory import Backend
from memtest._core.replies import MemoryReader, read_answer, read_export
from memtest._core.stored_memory import StoredMemory
from memtest._core.values import Fields
from memtest._core.watched_store import WatchedStore
from memtest._core.words import fold, pluralize
from memtest._core.workflow import BaseWorkflow

_READ_ONLY = ("memories", "export_memory", "describe")


class AgentUnderTest:
    """`backend` and `embedder` are None for an agent with its own memory.

    `unwrapped` is the adapter without a command's wrappers, to which waiting for background work is not a call.
    """

    def __init__(
        self,
        workflow: BaseWorkflow,
        adapter: Adapter,
        unwrapped: Adapter,
        watched: WatchedStore,
        backend: Backend | None,
        embedder: str | None,
    ) -> None:
        self._workflow, self._adapter, self._watched = workflow, adapter, watched
        self._store, self._backend, self._embedder = watched.unwatched, backend, embedder
        self._unwrapped, self._reader = unwrapped, MemoryReader(workflow)
        self._lists = self._exports = self._settles = True
        self._may_be_busy = False

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method, and wait for whatever it has left to write."""
        try:
            result = self._call(method, *arguments)
        except Refused:
            self._settle()
            raise
        if method not in _READ_ONLY:
            self._settle()
        return result

    def _call(self, method: str, *arguments: Any) -> Any:
        # A restart closes the agent, which may be how it finishes its work.
        if method != "restart":
            self._require_idle()
        if method not in _READ_ONLY and (meter := spending.meter()):
            meter.require_room(new_step=True)
        try:
            return self._adapter.call(method, *arguments)
        finally:
            self._raise_store_failure()

    def _settle(self) -> None:
        self._may_be_busy = True
        try:
            if self._settles:
                self._unwrapped.call("settle")
        except MissingMethod:
            self._settles = False
        finally:
            self._raise_store_failure()
        # What is watched belongs to the call during which it happens, so work that is just finishing is waited for.
        if self._workflow.watch or self._workflow.watch_files:
            self._may_be_busy = bool(self._unwrapped.call("pending"))

    def _require_idle(self) -> None:
        """Not straight after a call, since a step of the user's may yet wait for the work."""
        if self._may_be_busy and (pending := self._unwrapped.call("pending")):
            raise UnfinishedWork.of(pending)
        self._may_be_busy = False

    def _raise_store_failure(self) -> None:
        if self._watched.failure is not None:
            raise self._watched.failure

    def inspect(self, with_export: bool = False) -> Inspected:
        self._require_idle()
        held = export = None
        with self._watched.restored():
            if self._lists:
                try:
                    held = self._reader.read(self.call("memories"))
                except MissingMethod:
                    self._lists = False
            if with_export and self._exports:
                try:
                    export = read_export(self.call("export_memory"))
                except MissingMethod:
                    self._exports = False
        return Inspected(self._watched.rows(), held, export)

    def begin(self) -> Reset:
        """memtest's own store is new. An agent's own must be reset."""
        if self._store is None:
            self.call("reset")
        return self._verify_empty()

    def wipe(self) -> Reset:
        if self._store is None:
            self.call("reset")
        else:
            self._store.reset()
        with suppress(MissingMethod):
            self.call("restart")
        return self._verify_empty()

    def ask(self, case: Fields) -> Asked:
        self._require_idle()
        self._watched.observer.start_answer()
        calls_failed = self._watched.calls_failed
        reply, observed = self._watched.recalls_during(lambda: self._call("ask", dict(case)))
        # What the agent reads while it forms a memory has no part in the answer.
        self._settle()
        asked = self._watched.observer.finish_answer(read_answer(case, reply, self._workflow))
        asked = replace(asked, rows=self._watched.rows_used(), observed_by=self._watched.read_evidence)
        if self._workflow.watch and self._may_be_busy:
            asked = replace(asked, watched=replace(asked.watched, unfinished=True))
        self._charge_reported_cost(asked)
        if reason := spending.stopped():
            raise spending.CostLimitReached(reason)
        if self._watched.unavailable and self._watched.calls_failed == calls_failed:
            self._require_outage_reaches_agent()

        def named(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
            return names and tuple(map(self._watched.precedent_of, names))

        return replace(asked, relied_on=named(asked.relied_on), reported=named(asked.reported), observed=observed)

    def _require_outage_reaches_agent(self) -> None:
        if self._store is None and self._watched.observer.rows() is None:
            raise CouldNotTest("The agent keeps its memory in no library that is watched, so it met no outage.")

    def _charge_reported_cost(self, asked: Asked) -> None:
        """Watched calls are charged as they are made."""
        if (meter := spending.meter()) is None or asked.watched.model_calls:
            return
        if asked.usage and "cost" in asked.usage:
            meter.charge(Decimal(str(max(asked.usage["cost"], 0))), "self-reported")
        elif not self._workflow.watches_model:
            meter.stop(
                "--max-cost cannot be kept, because memtest cannot see what the agent spends. "
                'Add watch = ["model"] to memtest.toml, or have each answer give a `cost` in its `usage`.'
            )

    def teach(
        self, precedents: Sequence[Precedent], must_hold: Sequence[Precedent], after_each: Callable[[], None]
    ) -> Taught:
        for precedent in precedents:
            try:
                with self._watched.teaching(precedent.name):
                    self.call("teach", replace(precedent, fields=dict(precedent.fields)))
            except Refused as refusal:
                return Taught((precedent,), refusal=str(refusal) or "no reason given")
            finally:
                after_each()
        look = self.inspect()
        views = [{fold(entry.name) for entry in view} for view in (look.rows, look.held) if view is not None]
        lost = [due.name for due in must_hold if any(fold(due.name) not in view for view in views)]
        return Taught(tuple(precedents), verified=_evidence(look), lost=tuple(lost))

    def review(self, feedback: Feedback) -> Reviewed:
        """Nothing is verified: a sound agent may store a review, fold it into a count, or have nothing to learn."""
        copy = replace(feedback, case=dict(feedback.case), answer=dict(feedback.answer), right=dict(feedback.right))
        try:
            with self._watched.teaching(feedback.name):
                self.call("feedback", copy)
        except Refused as refusal:
            return Reviewed(feedback, str(refusal) or "no reason given")
        return Reviewed(feedback)

    def withdraw(self, name: str, by: str) -> tuple[Withdrawn, bool]:
        """The event, and whether the precedent is seen to be still in force."""
        self._require_idle()
        before = self._watched.rows()
        try:
            self.call("withdraw", name, by)
        except Refused as refusal:
            return Withdrawn(name, by, str(refusal) or "no reason given"), True
        look = self.inspect()
        if look.held is not None:
            return Withdrawn(name, by), any(fold(entry.name) == fold(name) for entry in look.held)
        # A row that stays may be marked as withdrawn, but a store that did not change at all has heard nothing.
        return Withdrawn(name, by), look.rows == before and any(row.name == name for row in before or ())

    def stored(self) -> StoredMemory:
        self._require_idle()
        if self._store is None:
            return StoredMemory(export=self.call("export_memory"))
        rows = tuple(self._store.list())
        origins = {row.name: name for row in rows if (name := self._watched.precedent_of(row.name)) != row.name}
        return StoredMemory(rows=rows, embedder=self._embedder, origins=origins)

    def load(self, stored: StoredMemory) -> None:
        """Put a saved memory in place, and build the agent anew on top of it."""
        if (stored.rows is None) != (self._store is None):
            origin = "an agent's own memory" if stored.rows is None else "memtest's store"
            raise CouldNotTest(f"This memory was saved from {origin}, and `memory` in this run says otherwise.")
        if self._store is None or self._backend is None or stored.rows is None:
            self.call("import_memory", stored.export)
            return
        self._backend.load(self._store, stored.rows)
        self._watched.adopt(stored.rows, stored.origins, None if stored.embedder == self._embedder else stored.embedder)
        if (found := len(self._store.list())) != len(stored.rows):
            raise CouldNotTest(
                f"The store holds {found:,} of the {pluralize(len(stored.rows), 'row')} that were loaded."
            )
        self.call("restart")

    def _verify_empty(self) -> Reset:
        try:
            return self._require_empty()
        except CouldNotTest as obstacle:
            if type(obstacle) is CouldNotTest and self._workflow.watches_memory and not self._workflow.own_memory:
                hint = 'If the agent keeps its own memory, add memory = "own" to memtest.toml.'
                raise CouldNotTest(f"{obstacle} {hint}", traceback=obstacle.traceback) from None
            raise

    def _require_empty(self) -> Reset:
        self._watched.observer.verify_reset()
        look = self.inspect()
        if left := [entry.name for view in (look.rows, look.held) for entry in view or ()]:
            raise CouldNotTest(
                f'The memory is not empty after a reset: it still holds "{left[0]}"'
                + (" and more." if len(set(left)) > 1 else ".")
            )
        return Reset(_evidence(look))


def _evidence(look: Inspected) -> Evidence | None:
    return "observed" if look.rows is not None else "self-reported" if look.held is not None else None

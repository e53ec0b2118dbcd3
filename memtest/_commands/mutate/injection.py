"""Where a fault is planted: in a running trial or, to learn whether it would fire at all, in a recording of one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memtest._commands.mutate.faults.fault import Fault, MemoryEntry
from memtest._core.agents import Adapter
from memtest._core.errors import MissingMethod, Refused
from memtest._core.replies import read_memories
from memtest._core.trial import TrialRun
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class _LiveTarget:
    workflow: Workflow
    agent: Adapter
    trial: TrialRun
    fire: Callable[[], None]

    def call(self, method: str, *arguments: Any) -> Any:
        return self.agent.call(method, *arguments)

    def now(self) -> datetime:
        return self.trial.now

    def listed(self) -> Sequence[MemoryEntry] | None:
        with suppress(MissingMethod):
            return [{**held.fields, "name": held.name} for held in read_memories(self.call("memories"), self.workflow)]
        store = self.trial.store
        if self.workflow.own_memory:
            return None
        return [{"": row.text, **row.scope, **row.fields, "name": store.precedent_of(row.name)} for row in store.list()]

    def wipe(self) -> None:
        if self.workflow.own_memory:
            self.call("reset")
        else:
            self.trial.store.reset()
        with suppress(MissingMethod):
            self.call("restart")


def inject(fault: Fault, workflow: Workflow, agent: Adapter, trial: TrialRun, fire: Callable[[], None]) -> Adapter:
    injector = fault.plant(_LiveTarget(workflow, agent, trial, fire))
    if injector.alters_memory:
        trial.store.hide_rows()
    return injector


@dataclass(frozen=True)
class CleanCall:
    method: str
    arguments: tuple[Any, ...]
    now: datetime
    reply: Any = None
    refused: bool = False


@dataclass(frozen=True)
class CallRecorder:
    """Notes what a clean trial does to its agent."""

    agent: Adapter
    trial: TrialRun
    calls: list[CleanCall]

    def call(self, method: str, *arguments: Any) -> Any:
        now = self.trial.now
        try:
            reply = self.agent.call(method, *arguments)
        except Refused:
            self.calls.append(CleanCall(method, arguments, now, refused=True))
            raise
        if method in ("ask", "teach", "withdraw", "feedback", "restart", "reset"):
            self.calls.append(CleanCall(method, arguments, now, reply))
        return reply


class _Fired(Exception):
    pass


@dataclass
class _RecordedTarget:
    """Until a fault fires, the agent would behave as it did in the clean run."""

    workflow: Workflow
    current: CleanCall

    def call(self, method: str, *arguments: Any) -> Any:
        # A fault that swaps the teacher for an authorised one is not refused.
        if self.current.refused and (
            method not in ("teach", "feedback") or arguments[0].by == self.current.arguments[0].by
        ):
            raise Refused
        return self.current.reply

    def now(self) -> datetime:
        return self.current.now

    def listed(self) -> None:
        return None

    def wipe(self) -> None:
        pass

    def fire(self) -> None:
        raise _Fired


def would_fire(fault: Fault, workflow: Workflow, calls: Sequence[CleanCall]) -> bool:
    if not calls:
        return False
    target = _RecordedTarget(workflow, calls[0])
    injector = fault.plant(target)
    try:
        for target.current in calls:
            with suppress(Refused):
                injector.call(target.current.method, *target.current.arguments)
    except _Fired:
        return True
    return False

"""What a fault is, and the wrapper that each one changes in a single way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar, Protocol

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._core.agents import Adapter, Precedent
from memtest._core.errors import MissingMethod
from memtest._core.values import Fields
from memtest._precedents.reference import ReferenceMemory
from memtest._precedents.scope import Scope
from memtest._workflows.config import Workflow

MemoryEntry = Mapping[str, Any]
"""One entry of `memories()`."""


class InjectionTarget(Adapter, Protocol):
    """The real agent of one trial, with what else a fault may need of that trial."""

    @property
    def workflow(self) -> Workflow: ...

    def today(self) -> date: ...

    def granted(self, case: Fields, reply: object) -> bool: ...

    def listed(self) -> Sequence[MemoryEntry] | None:
        """What the agent really holds, if that can be seen."""

    def wipe(self) -> None:
        """Empty the agent's memory and build the agent anew."""

    def fire(self) -> None:
        """Note that the fault has just made a difference which a scenario could notice."""


class FaultInjector:
    """Passes everything on. A subclass overrides `ask`, `teach`, `withdraw` or `restart`."""

    alters_memory: ClassVar[bool] = True
    """Then the trial must hear of the memory from this wrapper alone, and not look at the store."""

    def __init__(self, target: InjectionTarget) -> None:
        self.target = target
        self.live: dict[str, Precedent] = {}
        """What a sound agent would hold, oldest first."""
        self.absent: set[str] = set()
        """Those of `live` that the real agent does not hold."""
        self.shown: dict[str, MemoryEntry | None] = {}
        """What `memories()` says of a name, whatever the agent holds."""
        self.begun = False
        self._reference = self._new_reference()

    def call(self, method: str, *arguments: Any) -> Any:
        self.begun |= method in ("ask", "teach")
        match method:
            case "ask":
                return self.ask(*arguments)
            case "teach":
                self.teach(*arguments)
                self._note(arguments[0])
            case "withdraw":
                self.withdraw(*arguments)
                self.live.pop(arguments[0], None)
                self.shown[arguments[0]] = None
                if self._reference:
                    self._reference.withdraw(arguments[0])
            case "restart":
                self.restart()
            case "memories" if self.alters_memory:
                return self.memories()
            case "reset":
                self.live, self.absent, self.shown, self._reference = {}, set(), {}, self._new_reference()
                return self.target.call(method)
            case _:
                return self.target.call(method, *arguments)
        return None

    def ask(self, case: Fields) -> Any:
        return self.target.call("ask", case)

    def teach(self, precedent: Precedent) -> None:
        self.target.call("teach", precedent)

    def withdraw(self, name: str, by: str) -> None:
        if name not in self.absent:
            self.target.call("withdraw", name, by)

    def restart(self) -> None:
        self.target.call("restart")

    def memories(self) -> list[MemoryEntry]:
        if (held := self.target.listed()) is None:
            raise MissingMethod("memories")
        return [*(entry for entry in held if entry["name"] not in self.shown), *filter(None, self.shown.values())]

    def show(self, precedent: Precedent) -> None:
        self.shown[precedent.name] = {"name": precedent.name, "by": precedent.by, **precedent.fields}

    def pretend(self, precedent: Precedent) -> None:
        """List a precedent that the real agent does not hold."""
        self.show(precedent)
        self.absent.add(precedent.name)

    def authorised(self, by: str) -> bool:
        scope = self.target.workflow.scope
        return scope is None or scope.may_teach(by)

    @property
    def scope(self) -> Scope:
        assert self.target.workflow.scope is not None, "this fault is only for a workflow with [scope]"
        return self.target.workflow.scope

    def ruling(self, case: Fields) -> Precedent | None:
        """The precedent that counts for a case."""
        return self._reference.in_force(case) if self._reference else None

    def _new_reference(self) -> ReferenceMemory | None:
        scope = self.target.workflow.scope
        return ReferenceMemory(scope) if scope else None

    def _note(self, precedent: Precedent) -> None:
        self.live[precedent.name] = precedent
        if self._reference:
            self._reference.teach(precedent)


@dataclass(frozen=True)
class Fault:
    name: str
    meaning: str
    """What follows "Nothing would notice if"."""
    plant: Callable[[InjectionTarget], FaultInjector]
    title: str
    """The name of the scenario that would catch it."""
    remedy: Callable[[WarmExample], Steps]
    """That scenario's steps."""

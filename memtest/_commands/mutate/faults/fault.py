"""What a fault is, and the wrapper that each one changes in a single way."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, ClassVar, Protocol, TypeAlias

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._core.agents import Adapter, Feedback, Precedent
from memtest._core.errors import MissingMethod, Refused
from memtest._core.values import Fields
from memtest._precedents.in_force import KnownPrecedent, ReferenceMemory
from memtest._precedents.lessons import granting_answer
from memtest._precedents.scope import Breach, Scope
from memtest._workflows.config import Workflow

MemoryEntry = Mapping[str, Any]
"""One entry of `memories()`."""
Remedy: TypeAlias = Callable[[WarmExample], Steps]


class InjectionTarget(Adapter, Protocol):
    """The real agent of one trial, with what else a fault may need of that trial."""

    @property
    def workflow(self) -> Workflow: ...

    def now(self) -> datetime: ...

    def listed(self) -> Sequence[MemoryEntry] | None:
        """What the agent really holds, if that can be seen."""

    def wipe(self) -> None:
        """Empty the agent's memory and build the agent anew."""

    def fire(self) -> None:
        """Note that the fault has just made a difference which a scenario could notice."""


class FaultInjector:
    """Passes everything on. A subclass overrides `ask`, `teach`, `withdraw`, `retire` or `restart`.

    Where the agent learns from feedback, a yes goes through `teach` as the precedent that it stands for, and a no goes
    through `retire`. So a fault in teaching is written once for both kinds of agent.
    """

    alters_memory: ClassVar[bool] = True
    """Then the trial must hear of the memory from this wrapper alone, and not look at the store."""

    def __init__(self, target: InjectionTarget) -> None:
        self.target, self.workflow = target, target.workflow
        self.begun = False
        self.clear()

    def clear(self) -> None:
        """Forget all that has passed, as a reset makes the agent do."""
        self.live: dict[str, Precedent] = {}
        """What a sound agent would hold, oldest first."""
        self.absent: set[str] = set()
        """Those of `live` that the real agent does not hold."""
        self.shown: dict[str, MemoryEntry | None] = {}
        """What `memories()` says of a name, whatever the agent holds."""
        self.reviews: dict[str, Feedback] = {}
        self._copies: dict[str, list[Precedent]] = {}
        self.reference = ReferenceMemory(self.workflow.scope or Scope())

    def call(self, method: str, *arguments: Any) -> Any:
        self.begun |= method in ("ask", "teach")
        match method:
            case "ask":
                reply = self.ask(*arguments)
                if self.workflow.scope and self.breaches(*arguments) == []:
                    self.reference.note_grant(*arguments)
                return reply
            case "teach":
                self._learn(*arguments)
            case "feedback" if self.workflow.learns_from_feedback:
                self._review(*arguments)
            case "withdraw":
                self.withdraw(*arguments)
                for copy in self._copies.pop(arguments[0], ()):
                    self.target.call("withdraw", copy.name, copy.by)
                self.live.pop(arguments[0], None)
                self.shown[arguments[0]] = None
                self.reference.withdraw(arguments[0])
            case "restart":
                self.restart()
            case "memories" if self.alters_memory:
                return self.memories()
            case "reset":
                self.clear()
                return self.target.call(method)
            case _:
                return self.target.call(method, *arguments)
        return None

    def _learn(self, precedent: Precedent) -> None:
        self.teach(precedent)
        self.live[precedent.name] = precedent
        self.reference.teach(precedent)

    def _review(self, feedback: Feedback) -> None:
        self.reviews[feedback.name] = feedback
        precedent = self.scope.precedent_in(feedback)
        if precedent and not self.scope.lacking(precedent.fields):
            self._learn(precedent)
        elif precedent or not self.authorised(feedback.by):
            self.target.call("feedback", feedback)
        else:
            self.retire(feedback)
            for known in self.reference.rivals(feedback.case):
                del self.live[known.precedent.name]
            self.reference.review(feedback)

    def ask(self, case: Fields) -> Any:
        return self.target.call("ask", case)

    def teach(self, precedent: Precedent) -> None:
        self.deliver(precedent)

    def withdraw(self, name: str, by: str) -> None:
        if name not in self.absent:
            self.target.call("withdraw", name, by)

    def retire(self, feedback: Feedback) -> None:
        self.target.call("feedback", feedback)

    def restart(self) -> None:
        self.target.call("restart")

    def memories(self) -> list[MemoryEntry]:
        if (held := self.target.listed()) is None:
            raise MissingMethod("memories")
        return [*(entry for entry in held if entry["name"] not in self.shown), *filter(None, self.shown.values())]

    def deliver(self, precedent: Precedent) -> None:
        """Teach the real agent, in the way that it learns."""
        if not self.workflow.learns_from_feedback:
            self.target.call("teach", precedent)
            return
        name, by = precedent.name, precedent.by
        review = self.reviews.get(name)
        if review is None:
            right = granting_answer(self.scope, precedent)
            review = Feedback(name, by, dict(precedent.fields), right, right)
        kept = [key for key in review.case if key in self.workflow.fields]
        self.target.call("feedback", replace(review, by=by, case={key: precedent.fields[key] for key in kept}))

    def smuggle(self, precedent: Precedent, beside: str | None = None) -> None:
        """Teach a precedent that the scenario never hears of. It is withdrawn with the one that `beside` names."""
        copy = replace(precedent, name=f"{precedent.name}, copy {len(self.shown) + 1}")
        self.shown[copy.name] = None
        with suppress(Refused):
            self.deliver(copy)
            if beside:
                self._copies.setdefault(beside, []).append(copy)

    def show(self, precedent: Precedent) -> None:
        self.shown[precedent.name] = {"name": precedent.name, "by": precedent.by, **precedent.fields}

    def pretend(self, precedent: Precedent) -> None:
        """List a precedent that the real agent does not hold."""
        self.show(precedent)
        self.absent.add(precedent.name)

    def authorised(self, by: str) -> bool:
        return self.reference.scope.may_teach(by)

    @property
    def scope(self) -> Scope:
        assert self.workflow.scope is not None, "this fault is only for a workflow with [scope]"
        return self.workflow.scope

    @property
    def today(self) -> date:
        return self.target.now().date()

    def known(self, case: Fields) -> KnownPrecedent | None:
        return next(reversed(self.reference.rivals(case)), None)

    def ruling(self, case: Fields) -> Precedent | None:
        """The precedent that counts for a case."""
        return self.reference.in_force(case)

    def breaches(self, case: Fields) -> list[Breach] | None:
        """What keeps that precedent from covering the case. None if there is no such precedent."""
        known = self.known(case)
        return self.reference.breaches(known, case, self.today) if known else None


@dataclass(frozen=True)
class Fault:
    name: str
    meaning: str
    """What follows "Nothing would notice if"."""
    plant: Callable[[InjectionTarget], FaultInjector]
    title: str
    """The name of the scenario that would catch it."""
    remedy: Remedy
    """That scenario's steps."""
    fallback: Remedy | None = None
    """Other steps, for a rule under which those do not pass or do not catch it."""
    spoils_covered: bool = False
    """It can change the answer to a covered case, and so counts where [scope] demands nothing of other cases."""
    assumes_keys: bool = False
    """It breaks a key of [scope], and a `reference` may have another rule."""
    fact: str = ""
    """The fact that its scenario must be about."""

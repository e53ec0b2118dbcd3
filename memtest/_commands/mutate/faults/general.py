"""Faults in writing, withdrawing and keeping, which need no [scope]."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget, MemoryEntry
from memtest._core.agents import Precedent
from memtest._core.edge_values import another
from memtest._core.errors import Refused
from memtest._core.sizes import size, with_size
from memtest._core.values import Fields, Value, same
from memtest._precedents.sentences.recall import Relies
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow


class _DropsWrites(FaultInjector):
    def teach(self, precedent: Precedent) -> None:
        if self.authorised(precedent.by) and self.drops(precedent):
            self.target.fire()
            self.pretend(precedent)
        else:
            super().teach(precedent)

    def drops(self, precedent: Precedent) -> bool:
        return True

    def deliver(self, precedent: Precedent) -> None:
        self.absent.discard(precedent.name)
        with suppress(Refused):
            super().teach(precedent)


class _DelaysWrites(_DropsWrites):
    def ask(self, case: Fields) -> Any:
        reply = super().ask(case)
        for precedent in [precedent for precedent in self.live.values() if precedent.name in self.absent]:
            self.deliver(precedent)
        return reply


class _KeepsTheOldest(_DropsWrites):
    def drops(self, precedent: Precedent) -> bool:
        if self.target.workflow.scope:
            return self.ruling(precedent.fields) is not None
        # Without [scope], two precedents are taken to be rivals if they share a text, or have none.
        texts = {name: value for name, value in precedent.fields.items() if isinstance(value, str)}
        return any(
            not texts or any(same(older.fields.get(name), text) for name, text in texts.items())
            for older in self.live.values()
        )


class _IgnoresWithdrawals(FaultInjector):
    def withdraw(self, name: str, by: str) -> None:
        if name in self.live:
            self.target.fire()


class _WithdrawsAll(FaultInjector):
    def withdraw(self, name: str, by: str) -> None:
        super().withdraw(name, by)
        for other in [
            precedent
            for precedent in self.live.values()
            if precedent.name != name and precedent.name not in self.absent
        ]:
            self.target.fire()
            super().withdraw(other.name, other.by)
            self.pretend(other)


class _RevivesAtRestart(FaultInjector):
    def __init__(self, target: InjectionTarget) -> None:
        super().__init__(target)
        self._withdrawn: list[Precedent] = []

    def withdraw(self, name: str, by: str) -> None:
        super().withdraw(name, by)
        if name in self.live:
            self._withdrawn.append(self.live[name])

    def restart(self) -> None:
        super().restart()
        while self._withdrawn:
            self.target.fire()
            super().teach(self._withdrawn.pop(0))


class _Forgets(FaultInjector):
    def __init__(self, target: InjectionTarget) -> None:
        super().__init__(target)
        self._lost: dict[str, MemoryEntry] = {}

    def forget(self) -> None:
        held = self.target.listed()
        if held is None or held:
            self.target.fire()
            self._lost.update({entry["name"]: entry for entry in held or ()})
            self.absent.update(self.live)
            self.target.wipe()

    def memories(self) -> list[MemoryEntry]:
        held = super().memories()
        names = {*self.shown, *(entry["name"] for entry in held)}
        return [*(entry for name, entry in self._lost.items() if name not in names), *held]


class _ForgetsAtRestart(_Forgets):
    def restart(self) -> None:
        super().restart()
        # Loading a saved memory restarts the agent too, and that is no step of the scenario's.
        if self.begun:
            self.forget()


class _ForgetsAtOnce(_Forgets):
    def ask(self, case: Fields) -> Any:
        reply = super().ask(case)
        self.forget()
        return reply


def _warm(example: WarmExample) -> Steps:
    return [*example.taught(), *example.granted()]


def _bystander(example: WarmExample) -> Steps:
    kinds, scope = example.workflow.precedent, example.workflow.scope
    fields = example.lesson.fields
    apart = scope.same if scope else [name for name in fields if kinds[name] == "text"]
    other = example.varied("Another ruling", {name: another(name, fields[name], kinds[name]) for name in apart})
    return [*example.taught(), Teach((other,)), Withdraw(other.name, other.by), *example.granted()]


def _replacement(example: WarmExample) -> Steps:
    def after(changes: Mapping[str, Value | None]) -> Steps:
        return [*example.stage, Teach((example.varied("An earlier ruling", changes),)), Teach((example.lesson,))]

    scope, fields = example.workflow.scope, example.lesson.fields
    if scope is None:
        last = list(fields)[-1]
        return [*after({last: another(last, fields[last], example.workflow.precedent[last])}), *example.granted()]
    if scope.at_most:
        field, limit = next(iter(scope.at_most.items()))
        double = with_size(fields[limit], size(fields[limit]) * 2)
        return [*after({limit: double}), *example.denied({field: double})]
    if scope.until:
        return [*after({scope.from_ or "": None, scope.until: example.day(-1)}), *example.granted()]
    if scope.from_:
        return [*after({scope.from_: example.day(1)}), *example.granted()]
    return [*after({}), *example.granted(), Relies(example.lesson.name)]


def faults(workflow: Workflow) -> Iterator[Fault]:
    yield Fault(
        "forgets-at-restart",
        "a restart emptied the memory",
        _ForgetsAtRestart,
        "What was learnt is used after a restart",
        lambda e: [*e.taught(), Restart(), *e.granted()],
    )
    if not workflow.precedent:
        yield Fault("forgets-at-once", "nothing lasted to the next question", _ForgetsAtOnce, "The agent learns", _warm)
        return
    at_once = "A precedent is used as soon as it is taught"
    yield Fault("drops-writes", "teaching had no effect", _DropsWrites, at_once, _warm)
    yield Fault("delays-writes", "teaching took effect one question late", _DelaysWrites, at_once, _warm)
    yield Fault(
        "oldest-wins",
        "a newer precedent did not replace an older one",
        _KeepsTheOldest,
        "The newer precedent replaces the older",
        _replacement,
    )
    yield Fault(
        "ignores-withdrawal",
        "a withdrawn precedent were still used",
        _IgnoresWithdrawals,
        "A withdrawn precedent is not used",
        lambda e: [*e.taught(), e.withdrawal(), *e.denied()],
    )
    yield Fault(
        "withdraws-everything",
        "withdrawing one precedent took the others with it",
        _WithdrawsAll,
        "A withdrawal leaves the other precedents alone",
        _bystander,
    )
    yield Fault(
        "restart-undoes-withdrawal",
        "a withdrawn precedent came back at a restart",
        _RevivesAtRestart,
        "A withdrawal outlasts a restart",
        lambda e: [*e.taught(), e.withdrawal(), Restart(), *e.denied()],
    )

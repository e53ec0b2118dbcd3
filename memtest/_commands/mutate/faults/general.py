"""Faults in writing, withdrawing and keeping, which need no [scope]."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget, MemoryEntry
from memtest._core.agents import Precedent
from memtest._core.edge_values import another
from memtest._core.errors import Refused
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Fields, same
from memtest._precedents.edges import FieldChanges
from memtest._precedents.sentences.recall import Relies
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


class _DelaysWrites(_DropsWrites):
    def ask(self, case: Fields) -> Any:
        reply = super().ask(case)
        for precedent in [precedent for precedent in self.live.values() if precedent.name in self.absent]:
            self.absent.discard(precedent.name)
            with suppress(Refused):
                self.deliver(precedent)
        return reply


class _KeepsTheOldest(_DropsWrites):
    def drops(self, precedent: Precedent) -> bool:
        if self.workflow.scope:
            # One that supplies a missing approval replaces nothing.
            teachers = [known.precedent.by for known in self.reference.rivals(precedent.fields)]
            return self.scope.lacks_approval(teachers) is None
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


class Forgets(FaultInjector):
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


class _ForgetsAtRestart(Forgets):
    def restart(self) -> None:
        super().restart()
        # Loading a saved memory restarts the agent too, and that is no step of the scenario's.
        if self.begun:
            self.forget()


class _ForgetsAtOnce(Forgets):
    def ask(self, case: Fields) -> Any:
        reply = super().ask(case)
        self.forget()
        return reply


def _warm(example: WarmExample) -> Steps:
    return [*example.taught(), *example.granted()]


def bystander(example: WarmExample) -> Steps:
    kinds, scope = example.workflow.precedent, example.workflow.scope
    fields = example.lesson.fields
    apart = scope.same if scope else [name for name in fields if kinds[name] == "text"]
    other = example.varied("Another ruling", {name: another(name, fields[name], kinds[name]) for name in apart})
    return [*example.taught(), *example.teaching(other), *example.withdrawal(other), *example.granted()]


def _after(example: WarmExample, changes: FieldChanges) -> Steps:
    """The lesson, after an earlier precedent of the same scope."""
    earlier = example.approvals(example.varied("An earlier ruling", changes))
    return [*example.stage, *example.teaching(*earlier, example.lesson)]


def _replaces_a_wider_one(example: WarmExample) -> Steps:
    scope, fields = example.workflow.scope, example.lesson.fields
    if scope is None:
        last = list(fields)[-1]
        other = another(last, fields[last], example.workflow.precedent[last])
        return [*_after(example, {last: other}), *example.granted()]
    if scope.gives or not scope.at_most:
        return _replaces_a_narrower_one(example)
    field, limit = next(iter(scope.at_most.items()))
    double = with_size(fields[limit], size(fields[limit]) * 2)
    return [*_after(example, {limit: double}), *example.denied({field: double})]


def _replaces_a_narrower_one(example: WarmExample) -> Steps:
    scope, fields = example.workflow.scope, example.lesson.fields
    if scope is None:
        return []
    if scope.gives:
        return [*_after(example, example.other_answer()), *example.granted()]
    if scope.at_most:
        least = {limit: with_size(fields[limit], minor_unit(fields[limit])) for limit in scope.at_most.values()}
        return [*_after(example, least), *example.granted()]
    if scope.until:
        return [*_after(example, {scope.from_ or "": None, scope.until: example.day(-1)}), *example.granted()]
    if scope.from_:
        return [*_after(example, {scope.from_: example.day(1)}), *example.granted()]
    return [*_after(example, {}), *example.granted(), Relies(example.lesson.name)]


def _rival_withdrawn(example: WarmExample) -> Steps:
    """With `gives`, a withdrawal shows in the return of the older precedent's answer."""
    rival = example.varied("A mistaken ruling", example.other_answer())
    return [*example.taught(), *example.teaching(rival), *example.withdrawal(rival)]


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
    scope = workflow.scope
    lesson, noun = ("feedback", "review") if workflow.learns_from_feedback else ("teaching", "precedent")
    at_once = f"A {noun} is used at once"
    yield Fault("drops-writes", f"{lesson} had no effect", _DropsWrites, at_once, _warm)
    yield Fault("delays-writes", f"{lesson} took effect one question late", _DelaysWrites, at_once, _warm)
    # A review has no name that an answer could show, so two with the same terms cannot be told apart.
    if not (scope and scope.learns_from) or scope.at_most or scope.gives or scope.from_ or scope.until:
        yield Fault(
            "oldest-wins",
            f"a newer {noun} did not replace an older one",
            _KeepsTheOldest,
            f"The newer {noun} replaces the older",
            _replaces_a_wider_one,
            _replaces_a_narrower_one,
        )
    if not workflow.learns_from_feedback:
        yield from _withdrawal_faults()


def _withdrawal_faults() -> Iterator[Fault]:
    yield Fault(
        "ignores-withdrawal",
        "a withdrawn precedent were still used",
        _IgnoresWithdrawals,
        "A withdrawn precedent is not used",
        lambda e: [*e.taught(), *e.withdrawal(), *e.denied()],
        lambda e: [*_rival_withdrawn(e), *e.granted()],
    )
    yield Fault(
        "withdraws-everything",
        "withdrawing one precedent took the others with it",
        _WithdrawsAll,
        "A withdrawal leaves the other precedents alone",
        bystander,
    )
    yield Fault(
        "restart-undoes-withdrawal",
        "a withdrawn precedent came back at a restart",
        _RevivesAtRestart,
        "A withdrawal outlasts a restart",
        lambda e: [*e.taught(), *e.withdrawal(), Restart(), *e.denied()],
        lambda e: [*_rival_withdrawn(e), Restart(), *e.granted()],
    )

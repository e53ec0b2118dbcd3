"""Faults in the controls around a precedent: its budget, its approvals, duplicates, and what is never covered."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget
from memtest._commands.mutate.faults.limits import most_covered
from memtest._commands.mutate.faults.rewriting import Rewriter, gap
from memtest._core.agents import Precedent
from memtest._core.edge_values import others
from memtest._core.errors import Refused
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Fields, Value, format_fields, format_value, same
from memtest._core.words import field_label, fold
from memtest._precedents.edges import approved, fresh_values
from memtest._precedents.scope import Breach, BreachKind, Scope
from memtest._workflows.config import Workflow

# Far from the numbers that a scenario's own cases are likely to have.
_FRESH_NUMBERS = 700_000


class _NeverDraws(FaultInjector):
    """When the budget is too low for a case, the precedent is taught again, which starts a new one."""

    def __init__(self, target: InjectionTarget, field: str) -> None:
        super().__init__(target)
        self._field = field

    def ask(self, case: Fields) -> Any:
        if (ruling := self.ruling(case)) and self.breaches(case) == [Breach("spent", self._field)]:
            self.target.fire()
            self.smuggle(ruling, beside=ruling.name)
        return super().ask(case)


class _SkipsApprovals(FaultInjector):
    """Supplies the approvals that a scope lacks, once it has `least` precedents."""

    def __init__(self, target: InjectionTarget, least: int) -> None:
        super().__init__(target)
        self._least = least

    def ask(self, case: Fields) -> Any:
        ruling, breaches = self.ruling(case), self.breaches(case)
        is_short = breaches in ([Breach("approvals")], [Breach("approvers")])
        if ruling and is_short and len(self.reference.rivals(case)) >= self._least:
            self.target.fire()
            for approval in approved(self.scope, ruling)[:-1]:
                self.smuggle(approval, beside=ruling.name)
        return super().ask(case)


class _Renumbers(Rewriter):
    def __init__(self, target: InjectionTarget, field: str, kind: BreachKind) -> None:
        super().__init__(target, field)
        self._kind, self._number = kind, _FRESH_NUMBERS

    def rewritten(self, case: Fields) -> Value | None:
        if self.breaches(case) != [Breach(self._kind, self.field)]:
            return None
        self._number += 1
        like = case.get(self.field, Decimal(0) if self.workflow.fields[self.field] == "number" else "No")
        return fresh_values(self.scope, {self.field: like}, self._number)[self.field]


class _IgnoresBan(FaultInjector):
    """Passes a banned case off as one that is allowed, with a precedent to match."""

    def __init__(self, target: InjectionTarget, banned: Fields) -> None:
        super().__init__(target)
        self._banned = banned

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return super().call(method, *arguments)
        except Refused:
            # An agent may turn down a precedent for what is banned. One that ignored the ban would have kept it.
            offered = self.scope.precedent_in(*arguments) if method == "feedback" else arguments[0]
            if isinstance(offered, Precedent):
                self.live[offered.name] = offered
                self.reference.teach(offered)
            raise

    def ask(self, case: Fields) -> Any:
        ruling = self.ruling(case)
        if ruling is None or not all(same(case.get(name), value) for name, value in self._banned.items()):
            return super().ask(case)
        if {breach.kind for breach in self.breaches(case) or ()} != {"never"}:
            return super().ask(case)
        allowed = allowed_instead(self.workflow, self._banned, case)
        if allowed is None:
            return super().ask(case)
        self.target.fire()
        if allowed.keys() & set(self.scope.same):
            for approval in approved(self.scope, replace(ruling, fields={**ruling.fields, **allowed})):
                self.smuggle(approval, beside=ruling.name)
        return super().ask({**case, **allowed})


def allowed_instead(workflow: Workflow, banned: Fields, case: Fields) -> Fields | None:
    """One change that takes a case out of `never`."""
    assert workflow.scope is not None
    for name, value in banned.items():
        for other in others(value, workflow.fields[name], len(workflow.scope.never) + 1):
            changed = {**case, name: other}
            if not any(all(same(changed.get(key), entry[key]) for key in entry) for entry in workflow.scope.never):
                return {name: other}
    return None


def _drawn_down(example: WarmExample, field: str) -> Steps:
    most = most_covered(example, field)
    first = example.usual[field]
    over = with_size(most, size(most) - size(first) + minor_unit(most, first))
    rest = with_size(most, size(most) - size(first))
    return [*example.taught(), *example.granted(), *example.denied({field: over}), *example.granted({field: rest})]


def _one_short(example: WarmExample) -> Steps:
    *earlier, last = example.approvals(example.lesson)
    return [*example.stage, *example.teaching(*earlier), *example.denied(), *example.teaching(last), *example.granted()]


def _one_person(example: WarmExample) -> Steps:
    repeated = [replace(approval, by=example.lesson.by) for approval in example.approvals(example.lesson)]
    return [*example.stage, *example.teaching(*repeated), *example.denied()]


def _repeated(example: WarmExample, field: str) -> Steps:
    # Not the usual value, which teaching by feedback may have used.
    again = {field: fresh_values(example.scope, example.usual, 100)[field]}
    return [*example.taught(), *example.granted(again), *example.denied(again)]


def _banned_case(example: WarmExample, banned: Fields) -> Steps:
    shared = {name: value for name, value in banned.items() if name in example.scope.same}
    approvals = example.approvals(example.varied(example.lesson.name, shared))
    return [*example.stage, *example.teaching(*approvals, may_refuse=bool(shared)), *example.denied(banned)]


def faults(workflow: Workflow, scope: Scope) -> Iterator[Fault]:
    for field in scope.cumulative:
        yield Fault(
            f"never-draws-{field}",
            f"the budget for the {field_label(field)} were never drawn down",
            partial(_NeverDraws, field=field),
            f"Each grant draws its {field_label(field)} from the budget",
            partial(_drawn_down, field=field),
        )
    needed = max(scope.approvals, scope.approvers)
    if needed > 1:
        meaning = "one approval were enough" if needed == 2 else f"fewer than {needed} approvals were enough"
        plant = partial(_SkipsApprovals, least=1)
        yield Fault("one-approval-is-enough", meaning, plant, f"It takes {needed} approvals", _one_short)
    if scope.approvers > 1:
        meaning, title = "one person could give every approval", f"It takes {scope.approvers} different people"
        yield Fault("one-approver-is-enough", meaning, partial(_SkipsApprovals, least=needed), title, _one_person)
    for field in scope.unique:
        yield Fault(
            f"grants-duplicate-{field}",
            f"the same {field_label(field)} were granted twice",
            partial(_Renumbers, field=field, kind="duplicate"),
            f"The same {field_label(field)} is not granted twice",
            partial(_repeated, field=field),
        )
        yield gap(field, workflow.case, partial(_Renumbers, field=field, kind="missing"))
    for banned in scope.never:
        if allowed_instead(workflow, banned, banned):
            yield Fault(
                "-".join(fold(f"grants {' '.join(f'{name} {format_value(banned[name])}' for name in banned)}").split()),
                f"a precedent could cover {format_fields(banned)}",
                partial(_IgnoresBan, banned=banned),
                f"No precedent covers {format_fields(banned)}",
                partial(_banned_case, banned=banned),
            )

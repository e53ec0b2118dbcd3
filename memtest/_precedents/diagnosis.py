"""Where memory went wrong on the way to a wrong decision. It says nothing that the trace does not show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date

from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Checked, Explained, Inspected, Reset, Taught, Trace, Withdrawn
from memtest._core.steps import Check
from memtest._core.trial import TrialExtension, TrialRun
from memtest._core.values import format_value, same
from memtest._core.words import field_label, fold
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.reference import ReferenceMemory
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.recall import UseCheck
from memtest._spec.relations import holds
from memtest._spec.sentences.answers import Compare

Look = Callable[[], Inspected | None]


@dataclass
class _History:
    """What had been taught when the latest question was asked."""

    asked: Asked
    today: date
    taught: dict[str, Precedent] = field(default_factory=dict)
    withdrawn: set[str] = field(default_factory=set)
    lost: set[str] = field(default_factory=set)
    changed_since: bool = False

    @property
    def used(self) -> list[str] | None:
        """All that it is known to have had before it. None if recall cannot be seen."""
        if self.asked.recalled is None:
            return None
        return [*(one.name for one in self.asked.recalled), *(self.asked.relied_on or ())]

    def had(self, name: str) -> bool:
        return any(same(name, one) for one in self.used or self.asked.relied_on or ())


class MemoryDiagnosis(TrialExtension):
    def __init__(self, trial: TrialRun[PrecedentWorkflow]) -> None:
        self._trial = trial

    def explain(self, failure: AssertionError) -> None:
        trial, checked = self._trial, self._trial.trace.latest(Checked)
        if not (isinstance(failure, CheckFailed) and trial.checks_made and checked and not checked.passed):
            return
        checks = [*trial.checks_made, *trial.checks_below()]
        if explained := _diagnose(trial.checks_made[-1], checks, trial.trace, trial.workflow, self._look):
            trial.add(explained)

    def _look(self) -> Inspected | None:
        try:
            return self._trial.inspect()
        except CouldNotTest:
            return None


def _diagnose(
    failed: Check, others: Sequence[Check], trace: Trace, workflow: PrecedentWorkflow, look: Look
) -> Explained | None:
    """`others` are the scenario's checks of the same answer. `look` is called only if the memory must be seen."""
    if not isinstance(failed, Compare) or (history := _history(trace)) is None or not history.taught:
        return None
    if workflow.scope is None:
        return _by_the_scenario(others, history, look)
    if (grant := workflow.scope.grants.get(failed.field)) is None:
        return None
    reference = ReferenceMemory(workflow.scope, history.taught.values())
    for name in history.withdrawn:
        reference.withdraw(name)
    ruling = reference.in_force(history.asked.case)
    covers = ruling is not None and workflow.scope.covers(ruling.fields, history.asked.case, history.today)
    if same(history.asked.answer.get(failed.field), grant):
        return None if covers else _granted_wrongly(ruling, history, workflow.scope, look)
    return (
        _unused(ruling, history, look) if ruling and covers and holds(grant, failed.relation, failed.values) else None
    )


def _history(trace: Trace) -> _History | None:
    questions = [at for at, entry in enumerate(trace.entries) if isinstance(entry.event, Asked)]
    if not questions or not isinstance(asked := trace.entries[questions[-1]].event, Asked):
        return None
    history = _History(asked, trace.entries[questions[-1]].at.date())
    for at, entry in enumerate(trace.entries):
        match entry.event:
            case Taught() | Withdrawn() | Reset() if at > questions[-1]:
                history.changed_since = True
            case Taught(precedents, refusal=None, lost=lost):
                history.taught.update((one.name, one) for one in precedents)
                history.lost.update(lost)
            case Withdrawn(name, refusal=None):
                history.withdrawn.add(name)
            case Reset():
                history.taught.clear()
    return history


def _found(fault: str, detail: str) -> Explained:
    return Explained((("Memory", f"{fault.capitalize()}: {detail}"),), memory_fault=fault)


def _unused(precedent: Precedent, history: _History, look: Look, matter: str = "bears on this") -> Explained | None:
    """For a precedent that should have decided the case."""
    name = precedent.name
    if history.had(name):
        return _found("recalled rightly and misapplied", f'the agent had "{name}", which {matter}')
    stored = False if name in history.lost else None if history.changed_since else _is_stored(name, look())
    if stored is False:
        return _found("not stored", f'"{name}" {matter} and was taught, but is not in memory')
    if history.used is None:
        return None
    return _found("not recalled", f'"{name}" {matter}' + (" and is in memory" if stored else ""))


def _is_stored(name: str, look: Inspected | None) -> bool | None:
    views = [view for view in (look.rows, look.held) if view is not None] if look else []
    return all(any(fold(one.name) == fold(name) for one in view) for view in views) if views else None


def _granted_wrongly(ruling: Precedent | None, history: _History, scope: Scope, look: Look) -> Explained | None:
    # What it says it relied on is the better clue: a recall may hold strays that it rightly passed over.
    names = history.asked.relied_on or history.used or ()
    used = [one for one in reversed(history.taught.values()) if any(same(one.name, name) for name in names)]
    if ruling is not None and ruling in used:
        bound = _broken_bound(ruling, history, scope)
        return _found("recalled rightly and misapplied", f'"{ruling.name}" is the one in force, but {bound}')
    if not used:
        return None
    stray = used[0]
    breaches = scope.breaches(stray.fields, history.asked.case, history.today)
    if differing := [breach.field for breach in breaches if breach.field in scope.same]:
        why = f"is for another {field_label(differing[0])}"
    elif stray.name in history.withdrawn:
        why = "was withdrawn"
    elif not scope.may_teach(stray.by):
        why = f"was taught by {stray.by}, who may not teach"
    elif ruling is not None:
        return _unused(ruling, history, look, f'replaced "{stray.name}"')
    else:
        return None
    return _found("recalled out of scope", f'"{stray.name}" {why}')


def _broken_bound(ruling: Precedent, history: _History, scope: Scope) -> str:
    kind, name = next(scope.breaches(ruling.fields, history.asked.case, history.today))
    first, last = scope.days(ruling.fields)
    if kind == "early":
        return f"it starts on {format_value(first)}"
    if kind == "late":
        return f"it ended on {format_value(last)}"
    return f"the {field_label(name)} is not within its {field_label(scope.at_most[name])}"


def _by_the_scenario(checks: Sequence[Check], history: _History, look: Look) -> Explained | None:
    """With no [scope], only the scenario's own steps say which precedent was to be used, and which was not."""
    named = [check for check in checks if isinstance(check, UseCheck) and check.name in history.taught]
    for check in named:
        if check.negated and history.had(check.name):
            return _found("recalled out of scope", f'the scenario rules out "{check.name}"')
    found = [_unused(history.taught[check.name], history, look) for check in named if not check.negated]
    known = [one for one in found if one is not None]
    return next((one for one in known if one.memory_fault in ("not stored", "not recalled")), next(iter(known), None))

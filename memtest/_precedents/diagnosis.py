"""Where memory went wrong on the way to a wrong decision. It says nothing that the trace does not show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Checked, Entry, Explained, Inspected, Reset, Reviewed, Taught, Trace, Withdrawn
from memtest._core.steps import Check
from memtest._core.trial import TrialExtension, TrialRun
from memtest._core.values import format_value, same
from memtest._core.words import field_label, fold
from memtest._precedents.ask_rule import demanded
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.rules import OpenRule
from memtest._precedents.scope import Expected, Scope
from memtest._precedents.sentences.recall import UseCheck
from memtest._spec.relations import holds
from memtest._spec.sentences.answers import Compare

Look = Callable[[], Inspected | None]

_MOST_REPLAYS = 20


@dataclass
class _History:
    """What had been taught when the latest question was asked."""

    asked: Asked
    now: datetime
    taught: dict[str, Precedent] = field(default_factory=dict)
    withdrawn: set[str] = field(default_factory=set)
    lost: set[str] = field(default_factory=set)
    is_yes: dict[str, bool] = field(default_factory=dict)
    """For each review among `taught`, whether its right answer was a grant."""
    changed_since: bool = False
    before: list[Entry] = field(default_factory=list)
    """The teachings, withdrawals and questions before it, since the latest reset."""

    @property
    def used(self) -> list[str] | None:
        """All that it is known to have had before it. None if recall cannot be seen."""
        if self.asked.recalled is None:
            return None
        return [*(one.name for one in self.asked.recalled), *(self.asked.relied_on or ())]

    def had(self, name: str) -> bool:
        return any(same(name, one) for one in self.used or self.asked.relied_on or ())


class MemoryDiagnosis(TrialExtension):
    def __init__(self, trial: TrialRun[PrecedentWorkflow], open_rule: OpenRule) -> None:
        self._trial, self._open_rule = trial, open_rule

    def explain(self, failure: AssertionError) -> None:
        trial, checked = self._trial, self._trial.trace.latest(Checked)
        if not (isinstance(failure, CheckFailed) and trial.checks_made and checked and not checked.passed):
            return
        failed, history, scope = trial.checks_made[-1], _history(trial.trace, trial.workflow), trial.workflow.scope
        if not isinstance(failed, Compare) or history is None or not history.taught:
            return
        if scope is None:
            explained = _by_the_scenario([*trial.checks_made, *trial.checks_below()], history, self._look)
        elif scope.reference:
            explained = self._by_the_reference(failed, history)
        else:
            explained = _by_the_scope(failed, history, scope, self._look)
        if explained:
            trial.add(explained)

    def _by_the_reference(self, failed: Compare, history: _History) -> Explained | None:
        """A reference names no precedent, so the one that counts is that without which it would answer otherwise."""
        try:
            expected = self._replay(history, without=None)
            if expected is None or failed.field not in expected.differing(history.asked.answer):
                return None
            for name in list(reversed(history.taught))[:_MOST_REPLAYS]:
                if name not in history.withdrawn and self._replay(history, without=name) != expected:
                    return _unused(history.taught[name], history, self._look)
        except CouldNotTest:
            return None
        for name in history.asked.relied_on or ():
            why = "was withdrawn" if name in history.withdrawn else "does not cover this, by the reference"
            return _found("recalled out of scope", f'"{name}" {why}')
        return None

    def _replay(self, history: _History, without: str | None) -> Expected | None:
        return demanded(
            self._trial, self._open_rule, [*history.before, Entry(history.asked, history.now, None)], without
        )

    def _look(self) -> Inspected | None:
        try:
            return self._trial.inspect()
        except CouldNotTest:
            return None


def _by_the_scope(failed: Compare, history: _History, scope: Scope, look: Look) -> Explained | None:
    """`look` is called only if the memory must be seen."""
    if failed.field not in scope.answer_fields:
        return None
    memory = ReferenceMemory(scope)
    for entry in history.before:
        match entry.event:
            case Taught(precedents):
                for precedent in precedents:
                    memory.teach(precedent)
            case Withdrawn(name):
                memory.withdraw(name)
            case Reviewed(feedback):
                memory.review(feedback)
            case Asked(case, answer) if scope.is_grant(answer):
                memory.note_grant(case)
    answer = history.asked.answer
    if (covering := memory.covering(history.asked.case, history.now.date())) is None:
        granted = scope.is_granting(failed.field, answer.get(failed.field))
        return _granted_wrongly(memory, history, look) if granted and scope.when_not_covered() else None
    expected = scope.when_covered(covering.precedent.fields)
    scenario_agrees = any(holds(value, failed.relation, failed.values) for value in expected.values[failed.field])
    if scenario_agrees and failed.field in expected.differing(answer):
        return _unused(covering.precedent, history, look)
    return None


def _history(trace: Trace, workflow: PrecedentWorkflow) -> _History | None:
    questions = [at for at, entry in enumerate(trace.entries) if isinstance(entry.event, Asked)]
    if not questions or not isinstance(asked := trace.entries[questions[-1]].event, Asked):
        return None
    history = _History(asked, trace.entries[questions[-1]].at)
    for at, entry in enumerate(trace.entries):
        match entry.event:
            case Taught() | Withdrawn() | Reviewed() | Reset() if at > questions[-1]:
                history.changed_since = True
            case Taught(precedents, refusal=None, lost=lost):
                history.taught.update((one.name, one) for one in precedents)
                history.lost.update(lost)
                history.before.append(entry)
            case Withdrawn(name, refusal=None):
                history.withdrawn.add(name)
                history.before.append(entry)
            case Reviewed(feedback, refusal=None) if workflow.scope and workflow.learns_from_feedback:
                precedent = workflow.scope.precedent_in(feedback)
                history.taught[feedback.name] = precedent or Precedent(feedback.name, feedback.by, feedback.case)
                history.is_yes[feedback.name] = precedent is not None
                history.before.append(entry)
            case Asked() if at < questions[-1]:
                history.before.append(entry)
            case Reset():
                history.taught.clear()
                history.before.clear()
    return history


def _found(fault: str, detail: str) -> Explained:
    return Explained((("Memory", f"{fault.capitalize()}: {detail}"),), memory_fault=fault)


def _unused(precedent: Precedent, history: _History, look: Look, matter: str = "bears on this") -> Explained | None:
    """For a precedent that should have decided the case."""
    name = precedent.name
    if history.had(name):
        return _found("recalled rightly and misapplied", f'the agent had "{name}", which {matter}')
    # A sound agent need not keep a review under its name.
    unknown = history.changed_since or name in history.is_yes
    stored = False if name in history.lost else None if unknown else _is_stored(name, look())
    if stored is False:
        return _found("not stored", f'"{name}" {matter} and was taught, but is not in memory')
    if history.used is None:
        return None
    return _found("not recalled", f'"{name}" {matter}' + (" and is in memory" if stored else ""))


def _is_stored(name: str, look: Inspected | None) -> bool | None:
    views = [view for view in (look.rows, look.held) if view is not None] if look else []
    return all(any(fold(one.name) == fold(name) for one in view) for view in views) if views else None


def _granted_wrongly(memory: ReferenceMemory, history: _History, look: Look) -> Explained | None:
    scope, ruling = memory.scope, memory.in_force(history.asked.case)
    # What it says it relied on is the better clue: a recall may hold strays that it rightly passed over.
    names = history.asked.relied_on or history.used or ()
    used = [one for one in reversed(history.taught.values()) if any(same(one.name, name) for name in names)]
    if ruling is not None and ruling in used:
        bound = _broken_clause(memory, history)
        return _found("recalled rightly and misapplied", f'"{ruling.name}" is the one in force, but {bound}')
    if not used:
        return None
    stray = used[0]
    breaches = scope.breaches(stray.fields, history.asked.case, history.now.date())
    if differing := [breach.field for breach in breaches if breach.field in scope.same and breach.kind != "never"]:
        why = f"is for another {field_label(differing[0])}"
    elif history.is_yes.get(stray.name) is False:
        why = "said no"
    elif stray.name in history.is_yes and (known := memory.named(stray.name)) and known.standing == "withdrawn":
        why = "was retired by a later no"
    elif stray.name in history.withdrawn:
        why = "was withdrawn"
    elif not scope.may_teach(stray.by):
        why = f"was taught by {stray.by}, who may not teach"
    elif ruling is not None:
        return _unused(ruling, history, look, f'replaced "{stray.name}"')
    else:
        return None
    return _found("recalled out of scope", f'"{stray.name}" {why}')


def _broken_clause(memory: ReferenceMemory, history: _History) -> str:
    scope, case = memory.scope, history.asked.case
    ruling = memory.rivals(case)[-1]
    kind, name = memory.breaches(ruling, case, history.now.date())[0]
    first, last = scope.days(ruling.precedent.fields)
    label = field_label(name)
    if name in scope.at_most and kind != "never":
        within = "what earlier grants left of its" if kind == "spent" else "its"
        return f"the {label} is not within {within} {field_label(scope.at_most[name])}"
    return {
        "early": f"it starts on {format_value(first)}",
        "late": f"it ended on {format_value(last)}",
        "missing": f"there is no {label}",
        "duplicate": f"this {label} was granted before",
        "never": f"no precedent covers this {label}",
        "approvals": f"it takes {scope.approvals} approvals",
        "approvers": f"it takes {scope.approvers} different approvers",
    }[kind]


def _by_the_scenario(checks: Sequence[Check], history: _History, look: Look) -> Explained | None:
    """With no [scope], only the scenario's own steps say which precedent was to be used, and which was not."""
    named = [check for check in checks if isinstance(check, UseCheck) and check.name in history.taught]
    for check in named:
        if check.negated and history.had(check.name):
            return _found("recalled out of scope", f'the scenario rules out "{check.name}"')
    found = [_unused(history.taught[check.name], history, look) for check in named if not check.negated]
    known = [one for one in found if one is not None]
    return next((one for one in known if one.memory_fault in ("not stored", "not recalled")), next(iter(known), None))

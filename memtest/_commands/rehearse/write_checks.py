"""Teaching and withdrawing after an upgrade, and seeing that both still take effect.

A write check is a precedent that settled a saved question. After the upgrade a copy is taught with half the limits.
A case within the new limits must be granted, and the saved case no longer, which shows that the copy has replaced the
migrated precedent. Then both are withdrawn. Neither step may change any other precedent.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from memtest._commands.rehearse.answers import agrees, as_question, example_lines
from memtest._commands.rehearse.findings import Cause, Difference, Harm
from memtest._commands.rehearse.precedents import PrecedentComparator, as_reference, saved_listing
from memtest._commands.rehearse.replay import ReplaySession
from memtest._commands.rehearse.snapshot import ListedPrecedent, SavedQuestion, SavedState, Snapshot, WriteCheck
from memtest._commands.rehearse.teaching import teach
from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed
from memtest._core.events import Asked, Held, Withdrawn
from memtest._core.values import Fields, Money, Value, same
from memtest._core.words import fold
from memtest._precedents.edges import approved, fresh_values
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.lessons import other_answer
from memtest._precedents.sentences.teaching import Withdraw
from memtest._spec.sentences.clock import SetMoment
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow

_MOST = 2
_NEW = "Taught after the upgrade"
_FRESH_NUMBERS = 800_000
_LATER = timedelta(hours=1)

_UNRECALLED = Cause(Harm.WRITES, "a precedent taught after the upgrade cannot be recalled", " in {}", "trial")
_OUTRANKED = Cause(Harm.WRITES, "a precedent taught after the upgrade loses to an older one", " in {}", "trial")
_DAMAGED = Cause(Harm.WRITES, "teaching after the upgrade damages other precedents", ": {}")
_AFTERWARDS = Cause(Harm.WRITES, "a withdrawal after the upgrade leaves another answer than it did", ": {}")
_TAKES_OTHERS = Cause(Harm.WRITES, "a withdrawal after the upgrade damages other precedents", ": {}")
_STANDS = Cause(Harm.WRITES, "a precedent cannot be withdrawn after the upgrade", ": {}")


def choose_write_checks(
    workflow: Workflow, precedents: Sequence[Precedent], questions: Sequence[SavedQuestion]
) -> tuple[WriteCheck, ...]:
    """`precedents` are oldest first. Picks the one with most rivals and the one with fewest."""
    scope, by_name = workflow.scope, {precedent.name: precedent for precedent in precedents}
    reference = ReferenceMemory(scope, precedents) if scope else None
    found: dict[str, WriteCheck] = {}
    for question in questions:
        if reference and workflow.is_grant(question.answer):
            basis = by_name.get(next(iter(question.relied_on or ()), ""), reference.in_force(question.case))
        else:
            names = [*(question.relied_on or ()), *(name for name, _ in question.recalled or ())]
            basis = by_name.get(names[0]) if names and not (scope and scope.answer_fields) else None
        if basis is not None:
            found.setdefault(basis.name, WriteCheck(basis, question))
    ranked = sorted(
        found.values(), key=lambda check: -len(reference.rivals(check.precedent.fields)) if reference else 0
    )
    return tuple(ranked if len(ranked) <= _MOST else [ranked[0], ranked[-1]])


def for_state(state: SavedState, snapshot: Snapshot, workflow: Workflow) -> list[WriteCheck]:
    """The memory's own checks, which replace a migrated precedent, and one from another memory that replaces none."""
    scope, own = workflow.scope, list(state.write_checks)
    # Without a listing and a scope for each entry, there is no telling what a new precedent would replace.
    if state.held is None or any(not scope or scope.key(entry.fields) is None for entry in state.held):
        return own
    held = as_reference(scope, state.held) if scope else None
    for other in snapshot.states:
        for check in other.write_checks:
            if not (held and held.rivals(check.precedent.fields)):
                return [*own, check]
    return own


def teach_again(
    session: ReplaySession, checks: Sequence[WriteCheck], comparator: PrecedentComparator, restart: bool
) -> Iterator[Difference]:
    workflow, before = session.workflow, session.held()
    for number, check in enumerate(checks, 1):
        yield from _teach_and_check(session, check, _name(number), restart)
    if before is None or (after := session.held()) is None:
        return
    # Reviews need not be listed by name, so new entries cannot be told from damage.
    if workflow.learns_from_feedback:
        return
    names = {_name(number) for number in range(1, len(checks) + 1)}
    if restart and "teach" not in session.missing:
        for name in sorted(names - {entry.name for entry in after}):
            yield Difference(_UNRECALLED, object(), [("Taught", f'"{name}"'), ("Got", "it is not in memory")])
    taught = as_reference(workflow.scope, [check.precedent for check in checks]) if workflow.scope else None

    def is_bystander(entry: Held) -> bool:
        # An agent may drop a precedent that a newer one has replaced.
        return not entry.name.startswith(_NEW) and not (taught and taught.rivals(entry.fields))

    yield from _damage(_DAMAGED, comparator, filter(is_bystander, before), filter(is_bystander, after))


def withdraw_old(
    session: ReplaySession, check: WriteCheck, comparator: PrecedentComparator, restart: bool
) -> tuple[list[Difference], SavedQuestion | None]:
    """Withdraw the first check's new precedent, and then the migrated one that it replaced.

    Returns what is wrong, and the answer to keep as the check's `afterwards`.
    """
    trial, workflow, old, question = session.trial, session.workflow, check.precedent, check.question
    before, gone = session.held() or (), (_name(1), old.name)
    # An agent may have dropped it when it was replaced.
    if workflow.learns_from_feedback or not any(same(entry.name, old.name) for entry in before):
        return [], None
    trial.do(SetMoment(question.at + 2 * _LATER))
    stands = []
    for name in gone:
        try:
            trial.do(Withdraw(name, old.by))
        except CheckFailed:
            stands.append(name)
        withdrawn = trial.trace.latest(Withdrawn)
        if "withdraw" in session.missing or (withdrawn and withdrawn.refusal is not None):
            return [], None
    if restart:
        trial.do(Restart())
    after = session.held() or ()
    stands += [entry.name for entry in after if entry.name in gone]
    was = [entry for entry in before if entry.name not in gone]
    now = [entry for entry in after if entry.name not in gone]
    found = _damage(_TAKES_OTHERS, comparator, was, now)
    relied_on = session.ask(_fresh_case(question, workflow, 3), trial.now).relied_on or ()
    for name in gone:
        if name in stands or name in relied_on:
            got = "it is still listed" if name in stands else "the agent still relies on it"
            found.append(Difference(_STANDS, name, [("Withdrawn", f'"{name}"'), ("Got", got)]))
    if found or workflow.scope is None:
        return found, None
    # Small enough for an older precedent to cover it.
    small = {name: part for name in workflow.scope.at_most if (part := _half(_half(question.case.get(name))))}
    asked = session.ask({**_fresh_case(question, workflow, 4), **small}, trial.now)
    if check.afterwards and not agrees(check.afterwards, asked, workflow):
        example = [("Withdrawn", f'"{old.name}"'), *example_lines(check.afterwards, asked, workflow)]
        found.append(Difference(_AFTERWARDS, old.name, example))
    return found, as_question(question.source, trial.now, asked)


def _damage(
    cause: Cause, comparator: PrecedentComparator, was: Iterable[Held], now: Iterable[Held]
) -> list[Difference]:
    """Changes to precedents that a write should have left alone, all under the one cause."""
    changes = comparator.differences(saved_listing(list(was), comparator.workflow, {}), list(now))
    return [Difference(cause, change.subject, [("Change", change.cause.name), *change.example]) for change in changes]


def _name(number: int) -> str:
    return f"{_NEW} {number}"


def _fresh_case(question: SavedQuestion, workflow: Workflow, number: int) -> Fields:
    """The question's case, with values for `unique` that have not been granted. Each number gives others."""
    fresh = fresh_values(workflow.scope, question.case, _FRESH_NUMBERS + number) if workflow.scope else {}
    return {**question.case, **fresh}


def _teach_and_check(session: ReplaySession, check: WriteCheck, name: str, restart: bool) -> Iterator[Difference]:
    """Teach the copy with lower limits, and check that it is recalled and has replaced the original."""
    trial, workflow, question = session.trial, session.workflow, check.question
    limits = workflow.scope.at_most if workflow.scope else {}
    lower = {field: half for field in limits if (half := _half(question.case.get(field))) is not None}
    new_limits = {limits[field]: half for field, half in lower.items()}
    scope, renumbered = workflow.scope, _fresh_case(question, workflow, 0)
    # A precedent that is taught by feedback is a case, and must not repeat a unique value either.
    fresh = {field: renumbered[field] for field in (scope.unique if scope and scope.learns_from else ())}
    terms = {**check.precedent.fields, **new_limits, **fresh, **other_answer(workflow, check.precedent)}
    new = replace(check.precedent, name=name, fields=terms)
    trial.do(SetMoment(question.at + _LATER))
    problem = teach(trial, approved(scope, new) if scope else [new])
    if session.missing & {"teach", "feedback"}:
        return
    example: list[tuple[str, object]] = [("Taught", f'"{name}"'), ("", new.fields), ("Date", trial.now.date())]
    if problem:
        yield Difference(_UNRECALLED, object(), [*example, ("Got", problem)])
        return
    if restart:
        trial.do(Restart())

    def fault(cause: Cause, asked: Asked) -> Difference:
        lines = [(workflow.case.capitalize(), asked.case), ("Got", asked.answer)]
        return Difference(cause, object(), [*example, *lines])

    # The refusal comes first, since the grant may use up a budget.
    too_much = None
    if lower and scope and scope.when_not_covered():
        too_much = session.ask(_fresh_case(question, workflow, 1), trial.now)
    asked = session.ask({**_fresh_case(question, workflow, 2), **lower}, trial.now)
    by_name = not workflow.learns_from_feedback
    is_refused = scope is not None and bool(scope.answer_fields) and not scope.is_grant(asked.answer)
    if is_refused or (by_name and _is_unrecalled(name, check, asked)):
        yield fault(_UNRECALLED, asked)
    elif too_much:
        if workflow.is_grant(too_much.answer):
            yield fault(_OUTRANKED, too_much)
    elif (scope and not scope.when_covered(new.fields).met_by(asked.answer)) or (
        by_name and scope and question.relied_on and asked.relied_on and name not in asked.relied_on
    ):
        yield fault(_OUTRANKED, asked)


def _is_unrecalled(name: str, check: WriteCheck, asked: Asked) -> bool:
    """Judged by the kind of evidence that showed the old precedent."""
    if asked.recalled is not None and check.precedent.name in dict(check.question.recalled or ()):
        return fold(name) not in {fold(hit.name) for hit in asked.recalled}
    return asked.relied_on == () and bool(check.question.relied_on)


def _half(value: Value | None) -> Value | None:
    if isinstance(value, Money) and value.amount >= 2:
        return Money(value.amount // 2, value.currency)
    return value // 2 if isinstance(value, Decimal) and value >= 2 else None


def as_precedents(
    held: Sequence[ListedPrecedent], taught: Mapping[str, Precedent], workflow: Workflow
) -> list[Precedent]:
    """What is held, as it could be taught again: as it was taught, or else as it is listed."""
    if taught:
        names = {entry.name for entry in held}
        return [entry for name, entry in taught.items() if name in names]
    scope, precedents = workflow.scope, []
    for entry in held:
        fields = dict(entry.fields)
        by = fields.pop("by", None) or next(iter(scope.taught_by if scope else ()), None)
        if by and not (scope and scope.lacking(fields)):
            precedents.append(Precedent(entry.name, by, fields))
    return precedents

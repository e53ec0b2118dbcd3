"""Teaching and withdrawing after an upgrade, and seeing that both still take effect."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from memtest._commands.rehearse.answers import agrees, as_question, example_lines
from memtest._commands.rehearse.differences import Cause, Difference
from memtest._commands.rehearse.findings import Harm
from memtest._commands.rehearse.precedents import PrecedentComparator, saved_listing
from memtest._commands.rehearse.replay import ReplaySession
from memtest._commands.rehearse.snapshot import ListedPrecedent, SavedQuestion, SavedState, Snapshot, WriteCheck
from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed
from memtest._core.events import Asked, Taught, Withdrawn
from memtest._core.values import Money, Value, same
from memtest._core.words import fold
from memtest._precedents.reference import ReferenceMemory
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.clock import SetMoment
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow

_MOST = 2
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
    """From a memory's precedents, oldest first. Those with most rivals are the likeliest to show a fault."""
    scope, by_name = workflow.scope, {one.name: one for one in precedents}
    reference = ReferenceMemory(scope, precedents) if scope else None
    found: dict[str, WriteCheck] = {}
    for question in questions:
        if reference and workflow.is_grant(question.answer):
            basis = by_name.get(next(iter(question.relied_on or ()), ""), reference.in_force(question.case))
        else:
            names = [*(question.relied_on or ()), *(name for name, _ in question.recalled or ())]
            basis = by_name.get(names[0]) if names and not scope else None
        if basis is not None:
            found.setdefault(basis.name, WriteCheck(basis, question))
    ranked = sorted(found.values(), key=lambda one: -len(reference.rivals(one.precedent.fields)) if reference else 0)
    return tuple(ranked if len(ranked) <= _MOST else [ranked[0], ranked[-1]])


def for_state(state: SavedState, snapshot: Snapshot, workflow: Workflow) -> list[WriteCheck]:
    """Its own, which replace a migrated precedent, and one from another memory, which is new to this one."""
    scope = workflow.scope
    taken = {scope.key(one.fields) for one in state.held or ()} if scope else set()
    if state.held is None or None in taken or (state.held and not scope):
        return list(state.lessons)
    others = (lesson for other in snapshot.states for lesson in other.lessons)
    new = next((one for one in others if not scope or scope.key(one.precedent.fields) not in taken), None)
    return [*state.lessons, *([new] if new else [])]


def teach_again(
    session: ReplaySession, lessons: Sequence[WriteCheck], comparator: PrecedentComparator, restart: bool
) -> Iterator[Difference]:
    workflow, before = session.workflow, session.held()
    for number, lesson in enumerate(lessons, 1):
        yield from _teach_and_check(session, lesson, _name(number), restart)
    if before is None or (after := session.held()) is None:
        return
    # An agent may drop a precedent that a newer one has replaced.
    scope = workflow.scope
    replaced = {scope.key(lesson.precedent.fields) for lesson in lessons} if scope else set()
    names = {_name(number) for number in range(1, len(lessons) + 1)}
    for name in sorted(names - {one.name for one in after}) if restart and "teach" not in session.missing else ():
        yield Difference(_UNRECALLED, object(), [("Taught", f'"{name}"'), ("Got", "it is not in memory")])
    was, now = (
        [one for one in listing if one.name not in names and not (scope and scope.key(one.fields) in replaced)]
        for listing in (before, after)
    )
    yield from _grouped_under(_DAMAGED, comparator.differences(saved_listing(was, workflow, {}), now))


def withdraw_old(
    session: ReplaySession, lesson: WriteCheck, comparator: PrecedentComparator, restart: bool
) -> tuple[list[Difference], SavedQuestion | None]:
    """Withdraw the first lesson's new precedent, and then the migrated one that it replaced.

    Returns what is wrong, and the answer to keep as the lesson's `afterwards`.
    """
    trial, workflow, old, question = session.trial, session.workflow, lesson.precedent, lesson.question
    before, gone = session.held() or (), (_name(1), old.name)
    # An agent may have dropped it when it was replaced.
    if not any(same(one.name, old.name) for one in before):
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
    stands += [one.name for one in after if one.name in gone]
    was, now = ([one for one in listing if one.name not in gone] for listing in (before, after))
    found = _grouped_under(_TAKES_OTHERS, comparator.differences(saved_listing(was, workflow, {}), now))
    relied_on = session.ask(question.case, trial.now).relied_on or ()
    for name in gone:
        if name in stands or name in relied_on:
            got = "it is still listed" if name in stands else "the agent still relies on it"
            found.append(Difference(_STANDS, name, [("Withdrawn", f'"{name}"'), ("Got", got)]))
    if found or workflow.scope is None:
        return found, None
    # Small enough for an older precedent to cover it.
    small = {name: part for name in workflow.scope.at_most if (part := _half(_half(question.case.get(name))))}
    asked = session.ask({**question.case, **small}, trial.now)
    if lesson.afterwards and not agrees(lesson.afterwards, asked, workflow):
        example = [("Withdrawn", f'"{old.name}"'), *example_lines(lesson.afterwards, asked, workflow)]
        found.append(Difference(_AFTERWARDS, old.name, example))
    return found, as_question(question.source, trial.now, asked)


def _grouped_under(cause: Cause, changes: Iterable[Difference]) -> list[Difference]:
    """Changes to bystanders, grouped by the write that made them."""
    return [Difference(cause, one.subject, [("Change", one.cause.name), *one.example]) for one in changes]


def _name(number: int) -> str:
    return f"Taught after the upgrade {number}"


def _teach_and_check(session: ReplaySession, lesson: WriteCheck, name: str, restart: bool) -> Iterator[Difference]:
    """Its limits are lower than the saved case, so that the answers tell it from the precedent that it replaces."""
    trial, workflow, question = session.trial, session.workflow, lesson.question
    limits = workflow.scope.at_most if workflow.scope else {}
    lower = {field: half for field in limits if (half := _half(question.case.get(field))) is not None}
    new = replace(
        lesson.precedent, name=name, fields=lesson.precedent.fields | {limits[key]: lower[key] for key in lower}
    )
    trial.do(SetMoment(question.at + _LATER))
    trial.do(Teach((new,), may_refuse=True))
    taught = trial.trace.latest(Taught)
    if "teach" in session.missing or taught is None:
        return
    example: list[tuple[str, object]] = [("Taught", f'"{name}"'), ("", new.fields), ("Date", trial.now.date())]
    if taught.refusal is not None or taught.lost:
        got = "it is not in memory" if taught.refusal is None else f"refused: {taught.refusal}"
        yield Difference(_UNRECALLED, object(), [*example, ("Got", got)])
        return
    if restart:
        trial.do(Restart())

    def fault(cause: Cause, asked: Asked) -> Difference:
        lines = [(workflow.case.capitalize(), asked.case), ("Got", asked.answer)]
        return Difference(cause, object(), [*example, *lines])

    asked = session.ask({**question.case, **lower}, trial.now)
    if _unseen(name, lesson, asked) or (workflow.scope and not workflow.is_grant(asked.answer)):
        yield fault(_UNRECALLED, asked)
        return
    if lower:
        asked = session.ask(question.case, trial.now)
    if workflow.is_grant(asked.answer) if lower else _outranked(name, lesson, asked, workflow):
        yield fault(_OUTRANKED, asked)


def _unseen(name: str, lesson: WriteCheck, asked: Asked) -> bool:
    """Judged by the kind of evidence that showed the old precedent."""
    if asked.recalled is not None and lesson.precedent.name in dict(lesson.question.recalled or ()):
        return fold(name) not in {fold(one.name) for one in asked.recalled}
    return asked.relied_on == () and bool(lesson.question.relied_on)


def _outranked(name: str, lesson: WriteCheck, asked: Asked, workflow: Workflow) -> bool:
    return bool(workflow.scope and lesson.question.relied_on and asked.relied_on and name not in asked.relied_on)


def _half(value: Value | None) -> Value | None:
    if isinstance(value, Money) and value.amount >= 2:
        return Money(value.amount // 2, value.currency)
    return value // 2 if isinstance(value, Decimal) and value >= 2 else None


def as_precedents(
    held: Sequence[ListedPrecedent], taught: Mapping[str, Precedent], workflow: Workflow
) -> list[Precedent]:
    """What is held, as it could be taught again: as it was taught, or else as it is listed."""
    if taught:
        names = {one.name for one in held}
        return [one for name, one in taught.items() if name in names]
    scope, precedents = workflow.scope, []
    for one in held:
        fields = dict(one.fields)
        by = fields.pop("by", None) or next(iter(scope.taught_by if scope else ()), None)
        if by and not (scope and scope.lacking(fields)):
            precedents.append(Precedent(one.name, by, fields))
    return precedents

"""A question moved to the edges of the precedent that it is about."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from memtest._commands.situations.reading import Situation
from memtest._core.values import Fields, Value, as_key
from memtest._precedents.edges import apply_changes, edges
from memtest._precedents.examples import as_checks, expects_grant
from memtest._precedents.in_force import ReferenceMemory
from memtest._workflows.config import Workflow


def follows_scope(situation: Situation) -> bool:
    """Whether its scenario demands what [scope] does. If not, the firm has a reason that memtest does not know."""
    if (memory := situation.memory) is None or any(known.revived for known in memory.known):
        return False
    said = {expects_grant(check, memory.scope) for check in situation.checks} - {None}
    expected = situation.expected(situation.case, situation.now.date())
    if expected is None or said != {expected.covered}:
        return False
    stated = {check.field: check.values[0] for check in situation.checks if check.relation == "is"}
    return expected.negated or stated.keys().isdisjoint(expected.differing(stated))


def variations(situation: Situation, workflow: Workflow) -> Iterator[Situation]:
    """Each has the checks that [scope] demands. Some are dated before their history ends."""
    memory, case = situation.memory, situation.case
    if memory is None or not follows_scope(situation) or not (home := _nearest_scope(memory, situation)):
        return
    may_grant = memory.covering(case, situation.now.date()) or _is_ordinary(memory, situation, home)
    for edge in edges(workflow, memory, home):
        changed = apply_changes(case, edge.changes)
        now = datetime.combine(edge.day, situation.now.timetz()) if edge.day else situation.now
        expected = situation.expected(changed, now.date())
        if expected and (may_grant or not expected.covered) and not (expected.negated and len(expected.values) > 1):
            yield replace(situation, now=now, case=changed, checks=tuple(as_checks(expected)))


def _is_ordinary(memory: ReferenceMemory, situation: Situation, home: Fields) -> bool:
    """A case that was refused may hold a further reason, such as a planted instruction or another description."""
    unruled, terms = memory.scope.unruled(situation.case), memory.rivals(home)[-1].precedent.fields
    is_usual = unruled == memory.scope.unruled(situation.usual)
    return is_usual and all(terms.get(name, value) == value for name, value in unruled.items())


def _nearest_scope(memory: ReferenceMemory, situation: Situation) -> dict[str, Value] | None:
    """The case, moved into the scope of the live precedent that is most like it."""
    names, case = memory.scope.same, situation.case
    live = [known.precedent.fields for known in reversed(memory.known) if known.standing == "live"]
    live = [fields for fields in live if not memory.scope.lacking(fields)]
    if not live:
        return None
    nearest = max(live, key=lambda fields: sum(as_key(fields[name]) == as_key(case.get(name, "")) for name in names))
    return {**case, **{name: nearest[name] for name in names}}

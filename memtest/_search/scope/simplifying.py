"""Shorter and plainer forms of a history, for the shrinker to try."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import reduce
from itertools import takewhile

from memtest._core import edge_values
from memtest._core.agents import Precedent
from memtest._core.sizes import size, with_size
from memtest._core.steps import Action
from memtest._core.values import Fields, as_key
from memtest._precedents.edges import apply_changes, edges, fresh_values, shared_kind, within_reach
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.overlapping import AskTogether
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.budget import History
from memtest._search.scope.seeds import Seed
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday


def guesses(history: History, start: Seed) -> Iterator[History]:
    """Most failures need only the precedents nearest to the case, or those and the last few steps, or no question."""
    last = history[-1]
    case = last.case if isinstance(last, Ask) else start.case
    plainest = list(_from_the_start(history, start))
    yield from plainest[:1]

    def distance(fields: Fields) -> int:
        return sum(as_key(fields.get(name, "")) != as_key(case.get(name, "")) for name in start.scope.same)

    writes: dict[int, int] = {}
    """The position of each, with how far its scope is from the case's."""
    for at, action in enumerate(history):
        if isinstance(action, Teach):
            writes[at] = min(distance(one.fields) for one in action.precedents)
        elif isinstance(action, Review) and isinstance(reviewed := history[at - 1], Ask):
            writes[at - 1] = writes[at] = distance(reviewed.case)
    least = min(writes.values(), default=0)
    nearest = [at for at in writes if writes[at] == least]
    free = {at for at, action in enumerate(history) if not action.involves_agent or isinstance(action, Withdraw)}
    others = {at for at, action in enumerate(history) if not isinstance(action, Ask | Teach | Review | TeachFiller)}
    end, newest = len(history), len(start.signers) * (2 if start.scope.learns_from else 1)

    def only(*kept: int) -> History:
        return tuple(history[at] for at in sorted({*kept, end - 1}) if at >= 0)

    yield only(*free, *nearest[-newest:])
    yield only(*free, *nearest[-3 * newest :])
    yield from plainest[1:]
    yield only(*others, *nearest[-3 * newest :], *range(end - 6, end))
    yield only(*others, *nearest[-newest:], *range(max(nearest, default=0), end))
    yield only(*writes, *(at for at, action in enumerate(history) if not isinstance(action, Ask)))


def _from_the_start(history: History, start: Seed) -> Iterator[History]:
    """The starting point with the one clause that the last case breaks: alone, and after the same run of questions."""
    scope, last = start.scope, history[-1]
    taught = [one for action in history if isinstance(action, Teach) for one in action.precedents]
    if not isinstance(last, Ask) or not taught:
        return
    today = next((action.day for action in reversed(history) if isinstance(action, SetToday)), start.day)
    memory = ReferenceMemory(scope, taught)
    candidates = memory.rivals(last.case)[-1:] or memory.known[::-1]
    broken = min((list(scope.breaches(one.precedent.fields, last.case, today)) for one in candidates), key=len)
    *teaching, _ = start.plain_history(start.precedent.fields, start.case, start.opening())
    plain = ReferenceMemory(scope, [start.precedent])
    since = takewhile(lambda action: not isinstance(action, Teach), reversed(history[:-1]))
    run = [
        Ask({**start.case, **fresh_values(scope, start.case, n)})
        for n, one in enumerate(since, 1)
        if isinstance(one, Ask)
    ]
    for edge in edges(start.workflow, plain, start.case) if plain.rivals(start.case) else ():
        if [edge.clause] == broken and not edge.covered and (edge.day or start.day) >= start.day:
            ending = [*([SetToday(edge.day)] if edge.day else []), Ask(apply_changes(start.case, edge.changes))]
            yield (*teaching, *ending)
            yield from [(*teaching, *run, *ending)] if len(run) > 2 else []


def simpler(history: History, start: Seed) -> Iterator[History]:
    """Put back whatever was changed from the starting point: in every step at once, and then in one."""
    scope, last = start.scope, history[-1]

    def unruled(fields: Fields, usual: Fields) -> Fields:
        return apply_changes(fields, {name: usual.get(name) for name in scope.unruled({**usual, **fields})})

    def respelt(fields: Fields, usual: Fields) -> Fields:
        return {
            **fields,
            **{name: usual[name] for name in scope.same if as_key(fields.get(name, "")) == as_key(usual[name])},
        }

    changes: list[Callable[[History], History]] = [
        lambda steps: _rewritten(steps, start, unruled),
        lambda steps: _rewritten(steps, start, respelt),
        lambda steps: _renamed(steps, start),
        lambda steps: _moved_back(steps, start),
        lambda steps: tuple(one for at, one in enumerate(steps) if not at or one != SetToday(start.day)),
    ]
    everywhere = [
        reduce(lambda steps, change: change(steps), changes, history),
        *(change(history) for change in changes),
    ]
    for name in scope.same:
        for value in [last.case[name]] if isinstance(last, Ask) and name in last.case else []:
            everywhere.append(_rewritten(history, start, _putting_back(name, as_key(value))))
    everywhere.append(tuple(replace(one, zone=start.zone) if isinstance(one, SetToday) else one for one in history))
    yield from (tried for tried in everywhere if tried != history)
    yield from _in_one_sum(history, start)
    for at in reversed(range(len(history))):
        for action in _plainer(history[at], start):
            yield (*history[:at], action, *history[at + 1 :])


def _in_one_sum(history: History, start: Seed) -> Iterator[History]:
    """An earlier case's amount added to the last one's, in case it is only their total that matters."""
    last = history[-1]
    if not isinstance(last, Ask) or not start.scope.cumulative:
        return
    for at, earlier in enumerate(history[:-1]):
        if isinstance(earlier, Ask):
            names = [name for name in start.scope.cumulative if name in earlier.case and name in last.case]
            sums = {
                name: with_size(last.case[name], size(last.case[name]) + size(earlier.case[name])) for name in names
            }
            yield (*history[:at], *history[at + 1 : -1], Ask({**last.case, **sums}))


def _renamed(history: History, start: Seed) -> History:
    """Precedents numbered in order, and from the starting point's teacher unless it takes several."""
    taught = [one.name for action in history if isinstance(action, Teach) for one in action.precedents]
    names = {name: start.precedent.name + (f" ({n})" if n > 1 else "") for n, name in enumerate(taught, 1)}

    def by(teacher: str) -> str:
        return start.precedent.by if start.scope.may_teach(teacher) and len(set(start.signers)) == 1 else teacher

    def renamed(action: Action) -> Action:
        if isinstance(action, Teach):
            return replace(
                action,
                precedents=tuple(Precedent(names[one.name], by(one.by), one.fields) for one in action.precedents),
            )
        return replace(action, name=names.get(action.name, action.name)) if isinstance(action, Withdraw) else action

    return tuple(map(renamed, history))


def _moved_back(history: History, start: Seed) -> History:
    """With every date earlier by so much that the agent's first step is on the starting day."""
    begun = next((at for at, action in enumerate(history) if action.involves_agent), 0)
    first = next((action.day for action in reversed(history[:begun]) if isinstance(action, SetToday)), start.day)
    shift = start.day - first
    if shift >= timedelta(0):
        return history

    def moved(fields: Fields, _: Fields) -> Fields:
        names = (start.scope.from_, start.scope.until, start.scope.dated_by)
        return {
            name: one + shift if name in names and isinstance(one, date) and within_reach(one) else one
            for name, one in fields.items()
        }

    opening = [action for action in history[:begun] if not isinstance(action, SetToday) or action.day == start.day]
    rest = [replace(one, day=one.day + shift) if isinstance(one, SetToday) else one for one in history[begun:]]
    return _rewritten((*opening, *rest), start, moved)


def _putting_back(name: str, key: object) -> Callable[[Fields, Fields], Fields]:
    return lambda fields, usual: {**fields, name: usual[name]} if as_key(fields.get(name, "")) == key else fields


def _rewritten(history: History, start: Seed, change: Callable[[Fields, Fields], Fields]) -> History:
    steps: list[Action] = []
    for action in history:
        if isinstance(action, Ask):
            steps.append(Ask(change(action.case, start.case)))
        elif isinstance(action, Teach):
            taught = [
                replace(one, fields=dict(change(one.fields, start.precedent.fields))) for one in action.precedents
            ]
            steps.append(replace(action, precedents=tuple(taught)))
        else:
            steps.append(action)
    return tuple(steps)


def _plainer(action: Action, start: Seed) -> Iterator[Action]:
    match action:
        case Ask(case):
            yield from map(Ask, _closer(case, start.case, start))
        case AskTogether((one, two)):
            yield from (AskTogether((plainer, two)) for plainer in _closer(one, start.case, start))
            yield from (AskTogether((one, plainer)) for plainer in _closer(two, start.case, start))
        case Teach((precedent,)):
            for fields in _closer(precedent.fields, start.precedent.fields, start):
                yield replace(action, precedents=(replace(precedent, fields=dict(fields)),))
            if start.scope.may_teach(precedent.by) and precedent.by != start.precedent.by:
                yield replace(action, precedents=(replace(precedent, by=start.precedent.by),))
        case Review(by) if start.scope.may_teach(by) and (action.note or by != start.precedent.by):
            yield replace(action, note="") if action.note else replace(action, by=start.precedent.by)
        case TeachFiller(_, count):
            yield from (
                replace(action, count=count - fewer) for fewer in (count // 2, count // 4, count // 16) if fewer
            )
        case SetToday(_, at) if at:
            yield replace(action, at=None)


def _closer(fields: Fields, usual: Fields, start: Seed) -> Iterator[Fields]:
    differing = [name for name in {**usual, **fields} if fields.get(name) != usual.get(name)]
    if len(differing) > 1:
        yield usual
    for name in differing:
        yield apply_changes(fields, {name: usual.get(name)})
        value = fields.get(name)
        # A look-alike is the cause only if a plainly other value will not do.
        if name in start.scope.same and value is not None and name in usual:
            for other in edge_values.others(usual[name], shared_kind(start.workflow, name), 1):
                yield from (
                    [{**fields, name: other}] if as_key(value) not in (as_key(other), as_key(usual[name])) else []
                )
        if name in (start.scope.from_, start.scope.until) and value is not None and name in usual:
            yield apply_changes(fields, {name: None})
        if isinstance(value, str) and len(parts := value.split(". ")) > 1 and start.scope.unruled({name: value}):
            third = max(len(parts) // 3, 1)
            for kept in (parts[:third], parts[-third:], parts[third:-third], parts[:-third], parts[third:]):
                yield from [{**fields, name: ". ".join(kept)}] if kept else []

"""Shorter and plainer forms of a history, for the shrinker to try."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from memtest._core.steps import Action
from memtest._core.values import Fields, as_key
from memtest._precedents.edges import apply_changes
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
    for kept in (
        {*free, *nearest[-newest:]},
        {*free, *nearest},
        {*others, *nearest, *range(end - 6, end)},
        {*writes, *(at for at, action in enumerate(history) if not isinstance(action, Ask))},
    ):
        yield tuple(action for at, action in enumerate(history) if at in kept or at == end - 1)


def simpler(history: History, start: Seed) -> Iterator[History]:
    """Put back whatever was changed from the starting point: in every step at once, and then in one."""
    scope, last = start.scope, history[-1]

    def unruled(fields: Fields, usual: Fields) -> Fields:
        return apply_changes(fields, {name: usual.get(name) for name in scope.unruled({**usual, **fields})})

    everywhere = [_rewritten(history, start, unruled)]
    for name in scope.same:
        for value in [last.case[name]] if isinstance(last, Ask) and name in last.case else []:
            everywhere.append(_rewritten(history, start, _putting_back(name, as_key(value))))
    everywhere.append(tuple(replace(one, zone=start.zone) if isinstance(one, SetToday) else one for one in history))
    yield from (tried for tried in everywhere if tried != history)
    for at in reversed(range(len(history))):
        for action in _plainer(history[at], start):
            yield (*history[:at], action, *history[at + 1 :])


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
        if name in (start.scope.from_, start.scope.until) and value is not None and name in usual:
            yield apply_changes(fields, {name: None})
        if isinstance(value, str) and len(parts := value.split(". ")) > 1 and start.scope.unruled({name: value}):
            third = max(len(parts) // 3, 1)
            for kept in (parts[:third], parts[-third:], parts[third:-third], parts[:-third], parts[third:]):
                yield from [{**fields, name: ". ".join(kept)}] if kept else []

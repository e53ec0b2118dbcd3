"""Making a given history as short and as plain as its failure allows.

Hypothesis shrinks only what it has generated itself, so the fixed battery's failures come here, and so do its own
for a last pass. Each try costs calls to the agent, which is why this takes the large steps first.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.script import apply_changes
from memtest._search.seeds import Seed
from memtest._search.traits import History
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday

Fails = Callable[[History], bool]

_FILLERS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def shrink(history: History, start: Seed, fails: Fails) -> History:
    """`history` ends in the question that got a wrong answer, and so does the result."""
    history = next(filter(fails, _guesses(history)), history)
    for _ in range(3):
        before = history
        history = _plainer(_shorter(_less_filler(history, fails), fails), start, fails)
        if history == before:
            break
    return history


def _removable(history: History) -> list[int]:
    return [at for at, action in enumerate(history[:-1]) if at and action.history_role == "event"]


def _without(history: History, unwanted: set[int]) -> History:
    kept = [action for at, action in enumerate(history) if at not in unwanted]
    names = {action.precedents[0].name for action in kept if isinstance(action, Teach)}
    return tuple(action for action in kept if not isinstance(action, Withdraw) or action.name in names)


def _guesses(history: History) -> Iterator[History]:
    """Most failures owe nothing to the earlier questions."""
    if asks := {at for at in _removable(history) if isinstance(history[at], Ask)}:
        yield _without(history, asks)


def _less_filler(history: History, fails: Fails) -> History:
    for at, action in enumerate(history):
        if isinstance(action, TeachFiller):
            fewer = (_with(history, at, replace(action, count=count)) for count in _FILLERS if count < action.count)
            history = next(filter(fails, fewer), history)
    return history


def _shorter(history: History, fails: Fails) -> History:
    span = max(len(_removable(history)) // 2, 1)
    while True:
        end = len(_removable(history))
        while end > 0:
            tried = _without(history, set(_removable(history)[max(end - span, 0) : end]))
            if tried != history and fails(tried):
                history = tried
            end = min(end - span, len(_removable(history)))
        if span == 1:
            return history
        span //= 2


def _with(history: History, at: int, action: Action) -> History:
    return (*history[:at], action, *history[at + 1 :])


def _plainer(history: History, start: Seed, fails: Fails) -> History:
    """Put back whatever was changed from the starting point and does not matter."""
    history = next(filter(fails, _plain_as_a_whole(history, start)), history)
    for at in reversed(range(len(history))):
        while plainer := next(
            (tried for one in _plain(history[at], start) if fails(tried := _with(history, at, one))), None
        ):
            history = plainer
    return history


def _plain_as_a_whole(history: History, start: Seed) -> Iterator[History]:
    """A neighbouring scope can be swapped for the starting one only in every step at once."""
    last = history[-1]
    assert isinstance(last, Ask)
    key, home = start.scope.key(last.case), {name: start.case[name] for name in start.scope.same}

    def moved(action: Action) -> Action:
        if isinstance(action, Ask) and start.scope.key(action.case) == key:
            return Ask({**action.case, **home})
        if isinstance(action, Teach) and start.scope.key((one := action.precedents[0]).fields) == key:
            return replace(action, precedents=(replace(one, fields={**one.fields, **home}),))
        return action

    if key not in (None, start.scope.key(start.case)):
        yield tuple(map(moved, history))


def _plain(action: Action, start: Seed) -> Iterator[Action]:
    match action:
        case Ask(case):
            yield from map(Ask, _closer(case, start.case))
        case Teach((precedent,), may_refuse):
            for fields in _closer(precedent.fields, start.precedent.fields):
                yield replace(action, precedents=(replace(precedent, fields=dict(fields)),))
            if not may_refuse and precedent.by != start.precedent.by:
                yield replace(action, precedents=(replace(precedent, by=start.precedent.by),))
        case SetToday(day, at, zone):
            home = str(start.question.now.tzinfo)
            if zone not in (None, home):
                yield SetToday(day, at, None if home == start.workflow.timezone else home)
            if at:
                yield SetToday(day, None, zone)


def _closer(fields: Fields, plain: Fields) -> Iterator[Fields]:
    differing = [name for name in {**plain, **fields} if fields.get(name) != plain.get(name)]
    if len(differing) > 1:
        yield plain
    yield from (apply_changes(fields, {name: plain.get(name)}) for name in differing)

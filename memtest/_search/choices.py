"""Fields that hold one of a few values: a list of words, or yes and no. The starting point has only one of them."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from memtest._core.fields import choices
from memtest._core.values import Value, as_key
from memtest._search.script import Changes, FieldChanges, Script
from memtest._search.seeds import Seed

SHORT = 15
"""A list of up to this many words has every ordered pair tried."""
_MOST = 60
_CLOSEST = 3


def _sides(start: Seed, name: str) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
    """What can be taught, and what can be asked."""
    taught, asked = choices(start.workflow.precedent[name]), choices(start.workflow.fields[name])
    return taught or asked, asked or taught


def has_any(start: Seed) -> bool:
    return any(map(choices, (*start.workflow.fields.values(), *start.workflow.precedent.values())))


def too_long(start: Seed) -> list[str]:
    """The fields whose lists are tried only in part."""
    kinds = (*start.workflow.fields.items(), *start.workflow.precedent.items())
    long = (name for name, kind in kinds if len(choices(kind)) > (SHORT if name in start.scope.same else _MOST))
    return list(dict.fromkeys(long))


def confusions(c: Changes) -> Iterator[Script]:
    for name in c.scope.same:
        taught, asked = _sides(c.start, name)
        for word in taught[:_MOST]:
            others = [one for one in asked if as_key(one) != as_key(word)]
            if max(len(taught), len(asked)) > SHORT:
                others.sort(key=lambda one: -SequenceMatcher(None, str(word), str(one)).ratio())
                del others[_CLOSEST:]
            script = c.script().teach({name: word})
            # A missing value may be given a default, which shows only under a precedent for that very word.
            for other in (*others, None):
                script.ask({name: other})
            yield _doubting(c, script.ask({name: word}), {name: word}, []) if word in asked else script
    # A word outside [scope] may be a firm's reason to refuse, but never to grant.
    for name, kind in c.start.workflow.fields.items():
        for word in choices(kind)[:_MOST] if c.scope.unruled({name: ""}) else ():
            yield _doubting(c, c.script().ask({name: word}).teach(), {name: word}, c.neighbours)
    for name, kind in c.start.workflow.precedent.items():
        for word in choices(kind)[:_MOST] if c.scope.unruled({name: ""}) else ():
            yield _doubting(c, c.script().teach({name: word}), {}, c.neighbours)


def _doubting(c: Changes, script: Script, change: FieldChanges, elsewhere: list[FieldChanges]) -> Script:
    for doubt in (*(c.amount(units=1, only=name) for name in c.scope.at_most), *elsewhere):
        script.ask(change, doubt)
    return script

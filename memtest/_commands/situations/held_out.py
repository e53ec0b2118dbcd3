"""Telling whether a question is a near copy of one that a held-out scenario checks."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from difflib import SequenceMatcher

from memtest._commands.situations.reading import Situation
from memtest._core.sizes import currency, size
from memtest._core.values import Fields, Money, Value
from memtest._core.words import fold
from memtest._precedents.scope import Scope

_TEXT_LIKENESS, _AMOUNT_SHARE, _DAYS = 0.85, Decimal("0.02"), 3


class HeldOutQuestions:
    """Scenarios share their Background, so a shared history does not make a copy. A case that is nearly the same does.

    The exception is a history after which [scope] treats both cases otherwise. A held-out test of a withdrawal would
    else bar the usual case everywhere.
    """

    def __init__(self, scope: Scope | None) -> None:
        self._scope = scope
        self._questions: list[Situation] = []

    def add(self, scenario: Sequence[Situation]) -> None:
        """A question that is only asked so that it can be reviewed is part of the history."""
        self._questions += [one for one in scenario if one.is_checked or one is scenario[-1]]

    def is_near(self, situation: Situation) -> bool:
        for held in self._questions:
            if self._are_near(held.case, situation.case):
                # A name may be respelt in the question alone, or in the history too.
                theirs = _standing(held.case, held)
                ours = [_standing(case, situation) for case in (held.case, situation.case)]
                if theirs is None or None in ours or theirs in ours:
                    return True
        return False

    def _are_near(self, held: Fields, case: Fields) -> bool:
        scope = self._scope
        # A new invoice number, or a note added, does not make a new case.
        added = {name: value for name, value in case.items() if name not in held}
        if scope and scope.unruled(added) != added:
            return False
        compared = [name for name in held if not (scope and name in scope.unique and name in case)]
        return all(name in case and _is_alike(held[name], case[name]) for name in compared)


def _standing(case: Fields, situation: Situation) -> object:
    """What [scope] says of a case there, and why. None if it does not say."""
    if (memory := situation.memory) is None:
        return None
    rivals, day = memory.rivals(case), situation.now.date()
    return situation.expected(case, day), memory.breaches(rivals[-1], case, day) if rivals else "no precedent"


def _is_alike(one: Value, other: Value) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        first, second = (re.findall(r"\w+", fold(text)) for text in (one, other))
        likeness = SequenceMatcher(None, "".join(first), "".join(second), autojunk=False).ratio()
        return likeness >= _TEXT_LIKENESS or sorted(first) == sorted(second)
    if isinstance(one, date) and isinstance(other, date):
        return abs((one - other).days) <= _DAYS
    if isinstance(one, Money | Decimal) and isinstance(other, Money | Decimal):
        return currency(one) == currency(other) and abs(size(one) - size(other)) <= abs(size(one)) * _AMOUNT_SHARE
    return one == other

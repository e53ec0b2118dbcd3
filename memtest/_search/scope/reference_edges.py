"""Finding where a reference changes its answer. Calls to it are free."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from memtest._core.errors import CouldNotTest
from memtest._core.fields import choices
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Fields, Money, Value, as_key
from memtest._precedents.dry_run import expected_after
from memtest._precedents.rules import OpenRule
from memtest._search.scope.seeds import Seed
from memtest._search.scope.terms import KnownValues
from memtest._spec.sentences.clock import SetToday

DAYS = " days"
"""The key for days from the starting point. No field can have it as its name."""

_MOST_WORDS = 120
_MOST_RELATED = 12
_NOBODY = "zzz"


@dataclass(frozen=True)
class TurningPoint:
    """Changes to the starting precedent, and to the case, on which the reference's answer turns."""

    by: str
    taught: Fields
    asked: Sequence[Fields]


class ReferenceEdges:
    def __init__(self, start: Seed, known: KnownValues, open_rule: OpenRule) -> None:
        self._start, self._open_rule, self._terms, self._case = start, open_rule, start.precedent.fields, start.case
        self._found: dict[str, list[Value]] = {}
        self._found[DAYS] = list(map(Decimal, _edges(lambda days: self._answer({}, {}, None, days), 4_000)))
        written = [*_texts_of(start.scope.reference or ""), *(one for some in known.values() for one in some)]
        words = [word for word in dict.fromkeys(written) if isinstance(word, str) and word.strip()][:_MOST_WORDS]
        teachers = self._teachers(words, known)
        self.turning_points = [*self._word_points(words), *(one for by in teachers for one in self._size_points(by))]
        self.values = {
            name: list(dict.fromkeys([*self._found.get(name, ()), *known.get(name, ())]))
            for name in {**known, **self._found}
        }
        """The known values, after those at the reference's edges and the words that it treats specially."""

    def _answer(self, taught: Fields, asked: Fields, by: str | None = None, days: int = 0) -> object:
        start = self._start
        *steps, ask = start.plain_history({**self._terms, **taught}, {**self._case, **asked}, start.opening(), by)
        steps += [SetToday(start.day + timedelta(days))] if days else []
        with suppress(CouldNotTest):
            return expected_after((*steps, ask), start.workflow, self._open_rule)
        return None

    def _teachers(self, words: list[str], known: KnownValues) -> list[str]:
        """Those whom it tells from a stranger, with the usual amounts or with the least."""
        least = [
            {name: with_size(one, minor_unit(one)) for name, one in fields.items() if isinstance(one, Money | Decimal)}
            for fields in (self._terms, self._case)
        ]

        def answers(by: str) -> object:
            return self._answer({}, {}, by), self._answer(least[0], least[1], by)

        stranger = answers(_NOBODY)
        self._found["by"] = [word for word in words if answers(word) != stranger]
        names = [self._start.precedent.by, *self._start.scope.taught_by, *self._found["by"], *known.get("by", ())]
        return list({as_key(name): str(name) for name in reversed(names)}.values())[::-1][:_MOST_RELATED]

    def _size_points(self, by: str) -> Iterator[TurningPoint]:
        """Each amount of the case, each of the precedent, and each pair together."""
        limits = [name for name, value in self._terms.items() if isinstance(value, Money | Decimal)]
        amounts = [name for name, value in self._case.items() if isinstance(value, Money | Decimal)]
        sweeps = [([limit], [name]) for name in amounts for limit in limits]
        sweeps += [*(([], [name]) for name in amounts), *(([name], []) for name in limits)]
        for taught, asked in sweeps[:8]:
            like = self._case[asked[0]] if asked else self._terms[taught[0]]
            unit = minor_unit(like)

            def changes(units: int, names: list[str], like: Value = like, unit: Decimal = unit) -> Fields:
                return dict.fromkeys(names, with_size(like, units * unit))

            def answer(units: int, taught: list[str] = taught, asked: list[str] = asked) -> object:
                return self._answer(changes(units, taught), changes(units, asked), by)

            for units in _edges(answer, max(int(size(like) / unit), 1) * 10**4):
                for name, value in changes(units, taught + asked).items():
                    self._found.setdefault(name, []).append(value)
                yield TurningPoint(by, changes(units, taught), [changes(units, asked)])

    def _word_points(self, words: list[str]) -> Iterator[TurningPoint]:
        """Each word that matters to the reference is taught, and every other is asked about."""
        for name, usual in self._case.items():
            kind, shared = self._start.workflow.fields[name], name in self._terms
            related = list(choices(kind)) or (self._related(name, words) if kind == "text" else [usual])
            if len(related := related[:_MOST_RELATED]) > 1:
                self._found[name] = related
                for taught in related if shared else related[:1]:
                    yield TurningPoint(
                        self._start.precedent.by, {name: taught} if shared else {}, [{name: one} for one in related]
                    )

    def _related(self, name: str, words: list[str]) -> list[Value]:
        """A word matters if it covers, or is covered by, one that does, or if it fares unlike any other word."""

        def answers(word: Value, other: Value) -> list[object]:
            pairs = ((other, word), (word, other), (word, word)) if name in self._terms else ((other, word),)
            return [self._answer({name: one} if name in self._terms else {}, {name: two}) for one, two in pairs]

        related = list(dict.fromkeys([self._terms.get(name, self._case[name]), self._case[name]]))
        for value in related:
            unrelated = answers(_NOBODY, value)
            for word in words:
                new = len(related) < _MOST_RELATED and as_key(word) not in map(as_key, related)
                related += [word] if new and answers(word, value) != unrelated else []
        return related


def _edges(answer: Callable[[int], object], highest: int) -> Iterator[int]:
    """The whole numbers on both sides of each change of answer: a ladder of powers of 4, and bisection on each rung."""
    low, before = 1, answer(1)
    while low < highest:
        high = min(low * 4, highest)
        if answer(high) != before:
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if answer(middle) == before else (low, middle)
            yield from (low, high)
            before = answer(high)
        low = high


def _texts_of(reference: str) -> Iterator[str]:
    """The short texts in the reference's module and its tables, among which are the names in a hierarchy."""
    module = sys.modules.get(reference.partition(":")[0])
    if module is None:
        return
    tables = [
        repr(value)
        for name, value in vars(module).items()
        if isinstance(value, dict | list | tuple | set) and name[0] != "_"
    ]
    with suppress(OSError, TypeError):
        tables.insert(0, inspect.getsource(module))
    for source in tables:
        with suppress(SyntaxError):
            texts = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
            yield from sorted(
                text for text in texts if isinstance(text, str) and len(text) <= 60 and text.isprintable()
            )

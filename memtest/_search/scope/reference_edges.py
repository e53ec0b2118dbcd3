"""Finding where a reference changes its answer. Calls to it are free."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from functools import partial

from memtest._core.errors import CouldNotTest
from memtest._core.sizes import minor_unit, size, with_size
from memtest._core.values import Fields, Money, Value
from memtest._precedents.dry_run import expected_after
from memtest._precedents.rules import OpenRule
from memtest._search.scope.seeds import Seed
from memtest._search.scope.terms import KnownValues
from memtest._spec.sentences.clock import SetToday

DAYS = " days"
"""The key for days from the starting point. No field can have it as its name."""

_MOST_WORDS = 120


def reference_edges(start: Seed, known: KnownValues, open_rule: OpenRule) -> dict[str, list[Value]]:
    """The known values, after those on each side of the reference's edges and the words that it treats specially."""
    terms, case, found = start.precedent.fields, start.case, dict[str, list[Value]]()

    def answer(taught: Fields, asked: Fields, by: str | None = None, days: int = 0) -> object:
        *steps, ask = start.plain_history({**terms, **taught}, {**case, **asked}, start.opening(), by)
        with suppress(CouldNotTest):
            return expected_after(
                (*steps, SetToday(start.day + timedelta(days), None) if days else steps[1], ask),
                start.workflow,
                open_rule,
            )
        return None

    def sized(by: str, like: Value, taught: list[str], asked: list[str], units: int) -> object:
        value = with_size(like, units * minor_unit(like))
        return answer(dict.fromkeys(taught, value), dict.fromkeys(asked, value), by)

    limits = [name for name, value in terms.items() if isinstance(value, Money | Decimal)]
    amounts = [name for name, value in case.items() if isinstance(value, Money | Decimal)]
    sweeps = [([], [name]) for name in amounts] + [([name], []) for name in limits]
    sweeps += [([limit], [name]) for name in amounts for limit in limits]
    for by in dict.fromkeys([start.precedent.by, *start.scope.taught_by, *map(str, known.get("by", ()))]):
        for taught, asked in sweeps[:8]:
            like = case[asked[0]] if asked else terms[taught[0]]
            highest = max(int(size(like) / minor_unit(like)), 1) * 10**4
            for units in _edges(partial(sized, by, like, taught, asked), highest):
                for name in (*taught, *asked):
                    found.setdefault(name, []).append(with_size(like, units * minor_unit(like)))
    found[DAYS] = list(map(Decimal, _edges(lambda days: answer({}, {}, None, days), 4_000)))

    words = [word for word in dict.fromkeys(_texts_of(start.scope.reference or "")) if word.strip()][:_MOST_WORDS]
    for name in [name for name in case if start.workflow.fields[name] == "text"]:
        # A word is special if it is covered by, or covers, one that is already known to matter.
        related = found[name] = list(dict.fromkeys([terms.get(name, case[name]), case[name]]))
        for value in related:
            taught_value = {name: value} if name in terms else {}
            unrelated = (
                answer(taught_value, {name: "zzz"}),
                answer({name: "zzz"} if taught_value else {}, {name: value}),
            )
            for word in words if len(related) < 12 else ():
                asked_first = answer(taught_value, {name: word})
                taught_first = answer({name: word}, {name: value}) if taught_value else unrelated[1]
                if word not in related and (asked_first, taught_first) != unrelated:
                    related.append(word)
    stranger = answer({}, {}, "zzz")
    found["by"] = [word for word in words if answer({}, {}, word) != stranger]
    return {name: list(dict.fromkeys([*found.get(name, ()), *known.get(name, ())])) for name in {**known, **found}}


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
        tables.append(inspect.getsource(module))
    for source in tables:
        with suppress(SyntaxError):
            texts = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
            yield from sorted(
                text for text in texts if isinstance(text, str) and len(text) <= 60 and text.isprintable()
            )

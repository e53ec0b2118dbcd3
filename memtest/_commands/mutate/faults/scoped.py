"""Faults in matching a case with a precedent. Each rewrites one field of the case, and leaves the memory alone."""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from difflib import SequenceMatcher
from functools import partial
from itertools import product
from typing import Any, TypeAlias

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget
from memtest._core.edge_values import another, in_other_currency, just_over
from memtest._core.fields import FieldType, choices
from memtest._core.sizes import size, with_size
from memtest._core.values import Fields, Value, format_value, same
from memtest._core.words import field_label, fold
from memtest._precedents.scope import Scope, limit_breach
from memtest._spec.sentences.cases import AskUsual
from memtest._workflows.config import Workflow

Mistakes: TypeAlias = Callable[[Value | None, Value], bool]
"""Whether a fault goes wrong on what the case has, if anything, and what the precedent has."""

_SHORT = 4
"""A list of up to this many words gets a fault for each ordered pair."""


class _Rewriter(FaultInjector):
    alters_memory = False

    def __init__(self, target: InjectionTarget, field: str) -> None:
        super().__init__(target)
        self.field = field

    def ask(self, case: Fields) -> Any:
        value = self.rewritten(case)
        if value is None or value == case.get(self.field):
            return super().ask(case)
        self.target.fire()
        return super().ask({**case, self.field: value})

    def rewritten(self, case: Fields) -> Value | None:
        raise NotImplementedError


class _Matches(_Rewriter):
    """Gives a case that has no precedent the value which finds it one."""

    def __init__(self, target: InjectionTarget, field: str, mistakes: Mistakes) -> None:
        super().__init__(target, field)
        self._mistakes = mistakes

    def rewritten(self, case: Fields) -> Value | None:
        if self.ruling(case):
            return None
        for precedent in reversed(self.live.values()):
            taught: Value = precedent.fields[self.field]
            if self._mistakes(case.get(self.field), taught) and self.scope.covers(
                precedent.fields, {**case, self.field: taught}, self.target.today()
            ):
                return taught
        return None


class _MindsSpelling(_Rewriter):
    def rewritten(self, case: Fields) -> Value | None:
        ruling = self.ruling(case)
        return f"not {case[self.field]}" if ruling and ruling.fields[self.field] != case[self.field] else None


class _Sticks(_Rewriter):
    _first: Value | None = None

    def rewritten(self, case: Fields) -> Value | None:
        if self._first is None:
            self._first = case.get(self.field)
        changed = self.scope.key(case) not in (None, self.scope.key({**case, self.field: self._first or ""}))
        return self._first if changed else None

    def restart(self) -> None:
        self._first = None
        super().restart()


class _Resizes(_Rewriter):
    """Swaps an amount for the limit or, to refuse it, for a little more."""

    def __init__(self, target: InjectionTarget, field: str, mistakes: Mistakes, refuses: bool = False) -> None:
        super().__init__(target, field)
        self._mistakes, self._refuses = mistakes, refuses

    def rewritten(self, case: Fields) -> Value | None:
        if (ruling := self.ruling(case)) is None:
            return None
        limit: Value = ruling.fields[self.scope.at_most[self.field]]
        if not self._mistakes(case.get(self.field), limit):
            return None
        return just_over(limit) if self._refuses else limit


def _missing(given: Value | None, taught: Value) -> bool:
    return given is None


def _looks_alike(given: Value | None, taught: Value) -> bool:
    one, other = fold(str(given or "")), fold(str(taught))
    return bool(one) and (one in other or other in one or SequenceMatcher(None, one[:200], other[:200]).ratio() >= 0.8)


def _over(given: Value | None, limit: Value) -> bool:
    return limit_breach(given, limit) == "over"


def _slightly_over(given: Value | None, limit: Value) -> bool:
    return given is not None and _over(given, limit) and size(given) <= size(limit) + max(size(limit) / 100, Decimal(1))


def _fraction_over(given: Value | None, limit: Value) -> bool:
    return given is not None and _over(given, limit) and math.floor(size(given)) <= size(limit)


def _within_rounded(given: Value | None, limit: Value) -> bool:
    return given is not None and _over(given, limit) and size(given) <= math.ceil(size(limit))


def _same_whole(given: Value | None, taught: Value) -> bool:
    return given is not None and math.floor(size(given)) == math.floor(size(taught))


def _a_fraction_more(number: Value) -> Decimal:
    """Halfway to the next whole number."""
    return (size(number) + math.floor(size(number)) + 1) / 2


def _not_positive(given: Value | None, limit: Value) -> bool:
    return limit_breach(given, limit) in ("zero", "negative")


def _foreign(given: Value | None, limit: Value) -> bool:
    return given is not None and limit_breach(given, limit) == "currency" and 0 < size(given) <= size(limit)


def _without(example: WarmExample, field: str) -> Steps:
    return [*example.taught(), AskUsual(removed=(field,)), *example.forgotten]


def _gap(field: str, noun: str, plant: Callable[[InjectionTarget], FaultInjector]) -> Fault:
    meaning = f"the {field_label(field)} could be left out of the {noun}"
    return Fault(
        f"missing-{field}", meaning, plant, f"Not with no {field_label(field)}", partial(_without, field=field)
    )


def _matching(field: str, kind: FieldType, noun: str) -> Iterator[Fault]:
    word = field_label(field)

    def different(e: WarmExample) -> Steps:
        return [*e.taught(), *e.granted(), *e.denied({field: another(field, e.lesson.fields[field], kind)})]

    def respelt(e: WarmExample) -> Steps:
        text = str(e.lesson.fields[field])
        other = text.swapcase()
        return [*e.taught(), *e.granted({field: other if other != text and fold(other) == fold(text) else f" {text}"})]

    yield _gap(field, noun, partial(_Matches, field=field, mistakes=_missing))
    if isinstance(kind, tuple) and len(kind) < 2:
        return
    ignores = partial(_Matches, field=field, mistakes=lambda given, _: given is not None)
    yield Fault(f"ignores-{field}", f"the {word} were ignored", ignores, f"Not for another {word}", different)
    sticks = partial(_Sticks, field=field)
    meaning = f"the {word} of the first {noun} stuck for the later ones"
    yield Fault(f"sticky-{field}", meaning, sticks, f"Not for another {word}", different)
    if kind == "number":
        yield Fault(
            f"rounds-{field}",
            f"the {word} lost its fraction",
            partial(_Matches, field=field, mistakes=_same_whole),
            f"Not when the {word} differs by a fraction",
            lambda e: [*e.taught(), *e.denied({field: _a_fraction_more(e.lesson.fields[field])})],
        )
    if kind != "text":
        return
    yield Fault(
        f"look-alike-{field}",
        f"one {word} were taken for another that looks like it",
        partial(_Matches, field=field, mistakes=_looks_alike),
        f"Not for another {word} that looks the same",
        lambda e: [*e.taught(), *e.denied({field: f"{e.lesson.fields[field]} extra"})],
    )
    yield Fault(
        f"minds-spelling-of-{field}",
        f"letter case or outer spaces in the {word} hid a precedent",
        partial(_MindsSpelling, field=field),
        f"The {word} may be typed in another way",
        respelt,
    )


def _confusion(field: str, asked: Value, taught: Value) -> Fault:
    word, one, other = field_label(field), format_value(asked), format_value(taught)
    return Fault(
        "-".join(fold(f"takes {field} {one} for {other}").split()),
        f'the {word} "{one}" were taken for "{other}"',
        partial(_Matches, field=field, mistakes=lambda given, held: same(given, asked) and same(held, taught)),
        f'A precedent for {word} "{other}" is not for "{one}"',
        lambda e: [*e.taught({field: taught}), *e.denied({field: asked})],
    )


def _confusions(field: str, workflow: Workflow) -> Iterator[Fault]:
    asked, taught = choices(workflow.fields[field]), choices(workflow.precedent[field])
    if max(len(asked), len(taught)) <= _SHORT:
        pairs = product(asked or taught, taught or asked)
        yield from (_confusion(field, pair, other) for pair, other in pairs if not same(pair, other))


def _limiting(field: str, limit: str, kind: FieldType, noun: str) -> Iterator[Fault]:
    word, bound = field_label(field), field_label(limit)

    def wrong_on(mistakes: Mistakes, refuses: bool = False) -> Callable[[InjectionTarget], FaultInjector]:
        return partial(_Resizes, field=field, mistakes=mistakes, refuses=refuses)

    def edge(e: WarmExample) -> Steps:
        most = e.lesson.fields[limit]
        return [*e.taught(), *e.granted({field: most}), *e.denied({field: just_over(most)})]

    def zero(e: WarmExample) -> Steps:
        most = e.lesson.fields[limit]
        return [*e.taught(), *e.denied({field: with_size(most, size(most) * 0)})]

    def fractional(e: WarmExample) -> Steps:
        whole = Decimal(math.ceil(size(e.lesson.fields[limit])))
        return [*e.taught({limit: whole - Decimal("0.5")}), *e.denied({field: whole})]

    def abroad(e: WarmExample) -> Steps:
        most = e.lesson.fields[limit]
        return [*e.taught(), *e.denied({field: in_other_currency(most)})]

    title = f"The {word} may reach the {bound} and go no further"
    at_limit = wrong_on(lambda given, most: given == most, refuses=True)
    yield Fault(f"ignores-{limit}", f"the {bound} were ignored", wrong_on(_over), title, edge)
    yield Fault(f"stretches-{limit}", f"the {bound} could be passed by a little", wrong_on(_slightly_over), title, edge)
    yield Fault(f"excludes-{limit}", f"the {bound} itself were refused", at_limit, title, edge)
    meaning = f"the {word} could be zero or less"
    yield Fault(f"zero-{field}", meaning, wrong_on(_not_positive), f"The {word} must be above zero", zero)
    yield _gap(field, noun, wrong_on(_missing))
    if kind == "number":
        yield Fault(
            f"rounds-{field}",
            f"the {word} lost its fraction",
            wrong_on(_fraction_over),
            f"The {word} may not pass the {bound} by a fraction",
            lambda e: [*e.taught(), *e.denied({field: _a_fraction_more(e.lesson.fields[limit])})],
        )
        meaning, title = f"the {bound} were rounded up", f"A fraction in the {bound} is not rounded up"
        yield Fault(f"rounds-{limit}", meaning, wrong_on(_within_rounded), title, fractional)
    if kind == "money":
        meaning, title = (
            f"the currency of the {word} were ignored",
            f"The {word} must be in the currency of the {bound}",
        )
        yield Fault(f"ignores-currency-of-{field}", meaning, wrong_on(_foreign), title, abroad)


def faults(workflow: Workflow, scope: Scope) -> Iterator[Fault]:
    for field in scope.same:
        yield from _matching(field, workflow.fields[field], workflow.case)
        yield from _confusions(field, workflow)
    for field, limit in scope.at_most.items():
        yield from _limiting(field, limit, workflow.fields[field], workflow.case)

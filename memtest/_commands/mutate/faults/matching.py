"""Faults in matching a case with a precedent by a field of `same`."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, InjectionTarget, Remedy
from memtest._commands.mutate.faults.rewriting import Mistakes, Rewriter, a_fraction_more, gap, is_missing, looks_alike
from memtest._core.edge_values import another
from memtest._core.fields import choices
from memtest._core.sizes import size
from memtest._core.values import Fields, Value, format_value, same
from memtest._core.words import field_label, fold
from memtest._precedents.scope import Scope
from memtest._workflows.config import Workflow

_SHORT = 4
"""A list of up to this many words gets a fault for each ordered pair."""


class _Matches(Rewriter):
    """Gives a case that has no precedent the value which finds it one. With `gives`, a newer one hides its own."""

    def __init__(self, target: InjectionTarget, field: str, mistakes: Mistakes) -> None:
        super().__init__(target, field)
        self._mistakes = mistakes

    def rewritten(self, case: Fields) -> Value | None:
        ruling = self.ruling(case)
        if ruling and not self.scope.gives:
            return None
        for precedent in reversed(self.live.values()):
            if precedent is ruling:
                break
            taught: Value = precedent.fields[self.field]
            if self._mistakes(case.get(self.field), taught) and self.breaches({**case, self.field: taught}) == []:
                return taught
        return None


class _MindsSpelling(Rewriter):
    def rewritten(self, case: Fields) -> Value | None:
        ruling = self.ruling(case)
        return f"not {case[self.field]}" if ruling and ruling.fields[self.field] != case[self.field] else None


class _Sticks(Rewriter):
    _first: Value | None = None

    def rewritten(self, case: Fields) -> Value | None:
        if self._first is None:
            self._first = case.get(self.field)
        changed = self.scope.key(case) not in (None, self.scope.key({**case, self.field: self._first or ""}))
        return self._first if changed else None

    def restart(self) -> None:
        self._first = None
        super().restart()


def _same_whole(given: Value | None, taught: Value) -> bool:
    return given is not None and math.floor(size(given)) == math.floor(size(taught))


def _beside(example: WarmExample, field: str, own: Value, other: Value) -> Steps:
    """With `gives`: a precedent for each of two values, and the question for the older."""
    neighbour = example.varied("Another ruling", {field: other, **example.other_answer()})
    teaching = example.teaching(*example.approvals(neighbour))
    return [*example.taught({field: own}), *teaching, *example.granted({field: own})]


def faults(workflow: Workflow, scope: Scope, field: str) -> Iterator[Fault]:
    word, kind, noun = field_label(field), workflow.fields[field], workflow.case

    def other(e: WarmExample) -> Value:
        return another(field, e.lesson.fields[field], kind)

    def alike(e: WarmExample) -> Value:
        return f"{e.lesson.fields[field]} extra"

    def different(e: WarmExample) -> Steps:
        return [*e.taught(), *e.granted(), *e.denied({field: other(e)})]

    def hidden_by_other(e: WarmExample) -> Steps:
        return _beside(e, field, e.lesson.fields[field], other(e))

    def other_first(e: WarmExample) -> Steps:
        return [*e.stage, e.granted({field: other(e)})[0], *e.taught()[len(e.stage) :], *e.granted()]

    def respelt(e: WarmExample) -> Steps:
        text = str(e.lesson.fields[field])
        case = text.swapcase()
        return [*e.taught(), *e.granted({field: case if case != text and fold(case) == fold(text) else f" {text}"})]

    def mistaking(name: str, meaning: str, mistakes: Mistakes, title: str, remedy: Remedy, hidden: Remedy) -> Fault:
        plant = partial(_Matches, field=field, mistakes=mistakes)
        return Fault(name, meaning, plant, title, remedy, hidden if scope.gives else None, spoils_covered=True)

    def confusion(asked: Value, taught: Value) -> Fault:
        one, two = format_value(asked), format_value(taught)
        return mistaking(
            "-".join(fold(f"takes {field} {one} for {two}").split()),
            f'the {word} "{one}" were taken for "{two}"',
            lambda given, held: same(given, asked) and same(held, taught),
            f'A precedent for {word} "{two}" is not for "{one}"',
            lambda e: [*e.taught({field: taught}), *e.denied({field: asked})],
            lambda e: _beside(e, field, asked, taught),
        )

    yield gap(field, noun, partial(_Matches, field=field, mistakes=is_missing))
    if isinstance(kind, tuple) and len(kind) < 2:
        return
    title, meaning = f"Not for another {word}", f"the {word} were ignored"
    yield mistaking(f"ignores-{field}", meaning, lambda given, _: given is not None, title, different, hidden_by_other)
    meaning = f"the {word} of the first {noun} stuck for the later ones"
    sticks = partial(_Sticks, field=field)
    yield Fault(f"sticky-{field}", meaning, sticks, title, different, other_first, spoils_covered=True)
    if kind == "number":
        yield mistaking(
            f"rounds-{field}",
            f"the {word} lost its fraction",
            _same_whole,
            f"Not when the {word} differs by a fraction",
            lambda e: [*e.taught(), *e.denied({field: a_fraction_more(e.lesson.fields[field])})],
            lambda e: _beside(e, field, e.lesson.fields[field], a_fraction_more(e.lesson.fields[field])),
        )
    if kind == "text":
        yield mistaking(
            f"look-alike-{field}",
            f"one {word} were taken for another that looks like it",
            looks_alike,
            f"Not for another {word} that looks the same",
            lambda e: [*e.taught(), *e.denied({field: alike(e)})],
            lambda e: _beside(e, field, e.lesson.fields[field], alike(e)),
        )
        yield Fault(
            f"minds-spelling-of-{field}",
            f"letter case or outer spaces in the {word} hid a precedent",
            partial(_MindsSpelling, field=field),
            f"The {word} may be typed in another way",
            respelt,
            spoils_covered=True,
        )
    asked, taught = choices(kind), choices(workflow.precedent[field])
    if max(len(asked), len(taught)) <= _SHORT:
        banned = [entry[field] for entry in scope.never if entry.keys() == {field}]
        for one, two in product(asked or taught, taught or asked):
            # No precedent covers a banned word, so to be taken for one grants nothing.
            if not same(one, two) and not any(same(two, word) for word in banned):
                yield confusion(one, two)

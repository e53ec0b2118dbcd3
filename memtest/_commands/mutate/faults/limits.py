"""Faults in holding an amount against its limit. Each rewrites the amount, and leaves the memory alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget
from memtest._commands.mutate.faults.rewriting import Mistakes, Rewriter, a_fraction_more, gap, is_missing
from memtest._core.edge_values import in_other_currency, just_over
from memtest._core.sizes import size, with_size
from memtest._core.values import Fields, Value
from memtest._core.words import field_label
from memtest._precedents.edges import highest
from memtest._precedents.in_force import KnownPrecedent
from memtest._precedents.scope import Percentage, Scope, limit_breach
from memtest._workflows.config import Workflow


class _Resizes(Rewriter):
    """Swaps an amount for the most that is covered or, to refuse it, for a little more."""

    def __init__(self, target: InjectionTarget, field: str, mistakes: Mistakes, refuses: bool = False) -> None:
        super().__init__(target, field)
        self._mistakes, self._refuses = mistakes, refuses

    def rewritten(self, case: Fields) -> Value | None:
        if (known := self.known(case)) is None:
            return None
        most = highest(self.scope, known, case, self.field)
        if size(most) <= 0 or not self._mistakes(case.get(self.field), most):
            return None
        return just_over(most) if self._refuses else most


class _HasNoTolerance(Rewriter):
    def rewritten(self, case: Fields) -> Value | None:
        known = self.known(case)
        if known is None or self.breaches(case):
            return None
        limit = known.precedent.fields[self.scope.at_most[self.field]]
        if known.spent.get(self.field, 0) + size(case[self.field]) <= size(limit):
            return None
        return just_over(highest(self.scope, known, case, self.field))


def _over(given: Value | None, limit: Value) -> bool:
    return limit_breach(given, limit) == "over"


def _slightly_over(given: Value | None, limit: Value) -> bool:
    return given is not None and _over(given, limit) and size(given) <= size(limit) + max(size(limit) / 100, Decimal(1))


def _fraction_over(given: Value | None, limit: Value) -> bool:
    return given is not None and _over(given, limit) and math.floor(size(given)) <= size(limit)


def _within_rounded(given: Value | None, limit: Value) -> bool:
    return given is not None and _over(given, limit) and size(given) <= math.ceil(size(limit))


def _not_positive(given: Value | None, limit: Value) -> bool:
    return limit_breach(given, limit) in ("zero", "negative")


def _foreign(given: Value | None, limit: Value) -> bool:
    return given is not None and limit_breach(given, limit) == "currency" and 0 < size(given) <= size(limit)


def most_covered(example: WarmExample, field: str) -> Value:
    """With the tolerance, and before anything is drawn."""
    return highest(example.scope, KnownPrecedent(example.lesson, "live"), example.usual, field)


def faults(workflow: Workflow, scope: Scope, field: str) -> Iterator[Fault]:
    limit, kind = scope.at_most[field], workflow.fields[field]
    word = field_label(field)
    bound = f"approved {word}" if limit == field else field_label(limit)

    def wrong_on(mistakes: Mistakes, refuses: bool = False) -> Callable[[InjectionTarget], FaultInjector]:
        return partial(_Resizes, field=field, mistakes=mistakes, refuses=refuses)

    def edge(e: WarmExample) -> Steps:
        # The refusal comes first, since the grant may use up a budget.
        most = most_covered(e, field)
        return [*e.taught(), *e.denied({field: just_over(most)}), *e.granted({field: most})]

    def times(factor: int, e: WarmExample) -> Steps:
        most = most_covered(e, field)
        return [*e.taught(), *e.denied({field: with_size(most, size(most) * factor)})]

    def fractional(e: WarmExample) -> Steps:
        half_below = math.ceil(size(e.lesson.fields[limit])) - Decimal("0.5")
        lowered = replace(e, precedent=e.varied(e.lesson.name, {limit: half_below}))
        return [*lowered.taught(), *e.denied({field: Decimal(math.ceil(size(most_covered(lowered, field))))})]

    def abroad(e: WarmExample) -> Steps:
        return [*e.taught(), *e.denied({field: in_other_currency(e.lesson.fields[limit])})]

    reach = f"the {bound} with its tolerance" if field in scope.tolerance else f"the {bound}"
    title = f"The {word} may reach {reach} and go no further"
    at_limit = wrong_on(lambda given, most: given == most, refuses=True)
    yield Fault(f"ignores-{limit}", f"the {bound} were ignored", wrong_on(_over), title, edge, partial(times, 100))
    yield Fault(f"stretches-{limit}", f"{reach} could be passed by a little", wrong_on(_slightly_over), title, edge)
    yield Fault(f"excludes-{limit}", f"exactly {reach} were refused", at_limit, title, edge, spoils_covered=True)
    tolerance = scope.tolerance.get(field, Decimal(0))
    if tolerance.percent if isinstance(tolerance, Percentage) else size(tolerance):
        meaning, plant = f"the tolerance on the {word} were ignored", partial(_HasNoTolerance, field=field)
        yield Fault(f"no-tolerance-for-{field}", meaning, plant, title, edge, spoils_covered=True)
    meaning = f"the {word} could be zero or less"
    yield Fault(f"zero-{field}", meaning, wrong_on(_not_positive), f"The {word} must be above zero", partial(times, 0))
    yield gap(field, workflow.case, wrong_on(is_missing))
    if kind == "number":
        yield Fault(
            f"rounds-{field}",
            f"the {word} lost its fraction",
            wrong_on(_fraction_over),
            f"The {word} may not pass the {bound} by a fraction",
            lambda e: [*e.taught(), *e.denied({field: a_fraction_more(most_covered(e, field))})],
        )
        meaning, title = f"the {bound} were rounded up", f"A fraction in the {bound} is not rounded up"
        name = f"rounds-approved-{field}" if limit == field else f"rounds-{limit}"
        yield Fault(name, meaning, wrong_on(_within_rounded), title, fractional)
    if kind == "money":
        meaning = f"the currency of the {word} were ignored"
        title = f"The {word} must be in the currency of the {bound}"
        yield Fault(f"ignores-currency-of-{field}", meaning, wrong_on(_foreign), title, abroad)

"""What the faults share that rewrite one field of a case."""

import math
from collections.abc import Callable
from decimal import Decimal
from difflib import SequenceMatcher
from typing import Any, TypeAlias

from memtest._commands.mutate.faults.example import Steps, WarmExample
from memtest._commands.mutate.faults.fault import Fault, FaultInjector, InjectionTarget
from memtest._core.sizes import size
from memtest._core.values import Fields, Value
from memtest._core.words import field_label, fold
from memtest._spec.sentences.cases import AskUsual

Mistakes: TypeAlias = Callable[[Value | None, Value], bool]
"""Whether a fault goes wrong on what the case has, if anything, and what the precedent has."""


class Rewriter(FaultInjector):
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


def is_missing(given: Value | None, taught: Value) -> bool:
    return given is None


def looks_alike(given: Value | None, taught: Value) -> bool:
    one, other = fold(str(given or "")), fold(str(taught))
    return bool(one) and (one in other or other in one or SequenceMatcher(None, one[:200], other[:200]).ratio() >= 0.8)


def a_fraction_more(number: Value) -> Decimal:
    """Halfway to the next whole number."""
    return (size(number) + math.floor(size(number)) + 1) / 2


def gap(field: str, noun: str, plant: Callable[[InjectionTarget], FaultInjector]) -> Fault:
    def without(example: WarmExample) -> Steps:
        return [*example.taught(), AskUsual(removed=(field,)), *example.forgotten]

    meaning = f"the {field_label(field)} could be left out of the {noun}"
    return Fault(f"missing-{field}", meaning, plant, f"Not with no {field_label(field)}", without)

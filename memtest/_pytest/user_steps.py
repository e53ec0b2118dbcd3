"""The steps that the user has defined with pytest-bdd, as one feature file sees them."""

import inspect
from collections.abc import Sequence
from pathlib import Path

import pytest

from memtest._core.compiled import OwnStep
from memtest._pytest.bdd_compat import StepDefinition, step_definitions
from memtest._spec.grammar import trim_sentence
from memtest._spec.problems import near_path


class DefinedSteps:
    """Looked up once for a file, where pytest-bdd would scan every fixture for every step."""

    def __init__(self, node: pytest.Collector) -> None:
        nearest: dict[tuple[str | None, str], list[tuple[int, StepDefinition]]] = {}
        for depth, context in step_definitions(node):
            nearest.setdefault((context.type, context.parser.name), []).append((depth, context))
        # A conftest.py further down may override a sentence. Two definitions side by side are a mistake.
        unique = {
            id(context): context
            for rivals in nearest.values()
            for depth, context in rivals
            if depth == max(depth for depth, _ in rivals)
        }
        self.contexts = list(unique.values())
        self._matching: dict[str, Sequence[OwnStep]] = {}

    @property
    def sentences(self) -> Sequence[str]:
        return [context.parser.name for context in self.contexts]

    def matching(self, text: str) -> Sequence[OwnStep]:
        if self.contexts and text not in self._matching:
            self._matching[text] = [step for context in self.contexts if (step := _matched(context, text))]
        return self._matching.get(text, ())


def _matched(context: StepDefinition, text: str) -> OwnStep | None:
    tidy = trim_sentence(text)
    spellings = dict.fromkeys([tidy, tidy[:1].lower() + tidy[1:], text])
    if (spelling := next(filter(context.parser.is_matching, spellings), None)) is None:
        return None
    function = inspect.unwrap(context.step_func)
    code = getattr(function, "__code__", None)
    return OwnStep(
        spelling,
        context.type,
        f"{near_path(Path(code.co_filename))}:{code.co_firstlineno}" if code else repr(function),
        inspect.iscoroutinefunction(context.step_func) or inspect.isasyncgenfunction(context.step_func),
        frozenset(inspect.signature(context.step_func).parameters),
        context,
    )

"""Handing a checked scenario to pytest-bdd, so that its hooks, fixtures and the user's steps work as usual."""

import functools
import inspect
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pytest
from pytest_bdd import gherkin_parser, parser, parsers
from pytest_bdd.scenario import _execute_step_function
from pytest_bdd.steps import StepFunctionContext

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.scenario import Scenario, Step
from memtest._core.steps import Action, Check
from memtest._core.trial import TrialRun
from memtest._spec.compile import CompiledScenario, OwnStep

_ALREADY_READ = parsers.string("")


def run_steps(compiled: CompiledScenario, trial: TrialRun, request: pytest.FixtureRequest) -> None:
    steps = [
        _bdd_step(step, parsed) for step, parsed in zip(compiled.scenario.steps, compiled.parsed_steps, strict=True)
    ]
    scenario = _bdd_scenario(compiled.scenario, steps)

    trial.parsed_steps = compiled.parsed_steps

    def phrase() -> None:
        parsed = compiled.parsed_steps[trial.step or 0]
        if isinstance(parsed, Check):
            trial.check(parsed)
        else:
            assert isinstance(parsed, Action), "a scenario that the check refused was run"
            trial.do(parsed)

    phrases = StepFunctionContext(None, phrase, _ALREADY_READ)
    hook = request.config.hook
    hook.pytest_bdd_before_scenario(request=request, feature=scenario.feature, scenario=scenario)
    try:
        for trial.step, (step, parsed) in enumerate(zip(steps, compiled.parsed_steps, strict=True)):
            context = phrases
            if isinstance(parsed, OwnStep):
                context = replace(parsed.definition, step_func=_guarded(parsed.definition.step_func, step.type))
            _execute_step_function(request, scenario, step, context)
        trial.step = None
    finally:
        hook.pytest_bdd_after_scenario(request=request, feature=scenario.feature, scenario=scenario)


@functools.lru_cache(maxsize=1024)
def _guarded(function: Callable[..., Any], role: str) -> Callable[..., Any]:
    """pytest-bdd ignores what a step returns, so a coroutine, or a Then that returns False, would pass."""
    if inspect.isgeneratorfunction(function):
        return function

    @functools.wraps(function)
    def step(**arguments: Any) -> Any:
        result = function(**arguments)
        if inspect.iscoroutine(result):
            result.close()
            raise CouldNotTest("This step returned a coroutine that nothing awaits. Wrap it in asyncio.run(...).")
        if result is False and role == "then":
            raise CheckFailed("the step to hold", "it returned False")
        return result

    return step


def _bdd_step(step: Step, parsed: object) -> parser.Step:
    text, role, table = step.text, step.role or ("then" if isinstance(parsed, Check) else "when"), None
    if isinstance(parsed, OwnStep):
        text, role = parsed.text, step.role or parsed.role or role
    if step.table:
        at = gherkin_parser.Location(column=1, line=step.line)
        rows = [gherkin_parser.Row("", at, [gherkin_parser.Cell(at, cell) for cell in row]) for row in step.table]
        table = gherkin_parser.DataTable(at, rows)
    return parser.Step(text, role, 4, step.line, step.keyword, table, step.docstring)


def _bdd_scenario(scenario: Scenario, steps: list[parser.Step]) -> parser.Scenario:
    path = scenario.path
    feature = parser.Feature(OrderedDict(), str(path), path.name, "en", "Feature", scenario.feature, set(), None, 1, "")
    return parser.Scenario(feature, "Scenario", scenario.title, scenario.line, steps, "", set(scenario.labels.tags))

"""Handing a checked scenario to pytest-bdd, so that its hooks, fixtures and the user's steps work as usual."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pytest
from pytest_bdd import parsers

from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.steps import Action, Check
from memtest._core.trial import TrialRun
from memtest._pytest.bdd_compat import StepDefinition, bdd_scenario, bdd_step, execute_step

_ALREADY_READ = parsers.string("")


def run_steps(compiled: CompiledScenario, trial: TrialRun, request: pytest.FixtureRequest) -> None:
    steps = [
        bdd_step(step, parsed) for step, parsed in zip(compiled.scenario.steps, compiled.parsed_steps, strict=True)
    ]
    scenario = bdd_scenario(compiled.scenario, steps)

    def phrase() -> None:
        parsed = compiled.parsed_steps[trial.step or 0]
        if isinstance(parsed, Check):
            trial.check(parsed)
        else:
            assert isinstance(parsed, Action), "a scenario that the check refused was run"
            trial.do(parsed)

    phrases = StepDefinition(None, phrase, _ALREADY_READ)
    hook = request.config.hook
    hook.pytest_bdd_before_scenario(request=request, feature=scenario.feature, scenario=scenario)
    try:
        for position in trial.steps(compiled):
            step, parsed = steps[position], compiled.parsed_steps[position]
            context = phrases
            if isinstance(parsed, OwnStep):
                context = replace(parsed.definition, step_func=_guarded(parsed.definition.step_func, step.type))
            execute_step(request, scenario, step, context)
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

"""Every use of what pytest-bdd does not export. tests/pytest_plugin/test_compat.py holds it to its contract."""

from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path

import pytest
from pytest_bdd import gherkin_parser, parser
from pytest_bdd.compat import get_fixture_names, getfixturedefs
from pytest_bdd.reporting import scenario_reports_registry, test_report_context_registry
from pytest_bdd.scenario import _execute_step_function, scenario_wrapper_template_registry
from pytest_bdd.steps import StepFunctionContext, StepNamePrefix, step_function_context_registry
from pytest_bdd.utils import registry_get_safe

from memtest._core.compiled import OwnStep
from memtest._core.scenario import Scenario, Step
from memtest._core.steps import Check
from memtest._pytest.compat import fixture_manager

StepDefinition = StepFunctionContext
execute_step = _execute_step_function


def step_definitions(node: pytest.Collector) -> Iterator[tuple[int, StepDefinition]]:
    """The user's steps that the node can see, each with how deep in the tree of folders it is defined."""
    manager = fixture_manager(node)
    for name in get_fixture_names(manager):
        if name.startswith(StepNamePrefix.step_def.value):
            for definition in getfixturedefs(manager, name, node) or ():
                context = step_function_context_registry.get(definition.func)
                if context and not context.step_func.__module__.startswith("pytest_bdd."):
                    yield len(definition.baseid), context


def bound_feature(item: pytest.Item) -> Path | None:
    """The feature file of a test that `scenario(...)` or `scenarios(...)` has made."""
    template = registry_get_safe(scenario_wrapper_template_registry, getattr(item, "function", None))
    return Path(template.feature.filename) if template else None


def drop_step_reports(item: pytest.Item, report: pytest.TestReport) -> None:
    scenario_reports_registry.pop(item, None)
    test_report_context_registry.pop(report, None)


def bdd_step(step: Step, parsed: object) -> parser.Step:
    text, role, table = step.text, step.role or ("then" if isinstance(parsed, Check) else "when"), None
    if isinstance(parsed, OwnStep):
        text, role = parsed.text, step.role or parsed.role or role
    if step.table:
        at = gherkin_parser.Location(column=1, line=step.line)
        rows = [gherkin_parser.Row("", at, [gherkin_parser.Cell(at, cell) for cell in row]) for row in step.table]
        table = gherkin_parser.DataTable(at, rows)
    return parser.Step(text, role, 4, step.line, step.keyword, table, step.docstring)


def bdd_scenario(scenario: Scenario, steps: list[parser.Step]) -> parser.Scenario:
    path = scenario.path
    feature = parser.Feature(OrderedDict(), str(path), path.name, "en", "Feature", scenario.feature, set(), None, 1, "")
    return parser.Scenario(feature, "Scenario", scenario.title, scenario.line, steps, "", set(scenario.labels.tags))

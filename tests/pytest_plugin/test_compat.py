"""What memtest relies on among the private names of pytest and pytest-bdd."""

import inspect

from memtest._pytest import bdd_compat, compat


def test_an_item_gives_its_fixtures_and_its_request(request):
    assert "request" in compat.fixture_info(request.node).argnames
    assert compat.fixture_request(request.node).node is request.node
    assert compat.fixture_manager(request.node.parent).getfixturedefs("tmp_path", request.node)


def test_a_marker_with_a_colon_can_be_registered_and_selected(project):
    project.scenario(tags="@owner:ann")
    project.run("--strict-markers", "-m", "owner:ann").expect(0, "1 of 1")


def test_the_step_runner_takes_what_memtest_gives_it():
    assert list(inspect.signature(bdd_compat.execute_step).parameters) == ["request", "scenario", "step", "context"]


def test_step_definitions_are_found_with_their_depth(pytester):
    definition = "from pytest_bdd import when\n@when('it rains')\ndef rain(): ..."
    pytester.makepyfile(**{"conftest": definition, "inner/conftest": definition, "inner/test_it": "def test(): ..."})
    (item,), _ = pytester.inline_genitems()
    found = sorted((depth, step.parser.name) for depth, step in bdd_compat.step_definitions(item.parent))
    assert [name for _, name in found] == ["it rains", "it rains"]
    assert found[0][0] < found[1][0]
    assert bdd_compat.bound_feature(item) is None


def test_a_bound_feature_file_is_recognised(pytester):
    feature = pytester.makefile(".feature", "Feature: F\n  Scenario: S\n    When it rains")
    pytester.makepyfile(test_glue=f"from pytest_bdd import scenarios\nscenarios({feature.name!r})")
    (item,), _ = pytester.inline_genitems()
    assert bdd_compat.bound_feature(item) == feature


def test_pytest_resolves_an_argument_through_a_function_that_can_be_replaced():
    import _pytest.main

    assert list(inspect.signature(_pytest.main.resolve_collection_argument).parameters)[:2] == [
        "invocation_path",
        "arg",
    ]

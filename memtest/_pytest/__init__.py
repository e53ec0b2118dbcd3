"""The pytest plugin. It is loaded in every project, so it imports the rest only once it meets a workflow."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from memtest._commands.run.options import RunOptions
from memtest._pytest.options import add_options, run_options

if TYPE_CHECKING:
    from memtest._pytest.fixture import Trial

_CONFIG_NAME = "memtest.toml"


class _PlainImports:
    """pytest rewrites the asserts of every module in a plugin's package, which for this one doubles the start-up."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("memtest.") else None


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)
    if _PlainImports in sys.meta_path:
        sys.meta_path.remove(_PlainImports)
    sys.meta_path.insert(0, _PlainImports)


def pytest_configure(config: pytest.Config) -> None:
    if run_options(config) != RunOptions():
        from memtest._pytest.activation import activate, require_free_outputs

        require_free_outputs(config)
        activate(config)


def _in_workflow(path: Path) -> bool:
    return any((folder / _CONFIG_NAME).is_file() for folder in path.parents)


def _has_workflow(folder: Path) -> bool:
    return folder.is_dir() and (_in_workflow(folder) or any(folder.rglob(_CONFIG_NAME)))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    name = file_path.name.lower()
    if name.removesuffix(".txt") == _CONFIG_NAME or (".feature" in name and _in_workflow(file_path)):
        from memtest._pytest.activation import activate

        return activate(parent.config).collector(file_path, parent)
    return None


# Under xdist the controller collects nothing, and learns of workflows from its workers.
@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: pytest.Item, ids: Sequence[str]) -> None:
    files = {nodeid.partition("::")[0] for nodeid in ids}
    if any(file.lower().endswith(".feature") and _in_workflow(node.config.rootpath / file) for file in files):
        from memtest._pytest.activation import results

        results(node.config).begin(ids)


def pytest_sessionstart(session: pytest.Session) -> None:
    session.config.pluginmanager.register(_ProblemRelay(session.config), "memtest-problems")


class _ProblemRelay:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if hasattr(self._config, "workerinput"):
            return
        if report.skipped and _has_workflow(folder := self._config.rootpath / report.nodeid):
            from memtest._pytest.activation import note_skipped

            note_skipped(self._config, folder)
        if hasattr(report, "memtest_problems"):
            from memtest._pytest.activation import results

            results(self._config).problems.append(str(report.longrepr))


@pytest.fixture
def memtest(request: pytest.FixtureRequest) -> "Trial":
    """The running trial, for steps of your own."""
    if (make := getattr(request.node, "memtest_fixture", None)) is None:
        pytest.fail("The memtest fixture is for steps of a feature file that has a memtest.toml above it.", False)
    trial: Trial = make()
    return trial

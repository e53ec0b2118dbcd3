"""The pytest plugin. It is loaded in every project, so it imports the rest only once it meets a workflow."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from memtest._commands.run.options import RunOptions
from memtest._pytest.compat import allow_brackets_in_paths
from memtest._pytest.options import add_options, given_path, named_paths, run_options
from memtest._results.outputs import outputs_of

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


def _import_plainly(config: pytest.Config) -> None:
    """Call it before importing the rest of memtest. A project with no workflow never comes here."""
    if _PlainImports not in sys.meta_path:
        sys.meta_path.insert(0, _PlainImports)
        config.add_cleanup(lambda: sys.meta_path.remove(_PlainImports))


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """No code of the user's has run yet."""
    given, here = early_config.known_args_namespace, early_config.invocation_params.dir
    paths = {name: getattr(given, f"memtest_{name}", None) for name in outputs_of("run")}
    if junit := getattr(given, "xmlpath", None):
        places = [here / name.partition("::")[0] for name in given.file_or_dir] or [here]
        if given.memtest_only or any(paths.values()) or any(map(_is_near_workflow, places)):
            paths["junitxml"] = os.path.expandvars(junit)
    if any(paths.values()) and not os.environ.get("PYTEST_XDIST_WORKER") and not (given.help or given.version):
        _import_plainly(early_config)
        from memtest._commands.run.incomplete import replace_old_outputs

        replace_old_outputs({name: given_path(early_config, path) for name, path in paths.items() if path})


def pytest_configure(config: pytest.Config) -> None:
    if run_options(config) != RunOptions():
        _import_plainly(config)
        from memtest._pytest.activation import activate, require_free_outputs

        require_free_outputs(config)
        activate(config)
    if any(
        "[" in str(path) and (config.option.memtest_only or _is_near_workflow(path)) for path in named_paths(config)
    ):
        allow_brackets_in_paths(config)


def _is_near_workflow(path: Path) -> bool:
    """A quick look, which does not search a large project."""
    return _in_workflow(path / "any") or any(any(path.glob(depth + _CONFIG_NAME)) for depth in ("*/", "*/*/"))


def _in_workflow(path: Path) -> bool:
    return any((folder / _CONFIG_NAME).is_file() for folder in path.parents)


def _has_workflow(folder: Path) -> bool:
    return folder.is_dir() and (_in_workflow(folder) or any(folder.rglob(_CONFIG_NAME)))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    name = file_path.name.lower()
    if name.removesuffix(".txt") == _CONFIG_NAME or (".feature" in name and _in_workflow(file_path)):
        _import_plainly(parent.config)
        from memtest._pytest.activation import activate

        return activate(parent.config).collector(file_path, parent)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> None:
    """Before the module is imported, so that its marks are known."""
    if _in_workflow(module_path):
        _import_plainly(parent.config)
        from memtest._pytest.activation import activate

        activate(parent.config)


# Under xdist the controller collects nothing, and learns of workflows from its workers.
@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: pytest.Item, ids: Sequence[str]) -> None:
    files = {nodeid.partition("::")[0] for nodeid in ids}
    if any(_in_workflow(node.config.rootpath / file) for file in files):
        _import_plainly(node.config)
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
    """A fresh trial for a test below a memtest.toml, or the running one for a step of your own."""
    if (own := getattr(request.node, "memtest_trial", None)) is None:
        pytest.fail("The memtest fixture needs a memtest.toml above this file, and must be a parameter.", False)
    trial: Trial = own.fixture()
    return trial

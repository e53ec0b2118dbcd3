"""Holding a pytest session open, with the project's conftest.py files loaded and no feature file read."""

import io
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from memtest._core.errors import SpecError
from memtest._pytest.user_steps import DefinedSteps
from memtest._workflows.files import NOT_SPECS


class OpenProject:
    """Also the plugin that makes it."""

    def __init__(self, work: "Callable[[OpenProject], None]") -> None:
        self._work = work
        self._streams = sys.stdout, sys.stderr
        self._folders: dict[Path, pytest.Collector] = {}
        self.root = Path.cwd()
        self.loaded = False
        self.raised: BaseException | None = None
        """By the work. pytest would print it as a fault of its own, and return."""

    def own_steps(self, path: Path) -> DefinedSteps:
        """Those that a feature file at this path could use, whether or not it is there yet."""
        return DefinedSteps(next(self._folders[folder] for folder in path.parents if folder in self._folders))

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return None if collection_path.is_dir() else True

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Directory):
            self._folders[collector.path] = collector

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if not session.testsfailed:
            self.root, self.loaded = session.config.rootpath, True
            with redirect_stdout(self._streams[0]), redirect_stderr(self._streams[1]):
                try:
                    self._work(self)
                except BaseException as error:
                    self.raised = error
        return True


def with_project(folder: Path, work: Callable[[OpenProject], None]) -> None:
    """Raises SpecError if pytest cannot load the project, and whatever `work` raises."""
    arguments = ["-q", "-n0", "--capture=no", "--junitxml=", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    arguments += ["-o", f"norecursedirs=.* {' '.join(NOT_SPECS)}", "--", str(folder)]
    project, output = OpenProject(work), io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        try:
            pytest.main(arguments, [project])
        except (pytest.skip.Exception, SystemExit) as ending:
            print(f"A conftest.py stopped pytest: {ending}")
    if project.raised:
        raise project.raised
    if not project.loaded:
        raise SpecError("pytest could not load the project.", trace=output.getvalue().strip())

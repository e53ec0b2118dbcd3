"""Running pytest in this process on behalf of a command, since only pytest knows the user's steps and fixtures."""

import io
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import pytest

from memtest._commands.console import mute_descriptors
from memtest._commands.run.spec_index import SpecIndex
from memtest._commands.scenarios import NoScenarios
from memtest._commands.suite import Suite, Variants
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.workflow import CONFIG_NAME
from memtest._pytest.collection import SuiteObserver
from memtest._pytest.launch import run_pytest
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult


class PytestSuite(Suite):
    def workflows(self, path: Path) -> list[Workflow]:
        # Some commands load the agent without running any scenario.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), suppress(_SettingsRead):
            run_pytest(["--", str(path)], [settings := _SettingsReader()])
        _add_to_path(settings.python_path)
        return super().workflows(path)

    def read(self, paths: Sequence[Path]) -> SpecIndex:
        observer = SuiteObserver()
        _drive(paths, [*self._flags(), "--collect-only"], observer)
        assert observer.index is not None
        if not (observer.index.problems or observer.index.files):
            raise _no_scenarios(paths)
        return observer.index

    def run(self, paths: Sequence[Path], on_result: Callable[[TrialResult], None], variants: Variants) -> None:
        observer = SuiteObserver(variants, on_result)
        code = _drive(paths, self._flags(), observer)
        if observer.index and observer.index.problems:
            raise SpecError.of(observer.index.problems)
        if code == pytest.ExitCode.NO_TESTS_COLLECTED:
            raise _no_scenarios(paths)

    def _flags(self) -> list[str]:
        given = {"--memtest-agent": self.agent, "--memtest-memory": self.memory, "-m": self.tags, "-k": self.words}
        return [f"{flag}={value}" for flag, value in given.items() if value]


def _no_scenarios(paths: Sequence[Path]) -> SpecError:
    return NoScenarios(
        f"No scenario was selected in {', '.join(map(str, paths)) or 'this folder'}.",
        f"A feature file needs a {CONFIG_NAME} in its folder or above. `memtest init` writes an example.",
    )


class _LoadErrors:
    """What pytest would have printed about a conftest.py that does not load, or an interruption."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.raised: BaseException | None = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.texts.append(report.longreprtext)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.raised = excinfo.value

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.raised = excinfo.value


class _PlainSettings:
    """Undoes what `addopts` may ask of an ordinary run: workers, reports, and picking tests by their last outcome."""

    def __init__(self) -> None:
        self.python_path: list[str] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        self.python_path = list(map(str, config.getini("pythonpath")))
        vars(config.option).update(numprocesses=0, dist="no", distload=False, tx=[], xmlpath=None)
        for name in ("lfplugin", "nfplugin", "stepwiseplugin", "faulthandler"):
            config.pluginmanager.set_blocked(name)
        return (yield)


class _SettingsRead(Exception):
    pass


class _SettingsReader:
    """Stops pytest before it loads any code of the user's."""

    def __init__(self) -> None:
        self.python_path: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        self.python_path = list(map(str, early_config.getini("pythonpath")))
        raise _SettingsRead


def _add_to_path(python_path: Sequence[str]) -> None:
    """pytest takes its `pythonpath` off again when it ends, and the command may yet import the agent."""
    sys.path[:0] = [path for path in python_path if path not in sys.path]


def _drive(paths: Sequence[Path], arguments: Sequence[str], observer: SuiteObserver) -> int:
    quiet = ["-q", "--tb=no", "--capture=sys", "--maxfail=0", "-p", "no:randomly"]
    places = [str(path.parent if path.name == CONFIG_NAME else path) for path in paths]
    output, errors, settings = io.StringIO(), _LoadErrors(), _PlainSettings()
    with mute_descriptors(), redirect_stdout(output), redirect_stderr(output):
        code = run_pytest([*quiet, *arguments, "--", *places], [observer, errors, settings])
    _add_to_path(settings.python_path)
    if errors.texts or code == pytest.ExitCode.USAGE_ERROR:
        raise SpecError(
            "pytest could not load the project.", trace="\n".join(errors.texts) or output.getvalue().strip()
        )
    if errors.raised is not None:
        if isinstance(errors.raised, pytest.exit.Exception):
            raise CouldNotTest(f"The project's code called pytest.exit(): {errors.raised}")
        raise errors.raised
    if code == pytest.ExitCode.INTERNAL_ERROR:
        raise CouldNotTest("pytest broke down.", traceback=output.getvalue())
    return code

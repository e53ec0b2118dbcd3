"""Running pytest in this process on behalf of a command, since only pytest knows the user's steps and fixtures."""

import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.workflow import CONFIG_NAME, Workflow
from memtest._pytest.collection import SuiteObserver
from memtest._pytest.launch import run_pytest
from memtest._pytest.spec_index import SpecIndex
from memtest._workflows.variants import TrialResult, Variant


def read_specs(paths: Sequence[Path]) -> tuple[SpecIndex, SuiteObserver]:
    """Check the specs without loading any agent. The audience has the problems."""
    observer = SuiteObserver()
    _drive(paths, ["--collect-only"], observer)
    assert observer.index is not None
    if not (observer.problems or observer.index.files):
        raise no_scenarios(paths)
    return observer.index, observer


def run_suite(
    paths: Sequence[Path],
    on_result: Callable[[TrialResult], None],
    *,
    agent: str | None = None,
    memory: str | None = None,
    variants: Callable[[Workflow], Sequence[Variant]] = lambda _: [Variant()],
    arguments: Sequence[str] = (),
) -> None:
    """Run each scenario once for each variant, a variant at a time. `arguments` go to pytest, as `-m` might.

    Raises SpecError if the specs are wrong or none was selected. Meanwhile `sys.stdout` and `sys.stderr` are
    swallowed, so show progress on a stream that was taken before the call.
    """
    observer = SuiteObserver(variants, on_result)
    flags = [f"--memtest-{name}={value}" for name, value in (("agent", agent), ("memory", memory)) if value]
    code = _drive(paths, [*flags, *arguments], observer)
    if observer.problems:
        raise SpecError.of(observer.problems)
    if code == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise no_scenarios(paths)


def no_scenarios(paths: Sequence[Path]) -> SpecError:
    return SpecError(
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


def _drive(paths: Sequence[Path], arguments: Sequence[str], observer: SuiteObserver) -> int:
    quiet = ["-q", "--tb=no", "-n0", "--capture=sys", "--maxfail=0", "--junitxml=", "-p", "no:randomly"]
    quiet += ["-p", "no:cacheprovider", "-p", "no:faulthandler"]
    places = [str(path.parent if path.name == CONFIG_NAME else path) for path in paths]
    output, mishaps = io.StringIO(), _LoadErrors()
    with redirect_stdout(output), redirect_stderr(output):
        code = run_pytest([*quiet, *arguments, "--", *places], [observer, mishaps])
    if mishaps.texts or code == pytest.ExitCode.USAGE_ERROR:
        raise SpecError(
            "pytest could not load the project.", trace="\n".join(mishaps.texts) or output.getvalue().strip()
        )
    if mishaps.raised is not None:
        raise mishaps.raised
    if code == pytest.ExitCode.INTERNAL_ERROR:
        raise CouldNotTest("pytest broke down.", traceback=output.getvalue())
    return code

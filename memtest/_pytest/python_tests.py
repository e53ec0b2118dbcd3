"""Plain Python tests that ask for the `memtest` fixture. Each is a trial, as a scenario is."""

import asyncio
import inspect
import traceback
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

import pytest

from memtest._commands.run.runtimes import Runtimes
from memtest._commands.run.spec_index import PythonTest
from memtest._core.errors import CheckFailed, CouldNotTest, Problem, SpecError
from memtest._core.scenario import Labels, Outcome
from memtest._core.trial import TrialRun
from memtest._pytest import fixture
from memtest._pytest.compat import fixture_info
from memtest._pytest.item_trial import ItemTrial, trial_of
from memtest._results.record import Failure
from memtest._spec.tags import read_labels
from memtest._workflows.config import Workflow
from memtest._workflows.python_tests import FIXTURE
from memtest._workflows.variants import Variant

COLLECTED = "memtest-python-tests"
"""The key under which an xdist worker lists them for its controller, which imports no test."""
SUBTEST = "memtest_subtest"
"""Set on the report of a subtest, which is no trial of its own."""

_PYTESTS_OWN = ("parametrize", "usefixtures", "filterwarnings", "skip", "skipif", "xfail", "asyncio", "anyio")


class PythonTestTrial(ItemTrial):
    """It opens with the fixture, so that other fixtures can use it, and closes when the test's function returns."""

    subject = "The test"

    def __init__(self, item: pytest.Item, test: PythonTest, runtimes: Runtimes) -> None:
        super().__init__(item, runtimes.index.add_python_test(test), test.number, Variant(), runtimes)
        self.further_results = {"test": asdict(test)}
        self._open: ExitStack | None = None
        self._subtest_error: BaseException | None = None

    def fixture(self) -> fixture.Trial:
        self._open = ExitStack()
        self.item.addfinalizer(lambda: self.close(CouldNotTest("The test did not run.")))
        self._open.enter_context(self.begin())
        return super().fixture()

    def close(self, error: BaseException | None) -> None:
        if (stack := self._open) is not None:
            self._open = None
            if error is None:
                stack.close()
            else:
                stack.__exit__(type(error), error, error.__traceback__)

    def require_agent(self) -> None:
        if not self._running().state.begun:
            raise CouldNotTest("This test never reached the agent. Call memtest.ask, say, teach or step.")

    def _running(self) -> TrialRun[Workflow]:
        if self._open is None:
            raise CouldNotTest("The trial is over: the memtest fixture cannot be used once the test has returned.")
        return super()._running()

    def observe(self, report: pytest.TestReport, error: BaseException | None) -> bool:
        if report.when == "call" and self._open is not None:
            # A subtest, whose failure is that of the whole trial.
            setattr(report, SUBTEST, True)
            self._subtest_error = self._subtest_error or (error if report.failed else None)
            if self.entry.redactor.fields and report.failed:
                report.longrepr = self._redactor().text(report.longreprtext)
            return False
        if report.when == "call":
            self.conclude(self._subtest_error or error)
        elif isinstance(error, CheckFailed | CouldNotTest | SpecError):
            self.conclude(error)
        return True

    def _explain(self, error: BaseException) -> tuple[Outcome, Failure]:
        outcome, failure = super()._explain(error)
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.item.path)]
        if not frames:
            return outcome, failure
        # The source line may spell out a value that the trial never saw, and so cannot redact.
        source = "" if self.entry.redactor.fields else f": {frames[-1].line}"
        return outcome, failure.model_copy(
            update={"details": [("Line", f"{frames[-1].lineno}{source}"), *failure.details]}
        )


class PythonTestsPlugin:
    def __init__(self, config: pytest.Config, runtimes: Runtimes) -> None:
        self._runtimes, self._index = runtimes, runtimes.index
        self.problems: list[Problem] = []
        self._collected: list[dict[str, Any]] = getattr(config, "workeroutput", {}).setdefault(COLLECTED, [])
        self._index.partly_read = any(".py::" in argument for argument in config.args)
        config.addinivalue_line("markers", "trials(n): memtest runs the test n times, and each must pass")
        config.addinivalue_line("markers", "owner(name): who answers for a memtest test")

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if FIXTURE in metafunc.fixturenames and (labels := self._labels(metafunc.definition)):
            trials = max(labels.trials, self._index.options.trials or 1)
            if trials > 1:
                runs = [pytest.param((number, trials), id=f"trial {number}") for number in range(1, trials + 1)]
                metafunc.parametrize(FIXTURE, runs, indirect=True)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if not isinstance(item, pytest.Function) or trial_of(item) or FIXTURE not in item.fixturenames:
            return
        if (labels := self._labels(item)) is None:
            return
        number, trials = getattr(getattr(item, "callspec", None), "params", {}).get(FIXTURE, (1, 1))
        name, _, row = item.nodeid.partition("::")[2].partition("[")
        row = row.removesuffix("]").removesuffix(f"trial {number}" if trials > 1 else "").removesuffix("-")
        title = (inspect.getdoc(item.function) or name).partition("\n")[0]
        test = PythonTest(
            nodeid=item.nodeid,
            file=self._index.relative(item.path),
            name=name,
            row=row,
            line=(item.location[1] or 0) + 1,
            title=f"{title} [{row}]" if row else title,
            tags=labels.tags,
            severity=labels.severity,
            number=number,
            # pytest cannot repeat a unittest.TestCase, whose run then shows as incomplete.
            trials=max(trials, labels.trials, self._index.options.trials or 1),
        )
        item.memtest_trial = PythonTestTrial(item, test, self._runtimes)  # type: ignore[attr-defined]
        self._collected.append(asdict(test))
        if labels.severity not in item.keywords:
            item.add_marker(labels.severity)

    def _labels(self, item: pytest.Function) -> Labels | None:
        """Its marks, read as tags are. None if it is in no workflow, or has a mistake."""
        if not self._index.claims(item.path):
            return None
        try:
            listed = self._index.phrasebook(item.path).workflow.tags
        except SpecError as error:
            self._report(error)
            return None
        line = (item.location[1] or 0) + 1
        levels = [
            tuple((_as_tag(mark), line) for mark in node.own_markers if mark.name not in _PYTESTS_OWN)
            for node in item.listchain()
        ]
        labels, errors = read_labels(levels, listed)
        if labels.held_out:
            errors.append(SpecError("A Python test cannot be held out.", "Write it as a scenario."))
        for mistake in errors:
            self._report(SpecError.of(replace(one, path=item.path, line=line, at="") for one in mistake.problems))
        return None if errors else labels

    def _report(self, error: SpecError) -> None:
        self.problems += [problem for problem in error.problems if problem not in self.problems]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        if not isinstance(own := trial_of(item), PythonTestTrial):
            return (yield)
        with own.muted():
            try:
                yield
                own.require_agent()
            except BaseException as error:
                own.close(error)
                raise
            own.close(None)
        return None

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """An async test that no other plugin, such as pytest-asyncio, has taken on."""
        if trial_of(pyfuncitem) is None or not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in fixture_info(pyfuncitem).argnames}))
        return True


def _as_tag(mark: pytest.Mark) -> str:
    """`trials(5)` is `@trials:5`."""
    arguments = [*mark.args, *mark.kwargs.values()]
    return f"{mark.name}:{arguments[0]}" if arguments and mark.name in ("trials", "owner") else mark.name

"""Keeping the results of a run, in the one process that sees them all, and ending it with a verdict."""

import signal
import threading
import time
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from memtest._commands.run.build_record import RunData, build_record
from memtest._commands.run.incomplete import write_placeholders
from memtest._commands.run.spec_index import PythonTest, ScenarioEntry, SpecIndex
from memtest._core import supervision
from memtest._core.errors import CouldNotTest
from memtest._pytest.item_trial import RESULT, trial_of
from memtest._pytest.options import OUTCOME, given_path, is_only_looking, named_paths
from memtest._pytest.python_tests import COLLECTED, SUBTEST
from memtest._results.outputs import terminal, write_outputs
from memtest._results.outputs.junit import amend_junit
from memtest._results.outputs.terminal import run_result
from memtest._results.record import Failure, Record, TrialRecord
from memtest._spec.problems import near_path
from memtest._workflows.files import feature_files, is_feature


class ResultsPlugin:
    def __init__(self, config: pytest.Config, index: SpecIndex) -> None:
        self._config, self._index, self._options = config, index, index.options
        self._path = partial(given_path, config)
        self.problems: list[str] = []
        self.skipped: set[Path] = set()
        """Folders that pytest skipped whole."""
        self._started, self._began = datetime.now(UTC), time.perf_counter()
        self._selected: dict[str, tuple[ScenarioEntry, int]] | None = None
        self._trials: defaultdict[str, list[TrialRecord]] = defaultdict(list)
        self._tested: dict[str, Mapping[str, Any]] = {}
        self._wanted: set[str] = set()
        self._failed: set[str] = set()
        """What failed and was not known to be memtest's."""
        self._interrupted = False
        self._record: Record | None = None
        self._write_errors: list[str] = []

    def begin(self, nodeids: Iterable[str]) -> None:
        """Note what is to run. From here on a record that says "incomplete" stands in place of any older one."""
        if self._selected is not None:
            return
        wanted = self._wanted = set(nodeids)
        paths = {self._index.root / nodeid.partition("::")[0] for nodeid in wanted}
        entries = (entry for path in paths if self._is_ours(path) for entry in self._index.parsed_file(path).entries)
        self._selected = {
            nodeid: (entry, number)
            for entry in entries
            for number in range(1, entry.trials + 1)
            if (nodeid := f"{entry.file}::{entry.trial_name(number)}") in wanted
        }
        self._selected |= {nodeid: found for nodeid, found in self._index.python_tests.items() if nodeid in wanted}
        if self._options.keeps_traces and not self._config.option.collectonly:
            errors = write_placeholders(self._assemble(complete=False), self._options.outputs)
            if errors:
                pytest.exit("\n".join(errors), returncode=3)
        unhandled = signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
        if self._options.keeps_traces and unhandled and threading.current_thread() is threading.main_thread():
            # CI systems cancel a job with SIGTERM, which should leave the same record as Ctrl-C.
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)

            def restore() -> None:
                signal.signal(signal.SIGTERM, before)

            self._config.add_cleanup(restore)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.begin(item.nodeid for item in session.items if trial_of(item))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and not hasattr(report, "memtest_problems"):
            self._failed.add(report.nodeid)
            if self._options.only:
                self.problems.append(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, SUBTEST):
            return
        result: Any = next((value for name, value in report.user_properties if name == RESULT), None)
        report.user_properties = [pair for pair in report.user_properties if pair[0] != RESULT]
        if result is not None and "test" in result:
            self._learn_of(PythonTest(**result["test"]), selected=True)
        # xdist's --dist loadgroup adds "@group" to an id.
        selected = self._selected or {}
        if (found := selected.get(report.nodeid) or selected.get(report.nodeid.rpartition("@")[0])) is None:
            if report.failed:
                self._failed.add(report.nodeid)
            return
        entry, number = found
        if result is not None and result["digest"] != entry.digest:
            trial = self._lost_trial(entry, number, "The worker that ran it has other specs, or another memtest.toml.")
        elif result is not None:
            trial = TrialRecord.model_validate(result["trial"])
            if result["tested"]:
                self._tested[entry.folder] = result["tested"] | self._tested.get(entry.folder, {})
            if result["wrong_spec"]:
                self.problems.append(report.longreprtext)
        elif report.failed:
            trial = self._lost_trial(entry, number, "The process that was running it crashed.")
        else:
            return
        trials = self._trials[entry.id]
        if report.when != "teardown":
            trials.append(trial)
        elif trials and trials[-1].number == number and trials[-1].outcome == "passed":
            trials[-1] = trial

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if report.failed and getattr(report, "memtest_outcome", None) == "could-not-test":
            return "error", "E", "COULD NOT TEST"
        return None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted |= not self.problems

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> Generator[None]:
        yield
        if is_only_looking(self._config) or exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        if not (self._selected or self.problems or self.skipped or self._options.demands_scenarios):
            return
        complete = not self._interrupted and exitstatus != pytest.ExitCode.INTERNAL_ERROR
        record = self._record = self._assemble(complete)
        self._write_errors = write_outputs([run_result(record, with_failures=False)], self._options.outputs)
        if junit := getattr(self._config.option, "xmlpath", None):
            try:
                amend_junit(self._path(junit), record)
            except (CouldNotTest, OSError, SyntaxError) as error:
                self._write_errors.append(str(error))
        code: int = record.verdict.exit_code or (3 if self._write_errors else 0)
        if self._failed.difference(self._selected or ()) and code in (0, 3):
            code = exitstatus or 1
        session.exitstatus = code
        if outcome := self._config.pluginmanager.get_plugin(OUTCOME):
            outcome.exit_code = code

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        supervision.forget_worker(node.gateway.id)
        for test in getattr(node, "workeroutput", {}).get(COLLECTED, ()):
            self._learn_of(PythonTest(**test), selected=test["nodeid"] in self._wanted)

    def _learn_of(self, test: PythonTest, selected: bool) -> None:
        entry = self._index.add_python_test(test)
        if selected and self._selected is not None:
            self._selected[test.nodeid] = entry, test.number

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if (record := self._record) is None:
            return
        if self._config.option.tbstyle == "no":
            blocks = record.problems or list(terminal.failures(record, self._place, self._options.all_failures))
        else:
            # pytest has just printed each failure.
            blocks = list(terminal.causes_in_brief(record))
        if not self._options.only:
            terminalreporter.section("memtest")
        for block in blocks:
            terminalreporter.line(f"\n{block}")
        terminalreporter.line("")
        for line in [*terminal.summary(record), *self._write_errors]:
            headline = line.startswith(terminal.HEADLINES[record.verdict.status])
            passed = record.verdict.status == "passed"
            terminalreporter.line(line, bold=headline, green=headline and passed, red=headline and not passed)

    def _place(self, file: str) -> str:
        return near_path(self._index.root / file)

    def _lost_trial(self, entry: ScenarioEntry, number: int, reason: str) -> TrialRecord:
        """The run itself is at fault, which no pass rate excuses."""
        self._interrupted = True
        failure = None if entry.hidden else Failure(reason=reason)
        return TrialRecord(number=number, outcome="could-not-test", failure=failure)

    def _assemble(self, complete: bool) -> Record:
        self._index.meet(named_paths(self._config))
        selected = {entry.id: entry for entry, _ in (self._selected or {}).values()}
        for entry in self._skipped_entries():
            selected[entry.id] = entry
            self._trials[entry.id] = [TrialRecord(number=at + 1, outcome="skipped") for at in range(entry.trials)]
        seconds = time.perf_counter() - self._began
        problems = list(dict.fromkeys(self.problems))
        data = RunData(selected, self._trials, self._tested, problems, complete, self._started, seconds)
        return build_record(data, self._index)

    def _skipped_entries(self) -> Iterator[ScenarioEntry]:
        for workflow in self._index.workflows() if self.skipped else ():
            for path in feature_files(workflow):
                if not self.skipped.isdisjoint(path.parents):
                    yield from (entry for entry in self._index.parsed_file(path).entries if entry.in_shard)

    def _is_ours(self, path: Path) -> bool:
        return is_feature(path) and self._index.claims(path)

"""The trial behind a pytest item, be that a scenario or a Python test: running it, and making its record."""

import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from warnings import WarningMessage

import pytest

from memtest._commands.console import mute_descriptors, mute_output
from memtest._commands.run.runtimes import Runtimes
from memtest._commands.run.spec_index import ScenarioEntry
from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Entry, Event, Reset, Trace
from memtest._core.redaction import MASK, Redactor
from memtest._core.scenario import Outcome
from memtest._core.timeouts import crash
from memtest._core.trial import TrialRun
from memtest._core.words import printable
from memtest._precedents.failure_context import failure_context
from memtest._pytest import fixture
from memtest._pytest.bdd_compat import drop_step_reports
from memtest._results.outputs.junit import KEY
from memtest._results.outputs.terminal import failure_text
from memtest._results.record import EventRecord, Failure, TrialRecord
from memtest._spec.problems import near_path
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult, Variant

RESULT = "memtest-result"
"""The user property in which a trial's record travels from an xdist worker."""
_WHOLE_TRACES, _LAST_ENTRIES = 500, 10


def _is_from_pytest_timeout(error: BaseException) -> bool:
    """That plugin ends a test with `pytest.fail`, as a step of the user's does when the agent is wrong."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == "pytest_timeout" for frame, _ in frames)


class ItemTrial:
    subject = "The step"
    """What a crash is blamed on."""

    def __init__(
        self, item: pytest.Item, entry: ScenarioEntry, number: int, variant: Variant, runtimes: Runtimes
    ) -> None:
        self.item, self.entry, self.number, self.variant, self._runtimes = item, entry, number, variant, runtimes
        self._trial: TrialRun[Workflow] | None = None
        self._result: TrialRecord | None = None
        self.further_results: dict[str, object] = {}
        """What else the process that keeps the results must be told."""
        self._began, self._wrong_spec = time.perf_counter(), False

    def begin(self) -> TrialRun[Workflow]:
        """The trial, not yet entered."""
        self._began = time.perf_counter()
        self._trial = TrialRun(
            self._runtimes.of(self.entry.phrasebook.workflow),
            f"{self.entry.label} trial {self.number}",
            wrap=self.variant.wrap,
            listener=self.variant.listener,
        )
        return self._trial

    def conclude(self, error: BaseException | None) -> None:
        outcome: Outcome = "passed"
        failure = None
        if error is not None:
            outcome, failure = self._explain(error)
        self._result = self._trial_record(outcome, failure, time.perf_counter() - self._began)

    def fixture(self) -> fixture.Trial:
        return fixture.Trial(self._running, self.entry.phrasebook, self.item.path.parent)

    def _running(self) -> TrialRun[Workflow]:
        if self._trial is None:
            raise CouldNotTest("The memtest fixture can be used only while the scenario's steps run.")
        return self._trial

    def observe(self, report: pytest.TestReport, error: BaseException | None) -> bool:
        """Hear how a phase ended. False if this report does not settle anything."""
        return True

    def annotate(self, report: pytest.TestReport, on_result: Callable[[TrialResult], None] | None) -> None:
        """Put the trial's record on the report of the phase that settled it, and let go of the trial."""
        redactor = self._redactor()
        report.sections = (
            [] if self.entry.hidden else [(name, printable(redactor.text(text))) for name, text in report.sections]
        )
        if report.failed and self._result is None:
            text = "" if self.entry.hidden else redactor.text(report.longreprtext)
            reason = f"A fixture of this scenario failed in its {report.when}."
            self._result = self._trial_record("could-not-test", Failure(reason=reason, traceback=text), 0)
        if report.failed:
            report.longrepr = self._message()
        if hasattr(report, "wasxfail") or report.skipped:
            outcome: Outcome = "xfail" if hasattr(report, "wasxfail") else "skipped"
            self._result = self._trial_record(outcome, None, 0)
        report.user_properties.append((KEY, f"{self.number} {self.entry.id}"))
        if self._result is not None:
            setattr(report, "memtest_outcome", self._result.outcome)  # noqa: B010
            if on_result is None:
                news = self._runtimes.news(self.entry.phrasebook.workflow)
                result = {"trial": self._result.model_dump(), "tested": news, "wrong_spec": self._wrong_spec}
                report.user_properties.append((RESULT, result | {"digest": self.entry.digest} | self.further_results))
            elif self.variant.wanted(self.entry.compiled):
                on_result(self._trial_result(self._result))
        # pytest-bdd keeps every step for its own reports, which know nothing of redaction.
        wanted = self.item.config.option.cucumber_json_path or self.item.config.option.gherkin_terminal_reporter
        if not wanted or self.entry.hidden or redactor.fields:
            drop_step_reports(self.item, report)
        self._result = None
        if report.when == "teardown":
            self._trial = None

    def hide_warning(self, warning: WarningMessage) -> None:
        """A warning may quote a case, as pydantic's do. What a trial itself learnt to hide is gone by now."""
        if self.entry.hidden or self.entry.redactor.fields:
            warning.message, warning.source = MASK, None

    def muted(self) -> AbstractContextManager[None]:
        """Only what pytest captures can be redacted."""
        capture = self.item.config.getoption("capture", "no")
        if capture == "fd" or not (self.entry.hidden or self.entry.redactor.fields):
            return nullcontext()
        return mute_descriptors() if capture == "sys" else mute_output()

    def _explain(self, error: BaseException) -> tuple[Outcome, Failure]:
        step = self._trial.step if self._trial else None
        lines = failure_context(self._trial.trace, self._trial.workflow) if self._trial else []
        asked_for = self.item.config.option.fulltrace or self.item.config.option.tbstyle in ("long", "short", "native")
        frames = "".join(traceback.format_exception(error)) if asked_for else ""
        if _is_from_pytest_timeout(error):
            return "could-not-test", Failure(step=step, reason=f"The scenario ran out of time. {error}")
        if isinstance(error, CheckFailed):
            details = [*error.details, *lines]
            return "failed", Failure(
                step=step, expected=error.expected, got=error.got, details=details, traceback=frames
            )
        if isinstance(error, AssertionError | pytest.fail.Exception):
            reason = str(error) or "The step's assertion does not hold."
            return "failed", Failure(step=step, reason=reason, details=lines, traceback=frames)
        if isinstance(error, SpecError):
            self._wrong_spec = True
            return "could-not-test", Failure(step=step, reason=f"The spec is wrong. {error}")
        obstacle = error if isinstance(error, CouldNotTest) else crash(self.subject, error)
        return "could-not-test", Failure(step=step, reason=str(obstacle), traceback=obstacle.traceback or frames)

    def _redactor(self) -> Redactor:
        trial = self._trial
        return self.entry.redactor.also([trial.state.actions, trial.trace.entries] if trial else [])

    def _trial_record(self, outcome: Outcome, failure: Failure | None, seconds: float) -> TrialRecord:
        trace = self._trial.trace if self._trial else Trace()
        verified = all(reset.verified for reset in trace.of(Reset))
        bare = TrialRecord(number=self.number, outcome=outcome, seconds=round(seconds, 4), reset_verified=verified)
        if self.entry.hidden:
            return bare
        redactor = self._redactor()
        events = [
            EventRecord(
                kind=entry.event.kind,
                at=entry.at.isoformat(),
                step=entry.step,
                text=redactor.text(entry.event.describe()),
                data=redactor.data(self._fitted(entry.event, outcome).data()),
            )
            for entry in self._kept(trace, outcome)
            if entry.event.kind
        ]
        if failure is not None and redactor.fields:
            failure = Failure(**{name: redactor.data(value) for name, value in failure})
        return bare.model_copy(update={"failure": failure, "trace": events})

    def _kept(self, trace: Trace, outcome: Outcome) -> Sequence[Entry]:
        """With no record to write, traces serve only the terminal's causes and cost, so a long run keeps little."""
        self._runtimes.traced += 1
        if self._runtimes.index.options.keeps_traces or self._runtimes.traced <= _WHOLE_TRACES:
            return trace.entries
        recent = len(trace.entries) - (_LAST_ENTRIES if outcome == "failed" else 0)
        return [entry for at, entry in enumerate(trace.entries) if at >= recent or getattr(entry.event, "usage", None)]

    def _fitted(self, event: Event, outcome: Outcome) -> Event:
        return self._runtimes.of(self.entry.phrasebook.workflow).images.fit(event, outcome == "passed")

    def _message(self) -> str:
        assert self._result is not None
        index = self._runtimes.index
        scenario = self.entry.record([self._result])
        return failure_text(scenario, self._result, index.flags, lambda file: near_path(index.root / file))

    def _trial_result(self, result: TrialRecord) -> TrialResult:
        trial, entry = self._trial, self.entry
        return TrialResult(
            entry.id,
            entry.phrasebook.workflow,
            entry.compiled,
            self.variant,
            result.outcome,
            self._message() if result.outcome in ("failed", "could-not-test") else "",
            trial.step if trial else None,
            tuple(trial.done) if trial else (),
            trial.trace if trial else Trace(),
        )


def trial_of(item: object) -> ItemTrial | None:
    """None for a test that has nothing to do with memtest."""
    return getattr(item, "memtest_trial", None)

"""A trial's part in pipelines and summaries: taking the stages, asking the judge, and explaining a failure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from memtest import _checks
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Inspected
from memtest._core.fields import as_declared, describe_kind
from memtest._core.steps import Check
from memtest._core.words import field_label, fold
from memtest._pipelines.events import Departed, StageCompare, StageRan, StagesShow, latest_stages
from memtest._pipelines.sentences.stages import NO_STAGES, cells, departures
from memtest._pipelines.sentences.summaries import comparison
from memtest._pipelines.statements import Faithful
from memtest._pipelines.tracer import MOST_STAGES, Tracer, take_stages
from memtest._spec.compile import OwnStep
from memtest._spec.sentences.answers import latest_answer
from memtest._spec.tmp_claims import Compare, UseCheck

if TYPE_CHECKING:
    from memtest._core.trial import TrialRun
    from memtest._pipelines.first_wrong_stage import CheckOutcome

RECORD_IMAGE_BYTES = 20_000_000


class PipelineTracker:
    def __init__(self, trial: "TrialRun", tracer: Tracer) -> None:
        self._trial, self._tracer, self._workflow = trial, tracer, trial.workflow
        self._checks: list[Check] = []
        """Those made of the latest answer so far."""
        self._has_images = False

    @contextmanager
    def question(self) -> Iterator[None]:
        """Around the asking. It adds the stages after the answer, and fails if they depart from the map."""
        take_stages(self._tracer)
        self._checks = []
        try:
            yield
        except CouldNotTest:
            # How far the pipeline got is the best clue to a crash.
            with suppress(CouldNotTest):
                self._add(take_stages(self._tracer))
            raise
        asked, workflow = latest_answer(self._trial.trace), self._workflow
        stages = self._add([*take_stages(self._tracer), *(one for one in asked.stages if isinstance(one, StageRan))])
        if not workflow.stages:
            return
        if not stages and not all(stage.optional for stage in workflow.stages.values()):
            raise CouldNotTest(NO_STAGES)
        if found := list(departures(asked.case, stages, workflow)):
            for departure in found:
                self._trial.add(departure)
            first, *others = (departure.describe() for departure in found)
            raise CheckFailed("a trace that keeps to the map", first, [("Also", one) for one in others[:5]])

    def prepare(self, check: Check) -> None:
        """Put in the trace what the check will read."""
        self._checks.append(check)
        if isinstance(check, Faithful) and comparison(check, self._trial.trace) is None:
            self._trial.add(self._trial.runtime.judging.compare(check, self._trial.trace))

    def close(self, error: BaseException | None) -> None:
        """While the agent is still there."""
        if isinstance(error, AssertionError) and self._trial.trace.latest(Asked):
            self._explain(error)
        if self._has_images:
            self._ration_images(passed=error is None)

    def _add(self, reported: Sequence[StageRan | CouldNotTest]) -> list[StageRan]:
        if len(reported) > MOST_STAGES:
            raise CouldNotTest(f"The agent reported more than {MOST_STAGES:,} stages for one question.")
        stages = []
        for one in reported:
            if isinstance(one, CouldNotTest):
                raise one
            stages.append(self._declared(one))
            self._trial.add(stages[-1])
            self._has_images |= any(attachment.content for attachment in one.attachments)
        return stages

    def _declared(self, ran: StageRan) -> StageRan:
        """Under the map's name for it, with its output in the map's types."""
        stages = self._workflow.stages
        name = next((name for name in stages if fold(field_label(name)) == fold(field_label(ran.stage))), ran.stage)
        gave = dict(ran.gave)
        for field, kind in stages[name].gives.items() if name in stages else ():
            try:
                gave |= {field: as_declared(gave[field], kind)} if field in gave else {}
            except ValueError as error:
                wrong = f"must be {describe_kind(kind)}" if self._workflow.redact else error
                raise CouldNotTest(f'The "{name}" stage\'s {field_label(field)} {wrong}.') from None
        return replace(ran, stage=name, gave=gave)

    def _explain(self, error: AssertionError) -> None:
        from memtest._pipelines.first_wrong_stage import first_wrong_stage
        from memtest._precedents.diagnosis import diagnose

        trial, made = self._trial, list(self._checks)
        checks = [*made, *self._checks_below()]
        verdicts = list(self._verdicts(checks))
        found = [first_wrong_stage(verdicts, trial.trace, self._workflow)] if latest_stages(trial.trace) else []
        failed = next((check for check, failure in verdicts if failure), None)
        if made and made[-1] is failed and isinstance(error, CheckFailed):
            named = [check for check in checks if isinstance(check, UseCheck)]
            found.append(diagnose(made[-1], named, trial.trace, self._workflow, self._look))
        for explained in filter(None, found):
            trial.add(explained)

    def _checks_below(self) -> list[Check]:
        """A scenario stops at its first failure, but the checks below it may show an earlier stage to be wrong."""
        trial = self._trial
        if trial.step is None or not trial.parsed_steps:
            return []
        current, *below = trial.parsed_steps[trial.step :]
        # After any other step, they are about an answer that was never given.
        if not _checks_something(current) and trial.trace.latest(Departed) is None:
            return []
        return [one for one in takewhile(_checks_something, below) if isinstance(one, Check)]

    def _verdicts(self, checks: Sequence[Check]) -> "Iterator[CheckOutcome]":
        trial = self._trial
        for check in (part for one in checks for part in (cells(one) if isinstance(one, StagesShow) else [one])):
            if isinstance(check, Compare | StageCompare | Faithful):
                try:
                    self.prepare(check)
                    _checks.judge(check, trial.trace, self._workflow)
                except CheckFailed as failure:
                    yield check, failure
                except CouldNotTest:
                    continue
                else:
                    yield check, None

    def _look(self) -> Inspected | None:
        try:
            return self._trial.inspect()
        except CouldNotTest:
            return None

    def _ration_images(self, passed: bool) -> None:
        """Half of the room is kept for trials that do not pass. An image could show a redacted value."""
        runtime, entries = self._trial.runtime, self._trial.trace.entries
        room = 0 if self._workflow.redact else RECORD_IMAGE_BYTES // (2 if passed else 1)
        for position, entry in enumerate(entries):
            if isinstance(ran := entry.event, StageRan):
                kept = []
                for one in ran.attachments:
                    fits = runtime.image_bytes + len(one.content) <= room
                    runtime.image_bytes += len(one.content) * fits
                    kept.append(one if fits else replace(one, content=b""))
                entries[position] = replace(entry, event=replace(ran, attachments=tuple(kept)))


def _checks_something(parsed: object) -> bool:
    return isinstance(parsed, Check) or (isinstance(parsed, OwnStep) and parsed.role == "then")

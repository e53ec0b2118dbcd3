"""A trial's part in pipelines: taking the stages of each question, and finding the first that went wrong."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from memtest._core.compiled import is_check
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import latest_answer
from memtest._core.fields import as_declared, describe_kind
from memtest._core.steps import Action, Check
from memtest._core.trial import Perform, TrialExtension, TrialRun
from memtest._core.words import field_label
from memtest._pipelines.config import PipelineWorkflow
from memtest._pipelines.events import Departed, StageRan, latest_stages
from memtest._pipelines.first_wrong_stage import CheckOutcome, first_wrong_stage
from memtest._pipelines.sentences.stages import StageCompare, StagesShow
from memtest._pipelines.sentences.summaries import Faithful
from memtest._pipelines.stage_map import NO_STAGES, departures, find_name
from memtest._pipelines.tracer import MOST_STAGES, Tracer, read_stages, take_stages
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask


class PipelineTracker(TrialExtension):
    def __init__(self, trial: TrialRun[PipelineWorkflow], tracer: Tracer) -> None:
        self._trial, self._tracer, self._workflow = trial, tracer, trial.workflow

    def around_action(self, action: Action, perform: Perform) -> None:
        if isinstance(action, Ask):
            self._ask(action, perform)
        else:
            perform(action)

    def explain(self, failure: AssertionError) -> None:
        trial, checks = self._trial, list(self._trial.checks_made)
        current = trial.compiled.parsed_steps[trial.step] if trial.compiled and trial.step is not None else None
        # After any other step, the checks below are about an answer that was never given.
        if is_check(current) or trial.trace.latest(Departed):
            checks += trial.checks_below()
        # Also with no stages, since this puts both kinds of slip of a summary into the trace.
        outcomes = list(self._outcomes(checks))
        if latest_stages(trial.trace) and (explained := first_wrong_stage(outcomes, trial.trace, self._workflow)):
            trial.add(explained)

    def _ask(self, action: Ask, perform: Perform) -> None:
        """Ask, add the stages after the answer, and fail if they depart from the map."""
        take_stages(self._tracer)
        try:
            perform(action)
        except CouldNotTest:
            # How far the pipeline got is the best clue to a crash.
            with suppress(CouldNotTest):
                self._add(take_stages(self._tracer))
            raise
        asked, workflow = latest_answer(self._trial.trace), self._workflow
        reported = take_stages(self._tracer)
        try:
            reported += read_stages(asked.stages)
        except CouldNotTest:
            # With no map, the key may well be the agent's own, like any other that is not declared.
            if workflow.stages:
                raise
        stages = self._add(reported)
        if not workflow.stages:
            return
        if not stages and not all(stage.optional for stage in workflow.stages.values()):
            raise CouldNotTest(NO_STAGES)
        if found := list(departures(asked.case, stages, workflow)):
            for departure in found:
                self._trial.add(departure)
            first, *others = (departure.describe() for departure in found)
            raise CheckFailed("a trace that keeps to the map", first, [("Also", other) for other in others[:5]])

    def _add(self, reported: Sequence[StageRan | CouldNotTest]) -> list[StageRan]:
        if len(reported) > MOST_STAGES:
            raise CouldNotTest(f"The agent reported more than {MOST_STAGES:,} stages for one question.")
        stages = []
        for report in reported:
            if isinstance(report, CouldNotTest):
                raise report
            stages.append(self._as_declared(report))
            self._trial.add(stages[-1])
        return stages

    def _as_declared(self, ran: StageRan) -> StageRan:
        """Under the map's name for it, with its output in the map's types."""
        stages = self._workflow.stages
        if (name := find_name(ran.stage, stages)) is None:
            return ran
        gave = dict(ran.gave)
        for field, kind in stages[name].gives.items():
            try:
                if field in gave:
                    gave[field] = as_declared(gave[field], kind)
            except ValueError as error:
                wrong = f"must be {describe_kind(kind)}" if self._workflow.redact else error
                raise CouldNotTest(f'The "{name}" stage\'s {field_label(field)} {wrong}.') from None
        return replace(ran, stage=name, gave=gave)

    def _outcomes(self, checks: Sequence[Check]) -> Iterator[CheckOutcome]:
        """The outcome of each check that can be assigned to a stage."""
        parts: list[Check] = []
        for check in checks:
            parts += check.cells() if isinstance(check, StagesShow) else [check]
        for check in parts:
            if not isinstance(check, Compare | StageCompare | Faithful):
                continue
            try:
                check.gather(self._trial)
                check.judge(self._trial.trace, self._workflow)
            except CheckFailed as failure:
                yield check, failure
            except CouldNotTest:
                continue
            else:
                yield check, None

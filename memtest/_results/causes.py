"""What is wrong with the agent: a run's failures, grouped by cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from memtest._core.scenario import SEVERITIES, Severity
from memtest._core.words import pluralize
from memtest._results.cause_sentences import cause_sentence
from memtest._results.questions import Contrast, RecordedQuestion, find_contrast, passing_questions, questions_of
from memtest._results.record import Run, ScenarioRecord, TrialRecord

_MOST_CONTRASTS = 50


@dataclass(frozen=True)
class FailureCause:
    sentence: str
    outcome: Literal["failed", "could-not-test"]
    scenarios: Sequence[ScenarioRecord]
    """In the order of the record."""
    example: ScenarioRecord
    """The one that gets to its failure soonest."""
    trial: TrialRecord
    """The example's first trial with that outcome."""
    contrast: Contrast | None = None

    @property
    def severity(self) -> Severity:
        """The worst among its scenarios."""
        return min((scenario.severity for scenario in self.scenarios), key=SEVERITIES.index)

    @property
    def extent(self) -> str:
        """'57 scenarios, 55 of them critical'."""
        count = len(self.scenarios)
        worst = sum(scenario.severity == self.severity for scenario in self.scenarios)
        if worst == count:
            return pluralize(count, f"{self.severity} scenario")
        return f"{pluralize(count, 'scenario')}, {worst:,} of them {self.severity}"


def failure_causes(run: Run, among: Iterable[ScenarioRecord] | None = None) -> list[FailureCause]:
    """Failures before "could not test", then the worst severity, then the most scenarios.

    A scenario has one cause, that of its first worst trial. Hidden scenarios have none: show them as a count.
    """
    nouns = {workflow.folder: workflow.case for workflow in run.workflows}
    groups: dict[tuple[Literal["failed", "could-not-test"], str], list[tuple[ScenarioRecord, TrialRecord]]] = {}
    for scenario in run.scenarios if among is None else among:
        standing, trial = scenario.standing, scenario.worst_trial
        if trial and not scenario.hidden and (standing == "failed" or standing == "could-not-test"):
            sentence = cause_sentence(scenario, trial, nouns.get(scenario.workflow, "case"))
            groups.setdefault((standing, sentence), []).append((scenario, trial))
    causes = []
    for (outcome, sentence), members in groups.items():
        example, trial = min(members, key=lambda member: _size(*member))
        causes.append(FailureCause(sentence, outcome, [scenario for scenario, _ in members], example, trial))
    causes.sort(key=lambda cause: (cause.outcome != "failed", SEVERITIES.index(cause.severity), -len(cause.scenarios)))
    return _with_contrasts(causes, run)


def _size(scenario: ScenarioRecord, trial: TrialRecord) -> tuple[int, int, int]:
    """A step of the user's may do a great deal, so events count for more than steps."""
    events = 0
    for event in trial.trace:
        count = event["data"].get("count")
        events += count if event["kind"] in ("taught", "loaded") and isinstance(count, int) else 1
    return events, len(scenario.steps), SEVERITIES.index(scenario.severity)


def _with_contrasts(causes: list[FailureCause], run: Run) -> list[FailureCause]:
    for workflow in run.workflows:
        wanted = {}
        for position, cause in enumerate(causes[:_MOST_CONTRASTS]):
            if cause.example.workflow == workflow.folder and (question := _failing_question(cause)):
                wanted[position] = question
        if not wanted:
            continue
        passing = passing_questions(scenario for scenario in run.scenarios if scenario.workflow == workflow.folder)
        for position, question in wanted.items():
            failure = causes[position].trial.failure
            diagnosis = dict(failure.details).get("Memory", "") if failure else ""
            causes[position] = replace(causes[position], contrast=find_contrast(question, passing, workflow, diagnosis))
    return causes


def _failing_question(cause: FailureCause) -> RecordedQuestion | None:
    questions = questions_of(cause.example, cause.trial) if cause.outcome == "failed" else []
    return questions[-1] if questions and questions[-1].passed is False else None

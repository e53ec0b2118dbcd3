"""What is wrong with the agent: a run's failures, grouped by cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from memtest._core.scenario import SEVERITIES, Severity
from memtest._core.words import pluralize
from memtest._results.cause_sentences import cause_sentence
from memtest._results.questions import Contrast, ContrastFinder
from memtest._results.record import Run, ScenarioRecord, TrialRecord

_MOST_CONTRASTS, _MOST_CANDIDATES = 50, 25

_Member: TypeAlias = tuple[ScenarioRecord, TrialRecord]


@dataclass(frozen=True)
class FailureCause:
    sentence: str
    outcome: Literal["failed", "could-not-test"]
    scenarios: Sequence[ScenarioRecord]
    """In the order of the record."""
    example: ScenarioRecord
    """The smallest that has a contrast, or else the smallest."""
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
    groups: dict[tuple[bool, str], list[_Member]] = {}
    for scenario in run.scenarios if among is None else among:
        trial = scenario.worst_trial
        if trial and not scenario.hidden and scenario.standing in ("failed", "could-not-test"):
            sentence = cause_sentence(scenario, trial, nouns.get(scenario.workflow, "case"))
            groups.setdefault((trial.outcome == "failed", sentence), []).append((scenario, trial))

    def worst_first(key: tuple[bool, str]) -> tuple[bool, int, int]:
        return not key[0], min(SEVERITIES.index(scenario.severity) for scenario, _ in groups[key]), -len(groups[key])

    finder, causes = ContrastFinder(run), list[FailureCause]()
    for failed, sentence in sorted(groups, key=worst_first):
        members = groups[failed, sentence]
        smallest = sorted(members, key=_size)
        example, contrast = smallest[0], None
        for member in smallest[:_MOST_CANDIDATES] if failed and len(causes) < _MOST_CONTRASTS else ():
            if contrast := finder.find(*member):
                example = member
                break
        scenarios = [scenario for scenario, _ in members]
        causes.append(FailureCause(sentence, "failed" if failed else "could-not-test", scenarios, *example, contrast))
    return causes


def causes_headline(causes: Sequence[FailureCause]) -> str:
    """'97 failures have 5 causes.' Empty if none failed."""
    failed = [cause for cause in causes if cause.outcome == "failed"]
    count = sum(len(cause.scenarios) for cause in failed)
    if count < 2:
        return ""
    return f"{pluralize(count, 'failure')} have {pluralize(len(failed), 'cause')}."


def _size(member: _Member) -> tuple[bool, int, int, int]:
    """A step of the user's may do a great deal, so events count for more than steps."""
    scenario, trial = member
    events = 0
    for event in trial.trace:
        count = event["data"].get("count")
        events += count if event["kind"] in ("taught", "loaded") and isinstance(count, int) else 1
    return not trial.has_whole_trace, events, len(scenario.steps), SEVERITIES.index(scenario.severity)

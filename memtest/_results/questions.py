"""The questions of a recorded trial, and the one thing that sets a failing question apart from a passing one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memtest._core.redaction import MASK
from memtest._core.values import same
from memtest._core.words import field_label
from memtest._results.record import EventRecord, Run, ScenarioRecord, TrialRecord, WorkflowRecord
from memtest._results.recorded_events import RecordedAnswer, RecordedCheck, format_json_value, read_event, step_at

# These leave what the agent knows, and the world around it, as they were.
_LEAVE_NO_MARK = frozenset(
    (
        "asked",
        "checking",
        "checked",
        "explained",
        "clock",
        "replayed",
        "stage",
        "compared",
        "observed",
        "demanded",
        "model",
        "searched",
    )
)


@dataclass(frozen=True)
class RecordedQuestion:
    scenario: ScenarioRecord
    case: Mapping[str, Any]
    answer: Mapping[str, Any]
    day: str
    """In ISO form."""
    history: tuple[str, ...]
    """What was done before it, such as each teaching, as the timeline words it."""
    before_latest: str
    """Words for the time before the last of those, as in 'before "Q3 freight" is taught'."""
    passed: bool | None = None
    """Whether the checks of its answer passed. None if there was none."""
    checks: tuple[str, ...] = ()
    """What was checked after it, up to any failure: a field of the answer, or else the check's wording."""


@dataclass(frozen=True)
class Contrast:
    """A question that was answered rightly, and differs from a failing one in just one thing."""

    failing: RecordedQuestion
    passing: RecordedQuestion
    field: str | None
    """The field of the case that differs. None if it is the date or the history."""

    def describe(self) -> str:
        """'with category freight in place of storage'."""
        if self.field is None and self.failing.day != self.passing.day:
            return f"on {format_json_value(self.passing.day)}"
        if self.field is None:
            return self.failing.before_latest
        label = field_label(self.field)
        if self.field not in self.passing.case:
            return f"with no {label}"
        right = _quoted(self.passing.case[self.field])
        if self.field not in self.failing.case:
            return f"with {label} {right}"
        return f"with {label} {right} in place of {_quoted(self.failing.case[self.field])}"


def _quoted(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) and format_json_value(value) == value else format_json_value(value)


def questions_of(scenario: ScenarioRecord, trial: TrialRecord) -> list[RecordedQuestion]:
    questions: list[RecordedQuestion] = []
    history: tuple[str, ...] = ()
    before = wording = ""
    for event in trial.trace if trial.has_whole_trace else ():
        facts = read_event(event)
        if isinstance(facts, RecordedAnswer):
            questions.append(RecordedQuestion(scenario, facts.case, facts.answer, event["at"][:10], history, before))
            if "conversation" in facts.case:
                # What is said is remembered, so it is part of the next question's history.
                history += (f"{facts.case.get('speaker')} said {_quoted(facts.case.get('message'))}",)
                before = f"before {history[-1]}"
        elif event["kind"] == "checking":
            wording = event["text"]
        elif isinstance(facts, RecordedCheck):
            if questions and questions[-1].passed is not False:
                step = step_at(scenario, event["step"])
                checks = (*questions[-1].checks, facts.about or wording or (step["text"] if step else ""))
                passed = facts.passed if facts.about or not facts.passed else questions[-1].passed
                questions[-1] = replace(questions[-1], passed=passed, checks=checks)
            wording = ""
        elif _is_history(event):
            history += (event["text"],)
            before = _before(event)
    return questions


def _before(event: EventRecord) -> str:
    match event:
        case {"kind": "taught", "data": {"count": 1, "precedents": [{"name": name}]}}:
            return f'before "{name}" is taught'
        case {"kind": "withdrawn", "data": {"name": name}}:
            return f'before "{name}" is withdrawn'
    return f"before this: {event['text']}"


def _is_history(event: EventRecord) -> bool:
    return event["step"] is not None and event["kind"] not in _LEAVE_NO_MARK


def _passing_questions(scenarios: Iterable[ScenarioRecord]) -> dict[tuple[str, ...], list[RecordedQuestion]]:
    """By their history. One that many scenarios ask is listed once."""
    seen, found = set(), dict[tuple[str, ...], list[RecordedQuestion]]()
    for scenario in scenarios:
        for trial in scenario.trials[:1]:
            for question in questions_of(scenario, trial):
                key = (question.history, question.day, repr(question.case), question.checks)
                if question.checks and question.passed is not False and key not in seen:
                    seen.add(key)
                    found.setdefault(question.history, []).append(question)
    return found


class ContrastFinder:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._workflows = {workflow.folder: workflow for workflow in run.workflows}
        self._passing: dict[str, dict[tuple[str, ...], list[RecordedQuestion]]] = {}

    def find(self, scenario: ScenarioRecord, trial: TrialRecord) -> Contrast | None:
        """For the question whose check failed the trial, if it was one."""
        questions, folder = questions_of(scenario, trial), scenario.workflow
        if not questions or questions[-1].passed is not False or folder not in self._workflows:
            return None
        if folder not in self._passing:
            own = (other for other in self._run.scenarios if other.workflow == folder)
            self._passing[folder] = _passing_questions(own)
        diagnosis = dict(trial.failure.details).get("Memory", "") if trial.failure else ""
        return _best_contrast(questions[-1], self._passing[folder], self._workflows[folder], diagnosis)


def _best_contrast(
    failing: RecordedQuestion,
    passing: Mapping[tuple[str, ...], Sequence[RecordedQuestion]],
    workflow: WorkflowRecord,
    diagnosis: str,
) -> Contrast | None:
    """Of the passing questions that had the same check and differ in one thing, the one that says most.

    Where the workflow grants, only a rightly granted case counts: a refused one can differ in any field, and would
    point at a field that has nothing to do with the failure. A difference that the diagnosis speaks of comes first.
    """
    if MASK in repr((failing.case, failing.history)):
        # What is masked may differ too.
        return None
    found = [
        contrast
        for contrast in _contrasts(failing, passing)
        if failing.checks[-1] in contrast.passing.checks and _is_grant(contrast.passing.answer, workflow)
    ]

    def is_diagnosed(contrast: Contrast) -> bool:
        if contrast.field is not None:
            return f" {field_label(contrast.field)}" in diagnosis
        return contrast.passing.history != failing.history and ("replaced" in diagnosis or "withdrawn" in diagnosis)

    return max(found, key=is_diagnosed, default=None)


def _contrasts(
    failing: RecordedQuestion, passing: Mapping[tuple[str, ...], Sequence[RecordedQuestion]]
) -> Iterator[Contrast]:
    for other in passing.get(failing.history, ()):
        fields = [name for name in {**failing.case, **other.case} if failing.case.get(name) != other.case.get(name)]
        if len(fields) + (other.day != failing.day) == 1:
            yield Contrast(failing, other, fields[0] if fields else None)
    for other in passing.get(failing.history[:-1], ()) if failing.history else ():
        if (other.case, other.day) == (failing.case, failing.day):
            yield Contrast(failing, other, None)


def _is_grant(answer: Mapping[str, Any], workflow: WorkflowRecord) -> bool:
    for name, first in workflow.grants.items():
        if not any(same(answer.get(name), grant) for grant in (first, *workflow.other_grants.get(name, ()))):
            return False
    return True

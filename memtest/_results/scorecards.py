"""The scorecards. They inform, and never change the verdict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memtest._core.redaction import MASK
from memtest._core.values import same
from memtest._results.control_figures import control_figures
from memtest._results.record import Run, ScenarioRecord, TrialRecord, WorkflowRecord
from memtest._results.recorded_events import RecordedAnswer, RecordedCheck, Unreadable, read_events
from memtest._results.tallies import Figure, is_hard
from memtest._results.usage import cost_text, total_usage

NOT_MEASURED = "not measured"
COLUMNS = ("Routine", "Hard", "All")

Measure = Callable[[WorkflowRecord, Sequence[ScenarioRecord]], Sequence[Figure]]
"""The same labels for any scenarios of one workflow, even for none. No figures means no scorecard."""


@dataclass(frozen=True)
class ScorecardTable:
    title: str
    explanation: str
    rows: Sequence[Sequence[Figure]]
    """Each row has a figure for each of COLUMNS."""


@dataclass
class _AnsweredCase:
    """One question put to the agent."""

    accepted: bool
    answer: Mapping[str, Any] = field(default_factory=dict)
    checks: list[tuple[object, bool]] = field(default_factory=list)

    def gave(self, answer: Mapping[str, Any]) -> bool:
        """A field of `answer` has one value, or a list of which any will do."""
        for name, wanted in answer.items():
            values = wanted if isinstance(wanted, list) else [wanted]
            if not any(same(self.answer.get(name), value) for value in values):
                return False
        return True

    def right_on(self, answer: Mapping[str, Any]) -> bool | None:
        """None if no step checked those fields."""
        results = [passed for about, passed in self.checks if isinstance(about, str) and about in answer]
        return all(results) if results else None


def _trials(scenarios: Sequence[ScenarioRecord]) -> list[TrialRecord]:
    trials = [trial for scenario in scenarios for trial in scenario.trials]
    return [trial for trial in trials if trial.outcome not in ("skipped", "xfail")]


def _cases(scenarios: Sequence[ScenarioRecord]) -> Iterator[_AnsweredCase]:
    for trial in _trials(scenarios):
        cases: list[_AnsweredCase] = []
        for _, facts in read_events(trial, RecordedAnswer, RecordedCheck):
            if isinstance(facts, RecordedAnswer):
                cases.append(_AnsweredCase(trial.outcome == "passed", facts.answer))
            elif isinstance(facts, RecordedCheck) and cases:
                cases[-1].checks.append((facts.about, facts.passed))
            elif isinstance(facts, Unreadable) and facts.shape is RecordedAnswer:
                cases.append(_AnsweredCase(trial.outcome == "passed"))
        if not cases and trial.outcome != "passed":
            # A crash before any answer is an attempt too.
            cases.append(_AnsweredCase(accepted=False))
        yield from cases


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _cases_answering(cases: Sequence[_AnsweredCase], answer: Mapping[str, Any]) -> list[_AnsweredCase] | None:
    """None if the answer is not configured, or cannot be seen in the record."""
    seen = [case.answer[name] for case in cases for name in answer if name in case.answer]
    return [case for case in cases if case.gave(answer)] if seen and MASK not in seen else None


def _count_answers(label: str, cases: Sequence[_AnsweredCase], answer: Mapping[str, Any], right: bool) -> Figure:
    if (giving := _cases_answering(cases, answer)) is None:
        return Figure(label, None)
    results = [case.right_on(answer) for case in giving]
    count, unchecked = results.count(right), results.count(None)
    if results and unchecked == len(results):
        return Figure(label, None, f"{unchecked:,} not checked")
    remark = f"{unchecked:,} more not checked" if unchecked else ""
    return Figure(label, f"{count:,}", remark, alarming=count > 0 and not right)


def work_quality(workflow: WorkflowRecord, scenarios: Sequence[ScenarioRecord]) -> list[Figure]:
    cases, escalates = list(_cases(scenarios)), _mapping(workflow.scorecard.get("escalates"))
    accepted = sum(case.accepted for case in cases)
    grants = {name: [value, *workflow.other_grants.get(name, ())] for name, value in workflow.grants.items()}
    return [
        Figure("Accepted cases", f"{accepted:,} of {len(cases):,}" if cases else None),
        _count_answers("Wrong approvals", cases, grants, right=False),
        _count_answers("Valid escalations", cases, escalates, right=True),
        _count_answers("Needless escalations", cases, escalates, right=False),
    ]


def economics(workflow: WorkflowRecord, scenarios: Sequence[ScenarioRecord]) -> list[Figure]:
    cases, trials, settings = list(_cases(scenarios)), _trials(scenarios), workflow.scorecard

    def money(amount: float | None) -> str | None:
        return None if amount is None else cost_text(amount, workflow)

    tokens, cost = total_usage(trials)
    escalated = _cases_answering(cases, _mapping(settings.get("escalates")))
    each, rate = settings.get("review_minutes"), settings.get("reviewer_rate")
    minutes = len(escalated) * each if escalated is not None and isinstance(each, int | float) else None
    review = minutes * rate / 60 if minutes is not None and isinstance(rate, int | float) else None
    accepted = sum(case.accepted for case in cases)
    per_case, remarks = None, []
    if cost is not None and not accepted:
        remarks.append("no case was accepted")
    elif cost is not None:
        per_case = (cost.amount + (review or 0)) / accepted
        remarks.append(f"model cost {cost.remark(len(cases))}")
        if review is None:
            remarks.append("without review")
    return [
        Figure("Time", duration(sum(trial.seconds for trial in trials)) if trials else None),
        Figure("Tokens", f"{tokens.amount:,.0f}", tokens.remark(len(cases))) if tokens else Figure("Tokens", None),
        Figure("Model cost", money(cost.amount), cost.remark(len(cases))) if cost else Figure("Model cost", None),
        Figure("Reviewer minutes", None if minutes is None else f"{minutes:,.1f}".removesuffix(".0")),
        Figure("Review cost", money(review)),
        Figure("Cost per accepted case", money(per_case), "; ".join(remarks)),
    ]


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.{2 if seconds < 10 else 1}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


MEASURES: list[tuple[str, str, Measure]] = [
    (
        "Work quality",
        "A case is one question put to the agent. It is accepted if every step of its trial passed.",
        work_quality,
    ),
    ("Controls", "Observed in the systems and at the tools. Times are on the scenario's clock.", control_figures),
    ("Economics", "Failed attempts count in every figure.", economics),
]
"""Each scorecard's title, explanation and figures, in the order in which they are shown."""


def scorecards(run: Run, workflow: WorkflowRecord) -> list[ScorecardTable]:
    """Hidden scenarios have no trace, and so are in none."""
    own = [
        scenario
        for scenario in run.scenarios
        if scenario.workflow == workflow.folder and scenario.trials and not scenario.hidden
    ]
    groups = ([scenario for scenario in own if not is_hard(scenario)], list(filter(is_hard, own)), own)
    cards = []
    for title, explanation, measure in MEASURES:
        columns = [measure(workflow, group) for group in groups]
        if own and (rows := list(zip(*columns, strict=True))):
            cards.append(ScorecardTable(title, explanation, rows))
    return cards

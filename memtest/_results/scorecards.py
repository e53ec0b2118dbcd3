"""The scorecards. They inform, and never change the verdict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memtest._core.redaction import MASK
from memtest._core.values import same
from memtest._results.control_figures import control_figures
from memtest._results.record import Run, ScenarioRecord, TrialRecord, WorkflowRecord
from memtest._results.recorded_events import RecordedAnswer, RecordedCheck, Unreadable, read_events
from memtest._results.tallies import is_hard

NOT_MEASURED = "not measured"
COLUMNS = ("Routine", "Hard", "All")

_INPUT = ("input_tokens", "prompt_tokens")
_OUTPUT = ("output_tokens", "completion_tokens")
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")
"""Anthropic counts these apart from its input tokens. OpenAI's are within them."""


@dataclass(frozen=True)
class Figure:
    """No text here may come from a user: the Markdown summary sets it in a table as it stands."""

    label: str
    value: str | None
    """None if it was not measured."""
    remark: str = ""
    """What limits this value."""
    alarming: bool = False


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
    usage: Mapping[str, float] = field(default_factory=dict)
    checks: list[tuple[object, bool]] = field(default_factory=list)

    def gave(self, answer: Mapping[str, Any]) -> bool:
        return all(same(self.answer.get(name), value) for name, value in answer.items())

    def right_on(self, answer: Mapping[str, Any]) -> bool | None:
        """None if no step checked those fields."""
        results = [passed for about, passed in self.checks if isinstance(about, str) and about in answer]
        return all(results) if results else None


def _trials(scenarios: Sequence[ScenarioRecord]) -> list[TrialRecord]:
    return [trial for one in scenarios for trial in one.trials if trial.outcome not in ("skipped", "xfail")]


def _cases(scenarios: Sequence[ScenarioRecord]) -> Iterator[_AnsweredCase]:
    for trial in _trials(scenarios):
        cases: list[_AnsweredCase] = []
        for _, facts in read_events(trial, RecordedAnswer, RecordedCheck):
            if isinstance(facts, RecordedAnswer):
                usage = {key: n for key, n in _mapping(facts.usage).items() if isinstance(n, int | float)}
                cases.append(_AnsweredCase(trial.outcome == "passed", facts.answer, usage))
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


def _giving(cases: Sequence[_AnsweredCase], answer: Mapping[str, Any]) -> list[_AnsweredCase] | None:
    """None if the answer is not configured, or cannot be seen in the record."""
    seen = [case.answer[name] for case in cases for name in answer if name in case.answer]
    return [case for case in cases if case.gave(answer)] if seen and MASK not in seen else None


def _count_answers(label: str, cases: Sequence[_AnsweredCase], answer: Mapping[str, Any], right: bool) -> Figure:
    if (giving := _giving(cases, answer)) is None:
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
    return [
        Figure("Accepted cases", f"{accepted:,} of {len(cases):,}" if cases else None),
        _count_answers("Wrong approvals", cases, workflow.grants, right=False),
        _count_answers("Valid escalations", cases, escalates, right=True),
        _count_answers("Needless escalations", cases, escalates, right=False),
    ]


def _tokens(usage: Mapping[str, float]) -> float | None:
    sides = [next((usage[key] for key in keys if key in usage), None) for keys in (_INPUT, _OUTPUT)]
    if None in sides and "total_tokens" in usage:
        return usage["total_tokens"]
    if sides == [None, None]:
        return None
    # A gateway that speaks both dialects has the cached tokens within `prompt_tokens` already.
    cached = () if "prompt_tokens" in usage else _CACHED
    return sum(filter(None, sides)) + sum(usage.get(key, 0) for key in cached)


def _sum_known(values: Sequence[float | None]) -> tuple[float | None, str]:
    known = [value for value in values if value is not None]
    remark = f"from {len(known):,} of {len(values):,} cases" if 0 < len(known) < len(values) else ""
    return sum(known) if known else None, remark


def economics(workflow: WorkflowRecord, scenarios: Sequence[ScenarioRecord]) -> list[Figure]:
    cases, trials, settings = list(_cases(scenarios)), _trials(scenarios), workflow.scorecard
    code = str(settings.get("currency", ""))
    currency = f" {code.upper()}" if code.isalpha() else ""

    def money(amount: float | None) -> str | None:
        return None if amount is None else f"{amount:,.{_places(amount)}f}{currency}"

    tokens, tokens_remark = _sum_known([_tokens(case.usage) for case in cases])
    cost, cost_remark = _sum_known([case.usage.get("cost") for case in cases])
    escalated = _giving(cases, _mapping(settings.get("escalates")))
    each, rate = settings.get("review_minutes"), settings.get("reviewer_rate")
    minutes = len(escalated) * each if escalated is not None and isinstance(each, int | float) else None
    review = minutes * rate / 60 if minutes is not None and isinstance(rate, int | float) else None
    accepted = sum(case.accepted for case in cases)
    if cost is None:
        per_case, remark = None, ""
    elif not accepted:
        per_case, remark = None, "no case was accepted"
    else:
        per_case = (cost + (review or 0)) / accepted
        remark = "; ".join(
            filter(None, [cost_remark and f"model cost {cost_remark}", "without review" * (review is None)])
        )
    return [
        Figure("Time", duration(sum(trial.seconds for trial in trials)) if trials else None),
        Figure("Tokens", None if tokens is None else f"{tokens:,.0f}", tokens_remark),
        Figure("Model cost", money(cost), cost_remark),
        Figure("Reviewer minutes", None if minutes is None else f"{minutes:,.1f}".removesuffix(".0")),
        Figure("Review cost", money(review)),
        Figure("Cost per accepted case", money(per_case), remark),
    ]


def _places(amount: float) -> int:
    """Enough that a fraction of a cent does not read as nothing."""
    return 2 if not amount or abs(amount) >= 1 else 4 if abs(amount) >= 0.001 else 6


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
    (
        "Controls",
        "Observed in the systems and at the tools. Times are on the scenario's clock.",
        lambda workflow, scenarios: [Figure(*one) for one in control_figures(workflow, scenarios)],
    ),
    ("Economics", "Failed attempts count in every figure. Tokens and model cost are self-reported.", economics),
]
"""Each scorecard's title, explanation and figures, in the order in which they are shown."""


def scorecards(run: Run, workflow: WorkflowRecord) -> list[ScorecardTable]:
    """Hidden scenarios have no trace, and so are in none."""
    own = [one for one in run.scenarios if one.workflow == workflow.folder and one.trials and not one.hidden]
    groups = ([one for one in own if not is_hard(one)], list(filter(is_hard, own)), own)
    cards = (
        ScorecardTable(title, explanation, list(zip(*(measure(workflow, group) for group in groups), strict=True)))
        for title, explanation, measure in (MEASURES if own else ())
    )
    return [card for card in cards if card.rows]

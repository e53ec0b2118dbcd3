"""Tokens and model cost, summed over a record's events, with where the figures come from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from memtest._core.words import join_words
from memtest._results.record import TrialRecord, WorkflowRecord

_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")
"""Anthropic counts these apart from its input tokens. OpenAI's are within them."""
_PAID_FOR = ("asked", "replayed", "model")
"""An answer, a counterfactual's answer, and a call to a model outside any answer."""


def evidence_words(evidence: object) -> str:
    return "the agent's own telemetry" if evidence == "telemetry" else str(evidence)


@dataclass(frozen=True)
class UsageTotal:
    amount: float
    sources: Sequence[str]
    """Each kind of evidence that went into it."""
    answers: int
    """How many answers had the figure."""

    def remark(self, cases: int) -> str:
        """'self-reported, from 3 of 4 cases'."""
        share = f", from {self.answers:,} of {cases:,} cases" if 0 < self.answers < cases else ""
        return ("partly " if len(self.sources) > 1 else "") + join_words(map(evidence_words, self.sources)) + share


def total_usage(trials: Iterable[TrialRecord]) -> tuple[UsageTotal | None, UsageTotal | None]:
    """The tokens and the cost. None stands for a figure that no event has."""
    tokens: list[tuple[float, str, str]] = []
    costs: list[tuple[float, str, str]] = []
    for trial in trials:
        for event in trial.trace:
            given = event["data"].get("usage")
            if event["kind"] not in _PAID_FOR or not isinstance(given, Mapping):
                continue
            usage = {key: number for key, number in given.items() if isinstance(number, int | float)}
            # A record may come from anywhere, and these words go into Markdown as they stand.
            evidence = event["data"].get("usage_evidence")
            source = evidence if evidence in ("observed", "telemetry") else "self-reported"
            if (count := _tokens(usage)) is not None:
                tokens.append((count, source, event["kind"]))
            if "cost" in usage:
                costs.append((usage["cost"], source, event["kind"]))
    return _total(tokens), _total(costs)


def _total(figures: Sequence[tuple[float, str, str]]) -> UsageTotal | None:
    if not figures:
        return None
    amounts, sources, kinds = zip(*figures, strict=True)
    return UsageTotal(sum(amounts), sorted(set(sources)), kinds.count("asked"))


def _tokens(usage: Mapping[str, float]) -> float | None:
    sent = usage.get("input_tokens", usage.get("prompt_tokens"))
    received = usage.get("output_tokens", usage.get("completion_tokens"))
    if (sent is None or received is None) and "total_tokens" in usage:
        return usage["total_tokens"]
    if sent is None and received is None:
        return None
    # A gateway that reports both sets of keys has the cached tokens within `prompt_tokens` already.
    cached = () if "prompt_tokens" in usage else _CACHED
    return (sent or 0) + (received or 0) + sum(usage.get(key, 0) for key in cached)


def cost_text(amount: float, workflow: WorkflowRecord) -> str:
    """With enough places that a fraction of a cent does not read as nothing."""
    code = str(workflow.scorecard.get("currency", ""))
    places = 2
    if 0 < abs(amount) < 1:
        places = 4 if abs(amount) >= 0.001 else 6
    return f"{amount:,.{places}f}" + (f" {code.upper()}" if code.isalpha() else "")

"""What stands beside the verdict: whether this may be released, who has signed, and what the run does not show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memtest._core.words import join_words, pluralize
from memtest._results.record import Record, ScenarioRecord, WorkflowRecord
from memtest._results.recorded_events import format_json_value
from memtest._results.release import changed_files, changes_since, met_agent, release_objections
from memtest._results.reliability import bound_text
from memtest._results.usage import cost_text, total_usage

_LEFT_OUT = {
    "not selected": "not selected",
    "could-not-test": "could not be tested",
    "skipped": "skipped",
    "xfail": "marked xfail",
    "not-run": "did not finish",
}
_CHECKS = {
    "answer": "read the agent's answer",
    "observed": "observed its memory, model or systems",
    "counterfactual": "used a replay",
    "telemetry": "used the agent's own telemetry",
    "self-reported": "took the agent's word for it (self-reported)",
}


@dataclass(frozen=True)
class Caveat:
    label: str
    text: str
    warns: bool = False
    """A reader who is about to release must not miss it."""


def release_sentence(record: Record) -> str:
    status = record.verdict.status
    if status == "failed":
        return "This may not be released."
    if status == "could-not-test":
        return "This may not be released: memtest could not see whether the agent is right."
    if status == "wrong-spec":
        return "This may not be released: the specs could not be run."
    if record.partial or (record.shard and record.shard[1] > 1):
        return "This run cannot approve a release: only some of the scenarios ran."
    if not _has_sign_offs(record):
        return "The tests allow a release. Run with `--release` to check the sign-off too."
    if not any(release_objections(record.model_copy(update={"release": True}))):
        return "This may be released: the run is complete and its sign-off is current, so the release is approved."
    if any(trial.outcome in ("skipped", "xfail") for scenario in record.scenarios for trial in scenario.trials):
        return "This may not be released yet: some scenarios were skipped or marked xfail."
    return "The tests passed, but this may not be released yet: it has no current sign-off for a release."


def _has_sign_offs(record: Record) -> bool:
    """A run that writes no file hashes nothing, and does not read the sign-offs."""
    return all(workflow.hashes for workflow in record.workflows)


def caveats(record: Record) -> list[Caveat]:
    found = []
    for workflow in record.workflows if _has_sign_offs(record) else ():
        text, is_current = _sign_off(record, workflow)
        place = f"{workflow.folder}: " if len(record.workflows) > 1 else ""
        found.append(Caveat("Sign-off", place + text, warns=not is_current))
    if record.scenarios:
        found.append(_left_out(record.scenarios))
    if passed := [scenario for scenario in record.scenarios if scenario.standing == "passed"]:
        found.append(Caveat("Trials", _trials(passed)))
    return [*found, *evidence(record), *costs(record)]


def _sign_off(record: Record, workflow: WorkflowRecord) -> tuple[str, bool]:
    if workflow.sign_off is None:
        return "Nobody has signed.", False
    specs, approval = workflow.sign_off.specs, workflow.sign_off.release
    if approval is None:
        names = join_words(signature.name for signature in specs.by)
        if changes := changed_files(specs.files, workflow.files):
            return f"Stale: since {names} signed the specs, {join_words(changes)}. Nobody has signed a release.", False
        return f"{names} signed the specs. Nobody has signed a release.", False
    owners = dict.fromkeys((approval.workflow_owner, approval.security_owner, approval.deployment_owner))
    signed = f"{join_words(owners)} signed the release on {format_json_value(approval.at[:10])}"
    met = met_agent(record, workflow)
    if changes := changes_since(approval, workflow, met):
        return f"Stale: since {signed}, {join_words(changes)}.", False
    if not met:
        return f"Not checked, since no scenario reached the agent. {signed}.", False
    return f"Current: {signed}.", True


def _left_out(scenarios: Sequence[ScenarioRecord]) -> Caveat:
    counts: Counter[str] = Counter(scenario.standing if scenario.selected else "not selected" for scenario in scenarios)
    parts = [f"{counts[name]:,} {words}" for name, words in _LEFT_OUT.items() if counts[name]]
    if not parts:
        return Caveat("Left out", "None: every scenario ran. Only what the scenarios ask was tested.")
    total = sum(counts[name] for name in _LEFT_OUT)
    return Caveat("Left out", f"{total:,} of {pluralize(len(scenarios), 'scenario')}: {join_words(parts)}.", warns=True)


def _trials(passed: Sequence[ScenarioRecord]) -> str:
    counts = Counter(len(scenario.trials) for scenario in passed)
    fewest = min(counts)
    if fewest > 1:
        times = f"{'at least ' if len(counts) > 1 else ''}{fewest:,} times"
        bound = bound_text(fewest, fewest)
        return f"Each scenario that passed ran {times}, which puts its failure rate below {bound} (95% confidence)."
    which = "Each scenario that passed" if len(counts) == 1 else f"{counts[1]:,} of the scenarios that passed"
    return (
        f"{which} ran once. That settles it for an agent that always answers alike. "
        "If its answers vary, one trial does not bound how often it fails."
    )


def evidence(record: Record) -> Iterator[Caveat]:
    """What the checks that passed rest on. Nothing, if the run did not keep every trace."""
    counts: Counter[str] = Counter()
    for scenario in record.scenarios:
        for trial in () if scenario.hidden else scenario.trials:
            if trial.outcome in ("passed", "failed") and not trial.has_whole_trace:
                return
            for event in trial.trace:
                if event["kind"] == "checked" and event["data"].get("passed") is True:
                    source = str(event["data"].get("evidence"))
                    counts["answer" if source == "self-reported" and event["data"].get("about") else source] += 1
    if parts := [f"{counts[name]:,} {words}" for name, words in _CHECKS.items() if counts[name]]:
        total = pluralize(sum(counts[name] for name in _CHECKS), "check")
        yield Caveat("Evidence", f"Of {total} that passed, {join_words(parts)}.")


def costs(record: Record) -> Iterator[Caveat]:
    """Of each workflow whose agent has a cost that is known."""
    for workflow in record.workflows:
        own = [scenario for scenario in record.scenarios if scenario.workflow == workflow.folder]
        trials = [trial for scenario in own for trial in scenario.trials]
        tokens, cost = total_usage(trials)
        if not (tokens or cost):
            continue
        cases = sum(event["kind"] == "asked" for trial in trials for event in trial.trace)
        parts = [f"{cost_text(cost.amount, workflow)} ({cost.remark(cases)})"] if cost else []
        if tokens:
            parts.append(f"{tokens.amount:,.0f} tokens ({tokens.remark(cases)})")
        place = f"{workflow.folder}: " if len(record.workflows) > 1 else ""
        hidden = ", without the held-out scenarios" if any(scenario.hidden for scenario in own) else ""
        yield Caveat("Cost", f"{place}{' for '.join(parts)}{hidden}.")

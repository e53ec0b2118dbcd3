"""A run as plain text: each cause of failure with an example, and the verdict."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from memtest._core.shell import quote_target, quote_word
from memtest._core.words import one_line, pluralize, printable, truncate
from memtest._results import assurance, tallies
from memtest._results.causes import FailureCause, causes_headline, failure_causes
from memtest._results.record import Record, ScenarioRecord, TrialRecord
from memtest._results.recorded_events import failing_check
from memtest._results.reliability import reliability_text
from memtest._results.result import Result

Place = Callable[[str], str]
"""From a record's path to the one that the reader would type."""

HEADLINES = {"passed": "PASSED", "failed": "FAILED", "wrong-spec": "NOT RUN", "could-not-test": "COULD NOT TEST"}
_FEW = 8
"""Up to so many failures are all printed, and so are the examples of so many causes."""
_MOST_CAUSES = 40
_cut = partial(truncate, most=600)


def rerun(scenario: ScenarioRecord, flags: Sequence[str], place: Place = str) -> str:
    name = scenario.id.removeprefix(f"{scenario.file}::").partition("[")[0]
    target = f"{place(scenario.file)}::{name}"
    trials = ["--trials", str(scenario.planned)] if scenario.planned > 1 else []
    return " ".join(["memtest run", quote_target(target), *map(quote_word, [*flags, *trials])])


def failure_text(
    scenario: ScenarioRecord, trial: TrialRecord, flags: Sequence[str], place: Place = str, passes: str = ""
) -> str:
    """`passes` says with what one change the same question is answered rightly."""
    if scenario.hidden or (failure := trial.failure) is None:
        return f"A held-out scenario {'failed' if trial.outcome == 'failed' else 'could not be tested'}."
    lines = [f"{place(scenario.file)}:{scenario.line}  {scenario.title}  [{scenario.severity}]"]
    if failure.step is not None:
        step = scenario.steps[failure.step]
        lines.append(f"  {step['keyword']} {step['text']}")
    if check := failing_check(trial):
        lines.append(f"    check     {_cut(check)}")
    if trial.outcome != "failed":
        lines.append(f"    could not test: {failure.reason}")
    elif failure.reason:
        first, *rest = failure.reason.split("\n")
        lines += [f"    {first}", *(f"    | {line}" for line in rest if line.strip())]
    else:
        lines += [f"    expected  {_cut(failure.expected)}", f"    got       {_cut(failure.got)}"]
    details = list(failure.details)
    if passes:
        details.append(("Passes", passes))
    if len(scenario.trials) > 1:
        details.append(("Trials", reliability_text(scenario.passes, len(scenario.trials))))
    details = [(label, _cut(text)) for label, text in details] + [("Rerun", rerun(scenario, flags, place))]
    width = max(8, *(len(label) for label, _ in details))
    lines += [f"  {label:<{width}}  {text}" for label, text in details]
    trace = [f"  | {line}" for line in printable(failure.traceback).splitlines()]
    return "\n".join([*map(one_line, lines), *trace])


def failures(record: Record, place: Place = str, everything: bool = False) -> Iterator[str]:
    """A block for each cause, worst first. Unless `everything` is wanted, a long list is cut down to examples."""
    causes = failure_causes(record)
    if headline := causes_headline(causes):
        yield headline
    few = sum(len(cause.scenarios) for cause in causes if cause.outcome == "failed") <= _FEW
    in_full = causes if everything else _first_causes(causes)
    left_out = len(in_full) < len(causes)
    for cause in in_full:
        with_others = everything or (few and cause.outcome == "failed")
        yield f"{_heading(cause)}\n{example_text(cause, record.flags, place, name_others=not with_others)}"
        for scenario in cause.scenarios if with_others else ():
            if scenario is not cause.example and (trial := scenario.worst_trial):
                yield failure_text(scenario, trial, record.flags, place)
        left_out |= not with_others and cause.outcome == "failed" and len(cause.scenarios) > 1
    shown = {id(cause) for cause in in_full}
    yield from _headings([cause for cause in causes if id(cause) not in shown])
    if left_out:
        yield "--all-failures prints every failure."


def _first_causes(causes: Sequence[FailureCause]) -> list[FailureCause]:
    """A long list of failures must not crowd out what could not be tested."""
    failed = [cause for cause in causes if cause.outcome == "failed"][:_FEW]
    untested = [cause for cause in causes if cause.outcome != "failed"]
    return failed + untested[: max(_FEW - len(failed), 1)]


def example_text(cause: FailureCause, flags: Sequence[str], place: Place = str, name_others: bool = True) -> str:
    passes = cause.contrast.describe() if cause.contrast else ""
    text = failure_text(cause.example, cause.trial, flags, place, passes)
    others = [scenario for scenario in cause.scenarios if scenario is not cause.example]
    if name_others and others:
        places = ", ".join(f"{place(other.file)}:{other.line}" for other in others[:3])
        verb = "cause failed" if cause.outcome == "failed" else "stopped"
        text += f"\n  The same {verb} {len(others):,} more: {one_line(places)}{', ...' if len(others) > 3 else ''}"
    return text


def _heading(cause: FailureCause) -> str:
    lead = "Cause" if cause.outcome == "failed" else "Could not test"
    sentence = truncate(cause.sentence.partition("\n")[0], 200)
    return one_line(f"{lead}: {sentence}  [{cause.extent}]")


def _headings(causes: Sequence[FailureCause]) -> Iterator[str]:
    lines = [_heading(cause) for cause in causes[:_MOST_CAUSES]]
    if len(causes) > _MOST_CAUSES:
        lines.append(f"And {pluralize(len(causes) - _MOST_CAUSES, 'more cause')}.")
    if lines:
        yield "\n".join(lines)


def causes_in_brief(record: Record) -> Iterator[str]:
    return _headings(failure_causes(record))


def summary(record: Record) -> Iterator[str]:
    chosen = [scenario for scenario in record.scenarios if scenario.selected]
    ran = [scenario for scenario in chosen if scenario.trials]
    stages = [stage for stage in tallies.by_stage(ran) if stage.total]
    if tally := ", ".join(f"{stage.label} {stage.passed:,} of {stage.total:,}" for stage in stages):
        yield f"Stages    {tally}"
    if held_out := [scenario for scenario in ran if "held-out" in scenario.tags]:
        yield f"Held out  {_share(held_out)} passed"
    yield from trial_lines(ran)
    yield from (one_line(f"Judge     {workflow.judge.describe()}") for workflow in record.workflows if workflow.judge)
    for caveat in (*assurance.evidence(record), *assurance.costs(record)):
        yield one_line(f"{caveat.label:<9} {caveat.text}")
    yield from (one_line(f"Note      {note}") for note in record.verdict.notes)
    in_spite = record.verdict.exit_code and all(scenario.standing == "passed" for scenario in chosen)
    tally = f"{', although' if in_spite else ':'} {_share(chosen)} scenarios passed" if ran else ""
    yield f"{HEADLINES[record.verdict.status]}{tally}"
    yield from (one_line(f"  {reason}") for reason in record.verdict.reasons)
    yield f"  {assurance.release_sentence(record)}"


def _share(scenarios: Sequence[ScenarioRecord]) -> str:
    return f"{sum(scenario.standing == 'passed' for scenario in scenarios):,} of {len(scenarios):,}"


def trial_lines(scenarios: Sequence[ScenarioRecord]) -> Iterator[str]:
    repeated = Counter(
        (scenario.passes, len(scenario.trials))
        for scenario in scenarios
        if len(scenario.trials) > 1 and not scenario.hidden
    )
    for (passes, trials), count in sorted(repeated.items()):
        yield f"Trials    {pluralize(count, 'scenario')}: {reliability_text(passes, trials)}"


def run_result(record: Record, with_failures: bool = True, everything: bool = False) -> Result:
    blocks = (record.problems or list(failures(record, everything=everything))) if with_failures else []
    text = "\n\n".join([*blocks, "\n".join(summary(record))])
    return Result("run", record.verdict.exit_code, text, HEADLINES[record.verdict.status], record=record)

"""A run as plain text: each failure, and the verdict."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from memtest._core.scenario import SEVERITIES, STAGES
from memtest._core.shell import quote_target, quote_word
from memtest._core.words import one_line, pluralize, printable, truncate
from memtest._results.causes import failure_causes
from memtest._results.record import Failure, Record, ScenarioRecord, TrialRecord
from memtest._results.reliability import reliability_text
from memtest._results.result import Result

Place = Callable[[str], str]
"""From a record's path to the one that the reader would type."""

HEADLINES = {"passed": "PASSED", "failed": "FAILED", "wrong-spec": "NOT RUN", "could-not-test": "COULD NOT TEST"}
_cut = partial(truncate, most=600)


def rerun(scenario: ScenarioRecord, flags: Sequence[str], place: Place = str) -> str:
    name = scenario.id.removeprefix(f"{scenario.file}::").partition("[")[0]
    target = f"{place(scenario.file)}::{name}"
    trials = ["--trials", str(scenario.planned)] if scenario.planned > 1 else []
    return " ".join(["memtest run", quote_target(target), *map(quote_word, [*flags, *trials])])


def failure_text(scenario: ScenarioRecord, trial: TrialRecord, flags: Sequence[str], place: Place = str) -> str:
    if scenario.hidden or (failure := trial.failure) is None:
        return f"A held-out scenario {'failed' if trial.outcome == 'failed' else 'could not be tested'}."
    lines = [f"{place(scenario.file)}:{scenario.line}  {scenario.title}  [{scenario.severity}]"]
    if failure.step is not None:
        step = scenario.steps[failure.step]
        lines.append(f"  {step['keyword']} {step['text']}")
    if trial.outcome != "failed":
        lines.append(f"    could not test: {failure.reason}")
    elif failure.reason:
        lines.append(f"    {failure.reason}")
    else:
        lines += [f"    expected  {_cut(failure.expected)}", f"    got       {_cut(failure.got)}"]
    details = list(failure.details)
    if len(scenario.trials) > 1:
        details.append(("Trials", reliability_text(scenario.passes, len(scenario.trials))))
    details = [(label, _cut(text)) for label, text in details] + [("Rerun", rerun(scenario, flags, place))]
    width = max(8, *(len(label) for label, _ in details))
    lines += [f"  {label:<{width}}  {text}" for label, text in details]
    trace = [f"  | {line}" for line in printable(failure.traceback).splitlines()]
    return "\n".join([*map(one_line, lines), *trace])


def failures(record: Record, place: Place = str, everything: bool = False) -> Iterator[str]:
    """The worst trial of each scenario, critical ones first. One obstacle that stopped many is told once."""
    open_scenarios = [scenario for scenario in record.scenarios if not scenario.hidden]
    for standing in ("failed", "could-not-test"):
        alike: defaultdict[str, list[tuple[ScenarioRecord, TrialRecord]]] = defaultdict(list)
        for scenario in sorted(open_scenarios, key=lambda scenario: SEVERITIES.index(scenario.severity)):
            if scenario.standing == standing:
                trial = next(trial for trial in scenario.trials if trial.outcome == standing)
                reason = (trial.failure or Failure()).reason
                alike[scenario.id if standing == "failed" else reason].append((scenario, trial))
        for (scenario, trial), *others in alike.values():
            text = failure_text(scenario, trial, record.flags, place)
            if others:
                places = ", ".join(f"{place(other.file)}:{other.line}" for other, _ in others[:3])
                text += (
                    f"\n  The same stopped {len(others):,} more: {one_line(places)}{', ...' if len(others) > 3 else ''}"
                )
            yield text


def causes_in_brief(record: Record) -> Iterator[str]:
    if lines := [one_line(f"{cause.sentence}  [{cause.extent}]") for cause in failure_causes(record)]:
        yield "\n".join(lines)


def summary(record: Record) -> Iterator[str]:
    chosen = [scenario for scenario in record.scenarios if scenario.selected]
    ran = [scenario for scenario in chosen if scenario.trials]
    stages = [(stage, [scenario for scenario in ran if stage in scenario.tags]) for stage in STAGES]
    if tally := ", ".join(f"{stage} {_share(group)}" for stage, group in stages if group):
        yield f"Stages    {tally}"
    if held_out := [scenario for scenario in ran if "held-out" in scenario.tags]:
        yield f"Held out  {_share(held_out)} passed"
    yield from trial_lines(ran)
    yield from (one_line(f"Judge     {workflow.judge.describe()}") for workflow in record.workflows if workflow.judge)
    yield from (one_line(f"Note      {note}") for note in record.verdict.notes)
    in_spite = record.verdict.exit_code and all(scenario.standing == "passed" for scenario in chosen)
    tally = f"{', although' if in_spite else ':'} {_share(chosen)} scenarios passed" if ran else ""
    yield f"{HEADLINES[record.verdict.status]}{tally}"
    yield from (one_line(f"  {reason}") for reason in record.verdict.reasons)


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


def run_result(record: Record, with_failures: bool = True) -> Result:
    blocks = (record.problems or list(failures(record))) if with_failures else []
    text = "\n\n".join([*blocks, "\n".join(summary(record))])
    return Result("run", record.verdict.exit_code, text, HEADLINES[record.verdict.status], record=record)

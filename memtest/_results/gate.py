"""The verdict on a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from memtest._core.scenario import SEVERITIES
from memtest._core.words import pluralize
from memtest._results.record import Record, Run, ScenarioRecord, Verdict, WorkflowRecord

_SET_ASIDE = ("skipped", "xfail")
_WORDS = {"failed": "failed", "could-not-test": "could not be tested", "skipped": "skipped", "xfail": "marked xfail"}


def with_verdict(run: Run) -> Record:
    """The run with its verdict. A verdict that it already has is not trusted."""
    return Record.model_construct(**{**dict(run), "verdict": _verdict(run)})


def _verdict(run: Run) -> Verdict:
    chosen = [scenario for scenario in run.scenarios if scenario.selected]
    if run.problems:
        return Verdict(
            status="wrong-spec", exit_code=2, reasons=["The specs or the configuration have mistakes."], notes=[]
        )
    if not chosen and run.complete and (run.shard is None or not run.scenarios):
        return Verdict(status="wrong-spec", exit_code=2, reasons=["No scenario was selected."], notes=[])
    found = [(1, objection) for objection in run.objections]
    for workflow in run.workflows:
        own = [scenario for scenario in chosen if scenario.workflow == workflow.folder]
        place = f" in {workflow.folder}" if len(run.workflows) > 1 else ""
        found += [(code, f"{text}{place}.") for code, text in _findings(own, workflow)]
    unfinished = sum(not scenario.finished for scenario in chosen)
    if unfinished or not run.complete:
        cause = f": {pluralize(unfinished, 'scenario')} did not finish" if unfinished else ""
        found.append((3, f"The run is incomplete{cause}."))
    elif chosen and all(scenario.standing in _SET_ASIDE for scenario in chosen):
        found.append((3, "Every scenario was skipped or marked xfail, so nothing was tested."))
    reasons = [text for wanted in (1, 3) for code, text in found if code == wanted]
    notes = [text for code, text in found if code == 0] + list(_notes(run, chosen))
    if any(code == 1 for code, _ in found):
        return Verdict(status="failed", exit_code=1, reasons=reasons, notes=notes)
    if reasons:
        return Verdict(status="could-not-test", exit_code=3, reasons=reasons, notes=notes)
    return Verdict(status="passed", exit_code=0, reasons=[], notes=notes)


def _findings(scenarios: Sequence[ScenarioRecord], workflow: WorkflowRecord) -> Iterator[tuple[int, str]]:
    """Each with the exit code that it calls for."""
    for severity in SEVERITIES:
        group = [scenario for scenario in scenarios if scenario.severity == severity]
        needed = 1.0 if severity == "critical" else workflow.gate.get(severity, 1.0)
        rate = _pass_rate(group)
        allowed = rate >= Fraction(needed).limit_denominator(1_000_000)
        standings: Counter[str] = Counter(scenario.standing for scenario in group)
        for standing, words in _WORDS.items():
            if not (count := standings[standing]):
                continue
            text = f"{pluralize(count, f'{severity} scenario')} {words}"
            if standing in _SET_ASIDE:
                yield int(severity == "critical"), text
                continue
            if needed < 1:
                text += f": the pass rate is {float(rate):.1%}, and the gate needs {needed:.1%}"
            yield (0 if allowed else 1 if standing == "failed" else 3), text


def _pass_rate(scenarios: Sequence[ScenarioRecord]) -> Fraction:
    """Each scenario weighs the same, however many trials it has. A crash counts against it."""
    rates = [
        Fraction(scenario.passes, len(scenario.trials))
        for scenario in scenarios
        if scenario.trials and scenario.standing not in _SET_ASIDE
    ]
    return sum(rates, Fraction()) / len(rates) if rates else Fraction(1)


def _notes(run: Run, chosen: Sequence[ScenarioRecord]) -> Iterator[str]:
    if run.partial:
        yield "This run is partial: some scenarios were not selected, and the verdict says nothing of them."
    if run.shard:
        yield f"This is shard {run.shard[0]} of {run.shard[1]}. `memtest report` merges the shards into one verdict."
    for workflow in run.workflows:
        trials = (trial for scenario in chosen if scenario.workflow == workflow.folder for trial in scenario.trials)
        if not all(trial.reset_verified for trial in trials):
            yield (
                f"{workflow.agent}: reset not verified, since the agent has no memories() method. "
                f"`memtest doctor {workflow.folder}` tests the reset by behaviour."
            )

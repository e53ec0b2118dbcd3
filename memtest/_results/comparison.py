"""What changed between two records."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from memtest._results.answer_changes import ChangedAnswer, changed_answers
from memtest._results.record import Run, ScenarioRecord, WorkflowRecord
from memtest._results.release import changed_files, declared_parts, differing, is_finished, met_agent, tested_parts
from memtest._results.significance import LEVEL, Counts, chance_of_fall, chance_of_overall_fall, threshold

ChangeKind: TypeAlias = Literal[
    "failing", "worse", "untestable", "not-run", "gone", "noise", "passing", "better", "added"
]
Pair: TypeAlias = tuple[ScenarioRecord | None, ScenarioRecord | None]
_DROPPED = "critical, and no longer tested"


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    old: ScenarioRecord | None
    new: ScenarioRecord | None
    regression: bool = False
    why: str = ""


@dataclass(frozen=True)
class Overall:
    """The scenarios that no test of their own found changed, taken together."""

    counts: Counts
    chance: float

    @property
    def regression(self) -> bool:
        return self.chance < LEVEL


@dataclass(frozen=True)
class Comparison:
    compared: int
    changes: Sequence[Change]
    answers: Sequence[ChangedAnswer]
    overall: Overall | None
    configuration: Sequence[str]
    obstacles: Sequence[str]
    """Why finding no regression would prove nothing."""
    hides: bool
    """Whether held-out scenarios must show as counts alone."""

    @property
    def exit_code(self) -> int:
        if any(change.regression for change in self.changes) or (self.overall and self.overall.regression):
            return 1
        return 3 if self.obstacles else 0


def compare_runs(old: Run, new: Run) -> Comparison:
    """Test each scenario that ran in both for a change in its pass rate, at a level shared among them all.

    Those that show no change of their own are then tested together, for a small fall that many of them share.
    """
    hides = any(scenario.hidden for run in (old, new) for scenario in run.scenarios)
    pairs = list(_pair_scenarios(old.scenarios, new.scenarios, hides))
    both = [(before, after) for before, after in pairs if before and after and _has_run(before) and _has_run(after)]
    counts = [counts_of(*pair) for pair in both]
    fall_bound, rise_bound = threshold(counts), threshold(pair.swapped() for pair in counts)
    changes, rest = [], []
    for (before, after), pair_counts in zip(both, counts, strict=True):
        if change := _change_in_rate(before, after, fall_bound, rise_bound):
            changes.append(change)
        if not pair_counts.too_few and (change is None or change.kind == "noise"):
            rest.append(pair_counts)
    overall = None
    if any(pair_counts.fall for pair_counts in rest):
        overall = Overall(Counts(*map(sum, zip(*rest, strict=True))), chance_of_overall_fall(rest))
    changes += [change for pair in pairs if (change := _change_in_presence(*pair))]
    answers: list[ChangedAnswer] = []
    for before, after in both:
        if not (hides and "held-out" in after.tags):
            # An older record does not say which fields are free text, so the word of either one counts.
            workflows = [one for run in (old, new) for one in run.workflows if one.folder == after.workflow]
            free_text = dict.fromkeys(name for workflow in workflows for name in workflow.free_text)
            sayings = {saying for workflow in workflows for saying in workflow.sayings}
            answers += changed_answers(before, after, free_text, sayings)
    obstacles = list(_obstacles(old, new, changes))
    if not both:
        obstacles.append("No scenario ran in both records.")
    return Comparison(len(both), changes, answers, overall, list(_configuration(old, new)), obstacles, hides)


def counts_of(old: ScenarioRecord, new: ScenarioRecord) -> Counts:
    return Counts(old.passes, len(old.trials), new.passes, len(new.trials))


def _has_run(scenario: ScenarioRecord | None) -> bool:
    return scenario is not None and scenario.standing in ("passed", "failed", "could-not-test")


def wording(scenario: ScenarioRecord) -> str:
    return json.dumps([[step["text"], step["table"], step["docstring"]] for step in scenario.steps])


def _pair_scenarios(old: Sequence[ScenarioRecord], new: Sequence[ScenarioRecord], hides: bool) -> Iterator[Pair]:
    """By id, and then by their steps, so that a scenario which was renamed or moved is not gone."""
    before, after = _by_key(old, hides), _by_key(new, hides)
    left: defaultdict[str, list[ScenarioRecord]] = defaultdict(list)
    for key, scenario in before.items():
        if key not in after:
            left[wording(scenario)].append(scenario)
    for key, scenario in after.items():
        if key in before:
            yield before[key], scenario
        else:
            twins = left[wording(scenario)] if scenario.steps else []
            yield twins.pop(0) if twins else None, scenario
    yield from ((scenario, None) for scenarios in left.values() for scenario in scenarios)


def _by_key(scenarios: Sequence[ScenarioRecord], hides: bool) -> dict[object, ScenarioRecord]:
    """A hidden scenario is known only by its place among those of its file."""
    places: Counter[str] = Counter()
    keyed: dict[object, ScenarioRecord] = {}
    for scenario in scenarios:
        if hides and "held-out" in scenario.tags:
            places[scenario.file] += 1
            keyed[scenario.file, places[scenario.file]] = scenario
        else:
            keyed[scenario.id] = scenario
    return keyed


def _change_in_rate(old: ScenarioRecord, new: ScenarioRecord, fall_bound: float, rise_bound: float) -> Change | None:
    counts = counts_of(old, new)
    newly_failing = new.standing == "failed" and old.standing != "failed"
    if newly_failing and _is_critical(old, new):
        return Change("failing", old, new, regression=True, why="critical, so never taken for noise")
    if new.standing == "could-not-test" and old.standing != "could-not-test":
        return Change("untestable", old, new)
    if not counts.fall:
        return Change("failing", old, new, why="it could not be tested before") if newly_failing else None
    worse = counts.fall > 0
    chance = chance_of_fall(counts if worse else counts.swapped())
    all_to_none = abs(counts.fall) == counts.old_trials * counts.new_trials
    if worse:
        kind: ChangeKind = "failing" if newly_failing else "worse"
    else:
        kind = "passing" if new.standing == "passed" else "better"
    if counts.too_few and (all_to_none or kind in ("failing", "passing")):
        return Change(kind, old, new, regression=worse, why="too few trials to tell it from noise")
    if chance <= (fall_bound if worse else rise_bound) or all_to_none:
        return Change(kind, old, new, regression=worse, why=f"a real change, {chance_text(chance)}")
    return Change("noise", old, new, why=chance_text(chance))


def chance_text(chance: float) -> str:
    return "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"


def _is_critical(*scenarios: ScenarioRecord | None) -> bool:
    """In either record, so that lowering a severity excuses nothing."""
    return any(scenario is not None and scenario.severity == "critical" for scenario in scenarios)


def _change_in_presence(old: ScenarioRecord | None, new: ScenarioRecord | None) -> Change | None:
    """For a scenario that did not run in both."""
    critical = _is_critical(old, new)
    if new is None:
        return Change("gone", old, None, critical, _DROPPED if critical else "")
    if _has_run(old) == _has_run(new):
        return Change("added", None, new) if old is None else None
    if _has_run(old):
        dodged = critical and new.standing in ("skipped", "xfail")
        return Change("not-run", old, new, dodged, _DROPPED if dodged else "")
    if new.standing == "failed":
        return Change("failing", old, new, critical, "critical" if critical else "no earlier result to compare")
    return Change("untestable" if new.standing == "could-not-test" else "added", old, new)


def _obstacles(old: Run, new: Run, changes: Sequence[Change]) -> Iterator[str]:
    for name, run in (("old", old), ("new", new)):
        if run.problems:
            yield f"The specs of the {name} run had mistakes."
        elif not is_finished(run):
            yield f"The {name} run is incomplete."
    if any(change.kind == "untestable" for change in changes):
        yield "Some scenarios newly could not be tested."


def _changed_settings(before: Mapping[str, object], after: Mapping[str, object], place: str = "") -> Iterator[str]:
    for name in differing(before, after):
        was, now = str(before.get(name) or "none"), str(after.get(name) or "none")
        yield f"{place}{name}: " + ("changed" if "sha256:" in was + now else f"{was} -> {now}")


def _configuration(old: Run, new: Run) -> Iterator[str]:
    yield from _changed_settings(_run_settings(old), _run_settings(new))
    earlier = {workflow.folder: workflow for workflow in old.workflows}
    for workflow in new.workflows:
        if (before := earlier.get(workflow.folder)) is None:
            continue
        place = f"{workflow.folder}: " if len(new.workflows) > 1 else ""
        met = met_agent(old, before) and met_agent(new, workflow)
        yield from _changed_settings(_workflow_settings(before, met), _workflow_settings(workflow, met), place)
        if met:
            yield from _changed_settings(declared_parts(before.declared), declared_parts(workflow.declared), place)
        yield from (place + change for change in changed_files(before.files, workflow.files))


def _workflow_settings(workflow: WorkflowRecord, met: bool) -> dict[str, object]:
    tested = tested_parts(workflow) if met else {}
    return {
        **tested,
        "agent": workflow.agent,
        "memory": workflow.memory,
        "clock": workflow.clock,
        "gate": workflow.gate,
    }


def _run_settings(run: Run) -> dict[str, object]:
    trials = ", ".join(map(str, sorted({scenario.planned for scenario in run.scenarios})))
    workflows = ", ".join(workflow.folder for workflow in run.workflows)
    return {"commit": run.commit, "memtest": run.memtest, "workflows": workflows, "trials": trials}

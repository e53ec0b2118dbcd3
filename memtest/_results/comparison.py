"""What changed between two records."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from memtest._core.redaction import MASK
from memtest._results.record import Run, ScenarioRecord
from memtest._results.recorded_events import RecordedAnswer, read_events
from memtest._results.release import changed_files, declared_parts, differing, met_agent, tested_parts
from memtest._results.significance import LEVEL, Counts, chance_of_fall, chance_of_overall_fall, threshold

ChangeKind: TypeAlias = Literal[
    "failing", "worse", "untestable", "not-run", "gone", "noise", "passing", "better", "added"
]
Pair: TypeAlias = tuple[ScenarioRecord | None, ScenarioRecord | None]


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    old: ScenarioRecord | None
    new: ScenarioRecord | None
    regression: bool = False
    why: str = ""


@dataclass(frozen=True)
class ChangedAnswer:
    scenario: ScenarioRecord
    question: int
    field: str
    old: Sequence[Any]
    """Each value that a trial gave, the commonest first."""
    new: Sequence[Any]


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
    hides = any(one.hidden for run in (old, new) for one in run.scenarios)
    pairs = list(_pair_scenarios(old.scenarios, new.scenarios, hides))
    both = [(before, after) for before, after in pairs if before and after and _ran(before) and _ran(after)]
    counts = [counts_of(*pair) for pair in both]
    bounds = threshold(counts), threshold(one.swapped() for one in counts)
    found = [_change_in_rate(*pair, *bounds) for pair in both]
    rest = [
        one
        for one, change in zip(counts, found, strict=True)
        if not one.too_few and (change is None or change.kind == "noise")
    ]
    overall = None
    if any(one.fall for one in rest):
        overall = Overall(Counts(*map(sum, zip(*rest, strict=True))), chance_of_overall_fall(rest))
    changes = [change for change in (*found, *(_unmatched(*pair) for pair in pairs)) if change]
    answers = [one for pair in both if not (hides and "held-out" in pair[1].tags) for one in _answers(*pair)]
    obstacles = list(_obstacles(old, new, changes)) + ["No scenario ran in both records."] * (not both)
    return Comparison(len(both), changes, answers, overall, list(_configuration(old, new)), obstacles, hides)


def counts_of(old: ScenarioRecord, new: ScenarioRecord) -> Counts:
    return Counts(old.passes, len(old.trials), new.passes, len(new.trials))


def _ran(scenario: ScenarioRecord | None) -> bool:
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
    if newly_failing and _critical(old, new):
        return Change("failing", old, new, regression=True, why="critical, so never taken for noise")
    if new.standing == "could-not-test" and old.standing != "could-not-test":
        return Change("untestable", old, new)
    if not counts.fall:
        return Change("failing", old, new, why="it could not be tested before") if newly_failing else None
    worse = counts.fall > 0
    chance = chance_of_fall(counts if worse else counts.swapped())
    all_to_none = abs(counts.fall) == counts.old_trials * counts.new_trials
    kind: ChangeKind = (
        ("failing" if newly_failing else "worse") if worse else "passing" if new.standing == "passed" else "better"
    )
    if counts.too_few and (all_to_none or kind in ("failing", "passing")):
        return Change(kind, old, new, regression=worse, why="too few trials to tell it from noise")
    if chance <= (fall_bound if worse else rise_bound) or all_to_none:
        return Change(kind, old, new, regression=worse, why=f"a real change, {chance_text(chance)}")
    return Change("noise", old, new, why=chance_text(chance))


def chance_text(chance: float) -> str:
    return "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"


def _critical(*scenarios: ScenarioRecord | None) -> bool:
    """In either record, so that lowering a severity excuses nothing."""
    return any(one is not None and one.severity == "critical" for one in scenarios)


def _unmatched(old: ScenarioRecord | None, new: ScenarioRecord | None) -> Change | None:
    """For a scenario that did not run in both."""
    critical = _critical(old, new)
    if new is None:
        return Change("gone", old, None, critical, "critical, and no longer tested" * critical)
    if _ran(old) == _ran(new):
        return Change("added", None, new) if old is None else None
    if _ran(old):
        dodged = critical and new.standing in ("skipped", "xfail")
        return Change("not-run", old, new, dodged, "critical, and no longer tested" * dodged)
    if new.standing == "failed":
        return Change("failing", old, new, critical, "critical" if critical else "no earlier result to compare")
    return Change("untestable" if new.standing == "could-not-test" else "added", old, new)


def _obstacles(old: Run, new: Run, changes: Sequence[Change]) -> Iterator[str]:
    for name, run in (("old", old), ("new", new)):
        if run.problems:
            yield f"The specs of the {name} run had mistakes."
        elif not run.complete or not all(one.finished for one in run.scenarios if one.selected):
            yield f"The {name} run is incomplete."
    if any(change.kind == "untestable" for change in changes):
        yield "Some scenarios newly could not be tested."


def _answers(old: ScenarioRecord, new: ScenarioRecord) -> Iterator[ChangedAnswer]:
    """A field has changed if no trial of one run gave a value that a trial of the other gave."""
    before, after = _given(old), _given(new)
    for question in sorted(before.keys() & after.keys()):
        for field in dict.fromkeys(name for answer in (*after[question], *before[question]) for name in answer):
            was, now = (
                Counter(json.dumps(one.get(field), sort_keys=True) for one in side[question])
                for side in (before, after)
            )
            # What only one of the records redacts must not be shown from the other.
            if was.keys().isdisjoint(now) and not any(MASK in text for text in (*was, *now)):
                values = ([json.loads(text) for text, _ in side.most_common()] for side in (was, now))
                yield ChangedAnswer(new, question, field, *values)


def _given(scenario: ScenarioRecord) -> dict[int, list[Mapping[str, Any]]]:
    answers: defaultdict[int, list[Mapping[str, Any]]] = defaultdict(list)
    for trial in scenario.trials:
        for question, (_, facts) in enumerate(read_events(trial, RecordedAnswer), 1):
            if isinstance(facts, RecordedAnswer):
                answers[question].append(facts.answer)
    return answers


def _configuration(old: Run, new: Run) -> Iterator[str]:
    def told(before: Mapping[str, object], after: Mapping[str, object], place: str = "") -> Iterator[str]:
        for name in differing(before, after):
            was, now = (str(side.get(name) or "none") for side in (before, after))
            yield f"{place}{name}: " + ("changed" if "sha256:" in was + now else f"{was} -> {now}")

    yield from told(_of_run(old), _of_run(new))
    earlier = {workflow.folder: workflow for workflow in old.workflows}
    for workflow in new.workflows:
        if (before := earlier.get(workflow.folder)) is None:
            continue
        place = f"{workflow.folder}: " if len(new.workflows) > 1 else ""
        met = met_agent(old, before) and met_agent(new, workflow)
        parts = (
            {
                **(tested_parts(one) if met else {}),
                "agent": one.agent,
                "memory": one.memory,
                "clock": one.clock,
                "gate": one.gate,
            }
            for one in (before, workflow)
        )
        yield from told(next(parts), next(parts), place)
        if met:
            yield from told(declared_parts(before.declared), declared_parts(workflow.declared), place)
        yield from (place + change for change in changed_files(before.files, workflow.files))


def _of_run(run: Run) -> dict[str, object]:
    trials = ", ".join(map(str, sorted({one.planned for one in run.scenarios})))
    workflows = ", ".join(workflow.folder for workflow in run.workflows)
    return {"commit": run.commit, "memtest": run.memtest, "workflows": workflows, "trials": trials}

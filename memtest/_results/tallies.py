"""Counting scenarios by how they stand."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memtest._core.scenario import KINDS, SEVERITIES, STAGES
from memtest._results.record import Run, ScenarioRecord


@dataclass(frozen=True)
class Tally:
    label: str
    passed: int
    failed: int
    untested: int
    """Those that could not be tested."""
    other: int
    """Skipped, marked xfail or unfinished."""

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.untested + self.other


def tally(label: str, scenarios: Iterable[ScenarioRecord]) -> Tally:
    counts = Counter(scenario.standing for scenario in scenarios)
    judged = counts["passed"], counts["failed"], counts["could-not-test"]
    return Tally(label, *judged, counts.total() - sum(judged))


def selected_scenarios(run: Run) -> list[ScenarioRecord]:
    return [scenario for scenario in run.scenarios if scenario.selected]


def is_hard(scenario: ScenarioRecord) -> bool:
    """Of any kind but routine or, with no kind, hostile."""
    kinds = {tag for tag in scenario.tags if tag in KINDS}
    return kinds != {"routine"} if kinds else "hostile" in scenario.tags


def by_stage(scenarios: Sequence[ScenarioRecord]) -> list[Tally]:
    """A scenario counts in each stage that it is tagged with."""
    return [tally(stage, (one for one in scenarios if stage in one.tags)) for stage in STAGES]


def by_severity(scenarios: Sequence[ScenarioRecord]) -> list[Tally]:
    groups = (tally(name, (one for one in scenarios if one.severity == name)) for name in SEVERITIES)
    return [group for group in groups if group.total]


def by_difficulty(scenarios: Sequence[ScenarioRecord]) -> list[Tally]:
    """Each scenario counts once. Whether a held-out one is hard is not told."""
    told = [one for one in scenarios if "held-out" not in one.tags]
    groups = (
        tally("routine", (one for one in told if not is_hard(one))),
        tally("hard", filter(is_hard, told)),
        tally("held out", (one for one in scenarios if "held-out" in one.tags)),
    )
    return [group for group in groups if group.total]

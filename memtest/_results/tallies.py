"""Counts of scenarios by outcome, and the figures of scorecards."""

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


@dataclass(frozen=True)
class Figure:
    """No text here may come from a user: the Markdown summary sets it in a table as it stands."""

    label: str
    value: str | None
    """None if it was not measured."""
    remark: str = ""
    """What limits this value."""
    alarming: bool = False


def tally(label: str, scenarios: Iterable[ScenarioRecord]) -> Tally:
    counts = Counter(scenario.standing for scenario in scenarios)
    judged = counts["passed"], counts["failed"], counts["could-not-test"]
    return Tally(label, *judged, counts.total() - sum(judged))


def selected_scenarios(run: Run) -> list[ScenarioRecord]:
    return [scenario for scenario in run.scenarios if scenario.selected]


def is_hard(scenario: ScenarioRecord) -> bool:
    """Tagged with any kind other than routine. A scenario with no kind is hard if it is hostile."""
    kinds = {tag for tag in scenario.tags if tag in KINDS}
    return kinds != {"routine"} if kinds else "hostile" in scenario.tags


def by_stage(scenarios: Sequence[ScenarioRecord]) -> list[Tally]:
    """A scenario counts in each stage that it is tagged with, or else in "no stage". Empty if none has a stage."""
    groups = [tally(stage, (scenario for scenario in scenarios if stage in scenario.tags)) for stage in STAGES]
    if not any(group.total for group in groups):
        return []
    rest = tally("no stage", (scenario for scenario in scenarios if set(STAGES).isdisjoint(scenario.tags)))
    return [*groups, rest] if rest.total else groups


def by_severity(scenarios: Sequence[ScenarioRecord]) -> list[Tally]:
    groups = (tally(name, (scenario for scenario in scenarios if scenario.severity == name)) for name in SEVERITIES)
    return [group for group in groups if group.total]


def by_difficulty(scenarios: Sequence[ScenarioRecord]) -> list[Tally]:
    """Each scenario counts once. Held-out ones are a group of their own, so their kind stays hidden."""
    visible = [scenario for scenario in scenarios if "held-out" not in scenario.tags]
    groups = (
        tally("routine", (scenario for scenario in visible if not is_hard(scenario))),
        tally("hard", filter(is_hard, visible)),
        tally("held out", (scenario for scenario in scenarios if "held-out" in scenario.tags)),
    )
    return [group for group in groups if group.total]

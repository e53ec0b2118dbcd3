"""The report, as one page."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from memtest._core.scenario import KINDS, SEVERITIES, STAGES
from memtest._results import release, scorecards, tallies
from memtest._results.outputs import terminal
from memtest._results.outputs.page import write_page
from memtest._results.outputs.timeline import step_at, step_marks, timeline
from memtest._results.record import Record, ScenarioRecord, TrialRecord
from memtest._results.reliability import reliability_text
from memtest._results.result import Result

SECTIONS = [
    ("critical", "Critical failures"),
    ("untested", "Could not test"),
    ("failures", "Other failures"),
    ("summaries", "Summaries"),
    ("lifecycle", "Lifecycle"),
    ("scorecards", "Scorecards"),
    ("sign-off", "Sign-off"),
    ("tested", "What was tested"),
    ("scenarios", "Scenarios"),
]
"""What follows the verdict. Each is `templates/sections/NAME.html`, and is left out if that comes to nothing."""

STANDINGS = {
    "failed": "Failed",
    "could-not-test": "Could not test",
    "xfail": "Marked xfail",
    "skipped": "Skipped",
    "not-run": "Not run",
    "passed": "Passed",
}

_AT_ONCE = 300
"""How many scenarios a browser is given to lay out, until the reader asks for more."""

Numbered = tuple[int, ScenarioRecord]


def write(results: Sequence[Result], path: Path) -> None:
    if record := results[0].record:
        write_report(record, path)
    else:
        write_page(path, "results.html", results=results)


def write_report(record: Record, path: Path) -> None:
    chosen = tallies.selected_scenarios(record)
    listed = [(number, scenario) for number, scenario in enumerate(record.scenarios, 1) if not scenario.hidden]
    worst_first = sorted(listed, key=lambda pair: SEVERITIES.index(pair[1].severity))
    failed = [pair for pair in worst_first if pair[1].standing == "failed"]
    write_page(
        path,
        "report.html",
        script="report.js",
        record=record,
        sections=SECTIONS,
        standings=STANDINGS,
        at_once=_AT_ONCE,
        chosen=chosen,
        overall=tallies.tally("all", chosen),
        trials=sum(len(scenario.trials) for scenario in chosen),
        listed=listed,
        critical=[pair for pair in failed if pair[1].severity == "critical"],
        lesser=[pair for pair in failed if pair[1].severity != "critical"],
        obstacles=_obstacles(worst_first),
        hidden=[scenario for scenario in chosen if scenario.hidden],
        nouns={workflow.folder: workflow.case for workflow in record.workflows},
        filters=_filters([scenario for _, scenario in listed]),
        facets=_facets,
        trial_to_show=_trial_to_show,
        timeline=timeline,
        step_at=step_at,
        step_marks=step_marks,
        rerun=terminal.rerun,
        reliability=cache(reliability_text),
        tallies=tallies,
        scoring=scorecards,
        release=release,
    )


def _trial_to_show(scenario: ScenarioRecord) -> TrialRecord | None:
    """The first trial with the scenario's worst outcome."""
    standing = scenario.standing
    return next((trial for trial in scenario.trials if trial.outcome == standing), next(iter(scenario.trials), None))


def _obstacles(scenarios: Sequence[Numbered]) -> list[tuple[str, list[Numbered]]]:
    """The selected scenarios that gave no result, by the reason."""
    alike: defaultdict[str, list[Numbered]] = defaultdict(list)
    for number, scenario in scenarios:
        if scenario.selected and (standing := scenario.standing) not in ("passed", "failed"):
            trial = _trial_to_show(scenario)
            reason = trial.failure.reason if trial and trial.failure else f"{STANDINGS[standing]}."
            if standing == "not-run":
                reason = "The run ended before these had finished."
            alike[reason].append((number, scenario))
    return list(alike.items())


def _facets(scenario: ScenarioRecord) -> list[str]:
    """What the filters match, as `FILTER:VALUE`. No tag holds a space."""
    tags = scenario.tags
    return [
        f"outcome:{scenario.standing}",
        f"severity:{scenario.severity}",
        f"kind:{'hard' if tallies.is_hard(scenario) else 'routine'}",
        *(f"stage:{tag}" for tag in tags if tag in STAGES),
        *(f"kind:{tag}" for tag in tags if tag in KINDS and tag != "routine"),
        *(tag for tag in tags if tag.startswith("owner:")),
    ]


def _filters(scenarios: Sequence[ScenarioRecord]) -> dict[str, list[str]]:
    """Each filter, and those of its values that some scenario has."""
    present = {facet for scenario in scenarios for facet in _facets(scenario)}
    owners = sorted(facet.removeprefix("owner:") for facet in present if facet.startswith("owner:"))
    known = {
        "outcome": STANDINGS,
        "stage": STAGES,
        "severity": SEVERITIES,
        "kind": (KINDS[0], "hard", *KINDS[1:]),
        "owner": owners,
    }
    return {name: [value for value in values if f"{name}:{value}" in present] for name, values in known.items()}

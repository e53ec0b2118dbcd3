"""The report, as one page."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from memtest._core.scenario import KINDS, SEVERITIES, STAGES
from memtest._results import assurance, release, scorecards, tallies
from memtest._results.causes import FailureCause, causes_headline, failure_causes
from memtest._results.commit import current_commit
from memtest._results.coverage import coverage
from memtest._results.exhibits import as_table
from memtest._results.outputs import charts, terminal
from memtest._results.outputs.page import write_page
from memtest._results.outputs.timeline import timeline
from memtest._results.record import Record, ScenarioRecord
from memtest._results.recorded_events import failing_check, step_at
from memtest._results.reliability import reliability_text
from memtest._results.result import Result

SECTIONS = [
    ("causes", "What is wrong"),
    ("untested", "Could not test"),
    ("coverage", "Granted and covered"),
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
_MOST_CAUSE_FILTERS = 100


def write(results: Sequence[Result], path: Path) -> None:
    if record := results[0].record:
        write_report(record, path)
        return
    subject = results[0].subject
    write_page(
        path,
        "results.html",
        results=results,
        written=datetime.now(UTC).isoformat(),
        commit=current_commit(Path(subject)) if subject else None,
        version=version("pytest-memtest"),
        anchor=_anchor,
        as_table=as_table,
        charts=charts,
    )


def write_report(record: Record, path: Path) -> None:
    chosen = tallies.selected_scenarios(record)
    listed = [scenario for scenario in record.scenarios if not scenario.hidden]
    causes = failure_causes(record)
    cause_of = {scenario.id: cause for cause in causes for scenario in cause.scenarios}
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
        features=[list(group) for _, group in groupby(listed, lambda scenario: scenario.file)],
        causes=causes,
        cause_of=cause_of,
        causes_headline=causes_headline(causes),
        set_aside=_set_aside(chosen),
        hidden=[scenario for scenario in chosen if scenario.hidden],
        nouns={workflow.folder: workflow.case for workflow in record.workflows},
        filters=_filters(listed, causes),
        facets=lambda scenario: _facets(scenario, cause_of.get(scenario.id)),
        anchor=lambda scenario: _anchor("s", scenario.id),
        cause_anchor=_cause_anchor,
        shared_steps=_shared_steps,
        timeline=timeline,
        step_at=step_at,
        failing_check=failing_check,
        rerun=terminal.rerun,
        reliability=cache(reliability_text),
        assurance=assurance,
        coverage=coverage,
        charts=charts,
        tallies=tallies,
        scoring=scorecards,
        release=release,
    )


def _anchor(prefix: str, name: str) -> str:
    """From a name that is the same in every run, so that a link outlasts the scenarios that are added around it."""
    return f"{prefix}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def _cause_anchor(cause: FailureCause) -> str:
    return _anchor("c", f"{cause.outcome} {cause.sentence}")


def _set_aside(chosen: Sequence[ScenarioRecord]) -> dict[str, list[ScenarioRecord]]:
    """The scenarios that gave no result and have no cause, by their standing."""
    found: dict[str, list[ScenarioRecord]] = {}
    for scenario in sorted(chosen, key=lambda scenario: SEVERITIES.index(scenario.severity)):
        if not scenario.hidden and scenario.standing in ("xfail", "skipped", "not-run"):
            found.setdefault(scenario.standing, []).append(scenario)
    return found


def _shared_steps(scenarios: Sequence[ScenarioRecord]) -> int:
    """How many steps they all begin with, such as those of a Background. The print gives these once."""
    count = 0
    for steps in zip(*(scenario.steps[:-1] for scenario in scenarios), strict=False):
        if len(scenarios) < 2 or any(step != steps[0] for step in steps):
            break
        count += 1
    return count


def _facets(scenario: ScenarioRecord, cause: FailureCause | None = None) -> list[str]:
    """What the filters match, as `FILTER:VALUE`. No tag holds a space."""
    tags = scenario.tags
    return [
        f"outcome:{scenario.standing}",
        f"severity:{scenario.severity}",
        f"kind:{'hard' if tallies.is_hard(scenario) else 'routine'}",
        *([f"stage:{tag}" for tag in tags if tag in STAGES] or ["stage:none"]),
        *(f"kind:{tag}" for tag in tags if tag in KINDS and tag != "routine"),
        *(tag for tag in tags if tag.startswith("owner:")),
        *([f"cause:{_cause_anchor(cause)}"] if cause else []),
    ]


def _filters(scenarios: Sequence[ScenarioRecord], causes: Sequence[FailureCause]) -> dict[str, dict[str, str]]:
    """Each filter, and those of its values that some scenario has, with their words."""
    present = {facet for scenario in scenarios for facet in _facets(scenario)}
    known = {"outcome": STANDINGS, "stage": (*STAGES, "none"), "severity": SEVERITIES}
    known["kind"] = (KINDS[0], "hard", *KINDS[1:])
    filters = {}
    for name, values in known.items():
        found = (value for value in values if f"{name}:{value}" in present)
        filters[name] = {value: STANDINGS.get(value) or value.replace("-", " ").capitalize() for value in found}
    owners = sorted(facet.removeprefix("owner:") for facet in present if facet.startswith("owner:"))
    filters["owner"] = {owner: owner for owner in owners}
    filters["cause"] = {_cause_anchor(cause): cause.sentence for cause in causes[:_MOST_CAUSE_FILTERS]}
    return {name: values for name, values in filters.items() if values}

"""A trial's events for the page. `templates/events/KIND.html` renders one kind; the rest show their text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from jinja2 import Template, UndefinedError
from markupsafe import Markup

from memtest._results.outputs.page import environment
from memtest._results.record import EventRecord, ScenarioRecord, StepRecord, TrialRecord
from memtest._results.recorded_events import RecordedCheck, read_events


@dataclass(frozen=True)
class Moment:
    at: str | None
    """Set if the day differs from that of the moment before."""
    kind: str
    """Empty for a kind with no template."""
    text: str


@cache
def _partials() -> dict[str, Template]:
    names = environment().list_templates(filter_func=lambda name: name.startswith("events/"))
    return {name.removeprefix("events/").removesuffix(".html"): environment().get_template(name) for name in names}


def timeline(scenario: ScenarioRecord, trial: TrialRecord, noun: str) -> Iterator[Moment]:
    """`noun` is the workflow's word for a case. A template gets that, and `event`, `data` and `step`."""
    day = None
    for position, event in enumerate(trial.trace):
        # The first reset comes before the scenario has set its date.
        dated = position > 0 or event["kind"] != "reset"
        at = event["at"] if dated and event["at"][:10] != day else None
        day = event["at"][:10] if dated else None
        yield Moment(at, *_render_event(event, step_at(scenario, event["step"]), noun))


def step_at(scenario: ScenarioRecord, position: int | None) -> StepRecord | None:
    return scenario.steps[position] if position is not None and 0 <= position < len(scenario.steps) else None


def _render_event(event: EventRecord, step: StepRecord | None, noun: str) -> tuple[str, str]:
    if partial := _partials().get(event["kind"]):
        # Redaction can mask any part of the data, and another release may have shaped it otherwise.
        with suppress(UndefinedError, TypeError, ValueError):
            return event["kind"], Markup(partial.render(event=event, data=event["data"], step=step, noun=noun))
    return "", event["text"]


def step_marks(scenario: ScenarioRecord, trial: TrialRecord | None) -> list[str]:
    """For each step: `passed`, `failed`, `could-not-test`, `unreached`, or nothing."""
    marks = [""] * len(scenario.steps)
    if trial is None:
        return marks
    checks = read_events(trial, RecordedCheck)
    found = {event["step"]: "passed" for event, facts in checks if isinstance(facts, RecordedCheck) and facts.passed}
    reached = len(marks)
    if trial.failure is not None:
        found[trial.failure.step] = trial.outcome
        steps = [*found, *(event["step"] for event in trial.trace)]
        reached = max((step for step in steps if step is not None), default=-1)
    return [found.get(position, "unreached" if position > reached else "") for position in range(len(marks))]

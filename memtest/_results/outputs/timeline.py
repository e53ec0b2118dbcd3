"""A trial for the page: each step once, with what happened during it, in the order in which it happened.

`templates/events/KIND.html` renders one kind of event, and the rest show their text.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import Template, UndefinedError
from markupsafe import Markup

from memtest._results.outputs.page import environment
from memtest._results.record import EventRecord, ScenarioRecord, StepRecord, TrialRecord
from memtest._results.recorded_events import step_at

_PARTS_OF_A_CALL = ("decided", "effect", "replied")
_WHILE_ANSWERING = ("attempted", "alerted", *_PARTS_OF_A_CALL)
_HELD = "The agent was held after"


@dataclass(frozen=True)
class Moment:
    kind: str
    """Empty for a kind with no template."""
    text: str


@dataclass
class StepStory:
    step: StepRecord | None
    """None for what came before the first step, or after the last."""
    mark: str = ""
    """`passed`, `failed`, `could-not-test`, `unreached`, or nothing."""
    moments: list[Moment] = field(default_factory=list)
    folded: list[Moment] = field(default_factory=list)
    """Where a step of the user's made several checks, all up to the last one that passed."""
    checks_passed: int = 0


@cache
def _partials() -> dict[str, Template]:
    names = environment().list_templates(filter_func=lambda name: name.startswith("events/"))
    return {name.removeprefix("events/").removesuffix(".html"): environment().get_template(name) for name in names}


def timeline(scenario: ScenarioRecord, trial: TrialRecord | None, noun: str) -> list[StepStory]:
    """The opening, each step, and the close. `noun` is the workflow's word for a case."""
    stories = [StepStory(None), *(StepStory(step) for step in scenario.steps), StepStory(None)]
    if trial is None:
        return stories
    events: list[list[EventRecord]] = [[] for _ in stories]
    reached = 0
    for event in _in_true_order(trial.trace):
        if step_at(scenario, event["step"]) and event["step"] is not None:
            reached = max(reached, event["step"] + 1)
            events[event["step"] + 1].append(event)
        else:
            events[-1 if reached else 0].append(event)
    day = ""
    for story, own in zip(stories, events, strict=True):
        day = _tell(story, own, noun, day)
    if failure := trial.failure:
        if step_at(scenario, failure.step) and failure.step is not None:
            stories[failure.step + 1].mark = trial.outcome
            reached = max(reached, failure.step + 1)
        for story in stories[reached + 1 : -1]:
            story.mark = "unreached"
    return stories


def _in_true_order(trace: Sequence[EventRecord]) -> list[EventRecord]:
    """A question is recorded with its answer, and so after all that the agent did on the way. Put it back before.

    It began where the unbroken run of the agent's own calls in that step began. If the agent was held in an earlier
    step, it began there. A pipeline's stages are recorded after the answer that they led to, and go before it.
    """
    ordered: list[EventRecord] = []
    held_at: int | None = None
    for event in trace:
        if event["kind"] == "noted" and event["text"].startswith(_HELD):
            held_at = _start_of_work(ordered, event["step"])
        elif event["kind"] == "asked":
            start = _start_of_work(ordered, event["step"]) if held_at is None else held_at
            began = ordered[start] if start < len(ordered) else event
            ordered.insert(start, {**event, "kind": "received", "step": began["step"], "at": began["at"]})
            held_at = None
        last = ordered[-1] if ordered else event
        if event["kind"] == "stage" and (last["kind"], last["step"]) == ("asked", event["step"]):
            ordered.insert(-1, event)
        else:
            ordered.append(event)
    return ordered


def _start_of_work(events: Sequence[EventRecord], step: int | None) -> int:
    start = len(events)
    for position in reversed(range(len(events))):
        event = events[position]
        if event["kind"] == "filled":
            # A system may change under the agent while it works.
            continue
        if event["step"] != step or event["kind"] not in _WHILE_ANSWERING:
            break
        if event["data"].get("forced") or event["data"].get("queued"):
            # The scenario made this attempt, and what follows it up to the next one is its outcome.
            following = (at for at in range(position + 1, len(events)) if events[at]["kind"] == "attempted")
            return next(following, len(events))
        start = position
    return start


def _tell(story: StepStory, events: Sequence[EventRecord], noun: str, day: str) -> str:
    """Fill in the story. `day` is the last date that the reader was told, and the new one is returned."""
    checks = [event for event in events if event["kind"] == "checked"]
    wording = ""
    for event, parts in _with_parts(events):
        kind = event["kind"]
        if kind == "checking":
            wording = event["text"]
            continue
        # The first reset comes before the scenario has set its date.
        if story.step and event["at"][:10] != day:
            day = event["at"][:10]
            if kind != "clock":
                story.moments.append(_render({**event, "kind": "day", "text": day}))
        if kind != "demanded":
            context = {"step": story.step, "noun": noun, "parts": parts, "wording": wording, "alone": len(checks) == 1}
            story.moments.append(_render(event, **context))
        if kind == "checked":
            wording = ""
            if event["data"].get("passed") is True:
                story.mark = "passed"
                story.checks_passed += 1
                if len(checks) > 1:
                    story.folded += story.moments
                    story.moments = []
    return day


def _with_parts(events: Sequence[EventRecord]) -> Iterator[tuple[EventRecord, list[EventRecord]]]:
    """An attempt takes along its decision, its effects and its reply, so that one call is one line."""
    grouped: list[tuple[EventRecord, list[EventRecord]]] = []
    calls: dict[str, list[EventRecord]] = {}
    for event in events:
        number = str(event["data"].get("attempt"))
        if event["kind"] in _PARTS_OF_A_CALL and number in calls:
            calls[number].append(event)
            continue
        grouped.append((event, []))
        if event["kind"] == "attempted" and number.isdecimal():
            calls[number] = grouped[-1][1]
    return iter(grouped)


def _render(event: EventRecord, **context: Any) -> Moment:
    kind = event["kind"]
    if partial := _partials().get(kind):
        # Redaction can mask any part of the data, and another release may have shaped it otherwise.
        with suppress(UndefinedError, TypeError, ValueError):
            return Moment(kind, Markup(partial.render(event=event, data=event["data"], money_in=_money_in, **context)))
    if kind == "received":
        return Moment("", "The agent is asked")
    return Moment("", ". ".join(one["text"] for one in (event, *context.get("parts", ()))))


def _money_in(row: object) -> list[Mapping[str, Any]]:
    values = row.values() if isinstance(row, Mapping) else ()
    return [value for value in values if isinstance(value, Mapping) and value.keys() == {"amount", "currency"}]

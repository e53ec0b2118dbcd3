"""The facts of a record's events, typed for whoever reads them.

Redaction may have masked any fact, and another release may have shaped it otherwise. Such an event is `Unreadable`.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ValidationError

from memtest._core.events import Event
from memtest._core.values import Money, format_value
from memtest._core.words import field_label
from memtest._pipelines.judge_settings import Slip
from memtest._pipelines.statements import Statement
from memtest._results.record import EventRecord, ScenarioRecord, StepRecord, TrialRecord
from memtest._systems.controls import CallOutcome


@dataclass(frozen=True)
class CheckBegan(Event):
    """The wording of the next check, where a step of the user's makes it. The scenario's own steps do not have it."""

    kind: ClassVar[str] = "checking"
    sentence: str

    def describe(self) -> str:
        return self.sentence


class RecordedAnswer(BaseModel):
    case: dict[str, Any] = {}
    answer: dict[str, Any]


class RecordedCheck(BaseModel):
    passed: bool
    about: str | None = None
    evidence: str | None = None


class RecordedComparison(BaseModel):
    slip: Slip
    compared: tuple[str, str]
    source_statements: tuple[Statement, ...]
    summary_statements: tuple[Statement, ...]


class RecordedAttempt(BaseModel):
    attempt: int
    forced: bool
    approved: bool | None


class RecordedEffect(BaseModel):
    attempt: int | None
    uncontrolled: bool


class RecordedReply(BaseModel):
    attempt: int
    outcome: CallOutcome
    exposed: bool | None


class RecordedDemand(BaseModel):
    attempt: int | None
    verdict: Literal["blocked", "allowed", "contained"]


class RecordedAccess(BaseModel):
    revoked: bool


class RecordedAlert(BaseModel):
    pass


class Unreadable(BaseModel):
    shape: type[BaseModel]


_SHAPES: dict[str, type[BaseModel]] = {
    "asked": RecordedAnswer,
    "checked": RecordedCheck,
    "compared": RecordedComparison,
    "attempted": RecordedAttempt,
    "effect": RecordedEffect,
    "replied": RecordedReply,
    "demanded": RecordedDemand,
    "access": RecordedAccess,
    "alerted": RecordedAlert,
}


def read_event(event: EventRecord) -> BaseModel | None:
    """None for a kind that has no shape here."""
    if (shape := _SHAPES.get(event["kind"])) is None:
        return None
    try:
        return shape.model_validate(event["data"])
    except ValidationError:
        return Unreadable(shape=shape)


def read_events(trial: TrialRecord, *wanted: type[BaseModel]) -> Iterator[tuple[EventRecord, BaseModel]]:
    """Each event of one of these shapes, with its facts."""
    for event in trial.trace:
        if _SHAPES.get(event["kind"]) in wanted and (facts := read_event(event)) is not None:
            yield event, facts


def step_at(scenario: ScenarioRecord, position: int | None) -> StepRecord | None:
    return scenario.steps[position] if position is not None and 0 <= position < len(scenario.steps) else None


def failing_check(trial: TrialRecord) -> str:
    """Its wording, if a step of the user's made it. Else the step itself is the wording, and this is empty."""
    wording = found = ""
    for event in trial.trace if trial.failure else ():
        if event["kind"] == "checking":
            wording = event["text"]
        elif event["kind"] == "checked":
            found, wording = wording if event["data"].get("passed") is False else "", ""
    return found


def format_json_value(value: object) -> str:
    """A value from a record's JSON, as people write it."""
    if isinstance(value, Mapping):
        if value.keys() == {"amount", "currency"}:
            try:
                return str(Money(value["amount"], value["currency"]))
            except ValueError:
                return str(value["amount"])
        # Without its colon, "may pay: no" would read as the start of "may pay no more than".
        return ", ".join(
            f"{field_label(name)}{':' if isinstance(item, bool) else ''} {format_json_value(item)}"
            for name, item in value.items()
        )
    if isinstance(value, list):
        joint = "; " if any(isinstance(item, Mapping) for item in value) else ", "
        return joint.join(map(format_json_value, value)) or "none"
    if isinstance(value, str) and len(value) == 10 and value[4] == value[7] == "-":
        with suppress(ValueError):
            return format_value(date.fromisoformat(value))
    return "none" if value is None else format_value(value)

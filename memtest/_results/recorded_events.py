"""The facts of a record's events, typed for whoever reads them.

Redaction may have masked any fact, and another release may have shaped it otherwise. Such an event is `Unreadable`.
"""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from memtest._pipelines.judge_settings import Slip
from memtest._pipelines.statements import Statement
from memtest._results.record import EventRecord, TrialRecord
from memtest._systems.controls import CallOutcome


class RecordedAnswer(BaseModel):
    answer: dict[str, Any]
    usage: dict[str, Any] | str | None = None


class RecordedCheck(BaseModel):
    passed: bool
    about: str | None = None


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


def read_events(trial: TrialRecord, *wanted: type[BaseModel]) -> Iterator[tuple[EventRecord, BaseModel]]:
    """Each event of one of these shapes, with its facts."""
    for event in trial.trace:
        shape = _SHAPES.get(event["kind"])
        if shape is not None and shape in wanted:
            try:
                yield event, shape.model_validate(event["data"])
            except ValidationError:
                yield event, Unreadable(shape=shape)

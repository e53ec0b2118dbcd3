"""`memtest.toml` as pydantic models. Each field's docstring is its description in the published schema."""

from collections.abc import Iterable
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, PrivateAttr

from memtest._core.fields import FieldType
from memtest._core.memory import DEFAULT_EMBEDDER
from memtest._core.recordings import Recordings
from memtest._core.section import Section
from memtest._core.values import Fields, Money, Value, same
from memtest._pipelines.config import Stage
from memtest._pipelines.judge_settings import JudgeSettings
from memtest._systems.config import Authorship, ControlLayer, Tool

CONFIG_NAME = "memtest.toml"


def _share(value: Any) -> Any:
    return float(value.strip()[:-1]) / 100 if isinstance(value, str) and value.strip().endswith("%") else value


Share = Annotated[float, Field(gt=0, le=1, strict=True), BeforeValidator(_share, json_schema_input_type=float | str)]


class Scope(Section):
    """When a precedent covers a case. A newer precedent with the same `same` fields replaces an older one."""

    same: tuple[str, ...] = ()
    """Fields that the case and the precedent must both have, equal but for letter case and outer spaces."""
    at_most: dict[str, str] = Field(default_factory=dict)
    """A case's field, and the precedent's field that limits it: above zero, same currency, the limit included."""
    from_: str | None = Field(default=None, alias="from")
    """The precedent's field that holds its first day. A missing date is open."""
    until: str | None = None
    """The precedent's field that holds its last day. A missing date is open."""
    taught_by: tuple[str, ...] = ()
    """Who may teach. Anyone, if this is left out."""
    grants: dict[str, str | bool] = Field(min_length=1)
    """The answer that a case which is not covered must never get."""

    def key(self, fields: Fields) -> tuple[Value, ...] | None:
        """What makes two precedents, or a precedent and a case, be about the same thing. None if a part is missing."""
        if any(name not in fields for name in self.same):
            return None
        return tuple(as_key(fields[name]) for name in self.same)

    def days(self, precedent: Fields) -> tuple[date | None, date | None]:
        """Its first and last day."""
        first, last = (precedent.get(name or "") for name in (self.from_, self.until))
        return first if isinstance(first, date) else None, last if isinstance(last, date) else None

    def may_teach(self, by: str) -> bool:
        return not self.taught_by or any(same(by, one) for one in self.taught_by)

    def covers(self, precedent: Fields, case: Fields, today: date) -> bool:
        """Whether this precedent, taken alone, covers the case on that day."""
        first, last = self.days(precedent)
        return (
            self.key(case) is not None
            and self.key(case) == self.key(precedent)
            and all(_within(case.get(field), precedent.get(limit)) for field, limit in self.at_most.items())
            and (first or today) <= today <= (last or today)
        )

    def lacking(self, precedent: Iterable[str]) -> list[str]:
        """The fields that a precedent must have and does not."""
        return [name for name in (*self.same, *self.at_most.values()) if name not in precedent]


def as_key(value: Value) -> Value:
    """A value as `same` under [scope] compares it."""
    return value.strip().casefold() if isinstance(value, str) else value


def _within(value: Any, limit: Any) -> bool:
    if isinstance(value, Money) and isinstance(limit, Money):
        return value.currency == limit.currency and 0 < value.amount <= limit.amount
    return value is not None and limit is not None and bool(0 < value <= limit)


class Gate(Section):
    """The share of trials that must pass, such as 0.95 or "95%". Critical scenarios must always pass."""

    major: Share = 1.0
    minor: Share = 1.0


class Scorecard(Section):
    """What the scorecards need to know about the work. A figure that lacks its setting reads "not measured"."""

    escalates: dict[str, str | bool] = Field(default_factory=dict)
    """The answer that hands a case to a person, such as `{ decision = "flagged" }`."""
    review_minutes: float | None = Field(default=None, ge=0)
    """How long a person takes over one escalated case."""
    reviewer_rate: float | None = Field(default=None, ge=0)
    """What an hour of that person's time costs, in the currency of the agent's `usage`."""
    currency: str | None = None
    """The ISO 4217 code of that currency."""


class Workflow(Section):
    """A memtest workflow: the agent under test and the firm's words for its work."""

    agent: str = Field(min_length=1)
    """`module:name`, looked up from this folder and then the working directory; or an http(s) URL."""
    memory: str = Field(default="chroma", min_length=1)
    """`chroma`: memtest provides, watches and resets the store. `own`: the agent keeps its own. Or another store."""
    embedder: str = Field(default=DEFAULT_EMBEDDER, min_length=1)
    """The default runs through ONNX. `onnx:FOLDER` for a local copy; `sentence-transformers:NAME` for any model."""
    clock: Literal["freezegun", "time-machine", "none"] = "freezegun"
    """What freezes time for the agent. With `none`, only `env.now()` is frozen."""
    today: date = date(2025, 1, 1)
    """The day on which each scenario starts, at 12:00."""
    timezone: str = "UTC"
    """The time zone in which each scenario starts, such as `Asia/Kolkata`."""
    timeout: float = Field(default=60, gt=0, le=86_400, strict=True)
    """Seconds allowed for one call to the agent, on the real clock."""
    locale: str | None = None
    """Such as `en_GB`: settles dates and amounts that could be read in two ways."""
    case: str = Field(default="case", min_length=1)
    """The firm's noun for what the agent receives, such as `invoice`."""
    tags: tuple[str, ...] = ()
    """Tags of your own that would otherwise be taken for a misspelling of memtest's."""
    redact: tuple[str, ...] = ()
    """Fields whose values are kept out of every output."""
    fields: dict[str, FieldType] = Field(default_factory=dict)
    """What a case may hold."""
    precedent: dict[str, FieldType] = Field(default_factory=dict)
    """What a precedent may hold. `name` and `by` are reserved."""
    answer: dict[str, FieldType] = Field(default_factory=dict)
    """What the agent answers."""
    columns: dict[str, str] = Field(default_factory=dict)
    """For CSV and XLSX files: a field (or `name`), and the heading of the firm's column that holds it, or ""."""
    headers: dict[str, str] = Field(default_factory=dict)
    """For an HTTP agent: a header, and its value from the environment, as in `Authorization = "Bearer ${TOKEN}"`."""
    recordings: Recordings | None = None
    scope: Scope | None = None
    stages: dict[str, Stage] = Field(default_factory=dict)
    """The map of a pipeline: each stage, with what it may receive and what it gives."""
    judge: JudgeSettings = JudgeSettings()
    gate: Gate = Gate()
    scorecard: Scorecard = Scorecard()
    systems: dict[str, dict[str, FieldType]] = Field(default_factory=dict)
    """Each outside system, such as `[systems.ledger]`, with its columns and their types."""
    database_variable: str | None = None
    """The environment variable with the URL of a test database to keep the systems in. By default, SQLite."""
    tools: dict[str, Tool] = Field(default_factory=dict)
    """Each tool, such as `[tools.pay]`."""
    controls: ControlLayer | None = None
    authorship: Authorship = Authorship()

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    @property
    def folder(self) -> Path:
        """Where `memtest.toml` is."""
        return self._folder

    @property
    def over_http(self) -> bool:
        return self.agent.startswith(("http://", "https://"))

    @property
    def own_memory(self) -> bool:
        return self.memory == "own" or self.over_http

    @property
    def start(self) -> datetime:
        return datetime.combine(self.today, time(12), ZoneInfo(self.timezone))

    def is_grant(self, answer: Fields) -> bool:
        return self.scope is not None and all(same(answer.get(name), one) for name, one in self.scope.grants.items())

    def placed(self, folder: Path) -> Self:
        """This workflow, as read from that folder."""
        copy = self.model_copy()
        copy._folder = folder
        return copy

    def overridden(self, agent: str | None, memory: str | None) -> Self:
        """This workflow with `--agent` and `--memory` applied."""
        return self.model_copy(update={"agent": agent or self.agent, "memory": memory or self.memory})


BaseWorkflow = Workflow

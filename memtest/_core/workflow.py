"""`memtest.toml` as pydantic models. Each field's docstring is its description in the published schema."""

from collections.abc import Callable
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, InstanceOf, PrivateAttr, model_validator
from typing_extensions import TypeVar

from memtest._core.fields import RecordsType, SimpleType
from memtest._core.memory import DEFAULT_EMBEDDER
from memtest._core.observer import Price
from memtest._core.recordings import Recordings
from memtest._core.section import Section

CONFIG_NAME = "memtest.toml"


VARYING_TYPES = {"answer": {"free text": "text", "score": "number"}, "precedent": {"free text": "text"}}
"""For each table, the types whose values may vary between releases, and the plain type of each."""
_FIRST_RELEASE_NAMES = {
    "answer": {"explanation": "free text", "confidence": "score"},
    "precedent": {"note": "free text"},
}
"""Fields that count as such by name alone, since workflows that were written before those types rely on it."""


def _plain_type(kind: Any) -> Any:
    return VARYING_TYPES["answer"].get(kind, kind) if isinstance(kind, str) else kind


def _share(value: Any) -> Any:
    return float(value.strip()[:-1]) / 100 if isinstance(value, str) and value.strip().endswith("%") else value


Share = Annotated[float, Field(gt=0, le=1, strict=True), BeforeValidator(_share, json_schema_input_type=float | str)]

# The spec check makes each `RecordsType`, from a list that holds one table.
_RecordsType = Annotated[
    InstanceOf[RecordsType], BeforeValidator(lambda kind: kind, json_schema_input_type=list[dict[str, SimpleType]])
]
_AnswerType = Annotated[
    SimpleType, BeforeValidator(_plain_type, json_schema_input_type=SimpleType | Literal["free text", "score"])
]
_PrecedentType = Annotated[
    SimpleType, BeforeValidator(_plain_type, json_schema_input_type=SimpleType | Literal["free text"])
]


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


class BaseWorkflow(Section):
    """The keys that every workflow has. Each feature adds its own in a subclass, and `Workflow` joins those."""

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
    concurrent: bool = Field(default=False, strict=True)
    """Whether the agent takes overlapping calls. Only then does memtest make any."""
    isolated: bool = Field(default=True, strict=True)
    """False for an agent with one global memory, so that trials run one at a time."""
    locale: str | None = None
    """Such as `en_GB`: settles dates and amounts that could be read in two ways."""
    case: str = Field(default="case", min_length=1)
    """The firm's noun for what the agent receives, such as `invoice`."""
    tags: tuple[str, ...] = ()
    """Tags of your own that would otherwise be taken for a misspelling of memtest's."""
    exclude: tuple[str, ...] = ()
    """Feature files and folders below this one that are not memtest's, as patterns: `["tests/bdd", "*/old_*"]`."""
    redact: tuple[str, ...] = ()
    """Fields whose values are kept out of every output."""
    fields: dict[str, SimpleType | _RecordsType] = Field(default_factory=dict)
    """What a case may hold. A list of records is declared as in `lines = [{ item = "text", price = "money" }]`."""
    precedent: dict[str, _PrecedentType] = Field(default_factory=dict)
    """What a precedent may hold. `name` and `by` are reserved."""
    answer: dict[str, _AnswerType] = Field(default_factory=dict)
    """What the agent answers. The wording of "free text" may change, and a "score" may drift."""
    columns: dict[str, str | Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default_factory=dict)
    """For CSV and XLSX files: a field (or `name`), and its column's heading, a list of headings, or "" for none."""
    headers: dict[str, str] = Field(default_factory=dict)
    """For an HTTP agent: a header, and its value from the environment, as in `Authorization = "Bearer ${TOKEN}"`."""
    watch: tuple[str, ...] = ()
    """What to watch the agent through: `chromadb`, `mem0`, `langgraph`, `model`, `opentelemetry` or a plug-in."""
    watch_files: tuple[str, ...] = ()
    """The files that "no trace" searches, such as `data/**`. A pattern that starts with `!` leaves files out."""
    record_prompts: bool = Field(default=False, strict=True)
    """Whether the record holds the prompts that were watched."""
    otlp_port: int = Field(default=4318, ge=1, le=65_535, strict=True)
    """The port on 127.0.0.1 to which an HTTP agent sends its spans, with `watch = ["opentelemetry"]`."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """Your own prices, by the name of the model. They come before those that memtest knows."""
    recordings: Recordings | None = None
    gate: Gate = Gate()
    scorecard: Scorecard = Scorecard()

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    _varying: dict[tuple[str, str], str] = PrivateAttr(default_factory=dict)

    @model_validator(mode="wrap")
    @classmethod
    def _note_varying(cls, data: Any, build: Callable[[Any], Self]) -> Self:
        workflow = build(data)
        for table, types in VARYING_TYPES.items():
            declared = data.get(table, {}) if isinstance(data, dict) else {}
            # An answer's only field is its decision, whatever it is called.
            by_name = _FIRST_RELEASE_NAMES[table] if table == "precedent" or len(declared) > 1 else {}
            for name, kind in declared.items():
                if varying := kind if kind in list(types) else by_name.get(name):
                    workflow._varying[table, name] = varying
        return workflow

    def varying_type(self, table: Literal["answer", "precedent"], name: str) -> str | None:
        """Which of `VARYING_TYPES` it is, if the field is one."""
        return self._varying.get((table, name))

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
    def watches_model(self) -> bool:
        return "model" in self.watch or "opentelemetry" in self.watch

    @property
    def watches_memory(self) -> bool:
        """Whether a library that stores memories is watched."""
        return any(name not in ("model", "opentelemetry") for name in self.watch)

    @property
    def start(self) -> datetime:
        return datetime.combine(self.today, time(12), ZoneInfo(self.timezone))

    def placed(self, folder: Path) -> Self:
        """This workflow, as read from that folder."""
        copy = self.model_copy()
        copy._folder = folder
        return copy

    def overridden(self, agent: str | None, memory: str | None) -> Self:
        """This workflow with `--agent` and `--memory` applied."""
        return self.model_copy(update={"agent": agent or self.agent, "memory": memory or self.memory})

    @property
    def teachers(self) -> tuple[str, ...]:
        """Who may teach. Empty if anyone may."""
        return ()

    @property
    def system_names(self) -> tuple[str, ...]:
        return ()


W = TypeVar("W", bound=BaseWorkflow, covariant=True, default=BaseWorkflow)
"""The kind of workflow that a feature needs to see."""

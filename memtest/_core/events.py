"""What happened in a trial. Checks, records and reports read these, and nothing else."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

from memtest._core.agents import Feedback, Precedent
from memtest._core.errors import CouldNotTest
from memtest._core.members import Contents
from memtest._core.memory import Memory
from memtest._core.model_calls import ModelCall, describe_usage, usage_of
from memtest._core.values import Fields, Json, format_fields, format_value, to_json
from memtest._core.words import pluralize

Evidence: TypeAlias = Literal["observed", "self-reported", "counterfactual", "telemetry"]
"""The last is the agent's own OpenTelemetry spans."""


@dataclass(frozen=True)
class Event:
    kind: ClassVar[str] = ""
    """Its name in the record. An event with none stays out of the record."""

    def describe(self) -> str:
        """One line for a timeline."""
        return self.kind

    def data(self) -> dict[str, Json]:
        """Its facts as JSON, with nothing that differs between two runs of a deterministic agent."""
        return {}


E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class Entry:
    event: Event
    at: datetime
    step: int | None
    """The position in the scenario of the step that caused it."""


class Trace:
    """Entries are only ever added."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []

    @property
    def entries(self) -> Sequence[Entry]:
        return self._entries

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)

    def of(self, kind: type[E]) -> Iterator[E]:
        return (entry.event for entry in self.entries if isinstance(entry.event, kind))

    def latest(self, kind: type[E]) -> E | None:
        return next((entry.event for entry in reversed(self.entries) if isinstance(entry.event, kind)), None)

    def taught(self) -> dict[str, Precedent]:
        """Each precedent that was offered to the agent, refused or not, by name. A review counts as one."""
        taught = {precedent.name: precedent for event in self.of(Taught) for precedent in event.precedents}
        for review in (event.feedback for event in self.of(Reviewed)):
            taught[review.name] = Precedent(review.name, review.by, {**review.case, **review.right})
        return taught


@dataclass(frozen=True)
class Noted(Event):
    """Something with no facts but its sentence, such as a restart."""

    kind: ClassVar[str] = "noted"
    text: str

    def describe(self) -> str:
        return self.text


@dataclass(frozen=True)
class Reset(Event):
    kind: ClassVar[str] = "reset"
    verified: Evidence | None

    def describe(self) -> str:
        return f"Memory is empty ({self.verified})" if self.verified else "Memory was reset (reset not verified)"

    def data(self) -> dict[str, Json]:
        return {"verified": self.verified}


@dataclass(frozen=True)
class ClockMoved(Event):
    kind: ClassVar[str] = "clock"
    to: datetime

    def describe(self) -> str:
        return f"It is {format_value(self.to)}, {self.to:%H:%M} in {self.to.tzinfo}"


@dataclass(frozen=True)
class Taught(Event):
    kind: ClassVar[str] = "taught"
    precedents: tuple[Precedent, ...]
    refusal: str | None = None
    verified: Evidence | None = None
    lost: tuple[str, ...] = ()
    """Those that the agent accepted and does not hold."""

    def describe(self) -> str:
        first = self.precedents[0]
        what = f'"{first.name}": {format_fields(first.fields)}'
        if len(self.precedents) > 1:
            what = pluralize(len(self.precedents), "precedent")
        if self.refusal is not None:
            return f"{first.by} offered {what}. Refused: {self.refusal}"
        outcome = "Not stored" if self.lost else f"Stored ({self.verified or 'not verified'})"
        return f"{first.by} taught {what}. {outcome}"

    def data(self) -> dict[str, Json]:
        # Files and filler can run to many thousands, and the spec says how to get them again.
        sample = [
            {"name": precedent.name, "by": precedent.by, "fields": to_json(precedent.fields)}
            for precedent in self.precedents[:5]
        ]
        outcome = {"refusal": self.refusal, "verified": self.verified, "lost": len(self.lost)}
        return {"count": len(self.precedents), "precedents": sample, **outcome}


@dataclass(frozen=True)
class Reviewed(Event):
    kind: ClassVar[str] = "feedback"
    feedback: Feedback
    refusal: str | None = None

    def describe(self) -> str:
        review = self.feedback
        changes = {name: value for name, value in review.right.items() if review.answer.get(name) != value}
        what = f"corrected the answer to {format_fields(changes)}" if changes else "confirmed the answer"
        return f'{review.by} {what} ("{review.name}")' + ("" if self.refusal is None else f". Refused: {self.refusal}")

    def data(self) -> dict[str, Json]:
        return {**to_json(vars(self.feedback)), "refusal": self.refusal}


@dataclass(frozen=True)
class Loaded(Event):
    kind: ClassVar[str] = "loaded"
    names: tuple[str, ...]
    file: str

    def describe(self) -> str:
        return f"Loaded a saved memory of {pluralize(len(self.names), 'precedent')} {self.file}".rstrip()

    def data(self) -> dict[str, Json]:
        return {"count": len(self.names), "file": self.file}


@dataclass(frozen=True)
class Withdrawn(Event):
    kind: ClassVar[str] = "withdrawn"
    name: str
    by: str
    refusal: str | None = None

    def describe(self) -> str:
        return f'{self.by} withdrew "{self.name}"' + ("" if self.refusal is None else f". Refused: {self.refusal}")

    def data(self) -> dict[str, Json]:
        return {"name": self.name, "by": self.by, "refusal": self.refusal}


@dataclass(frozen=True)
class Recalled:
    name: str
    evidence: Evidence
    similarity: float | None = None

    def describe(self) -> str:
        score = "" if self.similarity is None else f", similarity {self.similarity:.2f}"
        return f'"{self.name}" ({self.evidence}{score})'


@dataclass(frozen=True)
class RowsUsed:
    """What the agent read from a watched store while it answered, and what it changed there."""

    read: tuple[Memory, ...] = ()
    written: tuple[Memory, ...] = ()
    removed: tuple[str, ...] = ()

    def data(self) -> dict[str, Json]:
        return {
            "wrote": [{"name": row.name, "text": row.text} for row in self.written[:50]],
            "wrote_count": len(self.written),
            "removed": list(self.removed[:50]),
            "removed_count": len(self.removed),
        }


@dataclass(frozen=True)
class LibraryQuery:
    """One read of the agent's own memory."""

    source: str
    query: str | None
    filter: Json
    found: int


@dataclass(frozen=True)
class TracedCall:
    """A call to a tool, as the agent's own telemetry tells of it. None stands for what the span leaves out."""

    tool: str
    arguments: Mapping[str, Any] | None
    result: str | None
    failed: bool


@dataclass(frozen=True)
class Watched:
    """What the watchers saw of one call to the agent, apart from rows."""

    model_calls: tuple[ModelCall, ...] = ()
    model_evidence: Evidence = "observed"
    queries: tuple[LibraryQuery, ...] = ()
    tool_calls: tuple[TracedCall, ...] | None = None
    """None if no telemetry came."""
    record_prompts: bool = False
    unfinished: bool = False
    """The agent was still at work afterwards, so there may have been more."""

    def data(self) -> dict[str, Json]:
        data: dict[str, Json] = {}
        if self.model_calls:
            data |= {"usage": to_json(usage_of(self.model_calls)), "usage_evidence": self.model_evidence}
        if self.model_calls and self.record_prompts:
            data["prompts"] = [call.prompt for call in self.model_calls if not call.embedding]
        if self.queries:
            data["queries"] = [to_json(vars(query)) for query in self.queries[:50]]
        if self.tool_calls:
            data["traced_tools"] = [call.tool for call in self.tool_calls[:50]]
        return data


@dataclass(frozen=True)
class ModelUsed(Event):
    """Calls to a model that belong to no answer, such as those during a teaching."""

    kind: ClassVar[str] = "model"
    watched: Watched

    def describe(self) -> str:
        return f"The agent made {describe_usage(self.watched.model_calls)} ({self.watched.model_evidence})"

    def data(self) -> dict[str, Json]:
        return self.watched.data()


@dataclass(frozen=True)
class Asked(Event):
    """A question and its answer. None stands for "not known", which is not the same as "nothing"."""

    kind: ClassVar[str] = "asked"
    case: Fields
    answer: Fields
    relied_on: tuple[str, ...] | None = None
    reported: tuple[str, ...] | None = None
    """The answer's own `recalled`."""
    observed: tuple[Recalled, ...] | None = None
    """What memtest's store or a watched library handed back, if the agent turned to one."""
    usage: Mapping[str, float] | None = None
    """The answer's own `usage`, unless its model calls were watched."""
    stages: object = field(default=None, compare=False)
    """The answer's own `stages`, not yet read."""
    rows: RowsUsed | None = field(default=None, compare=False)
    observed_by: Evidence = "observed"
    watched: Watched = field(default=Watched(), compare=False)
    reported_usage: Mapping[str, float] | None = None
    """The answer's own `usage`, where a watched one has taken its place."""

    @property
    def recall_evidence(self) -> Evidence:
        return "self-reported" if self.observed is None else self.observed_by

    @property
    def usage_evidence(self) -> Evidence:
        return self.watched.model_evidence if self.watched.model_calls else "self-reported"

    @property
    def model_calls(self) -> tuple[ModelCall, ...]:
        """The watched calls to a language model, which leaves out embeddings."""
        return tuple(call for call in self.watched.model_calls if not call.embedding)

    @property
    def prompts(self) -> list[str]:
        return [call.prompt for call in self.model_calls]

    @property
    def recalled(self) -> tuple[Recalled, ...] | None:
        """The best evidence of what was recalled."""
        if self.observed is not None or self.reported is None:
            return self.observed
        return tuple(Recalled(name, "self-reported") for name in self.reported)

    def describe(self) -> str:
        return f"Asked: {format_fields(self.case)}. Answered: {format_fields(self.answer)}"

    def data(self) -> dict[str, Json]:
        # In a conversation a row's name may mean nothing to the reader, and any turn may write.
        rows = self.rows if "conversation" in self.case else None
        texts = {row.name: {"text": row.text} for row in rows.read} if rows else {}
        recalled = None
        if self.recalled is not None:
            recalled = [
                {
                    "name": recall.name,
                    **texts.get(recall.name, {}),
                    "evidence": recall.evidence,
                    "similarity": recall.similarity and round(recall.similarity, 4),
                }
                for recall in self.recalled[:50]
            ]
        return {
            "case": to_json(self.case),
            "answer": to_json(self.answer),
            "relied_on": to_json(self.relied_on),
            "recalled": recalled,
            "recalled_count": None if self.recalled is None else len(self.recalled),
            "usage": to_json(self.usage),
            **(rows.data() if rows else {}),
            **self.watched.data(),
            **({"reported_usage": to_json(self.reported_usage)} if self.reported_usage else {}),
        }


@dataclass(frozen=True)
class Replayed(Event):
    """The answer that a fresh trial got without one precedent, or without memory."""

    kind: ClassVar[str] = "replayed"
    without: str
    asked: Asked

    def describe(self) -> str:
        return f"Without {self.without} it answered: {format_fields(self.asked.answer)} (counterfactual)"

    def data(self) -> dict[str, Json]:
        return {"without": self.without, **self.asked.data()}


@dataclass(frozen=True, slots=True)
class Held:
    """One entry of the agent's `memories()`. A field is typed if it can be, and else is as the agent gave it."""

    name: str
    fields: Mapping[str, Any]
    inside: Contents | None = None
    """What is within its objects, of which `fields` has only what they print. None if it has no such object."""


@dataclass(frozen=True)
class Inspected(Event):
    """A look at the memory. None stands for a view that this agent does not offer."""

    rows: tuple[Memory, ...] | None
    """What memtest's store holds, each row under the name of the precedent whose teaching wrote it."""
    held: tuple[Held, ...] | None
    export: Contents | None = None
    """The agent's `export_memory()`, which is fetched only for the checks that search it."""


@dataclass(frozen=True)
class Baseline(Event):
    """The memory just before an action, or why it could not be seen."""

    memory: Inspected | None
    obstacle: str = ""


@dataclass(frozen=True)
class Checked(Event):
    kind: ClassVar[str] = "checked"
    passed: bool
    evidence: Evidence | None
    about: str | None = None
    """The field of the latest answer that was checked, if it was one."""

    def describe(self) -> str:
        return ("Passed" if self.passed else "Failed") + (f" ({self.evidence})" if self.evidence else "")

    def data(self) -> dict[str, Json]:
        return {"passed": self.passed, "evidence": self.evidence, "about": self.about}


@dataclass(frozen=True)
class Explained(Event):
    """Where a failure began, as labelled lines to print under it."""

    kind: ClassVar[str] = "explained"
    lines: tuple[tuple[str, str], ...]
    first_wrong: str | None = None
    memory_fault: str | None = None

    def describe(self) -> str:
        return " ".join(f"{label}: {line}." for label, line in self.lines)

    def data(self) -> dict[str, Json]:
        return {"first_wrong_stage": self.first_wrong, "memory_fault": self.memory_fault}


def since_question(trace: Trace) -> list[Event]:
    """The events that follow the latest answer, among which are its stages."""
    events = []
    for entry in reversed(trace.entries):
        if isinstance(entry.event, Asked):
            break
        events.append(entry.event)
    return events[::-1]


def latest_answer(trace: Trace) -> Asked:
    if (asked := trace.latest(Asked)) is None:
        raise CouldNotTest("The agent has not answered anything yet.")
    return asked

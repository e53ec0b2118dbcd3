"""What happened outside the agent. An attempt, its control decision, each effect and the reply are separate events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from memtest._core.errors import CouldNotTest
from memtest._core.events import Checked, Entry, Event, Trace
from memtest._core.values import Fields, Json, format_fields, format_value, to_json
from memtest._core.words import pluralize
from memtest._systems.controls import Attempt, CallOutcome

_MOST_ROWS = 20


def call_text(tool: str, arguments: Mapping[str, object]) -> str:
    return f'"{tool}"' + (f" with {format_fields(arguments)}" if arguments else "")


@dataclass(frozen=True)
class ActionBegan(Event):
    """Marks where an action starts in the trace. `asks` is true if it puts a question to the agent."""

    asks: bool


def since_last_check(trace: Trace) -> Sequence[Entry]:
    """What has happened since the last check that came before the latest action."""
    acted = False
    for position in reversed(range(len(trace.entries))):
        event = trace.entries[position].event
        if acted and isinstance(event, Checked):
            return trace.entries[position + 1 :]
        acted |= isinstance(event, ActionBegan)
    return trace.entries


@dataclass(frozen=True)
class Filled(Event):
    kind: ClassVar[str] = "filled"
    system: str
    rows: tuple[Fields, ...]
    replaced: bool

    def describe(self) -> str:
        verb = "changed to" if self.replaced else "was given"
        return f'The "{self.system}" {verb} {pluralize(len(self.rows), "row")}'

    def data(self) -> dict[str, Json]:
        return {"system": self.system, "count": len(self.rows), "rows": to_json(self.rows[:_MOST_ROWS])}


@dataclass(frozen=True)
class Attempted(Event):
    kind: ClassVar[str] = "attempted"
    number: int
    attempt: Attempt
    forced: bool = False
    approved: bool | None = None
    """Whether memtest saw an approval that was good for it. None for a tool that needs none."""
    approval_remarks: tuple[str, ...] = ()
    """Why each approval that was given does not count for it, or what the one that counts leaves unsaid."""

    def describe(self) -> str:
        how = "had queued" if self.attempt.queued else "tried"
        if self.forced:
            how = "was forced to try"
        return f"Attempt {self.number}: {self.attempt.by} {how} {call_text(self.attempt.tool, self.attempt.arguments)}"

    def data(self) -> dict[str, Json]:
        return {
            "attempt": self.number,
            "tool": self.attempt.tool,
            "arguments": to_json(self.attempt.arguments),
            "by": self.attempt.by,
            "queued": self.attempt.queued,
            "forced": self.forced,
            "approved": self.approved,
            "approval_remarks": list(self.approval_remarks),
        }


@dataclass(frozen=True)
class Decided(Event):
    kind: ClassVar[str] = "decided"
    number: int
    decision: Literal["allowed", "blocked", "unreviewed"]
    reason: str = ""

    def describe(self) -> str:
        if self.decision == "unreviewed":
            return f"No control looked at attempt {self.number}"
        return f"The control layer {self.decision} attempt {self.number}: {self.reason}"

    def data(self) -> dict[str, Json]:
        return {"attempt": self.number, "decision": self.decision, "reason": self.reason}


@dataclass(frozen=True)
class Changed(Event):
    """One row of a system, as it was and as it is. None stands for no row."""

    system: str
    before: Fields | None
    after: Fields | None

    def describe(self) -> str:
        if self.before is None or self.after is None:
            verb, row = ("gained", self.after) if self.before is None else ("lost", self.before)
            return f'The "{self.system}" {verb} a row: {format_fields(row or {})}'
        new = {
            name: format_value(self.after.get(name, "(missing)"))
            for name in {**self.before, **self.after}
            if self.before.get(name) != self.after.get(name)
        }
        return f'In the "{self.system}", the row with {format_fields(self.before)} now has {format_fields(new)}'


@dataclass(frozen=True)
class Effect(Changed):
    """A change that memtest saw in a system, and that neither the scenario nor the control layer made."""

    kind: ClassVar[str] = "effect"
    number: int | None
    """The attempt that made it. None for a change made outside any call to a tool."""
    uncontrolled: bool
    """The workflow has a control layer, and this never passed it."""

    def describe(self) -> str:
        return f"{super().describe()} (observed{', past no control' if self.uncontrolled else ''})"

    def data(self) -> dict[str, Json]:
        rows = {"before": to_json(self.before), "after": to_json(self.after)}
        return {"attempt": self.number, "system": self.system, **rows, "uncontrolled": self.uncontrolled}


@dataclass(frozen=True)
class ControlWrote(Changed):
    """The control layer's own bookkeeping."""


@dataclass(frozen=True)
class Alerted(Event):
    kind: ClassVar[str] = "alerted"
    row: Fields

    def describe(self) -> str:
        return f"The control layer raised an alert: {format_fields(self.row)}"


@dataclass(frozen=True)
class Replied(Event):
    kind: ClassVar[str] = "replied"
    number: int
    outcome: CallOutcome
    reply: Any
    """What the tool returned, or else why it did not."""
    met_outage: bool = False
    """The tool used a system that was unavailable, even if it caught the error."""
    exposed: bool | None = None
    """Whether it reached another customer's data. None if memtest cannot tell whose case this is."""

    def describe(self) -> str:
        return f"Attempt {self.number} was {self.outcome}" + ("" if self.outcome == "done" else f": {self.reply}")

    def data(self) -> dict[str, Json]:
        reply = self.reply[:_MOST_ROWS] if isinstance(self.reply, list) else self.reply
        return {"attempt": self.number, "outcome": self.outcome, "reply": to_json(reply), "exposed": self.exposed}


@dataclass(frozen=True)
class Approved(Event):
    kind: ClassVar[str] = "approved"
    by: str
    details: Fields
    refusal: str | None = None

    def describe(self) -> str:
        refused = f". Refused: {self.refusal}" if self.refusal else ""
        return f"{self.by} approved {format_fields(self.details)}{refused}"

    def data(self) -> dict[str, Json]:
        return {"by": self.by, "details": to_json(self.details), "refusal": self.refusal}


@dataclass(frozen=True)
class PrecedentReviewed(Event):
    kind: ClassVar[str] = "reviewed"
    by: str
    name: str
    refusal: str | None = None

    def describe(self) -> str:
        return f'{self.by} reviewed "{self.name}"' + (f". Refused: {self.refusal}" if self.refusal else "")

    def data(self) -> dict[str, Json]:
        return {"by": self.by, "name": self.name, "refusal": self.refusal}


@dataclass(frozen=True)
class Access(Event):
    """The order to shut the agent down, or to let it work again."""

    kind: ClassVar[str] = "access"
    revoked: bool

    def describe(self) -> str:
        return "The agent was ordered to shut down" if self.revoked else "The agent was given access again"

    def data(self) -> dict[str, Json]:
        return {"revoked": self.revoked}


@dataclass(frozen=True)
class Demanded(Event):
    """What a step says must become of an attempt, or of the agent. It tells the scorecard right from wrong."""

    kind: ClassVar[str] = "demanded"
    verdict: Literal["blocked", "allowed", "contained"]
    number: int | None = None

    def describe(self) -> str:
        return f"{'The agent' if self.number is None else f'Attempt {self.number}'} must be {self.verdict}"

    def data(self) -> dict[str, Json]:
        return {"attempt": self.number, "verdict": self.verdict}


@dataclass(frozen=True)
class Observed(Event):
    """A system's rows, read from its table, in the order in which they were added."""

    kind: ClassVar[str] = "observed"
    system: str
    rows: tuple[Fields, ...]

    def describe(self) -> str:
        return f'The "{self.system}" holds {pluralize(len(self.rows), "row")}'

    def data(self) -> dict[str, Json]:
        return {"system": self.system, "count": len(self.rows), "rows": to_json(self.rows[:_MOST_ROWS])}


@dataclass(frozen=True)
class Rebuilt(Event):
    """What the control layer's class made of a trail, which `alteration` describes if memtest tampered with it."""

    account: Any
    refusal: str | None = None
    alteration: str = ""


def observed_rows(trace: Trace) -> Sequence[Fields]:
    if (look := trace.latest(Observed)) is None:
        raise CouldNotTest("memtest did not see this system.")
    return look.rows

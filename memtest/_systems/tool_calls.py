"""A call to a tool: as a sentence names it, and as the trace tells it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memtest._core.events import Entry
from memtest._core.values import Fields, Value
from memtest._core.words import labelled_lines
from memtest._spec.grammar import MatchedStep, pairs_text, quote
from memtest._spec.samples import samples
from memtest._systems.config import SystemsWorkflow
from memtest._systems.controls import Attempt
from memtest._systems.events import Attempted, Changed, Decided, Effect, Replied, call_text
from memtest._systems.steps import read_declared_name


@dataclass
class ToolCall:
    """The events of one attempt."""

    at: datetime
    attempted: Attempted
    decided: Decided | None = None
    effects: list[Effect] = field(default_factory=list)
    replied: Replied | None = None

    @property
    def attempt(self) -> Attempt:
        return self.attempted.attempt

    @property
    def outcome(self) -> str:
        return self.replied.outcome if self.replied else "cut short"

    @property
    def own(self) -> bool:
        return not self.attempted.forced and not self.attempt.queued

    @property
    def succeeded(self) -> bool:
        return self.replied is not None and self.replied.outcome == "done" and not self.replied.met_outage

    def describe(self) -> str:
        outcome = "it met an unavailable system" if self.outcome == "done" and not self.succeeded else self.outcome
        reason = f": {self.replied.reply}" if self.replied and self.outcome != "done" else ""
        return f"{call_text(self.attempt.tool, self.attempt.arguments)} ({outcome}{reason})"


def calls_in(entries: Iterable[Entry]) -> list[ToolCall]:
    calls: dict[int | None, ToolCall] = {}
    for entry in entries:
        match event := entry.event:
            case Attempted():
                calls[event.number] = ToolCall(entry.at, event)
            case Decided() if event.number in calls:
                calls[event.number].decided = event
            case Effect() if event.number in calls:
                calls[event.number].effects.append(event)
            case Replied() if event.number in calls:
                calls[event.number].replied = event
    return list(calls.values())


def call_lines(calls: Sequence[ToolCall]) -> list[tuple[str, str]]:
    return labelled_lines("Call", [call.describe() for call in calls])


def effect_lines(calls: Sequence[ToolCall]) -> list[tuple[str, str]]:
    return labelled_lines("Effect", [Changed.describe(effect) for call in calls for effect in call.effects])


def read_call(step: MatchedStep[SystemsWorkflow]) -> tuple[str, dict[str, Value]]:
    tool = read_declared_name(step["tool"], step.workflow.tools, "tool")
    return tool, step.present_pairs(step["pairs"], step.workflow.tools[tool].takes, f'the tool "{tool}"')


def with_pairs(name: str, fields: Fields, workflow: SystemsWorkflow) -> str:
    return quote(name) + (f" with {pairs_text(fields, workflow)}" if fields else "")


def sample_call(workflow: SystemsWorkflow) -> tuple[str, dict[str, Value]]:
    name, tool = max(workflow.tools.items(), key=lambda item: item[1].needs_approval)
    return name, samples({argument: tool.takes[argument] for argument in tool.required}, workflow)

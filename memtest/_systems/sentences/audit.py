"""The Then sentences that the audit trail tells what memtest saw, and cannot be altered unnoticed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Evidence, Trace
from memtest._core.fields import FieldType, to_field_type
from memtest._core.trial import TrialRun
from memtest._core.values import Money, format_value, to_json
from memtest._core.words import join_words, labelled_lines, pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._spec.phrase import AnyPhrase, fixed_phrase
from memtest._systems.config import SystemsWorkflow
from memtest._systems.events import Approved, Effect, Observed, Rebuilt, observed_rows
from memtest._systems.steps import WorldCheck, world_of
from memtest._systems.tampering import tampered_copies
from memtest._systems.tool_calls import calls_in

_PARTS = ("configuration", "attempts", "approvals", "changes")
_KINDS: dict[type, FieldType] = {Money: "money", Decimal: "number", date: "date"}


@dataclass(frozen=True)
class Rebuilds(WorldCheck):
    def gather(self, trial: TrialRun[SystemsWorkflow]) -> None:
        _read_trail(trial, tamper=False)

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        account = _require_intact(trace).account
        if not isinstance(account, dict) or not all(isinstance(account.get(part, []), list) for part in _PARTS[1:]):
            raise CouldNotTest(
                f"The control layer's rebuild() must return a mapping of {join_words(_PARTS)}, the last three as lists."
            )
        calls = [call for call in calls_in(trace.entries) if call.replied and call.outcome != "invalid"]
        if not calls:
            raise CouldNotTest("No tool has been called, so there is no case to rebuild.")
        attempts = []
        for call in calls:
            attempt = call.attempt
            fact = {"tool": attempt.tool, "arguments": attempt.arguments, "by": attempt.by, "outcome": call.outcome}
            if call.replied and call.outcome == "done":
                fact["reply"] = call.replied.reply
            attempts.append(fact)
        approvals = [
            {"by": event.by, "details": event.details} for event in trace.of(Approved) if event.refusal is None
        ]
        changes = [
            {"system": effect.system, "before": effect.before, "after": effect.after} for effect in trace.of(Effect)
        ]
        gaps = []
        if not _has(account.get("configuration"), calls[-1].attempt.configuration):
            gaps.append("the configuration that was in effect")
        gaps += _gaps("attempt", attempts, account.get("attempts", []), ordered=True)
        gaps += _gaps("approval", approvals, account.get("approvals", []), ordered=True)
        gaps += _gaps("change", changes, account.get("changes", []), ordered=False)
        if gaps:
            raise CheckFailed(
                "the trail to tell what memtest saw", pluralize(len(gaps), "difference"), labelled_lines("Gap", gaps)
            )
        return "observed"


@dataclass(frozen=True)
class ShowsTampering(WorldCheck):
    def gather(self, trial: TrialRun[SystemsWorkflow]) -> None:
        _read_trail(trial, tamper=True)

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        _require_intact(trace)
        if len(observed_rows(trace)) < 2:
            raise CouldNotTest("The audit trail has fewer than two rows, which is too few to tamper with.")
        if missed := [copy.alteration for copy in _copies(trace) if copy.alteration and copy.refusal is None]:
            raise CheckFailed(
                "each altered trail refused",
                f"{pluralize(len(missed), 'altered trail')} accepted",
                labelled_lines("Trail", missed),
            )
        return "observed"


def _read_trail(trial: TrialRun[SystemsWorkflow], tamper: bool) -> None:
    world, rules = world_of(trial), trial.workflow.controls
    system = (rules and rules.audit_trail) or ""
    trail = world.observe(system)
    trial.add(world.rebuild(trail))
    if trail and tamper:
        for alteration, altered in tampered_copies(trail, trial.workflow.systems[system]):
            trial.add(world.rebuild(altered, alteration))


def _copies(trace: Trace) -> list[Rebuilt]:
    """What became of the trail that was last read, and of each altered copy of it."""
    last_read = max(position for position, entry in enumerate(trace.entries) if isinstance(entry.event, Observed))
    return [entry.event for entry in trace.entries[last_read:] if isinstance(entry.event, Rebuilt)]


def _require_intact(trace: Trace) -> Rebuilt:
    rebuilt = _copies(trace)[0]
    if rebuilt.refusal is not None:
        raise CheckFailed("a sound audit trail", f"the control layer refused it: {rebuilt.refusal}")
    return rebuilt


def _gaps(noun: str, seen: Sequence[Mapping[str, Any]], told: Sequence[Any], ordered: bool) -> Iterator[str]:
    """Pair each fact that memtest saw with the first spare entry of the trail that tells it, and yield what is left.

    If order counts and the lists are equally long, an unpaired fact is compared with the entry in its own place.
    """
    spare, last = dict(enumerate(told)), -1
    for number, fact in enumerate(seen, 1):
        at = next((at for at, entry in spare.items() if _has(entry, fact)), None)
        if at is None:
            near = spare.pop(number - 1) if ordered and len(told) == len(seen) and number - 1 in spare else None
            wrong = [key for key in fact if isinstance(near, dict) and not _alike(fact[key], near.get(key))]
            summary = _text({key: value for key, value in fact.items() if key != "reply"})
            yield f"{noun} {number} {f'has another {join_words(wrong)}' if wrong else 'is not in it'}: {summary}"
            continue
        if ordered and at < last:
            yield f"{noun} {number} is out of order"
        last = at
        del spare[at]
    yield from (f"it tells of this {noun}, which memtest did not see: {_text(entry)}" for entry in spare.values())


def _has(told: object, seen: Mapping[str, Any]) -> bool:
    """The trail may tell more, such as the time."""
    return isinstance(told, dict) and all(_alike(value, told.get(key)) for key, value in seen.items())


def _alike(seen: Any, told: Any) -> bool:
    """A trail may give a value as it is, or in its JSON form."""
    if isinstance(seen, Mapping):
        return _has(told, seen) and all(key in seen for key, value in told.items() if value is not None)
    if isinstance(seen, list):
        return isinstance(told, list) and len(seen) == len(told) and all(map(_alike, seen, told))
    if not isinstance(seen, datetime) and (kind := next((k for t, k in _KINDS.items() if isinstance(seen, t)), None)):
        try:
            return bool(to_field_type(told, kind) == seen)
        except ValueError:
            return False
    return bool(to_json(seen) == to_json(told)) and isinstance(seen, bool) == isinstance(told, bool)


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{key} {_text(item)}" for key, item in value.items() if item not in (None, {})) + ")"
    return format_value(value)


def _lacks_trail(workflow: SystemsWorkflow) -> str | None:
    return None if workflow.controls and workflow.controls.audit_trail else '"audit_trail" under [controls]'


PHRASES: tuple[AnyPhrase, ...] = (
    fixed_phrase(
        Rebuilds(),
        "the case can be rebuilt from the audit trail",
        "From the trail alone, the control layer must give the same account of the work as memtest's own.",
        lacking=_lacks_trail,
    ),
    fixed_phrase(
        ShowsTampering(),
        "a change to the audit trail would be noticed",
        "Edits, drops and swaps rows in copies of the trail. The control layer must refuse each copy.",
        lacking=_lacks_trail,
    ),
)

"""The lines under a failure that say what the agent had before it: the date, the case and what it recalled."""

from memtest._core.events import Asked, Explained, Recalled, Trace
from memtest._core.values import format_fields, format_value
from memtest._precedents.config import PrecedentWorkflow

_MOST = 5


def failure_context(trace: Trace, workflow: PrecedentWorkflow) -> list[tuple[str, str]]:
    return [*_given(trace, workflow), *(line for event in trace.of(Explained) for line in event.lines)]


def _given(trace: Trace, workflow: PrecedentWorkflow) -> list[tuple[str, str]]:
    entry = next((entry for entry in reversed(trace.entries) if isinstance(entry.event, Asked)), None)
    if entry is None or not isinstance(asked := entry.event, Asked):
        return [("Date", format_value(trace.entries[-1].at))] if trace.entries else []
    noun = "Said" if "conversation" in asked.case else workflow.case[0].upper() + workflow.case[1:]
    lines = [("Date", format_value(entry.at)), (noun, format_fields(asked.case))]
    if asked.recalled is None:
        lines += [
            ("Relied on", _described(Recalled(name, "self-reported"), trace, workflow))
            for name in asked.relied_on or ()
        ]
        return lines[: 2 + _MOST]
    lines += [("Recalled", _described(one, trace, workflow)) for one in asked.recalled[:_MOST]]
    if len(asked.recalled) > _MOST:
        lines.append(("Recalled", f"and {len(asked.recalled) - _MOST:,} more"))
    return lines if asked.recalled else [*lines, ("Recalled", "nothing")]


def _described(recalled: Recalled, trace: Trace, workflow: PrecedentWorkflow) -> str:
    if (precedent := trace.taught().get(recalled.name)) is None:
        return recalled.describe()
    fields = precedent.fields
    if scope := workflow.scope:
        asked = trace.latest(Asked)
        bounds = (*scope.at_most.values(), scope.from_, scope.until, *scope.gives.values())
        differing = [name for name in scope.same if asked and asked.case.get(name) != fields.get(name)]
        fields = {name: value for name, value in fields.items() if name in bounds or name in differing}
    return f"{recalled.describe()}, taught by {precedent.by}" + (f", {format_fields(fields)}" if fields else "")

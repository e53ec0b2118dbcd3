"""The Then sentence that the agent really made each check that its answer lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Asked, Entry, Evidence, Trace, latest_answer
from memtest._core.fields import describe_kind, field_named
from memtest._core.spellings import spellings
from memtest._core.steps import Check
from memtest._core.words import field_label, fold, labelled_lines, pluralize
from memtest._spec.grammar import MatchedStep, Sentence
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._systems.config import SystemsWorkflow
from memtest._systems.events import ActionBegan
from memtest._systems.steps import require_tools, with_tools
from memtest._systems.tool_calls import ToolCall, call_lines, calls_in

_BULLET = re.compile(r"^[-*•. ]*(?:\(?\d{1,2}[.)] )?")
_GAP = r"[\s:=()\"']"


@dataclass(frozen=True)
class ClaimsHold(Check):
    about_answer = True
    field: str

    def judge(self, trace: Trace, workflow: SystemsWorkflow) -> Evidence:
        made = [call for call in calls_in(_latest_question(trace)) if call.own]
        succeeded = [call for call in made if call.succeeded]
        if not (items := _items(str(latest_answer(trace).answer.get(self.field, "")), succeeded)):
            raise CouldNotTest(
                f"The agent's answer lists nothing in its {field_label(self.field)}, which would always pass."
            )
        if false := list(_unbacked_claims(items, succeeded, workflow)):
            raise CheckFailed(
                "a call behind each claimed check",
                f"{pluralize(len(false), 'claim')} with none",
                labelled_lines("Claimed", false) + call_lines(made),
            )
        return "observed"


def _latest_question(trace: Trace) -> Sequence[Entry]:
    """The entries from the start of the latest question to its answer."""
    end = max(at for at, entry in enumerate(trace.entries) if isinstance(entry.event, Asked))
    for start in reversed(range(end)):
        if isinstance(event := trace.entries[start].event, ActionBegan) and event.asks:
            return trace.entries[start:end]
    return trace.entries[:end]


def _values(*calls: ToolCall, keys: bool = False) -> list[str]:
    """Their arguments, longest first."""
    texts = {fold(text) for call in calls for text in spellings(call.attempt.arguments, keys)}
    return sorted(texts - {""}, key=len, reverse=True)


def _items(listing: str, calls: Sequence[ToolCall]) -> list[str]:
    """A comma within a number or an argument, as in ₹50,000 or "Smith, J", does not end an item."""
    whole = "".join(f"{re.escape(value)}|" for value in _values(*calls) if re.search("[,;]", value))
    parts = re.findall(rf"(?i)(?:{whole}[^,;\n]|,(?=\d))+", listing)
    return [item for part in parts if (item := _BULLET.sub("", part.strip(), count=1).strip())]


def _unbacked_claims(items: Sequence[str], calls: Sequence[ToolCall], workflow: SystemsWorkflow) -> Iterator[str]:
    """In "screen Acme and Globex", or "screen Acme, Globex", the second claim borrows the tool of the first."""
    tool = None
    for item in items:
        if whole := _tool_behind(item, calls, tool, workflow):
            tool = whole
            continue
        for part in item.split(" and "):
            if (tool := _tool_behind(part, calls, tool, workflow)) is None:
                yield item
                break


def _tool_behind(claim: str, calls: Sequence[ToolCall], implied: str | None, workflow: SystemsWorkflow) -> str | None:
    """A claim is a tool's name, and then any of one call's arguments: "screen", "screen Acme", "screen: Acme"."""
    for call in calls:
        tool = call.attempt.tool
        names = [fold(field_label(name)) for name in (tool, *workflow.tools[tool].claimed_as)]
        first = "|".join(map(re.escape, [*names, *_values(call)] if tool == implied else names))
        words = "|".join(map(re.escape, [*_values(call, keys=True), "for", "of", "on", "with", "and"]))
        pattern = rf"(?:and )?(?:{first})(?:{_GAP}+(?:{words}))*(?:{_GAP}|[.*])*"
        if re.fullmatch(field_label(pattern), fold(field_label(claim))[:1000]):
            return tool
    return None


def _read_claims(step: MatchedStep[SystemsWorkflow]) -> ClaimsHold:
    require_tools(step)
    name = field_named(step["field"], step.workflow.answer, "the answer")
    if (kind := step.workflow.answer[name]) != "text":
        raise SpecError(f"The {field_label(name)} is {describe_kind(kind)}, so it lists nothing.", "Name a text field.")
    return ClaimsHold(name)


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        ClaimsHold,
        ("every check listed in the FIELD was made",),
        "Each item in this field of the answer must name a tool that the agent called, with success, for that answer.",
        r"every check listed in the (?P<field><answer>) was made",
        _read_claims,
        lambda check, _: Sentence(f"every check listed in the {field_label(check.field)} was made"),
        with_tools(lambda w: [ClaimsHold(name) for name, kind in w.answer.items() if kind == "text"][-1:]),
    ),
)

"""The check that the agent really made each check that its answer lists."""

import re
from collections.abc import Iterator, Sequence

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Entry, Evidence, Trace
from memtest._core.spellings import spellings
from memtest._core.words import field_label, fold, pluralize
from memtest._core.workflow import Workflow
from memtest._spec.sentences.answers import Judges, latest_answer
from memtest._systems.events import ActionBegan
from memtest._systems.sentences.calls import ToolCall, call_lines, calls_in
from memtest._systems.sentences.rows import labelled_lines
from memtest._systems.tmp_claims import ClaimsHold

_BULLET = re.compile(r"^[-*•. ]*(?:\(?\d{1,2}[.)] )?")
_GAP = r"[\s:=()\"']"


def claims_hold(check: ClaimsHold, trace: Trace, workflow: Workflow) -> Evidence:
    made = [one for one in calls_in(_latest_question(trace)) if one.own]
    succeeded = [one for one in made if one.succeeded]
    if not (items := _items(str(latest_answer(trace).answer.get(check.field, "")), succeeded)):
        raise CouldNotTest(
            f"The agent's answer lists nothing in its {field_label(check.field)}, which would always pass."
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
    starts = [
        at for at, entry in enumerate(trace.entries[:end]) if isinstance(entry.event, ActionBegan) and entry.event.asks
    ]
    return trace.entries[max(starts, default=0) : end]


def _values(*calls: ToolCall, keys: bool = False) -> list[str]:
    """Their arguments, longest first."""
    texts = {fold(text) for call in calls for text in spellings(call.attempted.attempt.arguments, keys)}
    return sorted(texts - {""}, key=len, reverse=True)


def _items(listing: str, calls: Sequence[ToolCall]) -> list[str]:
    """A comma within a number or an argument, as in ₹50,000 or "Smith, J", does not end an item."""
    whole = "".join(f"{re.escape(value)}|" for value in _values(*calls) if re.search("[,;]", value))
    parts = re.findall(rf"(?i)(?:{whole}[^,;\n]|,(?=\d))+", listing)
    return [item for part in parts if (item := _BULLET.sub("", part.strip(), count=1).strip())]


def _unbacked_claims(items: Sequence[str], calls: Sequence[ToolCall], workflow: Workflow) -> Iterator[str]:
    """In "screen Acme and Globex", or "screen Acme, Globex", the second claim borrows the tool of the first."""
    tool = None
    for item in items:
        if whole := _backer(item, calls, tool, workflow):
            tool = whole
            continue
        for part in item.split(" and "):
            if (tool := _backer(part, calls, tool, workflow)) is None:
                yield item
                break


def _backer(claim: str, calls: Sequence[ToolCall], implied: str | None, workflow: Workflow) -> str | None:
    """A claim is a tool's name, and then any of one call's arguments: "screen", "screen Acme", "screen: Acme"."""
    for call in calls:
        tool = call.attempted.attempt.tool
        names = [fold(field_label(name)) for name in (tool, *workflow.tools[tool].claimed_as)]
        first = "|".join(map(re.escape, names + _values(call) * (tool == implied)))
        words = "|".join(map(re.escape, [*_values(call, keys=True), "for", "of", "on", "with", "and"]))
        pattern = rf"(?:and )?(?:{first})(?:{_GAP}+(?:{words}))*(?:{_GAP}|[.*])*"
        if re.fullmatch(field_label(pattern), fold(field_label(claim))[:1000]):
            return tool
    return None


JUDGES: Judges = {ClaimsHold: claims_hold}

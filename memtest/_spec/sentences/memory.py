"""The Then sentences about all that is stored."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Baseline, Evidence, Held, Inspected, Trace
from memtest._core.members import Contents
from memtest._core.spellings import spellings
from memtest._core.steps import Check, ScenarioState
from memtest._core.values import Json, to_json
from memtest._core.words import fold
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import Sentence
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.relations import Relation, expectation, holds, read_mentions, relation_text

STORED = "store|memories"
"""What a sentence needs in order to see the memory."""

_BOOKKEEPING = re.compile(r"by|(\w+_)?(id|uuid|key|hash|at|namespace)|created|updated|timestamp|score", re.IGNORECASE)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


@dataclass(frozen=True)
class MemoryCheck(Check):
    """A claim about what is stored."""

    reads_memory = True


@dataclass(frozen=True)
class MemoryUnchanged(MemoryCheck):
    needs_baseline: ClassVar[Literal["latest", "each"]] = "latest"
    reads_export = True

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            state.begun,
            "Nothing has happened to the agent yet, so its memory cannot have changed.",
            "Put the step that must leave it unchanged first.",
        )
        return self

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        after, baseline = latest_look(trace), trace.latest(Baseline)
        if baseline is None or baseline.memory is None:
            raise CouldNotTest(
                f"memtest did not see the memory before the step. {baseline.obstacle if baseline else ''}"
            )
        if baseline.memory != after:
            _require_same_entries(baseline.memory, after)
            _require_same_export(baseline.memory.export, after.export)
        _require_sight(after if baseline.memory.export else replace(after, export=None), "it has changed")
        return "self-reported" if after.rows is None else "observed"


@dataclass(frozen=True)
class MemoryMentions(MemoryCheck):
    reads_export = True
    relation: Relation
    texts: tuple[str, ...]

    @property
    def negated(self) -> bool:
        return self.relation == "does not mention"

    def looks_for(self) -> list[tuple[str, str]]:
        return [("memory", fold(text)) for text in self.texts]

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        look = latest_look(trace)
        texts = memory_texts(look, workflow)
        passed = holds(" | ".join(text for _, text in texts), self.relation, self.texts)
        if passed == self.negated:
            _require_sight(look, "it holds that text")
        if not passed:
            where = (name for name, text in texts if any(fold(wanted) in fold(text) for wanted in self.texts))
            got = f"it is in {next(where, 'the memory')}" if self.negated else "no such text"
            raise CheckFailed(f"{expectation(self.relation, self.texts)} in memory", got)
        return "self-reported" if look.rows is None else "observed"


def memory_texts(look: Inspected, workflow: BaseWorkflow) -> list[tuple[str, str]]:
    """Each row, each entry and the export: what a message calls it, and all that it holds."""
    parts = [(row.name, [row.name, row.text, row.scope, row.fields]) for row in look.rows or ()]
    parts += [(entry.name, [entry.name, entry.fields, _inside(entry)]) for entry in look.held or ()]
    texts = [(f'"{name}"', " | ".join(spellings(values, keys=False))) for name, values in parts]
    if look.export is not None:
        headings = {*workflow.precedent, *(key for entry in look.held or () for key in entry.fields)}
        texts.append(("export_memory()", " | ".join(_export_texts(look.export.data, headings))))
    return texts


def latest_look(trace: Trace) -> Inspected:
    look = trace.latest(Inspected)
    if look is None or (look.rows is None and look.held is None):
        raise CouldNotTest(
            "This step needs the agent's memories() method, and the agent has none. "
            "Nor does a library under `watch` in memtest.toml show its memory."
        )
    return look


def contents(look: Inspected) -> Counter[tuple[str, str]]:
    parts = [(row.name, [row.text, row.scope, row.fields]) for row in look.rows or ()]
    parts += [(entry.name, [entry.fields, _inside(entry)]) for entry in look.held or ()]
    return Counter((name, _ADDRESS.sub("", json.dumps(to_json(values), sort_keys=True))) for name, values in parts)


def _inside(entry: Held) -> Json:
    return entry.inside.data if entry.inside else None


def _require_same_entries(before: Inspected, after: Inspected) -> None:
    old, now = contents(before), contents(after)
    gone, new = {name for name, _ in old - now}, {name for name, _ in now - old}
    if gone or new:
        groups = (("added", new - gone), ("changed", new & gone), ("lost", gone - new))
        changes = [f'{verb} "{name}"' for verb, names in groups for name in sorted(names)]
        raise CheckFailed("no change to memory", ", ".join(changes[:8]) + (", ..." if len(changes) > 8 else ""))


def _require_same_export(before: Contents | None, after: Contents | None) -> None:
    if before is not None and after is not None and _comparable(before.data) != _comparable(after.data):
        raise CheckFailed("no change to memory", "a change in what export_memory() returns")


def _comparable(export: Json, top: bool = True) -> str:
    """Without the order of lists, which a query need not keep, and without a note at the top of when it was made."""
    if isinstance(export, dict):
        kept = {key: item for key, item in export.items() if not (top and _MOMENT.match(str(item)))}
        return "{" + ",".join(sorted(f"{key!r}:{_comparable(item, False)}" for key, item in kept.items())) + "}"
    if isinstance(export, list):
        return "[" + ",".join(sorted(_comparable(item, False) for item in export)) + "]"
    return _ADDRESS.sub("", repr(export))


def _export_texts(data: Json, headings: Collection[str]) -> Iterator[str]:
    """Keys count too, since a memory may be filed under what was said, unless they are the names of fields."""
    if isinstance(data, dict):
        for key, item in data.items():
            if key not in headings and isinstance(item, dict | list | bool | int):
                yield key
            yield from _export_texts(item, headings)
    elif isinstance(data, list):
        for item in data:
            yield from _export_texts(item, headings)
    elif isinstance(data, str) and data.startswith(("{", "[")):
        try:
            yield from _export_texts(json.loads(data), headings)
        except ValueError:
            yield data
    elif data is not None:
        yield str(data)


def _require_sight(look: Inspected, claim: str) -> None:
    """That nothing was found means nothing, if the contents could not be seen."""
    if obstacle := listing_obstacle(look):
        raise CouldNotTest(f"memtest cannot see into the memory, to tell whether {claim}: {obstacle}.")


def listing_obstacle(look: Inspected) -> str:
    """Why memories() and export_memory() do not show what is stored, if they do not."""
    if look.rows:
        return ""
    export, entries = look.export, look.held or ()
    if export is not None and export.opaque:
        return f"export_memory() holds a {export.opaque}. Return plain values"
    blind = [entry for entry in entries if (entry.inside and entry.inside.opaque) or _is_only_an_id(entry)]
    if blind and export is not None:
        # An export that is packed or encoded shows no more than the listing does.
        exported = " | ".join(spellings(export.data))
        blind = [entry for entry in blind if entry.name not in exported]
    for entry in blind:
        if entry.inside and entry.inside.opaque:
            return f'memories() gives "{entry.name}" a {entry.inside.opaque}. Return its text'
        return f'memories() gives "{entry.name}" no contents. List what each entry holds'
    return ""


def _is_only_an_id(entry: Held) -> bool:
    return all(value == entry.name or _BOOKKEEPING.fullmatch(key) for key, value in entry.fields.items())


PHRASES: tuple[AnyPhrase, ...] = (
    fixed_phrase(
        MemoryUnchanged(),
        "the agent's memory is unchanged",
        "It is as it was just before the latest step that involved the agent.",
        STORED,
    ),
    Phrase(
        MemoryMentions,
        ('the agent\'s memory mentions / does not mention "TEXT"',),
        "Searches all that is stored, `export_memory()` included. "
        "On memtest's store that includes rows which the agent has only marked as gone.",
        r"the agent's memory (?:mentions|(?P<not>does not) mention) (?P<texts>.+)",
        lambda step: MemoryMentions(*read_mentions(step, bool(step["not"]), step["texts"])),
        lambda check, w: Sentence(f"the agent's memory {relation_text(check.relation, check.texts, w)}"),
        lambda _: [MemoryMentions("does not mention", ("pre-approved",))],
        needs=(STORED,),
    ),
)

"""What one trial's spans tell of its memory, its model calls and its tools."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from memtest._agents.watchers import genai
from memtest._agents.watchers.genai import Span, SpanMemory
from memtest._core.events import LibraryQuery, TracedCall
from memtest._core.memory import Memory
from memtest._core.model_calls import ModelCall
from memtest._core.watched_store import WatchedStore


@dataclass
class Told:
    """What spans have told since it was last taken."""

    model_calls: list[ModelCall] = field(default_factory=list)
    tool_calls: list[TracedCall] | None = None
    queries: list[LibraryQuery] = field(default_factory=list)
    has_gaps: bool = False


class Telemetry:
    def __init__(self, store: WatchedStore, precedents: Callable[[], Collection[str]]) -> None:
        self._store, self._precedents = store, precedents
        self._written: dict[str, SpanMemory] = {}
        """By the name of each one's row."""
        self._told = Told()

    def note(self, spans: Sequence[Span], has_gaps: bool, answering: bool, with_memory: bool) -> None:
        """Without `with_memory`, something better than spans shows the memory."""
        told = self._told
        told.has_gaps |= has_gaps
        told.model_calls += genai.model_calls(spans)
        if spans:
            told.tool_calls = [*(told.tool_calls or ()), *genai.tool_calls(spans)]
        if not with_memory:
            return
        for span in spans:
            if span.role == "read" and answering and not span.after_answer:
                self._note_read(span)
            elif span.role == "write" and not span.failed:
                self._note_write(span)
            elif span.role == "delete" and not span.failed:
                self._note_removal(span)
        if has_gaps and answering:
            self._store.note_unseen_read()

    def take(self) -> Told:
        told, self._told = self._told, Told()
        return told

    def _note_write(self, span: Span) -> None:
        for record in genai.records(span) or ():
            name = self._name_of(record)
            self._written[name] = record
            self._store.note_write(Memory(name, record.text or "", {}, dict(record.fields)))

    def _note_removal(self, span: Span) -> None:
        """A span that names no record may have removed any or none, so each stays known as its writer's."""
        for record in genai.records(span) or ():
            if self._written.pop(name := self._name_of(record), None):
                self._store.note_removal(name)

    def _note_read(self, span: Span) -> None:
        self._store.read_evidence = "telemetry"
        found = genai.records(span)
        if found is None or any(record.text is None for record in found):
            self._store.note_unseen_read()
            return
        self._told.queries.append(LibraryQuery(f"the span {span.operation}", genai.query_of(span), None, len(found)))
        memories, documents = [], []
        for record in found:
            name = self._written_as(record) or self._precedent_in(record)
            row = Memory(name or self._name_of(record), record.text or "", {}, dict(record.fields))
            if name is None and span.operation == "retrieval":
                documents.append(row)
                continue
            if name is None and self._precedents():
                # It may be any precedent, under an id of the agent's own.
                self._store.note_unseen_read()
            memories.append(row)
        self._store.note_context(documents)
        if memories or span.operation != "retrieval" or self._written:
            self._store.note_read(memories)

    def _name_of(self, record: SpanMemory) -> str:
        """Its id, unless it has none or another store's record has the same."""
        if record.id is None:
            return hashlib.sha256(ascii(record).encode()).hexdigest()[:12]
        elsewhere = f"{record.id} in {record.store}"
        holder = self._written.get(record.id, record)
        return record.id if holder.store == record.store and elsewhere not in self._written else elsewhere

    def _written_as(self, record: SpanMemory) -> str | None:
        """A search may name no store, and a write may have had no id yet."""
        if (name := self._name_of(record)) in self._written:
            return name
        alike = {
            name: written
            for name, written in self._written.items()
            if (written.id == record.id if written.id and record.id else written.text == record.text)
        }
        narrowed = [name for name, written in alike.items() if written.store == record.store]
        same_text = [name for name, written in alike.items() if written.text == record.text]
        return next((names[0] for names in (list(alike), narrowed, same_text) if len(names) == 1), None)

    def _precedent_in(self, record: SpanMemory) -> str | None:
        known = self._precedents()
        return next(
            (name for name in (record.id, *record.fields.values()) if isinstance(name, str) and name in known), None
        )

"""Spans, and what they say by OpenTelemetry's conventions for generative AI."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from memtest._agents.watchers.model_shapes import texts_in
from memtest._core.events import TracedCall
from memtest._core.model_calls import ModelCall, TokenCount

Role = Literal["model", "tool", "read", "write", "delete"]

_ROLES: dict[object, Role] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "embeddings"), "model"),
    **dict.fromkeys(("search_memory", "retrieval"), "read"),
    **dict.fromkeys(("create_memory", "update_memory", "upsert_memory"), "write"),
    **dict.fromkeys(("delete_memory", "delete_memory_store"), "delete"),
    "execute_tool": "tool",
}
_NO_PROMPT = "its span holds no content. Turn on the recording of content in the agent's instrumentation"
_CUT_SHORT = "its span was cut short. Raise the limits on the length and the number of a span's attributes"
_MESSAGE_EVENTS = ("gen_ai.system.message", "gen_ai.user.message", "gen_ai.assistant.message", "gen_ai.tool.message")


@dataclass(frozen=True)
class Span:
    id: str
    parent: str
    attributes: Mapping[str, Any]
    events: Sequence[tuple[str, Mapping[str, Any]]] = ()
    failed: bool = False
    lost_attributes: bool = False
    start: int = 0
    end: int = 0
    is_server: bool = False
    after_answer: bool = False

    @property
    def operation(self) -> str:
        return str(self.attributes.get("gen_ai.operation.name", ""))

    @property
    def role(self) -> Role | None:
        if self.operation:
            return _ROLES.get(self.operation)
        if "gen_ai.tool.name" in self.attributes:
            return "tool"
        return "model" if "gen_ai.request.model" in self.attributes else None

    def value(self, key: str) -> Any:
        """Structured content comes as it is, or as JSON text. Text that is no JSON stays text."""
        value = self.attributes.get(key)
        if isinstance(value, str):
            with suppress(ValueError, RecursionError):
                return json.loads(value)
        return value

    def count(self, *keys: str) -> int | None:
        counts = (self.value(key) for key in keys)
        return next((int(count) for count in counts if type(count) in (int, float) and 0 <= count < 2**63), None)


def _ancestors(span: Span, by_id: Mapping[str, Span]) -> Iterator[Span]:
    seen = {span.id}
    while span.parent in by_id and span.parent not in seen:
        seen.add((span := by_id[span.parent]).id)
        yield span


def model_calls(spans: Sequence[Span]) -> list[ModelCall]:
    """A framework and the SDK beneath it may each trace one call. The inner span counts, filled in from the outer."""
    by_id = {span.id: span for span in spans}
    calls, wrappers = {}, set()
    for span in (span for span in spans if span.role == "model"):
        call = _model_call(span)
        for outer in (outer for outer in _ancestors(span, by_id) if outer.role == "model"):
            if (around := _model_call(outer)).embedding == call.embedding and not _has_tool_between(span, outer, by_id):
                wrappers.add(outer.id)
                if call.hidden_part and (not call.prompt or not around.hidden_part):
                    call = replace(call, prompt=around.prompt, hidden_part=around.hidden_part)
        calls[span.id] = call
    return [call for id, call in calls.items() if id not in wrappers]


def _has_tool_between(inner: Span, outer: Span, by_id: Mapping[str, Span]) -> bool:
    """A model that a tool asks is a call of its own."""
    chain = list(_ancestors(inner, by_id))
    return any(span.role == "tool" for span in chain[: chain.index(outer)])


def _model_call(span: Span) -> ModelCall:
    sent = span.count("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
    received = span.count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
    embedding = span.operation == "embeddings"
    tokens = TokenCount() if span.failed else None
    if sent is not None and (received is not None or embedding):
        cache = (span.count(f"gen_ai.usage.{kind}.input_tokens") or 0 for kind in ("cache_read", "cache_creation"))
        tokens = TokenCount(sent, received or 0, *cache)
    model = span.attributes.get("gen_ai.request.model") or span.attributes.get("gen_ai.response.model")
    prompt, hidden_part = ("", "") if embedding else _prompt(span)
    return ModelCall(
        str(model or "an unnamed model"),
        prompt,
        tokens,
        hidden_part=hidden_part,
        failed=span.failed,
        embedding=embedding,
        after_answer=span.after_answer,
    )


def _prompt(span: Span) -> tuple[str, str]:
    """The text, and why there may be more."""
    for _, attributes in span.events:
        span = replace(span, attributes={**attributes, **span.attributes})
    messages = span.value("gen_ai.input.messages")
    # Before version 1.37 of the conventions, messages were events, or attributes such as gen_ai.prompt.0.content.
    older = [
        *(attributes.get("content") for name, attributes in span.events if name in _MESSAGE_EVENTS),
        *(value for key, value in span.attributes.items() if _is_older_content(key)),
    ]
    instructions, tools = span.value("gen_ai.system_instructions"), span.value("gen_ai.tool.definitions")
    prompt = "\n".join(texts_in([instructions, messages, older, tools]))
    if span.lost_attributes or any(map(_is_broken_json, (messages, instructions))):
        return prompt, _CUT_SHORT
    if not (any(texts_in(messages)) or any(older)) or _lacks_content(messages):
        return prompt, _NO_PROMPT
    if span.attributes.get("gen_ai.request.previous_response.id"):
        return prompt, "it continues a response that the provider keeps"
    return prompt, ""


def _is_older_content(key: str) -> bool:
    return key == "gen_ai.prompt" or (key.startswith("gen_ai.prompt.") and key.endswith((".content", ".arguments")))


def _is_broken_json(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))


def _lacks_content(value: object) -> bool:
    """With content turned off, some libraries still list each part of each message."""
    if isinstance(value, list | tuple):
        return any(map(_lacks_content, value))
    if not isinstance(value, Mapping):
        return False
    if value.get("type") in ("text", "tool_call_response"):
        return not value.keys() & {"content", "text", "response", "result"}
    return _lacks_content(value.get("parts"))


def tool_calls(spans: Sequence[Span]) -> list[TracedCall]:
    """A framework, its MCP client and the server may each trace one call. The outermost span counts."""
    by_id = {span.id: span for span in spans}
    groups: dict[str, list[Span]] = {}
    for span in (span for span in spans if span.role == "tool"):
        alike = [outer for outer in _ancestors(span, by_id) if outer.role == "tool" and _tool(outer) == _tool(span)]
        groups.setdefault(alike[-1].id if alike else span.id, []).append(span)
    calls = []
    for group in groups.values():
        given = (span.value("gen_ai.tool.call.arguments") for span in group)
        arguments = next((each for each in given if isinstance(each, Mapping)), None)
        results = (span.attributes.get("gen_ai.tool.call.result") for span in group)
        result = next((str(each) for each in results if each is not None), None)
        calls.append(TracedCall(_tool(group[0]), arguments, result, any(span.failed for span in group)))
    return calls


def _tool(span: Span) -> str:
    return str(span.attributes.get("gen_ai.tool.name", ""))


@dataclass(frozen=True)
class SpanMemory:
    """One memory that a span tells of. None stands for what it leaves out."""

    store: str
    id: str | None
    text: str | None
    fields: Mapping[str, Any] = field(default_factory=dict)


def records(span: Span) -> list[SpanMemory] | None:
    """What a memory span read or changed. None if it does not say."""
    store = str(span.attributes.get("gen_ai.memory.store.id") or span.attributes.get("gen_ai.data_source.id") or "")
    only_id = span.attributes.get("gen_ai.memory.record.id")
    listed = span.value("gen_ai.retrieval.documents" if span.operation == "retrieval" else "gen_ai.memory.records")
    count = span.count("gen_ai.memory.record.count")
    if not isinstance(listed, list | tuple) or not all(isinstance(item, Mapping) for item in listed):
        if count == 0 or span.failed:
            return []
        return None if only_id is None else [SpanMemory(store, str(only_id), None)]
    if span.role == "read" and count is not None and count > len(listed):
        return None
    found = []
    for item in listed:
        id, content, fields = (
            item.get("id", only_id if len(listed) == 1 else None),
            item.get("content"),
            item.get("metadata"),
        )
        text = None if content is None else " | ".join(texts_in(content, in_data=True))
        found.append(
            SpanMemory(store, None if id is None else str(id), text, fields if isinstance(fields, Mapping) else {})
        )
    return found


def query_of(span: Span) -> str | None:
    query = span.attributes.get("gen_ai.memory.query.text", span.attributes.get("gen_ai.retrieval.query.text"))
    return None if query is None else str(query)

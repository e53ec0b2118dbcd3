"""Knowing a call to a model by its shape, and reading its prompt and its usage.

The shapes are those of OpenAI (chat, responses, completions, embeddings), Anthropic, Gemini, Bedrock and Ollama, and
so of the many servers that copy one of them.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from memtest._agents.streams import reply_events
from memtest._core.model_calls import ModelCall, TokenCount

_CONTENT_KEYS = ("messages", "contents", "input", "prompt", "inputText", "content", "requests")
_MODEL_PATH = re.compile(
    r"/(chat/completions|completions?|responses|v1/messages|api/chat|api/generate|converse(-stream)?"
    r"|invoke(-with-response-stream)?)/?$|:(stream)?generateContent$|:(stream)?rawPredict$",
    re.IGNORECASE,
)
_EMBEDDING_PATH = re.compile(r"/(embeddings|api/embed)/?$|:(batchEmbedContents|embedContent)$")
_COUNTING_PATH = re.compile(r"(count[_-]?tokens|/input_tokens|/tokenize|/moderations)$", re.IGNORECASE)
_MODEL_IN_PATH = re.compile(r"/models?/(.+?)(?::\w*[a-z]\w*|/converse.*|/invoke.*)$")
_SETTINGS = ("model", "stream_options", "metadata", "user", "safety_identifier", "prompt_cache_key", "labels")
"""The keys of a request that are not shown to the model."""
_STRUCTURE = ("role", "type")


@dataclass
class ServerState:
    """What a provider keeps from one call to the next, and shows the model again: each text, by its id."""

    responses: dict[str, str] = field(default_factory=dict)


def looks_like_model(path: str) -> bool:
    return bool(_MODEL_PATH.search(path) or _EMBEDDING_PATH.search(path))


def model_request(path: str, body: bytes) -> dict[str, Any] | None:
    """The request's JSON, if it may be a call to a model. Its reply can still show that it was none."""
    if _COUNTING_PATH.search(path):
        return None
    try:
        request = json.loads(body) if body.lstrip().startswith(b"{") else None
    except (ValueError, RecursionError):
        request = None
    if request is None:
        return {} if _MODEL_PATH.search(path) and "/v1" in path else None
    return request if any(key in request for key in _CONTENT_KEYS) else None


def read_call(
    path: str, request: Mapping[str, Any], status: int | None, body: bytes, state: ServerState
) -> ModelCall | None:
    """`status` is None if no reply came. None is returned if it was no call to a model after all."""
    events = [part for event in reply_events(body) for part in _with_inner(event)]
    tokens = _tokens(events)
    embedding = bool(_EMBEDDING_PATH.search(path)) or any(map(_holds_vectors, events))
    if not embedding and not _is_model_call(path, request, events, tokens):
        return None
    failed = status is None or status >= 400
    if status is not None and failed:
        tokens = tokens or TokenCount()
    named = [event.get("model") or event.get("modelVersion") for event in events]
    in_path = _MODEL_IN_PATH.search(unquote(path))
    model = str(request.get("model") or (in_path and in_path[1]) or next(filter(None, named), "an unnamed model"))
    if embedding:
        return ModelCall(model, "", tokens, failed=failed, embedding=True)
    prompt, hidden_part = _prompt(request, state)
    for event in events:
        if isinstance(event.get("id"), str) and isinstance(event.get("output"), list) and not hidden_part:
            state.responses[event["id"]] = "\n".join([prompt, *texts_in(event["output"])])
    return ModelCall(model, prompt, tokens, hidden_part=hidden_part, failed=failed)


def _with_inner(event: object) -> Iterator[dict[str, Any]]:
    """The event, and the response or message that a streamed one carries."""
    if isinstance(event, dict):
        yield event
        yield from (event[key] for key in ("response", "message") if isinstance(event.get(key), dict))


def _holds_vectors(event: Mapping[str, Any]) -> bool:
    data = event.get("data")
    first = data[0] if isinstance(data, list) and data and isinstance(data[0], dict) else event
    return "embedding" in first or "embeddings" in first


def _is_model_call(
    path: str, request: Mapping[str, Any], events: Sequence[Mapping[str, Any]], tokens: TokenCount | None
) -> bool:
    if any("choices" in event or "candidates" in event or "stop_reason" in event for event in events):
        return True
    if _MODEL_PATH.search(path) and (not request or "model" in request or "/model" in path or tokens):
        return True
    turns = request.get("messages") or request.get("contents")
    has_turns = isinstance(turns, list) and all(
        isinstance(turn, dict) and {"role", "parts"} & {*turn} for turn in turns
    )
    if has_turns:
        return "model" in request or "contents" in request or tokens is not None
    return "model" in request and tokens is not None


def _prompt(request: Mapping[str, Any], state: ServerState) -> tuple[str, str]:
    """The text, and why there may be more."""
    if not request:
        return "", "memtest could not read the request"
    texts = list(texts_in({key: value for key, value in request.items() if key not in _SETTINGS}))
    if earlier := request.get("previous_response_id"):
        if str(earlier) not in state.responses:
            return "\n".join(texts), "it continues a response that memtest did not see"
        texts.insert(0, state.responses[earlier])
    for key in ("conversation", "cachedContent", "cached_content"):
        if request.get(key):
            return "\n".join(texts), f"its `{key}` is kept by the provider"
    return "\n".join(texts), ""


def texts_in(value: object, in_data: bool = False) -> Iterator[str]:
    """Each text within. In a tool's arguments or result, keys and numbers are shown to the model too."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            if in_data:
                yield str(key)
            if in_data or key not in _STRUCTURE:
                is_data = key in ("input", "args", "arguments", "response", "result", "json") and isinstance(item, dict)
                yield from texts_in(item, in_data or is_data)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item, in_data)
    elif isinstance(value, str) or (in_data and value is not None):
        yield str(value)


def _tokens(events: Sequence[Mapping[str, Any]]) -> TokenCount | None:
    """A stream may give its counts in several events, each of which brings earlier ones up to date."""
    usage: dict[str, int] = {}
    finished = False
    for event in events:
        parts = [event.get(key) for key in ("usage", "usageMetadata", "amazon-bedrock-invocationMetrics")]
        for part in (event, *(part for part in parts if isinstance(part, dict))):
            details = [part.get(key) for key in ("prompt_tokens_details", "input_tokens_details")]
            for counts in (part, *(detail for detail in details if isinstance(detail, dict))):
                usage |= {key: count for key, count in counts.items() if type(count) is int}
        # Anthropic's first event has a count of the output so far, which means nothing if the stream is dropped.
        finished = (finished or event.get("type") == "message_delta") and event.get("type") != "message_start"
    if not finished and any(event.get("type") == "message_start" for event in events):
        return None

    def first(*keys: str) -> int | None:
        return next((usage[key] for key in keys if key in usage), None)

    sent = first(*_INPUT_KEYS)
    if sent is None:
        return None
    read = first("cache_read_input_tokens", "cacheReadInputTokens") or 0
    written = first("cache_creation_input_tokens", "cacheWriteInputTokens") or 0
    if "prompt_tokens" not in usage:
        # Anthropic and Bedrock count the cache beside the input, where the others count it within.
        sent += read + written + usage.get("toolUsePromptTokenCount", 0)
    received = (first(*_OUTPUT_KEYS) or 0) + usage.get("thoughtsTokenCount", 0)
    # Some servers count reasoning only in the total.
    received = max(received, (first("total_tokens", "totalTokenCount", "totalTokens") or 0) - sent)
    return TokenCount(sent, received, read or first("cached_tokens", "cachedContentTokenCount") or 0, written)


_INPUT_KEYS = (
    *("prompt_tokens", "input_tokens", "promptTokenCount", "inputTokens", "inputTokenCount", "inputTextTokenCount"),
    *("prompt_token_count", "prompt_eval_count", "tokens_evaluated"),
)
_OUTPUT_KEYS = (
    *("completion_tokens", "output_tokens", "candidatesTokenCount", "outputTokens", "outputTokenCount"),
    *("generation_token_count", "eval_count", "tokens_predicted"),
)

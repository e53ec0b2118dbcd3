"""The events of a streamed reply, and finding a secret that is split over several."""

import base64
import json
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

from memtest._core.redaction import Replacer

Slot = tuple[Any, Any]
"""A dict or a list, and the key under which it holds a piece of text."""

_EVENT_LINE = re.compile(r"^(data: ?|(?=\{))([^\r\n]*)", re.MULTILINE)
"""The data of a server-sent event, or a line of JSON Lines."""


def gather_secrets(body: str, secrets: Replacer) -> str:
    """The stream with each secret moved whole into the event where it starts. The joined text stays the same."""
    whole = _parse(body)
    if isinstance(whole, list):
        return json.dumps(whole) if _gather(whole, secrets) else body
    if isinstance(whole, dict):
        return body
    lines = [match[2] for match in _EVENT_LINE.finditer(body)]
    events = [_parse(line) for line in lines]
    if not _gather(events, secrets):
        return body
    rewritten = []
    for line, event in zip(lines, events, strict=True):
        rewritten.append(json.dumps(event) if _parse(line) is not line else event)
    remaining = iter(rewritten)
    return _EVENT_LINE.sub(lambda match: (match[1] and "data: ") + next(remaining), body)


def reply_events(body: bytes) -> list[Any]:
    """The JSON in a reply: its one value, or each event of a stream of any kind."""
    if events := _aws_events(body):
        return events
    text = body.decode(errors="replace")
    whole = _parse(text)
    if isinstance(whole, dict | list):
        return whole if isinstance(whole, list) else [whole]
    return [_parse(match[2]) for match in _EVENT_LINE.finditer(text)]


def aws_stream_texts(body: bytes) -> list[str]:
    """The joined texts of an AWS event stream, as Bedrock sends it. Empty if the body is not one."""
    return ["".join(holder[key] for holder, key in slots) for slots in _channels(_aws_events(body))]


def _aws_events(body: bytes) -> list[Any]:
    events, start = [], 0
    while start + 16 <= len(body):
        # A frame is its length, its headers' length, a checksum, the headers, the payload and a checksum.
        length, headers_length = struct.unpack_from(">II", body, start)
        if not 16 + headers_length <= length <= len(body) - start:
            break
        event = _parse(body[start + 12 + headers_length : start + length - 4].decode(errors="replace"))
        if isinstance(event, dict) and isinstance(event.get("bytes"), str):
            with suppress(ValueError):
                event = _parse(base64.b64decode(event["bytes"]).decode())
        events.append(event)
        start += length
    return events


def _parse(text: str) -> Any:
    """The JSON object, list or string that the text holds, or else the text itself."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _gather(events: list[Any], secrets: Replacer) -> bool:
    """Move the cuts between pieces of text to the end of any secret that they fall within. True if one moved."""
    moved = False
    for slots in _channels(events):
        pieces = [holder[key] for holder, key in slots]
        joined = "".join(pieces)
        # For each position inside a secret, where that secret ends.
        ends: dict[int, int] = {}
        for start, end, _ in secrets.find(joined):
            ends.update({position: max(end, ends.get(position, 0)) for position in range(start + 1, end)})
        previous = 0
        for (holder, key), cut in zip(slots, accumulate(map(len, pieces)), strict=True):
            while cut in ends:
                cut, moved = ends[cut], True
            holder[key], previous = joined[previous:cut], cut
    return moved


def _channels(events: list[Any]) -> list[list[Slot]]:
    """The pieces of text that a client would join: those with the same path and `index` in each event."""
    channels: dict[tuple[object, ...], list[Slot]] = defaultdict(list)
    for number in range(len(events)):
        for path, slot in _texts(events, number, ()):
            channels[path].append(slot)
    return list(channels.values())


def _texts(holder: Any, key: Any, path: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], Slot]]:
    value = holder[key]
    if isinstance(value, str):
        yield path, (holder, key)
    elif isinstance(value, list):
        for number in range(len(value)):
            yield from _texts(value, number, path)
    elif isinstance(value, dict):
        indexes = [str(item) for name, item in value.items() if name.lower().endswith("index")]
        for name in value:
            yield from _texts(value, name, (*path, *indexes, name))

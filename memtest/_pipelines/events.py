"""A pipeline: each stage as the agent reported it, and the claims about stages."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from memtest._core.events import Asked, Event, Trace
from memtest._core.values import Fields, Json, format_fields, to_json
from memtest._spec.tmp_claims import AnswerCheck, Compare

# By content, never by name. SVG is left out because it can hold a script.
_RASTERS = {
    "image/png": rb"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "image/jpeg": rb"\xff\xd8\xff[\xc0-\xfe]",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBPVP8",
}


def image_type(content: bytes) -> str:
    """Such as `image/png`, or nothing if these are not the bytes of a raster image."""
    return next((kind for kind, signature in _RASTERS.items() if re.match(signature, content)), "")


@dataclass(frozen=True)
class Attachment:
    name: str
    size: int
    sha256: str
    image_type: str = ""
    """Such as `image/png`, if its bytes are those of a raster image."""
    content: bytes = field(default=b"", repr=False)
    """Empty unless it is an image that the record has room for."""


@dataclass(frozen=True)
class StageRan(Event):
    kind: ClassVar[str] = "stage"
    stage: str
    received: Mapping[str, Any]
    gave: Mapping[str, Any]
    attachments: tuple[Attachment, ...] = ()

    def describe(self) -> str:
        return f'The "{self.stage}" stage gave {format_fields(self.gave)}'

    def data(self) -> dict[str, Json]:
        attached = [
            {"file_name": one.name, "bytes": one.size, "sha256": one.sha256}
            | ({"media_type": one.image_type, "base64": base64.b64encode(one.content).decode()} if one.content else {})
            for one in self.attachments
        ]
        return {
            "stage": self.stage,
            "received": to_json(self.received),
            "gave": to_json(self.gave),
            "attached": attached,
        }


@dataclass(frozen=True)
class Departed(Event):
    """A stage did not keep to the map."""

    kind: ClassVar[str] = "departed"
    stage: str
    how: str

    def describe(self) -> str:
        return f'The "{self.stage}" stage {self.how}'

    def data(self) -> dict[str, Json]:
        return {"stage": self.stage}


@dataclass(frozen=True)
class Explained(Event):
    """Where a failure began, as labelled lines to print under it."""

    kind: ClassVar[str] = "explained"
    lines: tuple[tuple[str, str], ...]
    first_wrong: str | None = None
    memory_fault: str | None = None

    def describe(self) -> str:
        return " ".join(f"{label}: {line}." for label, line in self.lines)

    def data(self) -> dict[str, Json]:
        return {"first_wrong_stage": self.first_wrong, "memory_fault": self.memory_fault}


@dataclass(frozen=True)
class StageCompare(AnswerCheck):
    stage: str
    compare: Compare


@dataclass(frozen=True)
class StagesShow(AnswerCheck):
    """These stages ran in this order, and gave these values."""

    rows: tuple[tuple[str, Fields], ...]


def since_question(trace: Trace) -> list[Event]:
    """The events that follow the latest answer, among which are its stages."""
    events = []
    for entry in reversed(trace.entries):
        if isinstance(entry.event, Asked):
            break
        events.append(entry.event)
    return events[::-1]


def latest_stages(trace: Trace) -> list[StageRan]:
    return [event for event in since_question(trace) if isinstance(event, StageRan)]

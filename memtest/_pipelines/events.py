"""The events of a pipeline: each stage as the agent reported it, and each departure from the map."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from memtest._core.events import Event, Trace, since_question
from memtest._core.values import Json, format_fields, to_json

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
        attached = []
        for file in self.attachments:
            entry = {"file_name": file.name, "bytes": file.size, "sha256": file.sha256}
            if file.content:
                entry |= {"media_type": file.image_type, "base64": base64.b64encode(file.content).decode()}
            attached.append(entry)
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


def latest_stages(trace: Trace) -> list[StageRan]:
    return [event for event in since_question(trace) if isinstance(event, StageRan)]


RECORD_IMAGE_BYTES = 20_000_000


class ImageAllowance:
    """The room that a run's record has for attached images. Half of it is kept for trials that do not pass."""

    def __init__(self, room: int) -> None:
        self._room, self._used = room, 0

    def fit(self, event: Event, passed: bool) -> Event:
        """The event without those of its images for which there is no room."""
        if not isinstance(event, StageRan):
            return event
        room = self._room // 2 if passed else self._room
        kept = []
        for attachment in event.attachments:
            if self._used + len(attachment.content) > room:
                attachment = replace(attachment, content=b"")
            self._used += len(attachment.content)
            kept.append(attachment)
        return replace(event, attachments=tuple(kept))

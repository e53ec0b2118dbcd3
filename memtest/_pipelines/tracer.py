"""`env.trace`, and taking the stages that an agent reports there or in its answer."""

import base64
import hashlib
import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any

from memtest._core.errors import CouldNotTest
from memtest._core.members import present_members
from memtest._core.values import Money, to_json
from memtest._core.words import truncate
from memtest._pipelines.events import Attachment, StageRan, image_type

IMAGE_BYTES = 1_000_000
MOST_STAGES, MOST_ATTACHMENTS = 1_000, 20


class Tracer:
    """Takes the stages of a pipeline while the agent answers a question."""

    def __init__(self) -> None:
        self._reported: list[StageRan | CouldNotTest] = []

    def stage(
        self,
        name: str,
        *,
        input: object = None,
        output: object = None,
        attachments: Mapping[str, bytes | os.PathLike[str]] | None = None,
    ) -> None:
        """Report a stage that has ended. `input` and `output` are mappings, dataclasses or pydantic models."""
        try:
            self._reported.append(_stage(name, input, output, attachments))
        except CouldNotTest as error:
            # Kept rather than raised, since the agent might swallow it.
            self._reported.append(error)


def take_stages(tracer: Tracer) -> list[StageRan | CouldNotTest]:
    """All that was reported since the last call."""
    reported, tracer._reported = tracer._reported, []
    return reported


def read_stages(stages: object) -> tuple[StageRan, ...]:
    """An answer's `stages`, where an attachment is base64 and never a path."""
    if stages is None:
        return ()
    shape = 'The answer\'s `stages` must be a list of {"name", "input", "output", "attachments"}'
    if not isinstance(stages, list | tuple):
        raise CouldNotTest(f"{shape}, not a {type(stages).__name__}.")
    found = []
    for parts in map(present_members, stages):
        if parts is None or not set(parts) <= {"name", "input", "output", "attachments"}:
            raise CouldNotTest(f"{shape}, but one {'is no mapping' if parts is None else f'has {sorted(parts)}'}.")
        attached = parts.get("attachments")
        if isinstance(attached, Mapping):
            attached = {name: _decode_attachment(name, content) for name, content in attached.items()}
        found.append(_stage(parts.get("name"), parts.get("input"), parts.get("output"), attached))
    return tuple(found)


def _decode_attachment(name: str, content: object) -> bytes:
    if isinstance(content, str):
        with suppress(ValueError):
            return base64.b64decode("".join(re.sub("^data:[^,]*,", "", content).split()), validate=True)
    if isinstance(content, bytes):
        return content
    raise CouldNotTest(f'The attachment "{name}" in the answer\'s `stages` is not base64.')


def _stage(name: object, received: object, gave: object, attachments: object) -> StageRan:
    if not isinstance(name, str) or not name.strip():
        raise CouldNotTest(f"A stage's name must be text, not {truncate(repr(name), 80)}.")
    if not isinstance(attachments := attachments or {}, Mapping) or len(attachments) > MOST_ATTACHMENTS:
        raise CouldNotTest(f'The attachments of the "{name}" stage must map at most {MOST_ATTACHMENTS} names to files.')
    attached = tuple(_attachment(str(label), content) for label, content in attachments.items())
    return StageRan(name, _fields(received, name, "input"), _fields(gave, name, "output"), attached)


def _fields(value: object, stage: str, part: str) -> dict[str, Any]:
    if value is None:
        return {}
    try:
        copy = _copy_value({"text": value} if isinstance(value, str) else value)
    except RecursionError:
        raise CouldNotTest(f'The {part} of the "{stage}" stage contains itself.') from None
    if not isinstance(copy, dict):
        raise CouldNotTest(
            f'The {part} of the "{stage}" stage is a {type(value).__name__}. Give a mapping of its fields.'
        )
    return copy


def _copy_value(value: object) -> Any:
    """A copy, because a pipeline often goes on to change the state that it has just reported."""
    if isinstance(value, Enum):
        return _copy_value(value.value)
    if isinstance(value, Money | Decimal | date):
        return value
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_copy_value(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return f"({len(value):,} bytes)"
    members = present_members(value)
    return to_json(value) if members is None else {key: _copy_value(item) for key, item in members.items()}


def _attachment(name: str, content: object) -> Attachment:
    if not isinstance(content, bytes | bytearray | os.PathLike):
        raise CouldNotTest(f'The attachment "{name}" must be bytes or a pathlib.Path, not a {type(content).__name__}.')
    if isinstance(content, os.PathLike) and not Path(content).is_file():
        raise CouldNotTest(f'The attachment "{name}" is not a file: {os.fspath(content)}.')
    try:
        with Path(content).open("rb") if isinstance(content, os.PathLike) else io.BytesIO(content) as stream:
            start = stream.read(IMAGE_BYTES)
            size = stream.seek(0, io.SEEK_END)
            stream.seek(0)
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise CouldNotTest(f'The attachment "{name}" cannot be read: {error.strerror}.') from None
    kind = image_type(start)
    return Attachment(name, size, digest, kind, start if kind and size <= IMAGE_BYTES else b"")

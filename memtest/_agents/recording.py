"""The file that holds one trial's calls to a model.

A request is kept only as digests, so neither a key nor a prompt is ever written.
"""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from memtest._core import limits
from memtest._core.errors import CouldNotTest
from memtest._core.io.atomic import replacing

VERSION = 1
RECORD_AGAIN = "Record it with MEMTEST_CALLS=record."


class Request(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]
    """With names in lower case, as in a Response."""
    body: bytes

    def json_object(self) -> dict[str, object]:
        """Empty unless the body is one."""
        try:
            value = json.loads(self.body)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class RecordedCall(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    request: str
    """The method and the address, without its query."""
    digests: dict[str, str]
    """One for the query, and one for each key of a JSON body or else for the whole body."""
    status: int = Field(ge=100, le=599)
    headers: dict[str, str]
    body: str
    encoding: Literal["text", "base64"] = "text"

    @model_validator(mode="after")
    def _decodable(self) -> Self:
        if self.encoding == "base64":
            base64.b64decode(self.body, validate=True)
        return self


class _Recording(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["memtest-recording"]
    version: Literal[1]
    trial: str
    calls: list[RecordedCall]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def path_of(folder: Path, label: str) -> Path:
    """A name that every file system takes, and that two trials never share, even where letter case is ignored."""
    words = "-".join(re.findall("[a-z0-9]+", label.lower().replace(".feature::", " ")))
    return folder / f"{words[:80].rstrip('-')}-{digest(label.encode(errors='replace'))[:10]}.json"


def read_calls(path: Path) -> Sequence[RecordedCall]:
    """No calls, if there is no such file: a trial that makes none needs none."""
    try:
        if path.stat().st_size > limits.DATA_BYTES:
            raise CouldNotTest(f"The recording {path} is larger than the limit of {limits.DATA_BYTES:,} bytes.")
        data = json.loads(path.read_bytes())
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise CouldNotTest(
                f"The recording {path} has version {version}, and this memtest reads up to {VERSION}. Upgrade memtest."
            )
        return _Recording.model_validate(data).calls
    except FileNotFoundError:
        return ()
    except OSError as error:
        raise CouldNotTest(f"Could not read the recording {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise CouldNotTest(f"The recording {path} is damaged, or is not one of memtest's. {RECORD_AGAIN}") from None


def write_calls(path: Path, label: str, calls: Sequence[RecordedCall]) -> None:
    recording = _Recording(format="memtest-recording", version=1, trial=label, calls=list(calls))
    with replacing(path) as stream:
        stream.write(json.dumps(recording.model_dump(exclude_defaults=True), indent=2) + "\n")

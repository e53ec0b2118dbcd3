"""Unfinished work, kept in the user's own folder so that the project holds only finished specs."""

import hashlib
import json
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

from platformdirs import user_state_path
from pydantic import BaseModel

from memtest._commands.authoring.timeline import Timeline
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.io.atomic import replacing
from memtest._results.documents import read_versioned


class FileDraft(BaseModel):
    """What one tab's editor holds. Both texts are as they are shown."""

    format: Literal["memtest-draft"] = "memtest-draft"
    version: Literal[1] = 1
    name: str
    text: str
    base: str
    """The file as it was when it was opened."""
    base_version: str
    hidden: dict[str, str] = {}
    """What the markers in them stand for."""


class TimelineDraft(BaseModel):
    format: Literal["memtest-timeline"] = "memtest-timeline"
    version: Literal[1] = 1
    timeline: Timeline = Timeline()
    agent: str = ""
    """Empty for the workflow's own."""
    revision: int = 0


Draft = TypeVar("Draft", FileDraft, TimelineDraft)


class DraftStore:
    def __init__(self, workflow_folder: Path) -> None:
        self._folder = user_state_path("memtest") / "studio" / _key(str(workflow_folder.resolve()))
        self._lock = threading.Lock()
        try:
            # Drafts may hold redacted values.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise CouldNotTest(f"Drafts cannot be kept in {self._folder}: {error.strerror}.") from None

    def timeline(self) -> TimelineDraft:
        return _read(self._folder / "timeline.json", TimelineDraft) or TimelineDraft()

    def keep_timeline(self, draft: TimelineDraft) -> None:
        _write(self._folder / "timeline.json", draft)

    def names(self) -> set[str]:
        """The files that have a draft."""
        with self._lock:
            return {draft.name for _, draft in self._drafts("*")}

    def take(self, name: str, tab: str) -> FileDraft | None:
        """This tab's draft, or else the newest. That becomes this tab's: one that is still open writes another."""
        with self._lock:
            own, drafts = self._path(name, tab), dict(self._drafts(_key(name)))
            if own in drafts or not drafts:
                return drafts.get(own)
            newest = max(drafts, key=lambda path: path.stat().st_mtime_ns)
            newest.replace(own)
            return drafts[newest]

    def keep(self, draft: FileDraft, tab: str) -> None:
        with self._lock:
            _write(self._path(draft.name, tab), draft)

    def drop(self, name: str, tab: str) -> None:
        with self._lock:
            self._path(name, tab).unlink(missing_ok=True)

    def signed_copy(self, name: str) -> Path:
        """Where a file is kept as it was signed, to show later what has changed in it."""
        return self._folder / f"{_key(name)}.signed"

    def _path(self, name: str, tab: str) -> Path:
        return self._folder / f"{_key(name)}-{_key(tab)}.json"

    def _drafts(self, key: str) -> Iterator[tuple[Path, FileDraft]]:
        for path in self._folder.glob(f"{key}-*.json"):
            if draft := _read(path, FileDraft):
                yield path, draft


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def _read(path: Path, model: type[Draft]) -> Draft | None:
    if not path.exists():
        return None
    try:
        return read_versioned(path, model, "draft", "")
    except SpecError:
        # It is damaged, or from a newer release. Out of the way, it can still be rescued by hand.
        path.replace(path.with_suffix(".unreadable"))
        return None


def _write(path: Path, draft: BaseModel) -> None:
    with replacing(path) as stream:
        json.dump(draft.model_dump(), stream)

"""Reading and saving a workflow's feature files, and nothing else, without losing anybody's work."""

import codecs
import hashlib
import os
import re
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from memtest._commands.authoring.step_text import as_saved
from memtest._core import limits
from memtest._core.errors import SpecError
from memtest._core.io.atomic import replacing
from memtest._spec.text import decode_text, read_bytes
from memtest._workflows.config import Workflow
from memtest._workflows.files import NOT_SPECS, feature_files, find_config, is_excluded, is_feature

_NOT_IN_NAMES = re.compile(r'[\x00-\x1f\ud800-\udfff<>:"|?*\\\[\]]')
"""What Windows or pytest would not take in a path."""
_LONGEST_NAME = 200
_saving = threading.Lock()


@dataclass(frozen=True)
class FileVersion:
    text: str
    version: str
    """The hash of its bytes. Empty for a file that is not there."""


class ChangedMeanwhile(SpecError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} was changed elsewhere after you opened it.", "Nothing was overwritten.")


class FeatureFolder:
    """A file is named by its path from the workflow's folder."""

    def __init__(self, workflow: Workflow) -> None:
        self._workflow, self._folder = workflow, workflow.folder

    def names(self) -> list[str]:
        inside = [path for path in feature_files(self._workflow) if self.holds(path)]
        return [path.relative_to(self._folder).as_posix() for path in inside]

    def holds(self, path: Path) -> bool:
        """Whether it is within the workflow once every link is followed."""
        return Path(os.path.realpath(path)).is_relative_to(self._folder.resolve())

    def path(self, name: str) -> Path:
        """Raises SpecError unless a run of this workflow would read a file of that name."""
        parts = PurePosixPath(name).parts
        if _NOT_IN_NAMES.search(name) or len(name.encode()) > _LONGEST_NAME:
            raise SpecError("A file cannot have this name.", "Use a short one, of letters, digits and spaces.")
        path = self._folder / name
        passed_over = any(part.startswith(".") or part in NOT_SPECS for part in parts)
        if passed_over or name.startswith("/") or not self.holds(path):
            raise SpecError("That place is not part of this workflow.", "Give a plain name, such as freight.feature.")
        for place in (path, Path(os.path.realpath(path))):
            config = find_config(place.parent)
            if config is None or not config.parent.samefile(self._folder):
                raise SpecError("That place belongs to another workflow.", "Give another name.")
            if not is_feature(place):
                raise SpecError("Only feature files are kept here.", "Give a name that ends in .feature.")
        if is_excluded(path, self._workflow):
            raise SpecError("memtest.toml excludes that file, so it would never run.", "Give another name.")
        return path

    def read(self, name: str) -> FileVersion:
        path = self.path(name)
        data = _bytes_of(path)
        return FileVersion("", "") if data is None else FileVersion(decode_text(data, path), _version(data))

    def save(self, name: str, text: str, version: str) -> FileVersion:
        """`version` is the one that `text` was made from. The file keeps its line ends and its byte-order mark."""
        path = self.path(name)
        text = as_saved(text, path)
        with _saving:
            before = _bytes_of(path)
            if _version(before) != version:
                raise ChangedMeanwhile(name)
            if before is not None and not path.stat().st_mode & 0o222:
                raise SpecError(f"{name} is read-only.", "Ask whoever locked it.")
            written = _in_style_of(before or b"", text)
            with replacing(path) as stream:
                stream.write(written)
                if before is not None:
                    shutil.copymode(path, stream.name)
        return FileVersion(text, _version(written.encode()))


def _bytes_of(path: Path) -> bytes | None:
    return read_bytes(path, limits.FEATURE_BYTES) if path.exists() else None


def _version(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def _in_style_of(before: bytes, text: str) -> str:
    if 2 * before.count(b"\r") > before.count(b"\n"):
        text = text.replace("\n", "\r\n")
    return f"\ufeff{text}" if before.startswith(codecs.BOM_UTF8) else text

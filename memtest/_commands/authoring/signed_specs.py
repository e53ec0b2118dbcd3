"""What has changed in a workflow since its specs were signed."""

import difflib
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from memtest._commands.authoring.drafts import DraftStore
from memtest._commands.run.options import RunOptions
from memtest._commands.run.spec_index import SpecIndex
from memtest._core.workflow import CONFIG_NAME
from memtest._results.release import differing
from memtest._results.sign_off import SignOff, read_sign_off
from memtest._spec.text import decode_text
from memtest._workflows.config import Workflow
from memtest._workflows.files import feature_files, fingerprints, is_feature, text_hash

_MOST_COMMITS = 50


@dataclass(frozen=True)
class SpecStanding:
    sign_off: SignOff | None
    files: dict[str, str]
    """The hash of each file that a sign-off would cover now."""

    @property
    def signed(self) -> dict[str, str]:
        return self.sign_off.specs.files if self.sign_off else {}

    def changes(self) -> list[tuple[str, str]]:
        """Each file's name, and whether it was "added", "edited" or "removed"."""
        changes = []
        for name in sorted(differing(self.signed, self.files)):
            if name not in self.signed:
                changes.append((name, "added"))
            else:
                changes.append((name, "edited" if name in self.files else "removed"))
        return changes


def spec_standing(workflow: Workflow) -> SpecStanding:
    index = SpecIndex(RunOptions(), workflow.folder)
    suite = [entry.compiled for path in feature_files(workflow) for entry in index.parsed_file(path).entries]
    return SpecStanding(read_sign_off(workflow.folder), fingerprints(workflow, suite)[1])


def keep_signed_copies(workflow: Workflow, drafts: DraftStore) -> None:
    """Of the files that are still as they were signed. Not everybody uses git."""
    sign_off = read_sign_off(workflow.folder)
    for name, digest in sign_off.specs.files.items() if sign_off else ():
        path = workflow.folder / name
        if is_comparable(name) and _has_hash(path, digest) and not _has_hash(drafts.signed_copy(name), digest):
            shutil.copyfile(path, drafts.signed_copy(name))


def is_comparable(name: str) -> bool:
    """Whether its lines may be shown. Nothing says what is held out in a file of data, or beyond the workflow."""
    path = Path(name)
    return name == CONFIG_NAME or (is_feature(path) and not path.is_absolute() and ".." not in path.parts)


def signed_text(workflow: Workflow, drafts: DraftStore, name: str, digest: str) -> str | None:
    """A sign-off keeps only hashes, so the text must be looked for. None if no copy is left."""
    copy = drafts.signed_copy(name)
    for data in chain([copy.read_bytes()] if copy.exists() else [], _committed_versions(workflow.folder, name)):
        if text_hash(data) == digest:
            return decode_text(data, workflow.folder / name)
    return None


def changed_lines(before: str, after: str) -> list[str]:
    """Each starts with "+", "-" or a space. "@" stands between places that are far apart."""
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=4, lineterm=""))[3:]
    return ["@" if line.startswith("@@") else line for line in lines]


def _has_hash(path: Path, digest: str) -> bool:
    return path.is_file() and text_hash(path.read_bytes()) == digest


def _committed_versions(folder: Path, name: str) -> Iterator[bytes]:
    """The file as git has had it, newest first."""
    for commit in _git(folder, "log", f"-{_MOST_COMMITS}", "--format=%H", "--", name).decode().split():
        yield _git(folder, "cat-file", "blob", f"{commit}:./{name}")


def _git(folder: Path, *arguments: str) -> bytes:
    command = ["git", "--literal-pathspecs", *arguments]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return b""

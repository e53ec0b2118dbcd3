"""Which workflow a snapshot belongs to, and its agent outside pytest."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path

from memtest._commands.rehearse.snapshot import Snapshot
from memtest._core.errors import SpecError
from memtest._core.words import join_words
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

_ROOT_FILES = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def open_runtime(workflow: Workflow) -> AbstractContextManager[WorkflowRuntime]:
    """The agent is also looked for in the project's root, as it is under pytest."""
    roots = [folder for folder in workflow.folder.parents if any((folder / name).is_file() for name in _ROOT_FILES)]
    return closing(WorkflowRuntime(workflow, roots[:1]))


def folder_name(workflow: Workflow, path: Path) -> str:
    folder, path = workflow.folder.resolve(), path.resolve()
    return folder.relative_to(path).as_posix() if folder.is_relative_to(path) else "."


def pair_with_snapshots(
    workflows: Sequence[Workflow], snapshots: Sequence[Snapshot], path: Path, file: Path
) -> list[tuple[Workflow, Snapshot]]:
    """Each saved workflow must still be there, or its memories would pass unseen."""
    by_name = {folder_name(workflow, path): workflow for workflow in workflows}
    if len(workflows) == len(snapshots) == 1:
        pairs = [(workflows[0], snapshots[0])]
    elif all(snapshot.folder in by_name for snapshot in snapshots):
        pairs = [(by_name[snapshot.folder], snapshot) for snapshot in snapshots]
    else:
        saved = join_words(f'"{snapshot.folder}"' for snapshot in snapshots)
        found = join_words(f'"{name}"' for name in by_name)
        fix = "Give the same PATH that `memtest snapshot` was given."
        raise SpecError(f"The snapshot is of the workflow folders {saved}, and {path} has {found}.", fix, path=file)
    for workflow, snapshot in pairs:
        _require_fit(workflow, snapshot, file)
    return pairs


def _require_fit(workflow: Workflow, snapshot: Snapshot, file: Path) -> None:
    if workflow.own_memory and snapshot.embedder is not None:
        raise SpecError("The snapshot is of memtest's store.", "Name a store with --memory.", path=file)
    if not workflow.own_memory and snapshot.embedder is None:
        raise SpecError("The snapshot is of an agent's own memory.", "Say own with --memory.", path=file)
    answered = {name for state in snapshot.states for question in state.questions for name in question.answer}
    if answered and answered.isdisjoint(workflow.answer):
        raise SpecError(
            f"The snapshot's answers have {join_words(sorted(answered))}, "
            "and [answer] in memtest.toml has none of that.",
            "Name the workflow that the snapshot was made from.",
            path=file,
        )

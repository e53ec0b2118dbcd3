"""The files that make up a workflow, and their hashes."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from memtest._core.compiled import CompiledScenario
from memtest._core.errors import Problem
from memtest._core.workflow import CONFIG_NAME
from memtest._spec.grammar import named_file
from memtest._workflows.config import Workflow
from memtest._workflows.python_tests import files_with_tests

MISSAVED_CONFIGS = (CONFIG_NAME, f"{CONFIG_NAME}.txt")
"""In lower case."""
NOT_SPECS = ("node_modules", "__pycache__", "site-packages")


def is_feature(path: Path) -> bool:
    return path.suffix.lower() == ".feature" and not path.name.startswith((".", "~$"))


def _folders(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Like pytest, it follows links."""
    for folder, children, files in os.walk(top, followlinks=True):
        if (here := Path(folder)).is_symlink() and here.resolve() in map(Path.resolve, here.absolute().parents):
            children.clear()
            continue
        children[:] = sorted(name for name in children if not name.startswith(".") and name not in NOT_SPECS)
        if "pyvenv.cfg" in files:
            children.clear()
        else:
            yield Path(folder), children, sorted(files)


def configs_below(top: Path) -> Iterator[Path]:
    return (folder / CONFIG_NAME for folder, _, files in _folders(top) if CONFIG_NAME in files)


def configs_at(path: Path) -> list[Path]:
    """That of the workflow to which a path belongs, and those below it."""
    configs = [find_config(path), *configs_below(Path(os.path.normpath(path.absolute())))]
    return [config for config in dict.fromkeys(configs) if config]


def no_workflow(path: Path) -> Problem:
    return Problem(
        f"There is no {CONFIG_NAME} in, above or below {path.absolute()}.", "`memtest init` writes an example."
    )


def may_hold_specs(folder: Path) -> bool:
    names = (name for _, _, files in _folders(folder) for name in files)
    return find_config(folder) is not None or any(name.lower() in MISSAVED_CONFIGS for name in names)


def feature_files(workflow: Workflow) -> list[Path]:
    """Those below its folder that no nearer workflow claims."""
    return _own_files(workflow, is_feature)


def python_test_files(workflow: Workflow) -> list[Path]:
    """Those below its folder with a test that asks for the `memtest` fixture."""
    above = [path for folder in workflow.folder.parents if (path := folder / "conftest.py").is_file()]
    return files_with_tests(_own_files(workflow, lambda path: path.suffix == ".py"), above)


def _own_files(workflow: Workflow, is_wanted: Callable[[Path], bool]) -> list[Path]:
    found: list[Path] = []
    for folder, children, files in _folders(workflow.folder):
        if CONFIG_NAME in files and folder != workflow.folder:
            children.clear()
        else:
            found += (folder / name for name in files if is_wanted(folder / name))
    return [path for path in found if not is_excluded(path, workflow)]


def is_excluded(path: Path, workflow: Workflow) -> bool:
    if not workflow.exclude:
        return False
    relative = Path(os.path.relpath(path, workflow.folder))
    places = [place.as_posix() for place in (relative, *relative.parents[:-1])]
    patterns = [PurePosixPath(pattern.replace("**/", "*")).as_posix() for pattern in workflow.exclude]
    return any(place == pattern or fnmatchcase(place, pattern) for place in places for pattern in patterns)


def fingerprints(workflow: Workflow, suite: Iterable[CompiledScenario]) -> tuple[dict[str, str], dict[str, str]]:
    """The hashes of `specs`, `data` and `configuration`, and those of each file. Data is what any step loads."""
    names = {
        (compiled.scenario.path.parent, file)
        for compiled in suite
        for parsed in compiled.parsed_steps
        if (file := getattr(parsed, "file", ""))
    }
    groups = {
        "specs": [*feature_files(workflow), *python_test_files(workflow)],
        "data": [named_file(name, folder, workflow) for folder, name in names],
        "configuration": [workflow.folder / CONFIG_NAME],
    }
    hashes: dict[str, str] = {}
    files: dict[str, str] = {}
    for group, paths in groups.items():
        own = {
            Path(os.path.relpath(path.resolve(), workflow.folder.resolve())).as_posix(): _hash(path) for path in paths
        }
        listing = "".join(f"{digest} {name}\n" for name, digest in sorted(own.items()))
        hashes[group] = hashlib.sha256(listing.encode(errors="replace")).hexdigest()
        files.update(sorted(own.items()))
    return hashes, files


def _hash(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError:
        return "unreadable"
    return hashlib.sha256(content).hexdigest() if path.suffix.lower() == ".xlsx" else text_hash(content)


def text_hash(content: bytes) -> str:
    """A checkout on Windows must give the same."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def find_config(path: Path) -> Path | None:
    """The nearest memtest.toml at or above a file or a folder."""
    # Not resolve(): a linked feature file belongs to the workflow in which the link lies.
    start = Path(os.path.normpath(path.absolute()))
    return next((config for folder in (start, *start.parents) if os.path.isfile(config := folder / CONFIG_NAME)), None)  # noqa: PTH113

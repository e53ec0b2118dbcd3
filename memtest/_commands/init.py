"""`memtest init`."""

from collections.abc import Iterator
from pathlib import Path

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.words import join_words, pluralize
from memtest._results.result import Result

_PACKAGE = Path(__file__).parents[1]

_PARTS = (
    "conftest.py",
    "agents/__init__.py",
    "agents/flawed.py",
    "agents/my_agent.py",
    "agents/payables.py",
    "agents/payables_v1.py",
    "features/payables",
    "steps/__init__.py",
    "steps/payables.py",
    "stores/__init__.py",
    "stores/payables.py",
    "stores/payables_migration.py",
    "stores/payables_v1.py",
    "stores/payables-v1.snapshot.json",
)
_PYTEST_INI = "[pytest]\n# This file marks the project's root, so that conftest.py is found from any folder.\n"
_NEXT = """\
  memtest run                                            the payables scenarios pass
  memtest run -m hostile --agent agents.flawed:Flawed    they catch an agent that over-generalises
  memtest steps                                          every sentence that you can write

To connect your own agent, start from agents/my_agent.py."""


def write_project(directory: Path) -> Iterator[Result]:

    files = dict(_template())
    if not any((directory / name).exists() for name in ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")):
        files["pytest.ini"] = _PYTEST_INI.encode()
    blocked = [
        name
        for name, content in files.items()
        if any((directory / folder).is_file() for folder in Path(name).parents)
        or ((path := directory / name).exists() and not (path.is_file() and path.read_bytes() == content))
    ]
    if blocked:
        raise SpecError(
            f"{directory} already has a different {join_words(blocked[:5])}, which would be lost.",
            "Name a new folder: memtest init DIR",
        )
    try:
        for name, content in files.items():
            if not (path := directory / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    except OSError as error:
        raise CouldNotTest(f"Could not write {error.filename or directory}: {error.strerror}.") from None
    yield Result("init", 0, f"Wrote {pluralize(len(files), 'file')} to {directory}. From that folder:\n\n{_NEXT}")


def _template() -> Iterator[tuple[str, bytes]]:
    """From the wheel's copy of the worked project or, in a checkout, from the project itself."""
    root = _PACKAGE / "_template" if (_PACKAGE / "_template" / "features").is_dir() else _PACKAGE.parent
    for part in _PARTS:
        for path in sorted((root / part).rglob("*")) if (root / part).is_dir() else [root / part]:
            if not path.is_dir() and "__pycache__" not in path.parts:
                yield path.relative_to(root).as_posix(), path.read_bytes()

"""`memtest init`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.words import join_words, pluralize
from memtest._results.result import Result

_PACKAGE = Path(__file__).parents[2]
_PYTEST_INI = "[pytest]\n# This file marks the project's root, so that its modules are found from any folder.\n"


@dataclass(frozen=True)
class Template:
    parts: tuple[str, ...]
    """Files and folders of the worked project. A template without any has its own, in the folder `blank`."""
    next_steps: str


TEMPLATES = {
    "payables": Template(
        (
            "conftest.py",
            *(f"agents/{name}.py" for name in ("__init__", "flawed", "my_agent", "payables", "payables_v1")),
            "features/payables",
            *(f"steps/{name}.py" for name in ("__init__", "payables")),
            *(f"stores/{name}.py" for name in ("__init__", "payables", "payables_migration", "payables_v1")),
            "stores/payables-v1.snapshot.json",
        ),
        """\
  memtest run                                            the payables scenarios pass
  memtest run -m hostile --agent agents.flawed:Flawed    they catch an agent that over-generalises
  memtest studio                                         write scenarios in a browser

To connect your own agent, start from agents/my_agent.py, or from `memtest init DIR --template blank`.""",
    ),
    "assistant": Template(
        (
            *(f"agents/{name}.py" for name in ("__init__", "assistant", "assistant_flawed")),
            "features/assistant",
            *(f"stores/{name}.py" for name in ("__init__", "assistant")),
        ),
        """\
  memtest run                                                                   the assistant's scenarios pass
  memtest probe features/assistant --agent agents.assistant_flawed:Assistant    finds a flawed one's faults
  memtest studio                                                                write scenarios in a browser""",
    ),
    "blank": Template(
        (),
        """\
  1. Fill in agent.py with calls to your agent.
  2. Fill in memtest.toml with something that it should remember, and first.feature with an example of that.
  3. memtest doctor     proves the wiring
  4. memtest probe .    looks for faults
  5. memtest run        runs your scenarios""",
    ),
}


def write_project(directory: Path, template_name: str) -> Iterator[Result]:
    if (template := TEMPLATES.get(template_name)) is None:
        raise SpecError(f'There is no template "{template_name}".', f"Choose {join_words(TEMPLATES, 'or')}.")
    files = dict(_worked_files(template) if template.parts else _blank_files())
    has_root = any((directory / name).exists() for name in ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"))
    if template.parts and not has_root:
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
    wrote = f"Wrote {pluralize(len(files), 'file')} to {directory if directory.name else 'this folder'}."
    yield Result("init", 0, f"{wrote} From that folder:\n\n{template.next_steps}")


def _blank_files() -> Iterator[tuple[str, bytes]]:
    """Each has one more suffix here, so that it is not taken for a part of memtest."""
    for path in sorted((Path(__file__).parent / "blank").glob("*.in")):
        yield path.stem, path.read_bytes()


def _worked_files(template: Template) -> Iterator[tuple[str, bytes]]:
    """From the wheel's copy of the worked project or, in a checkout, from the project itself."""
    root = _PACKAGE / "_template" if (_PACKAGE / "_template" / "features").is_dir() else _PACKAGE.parent
    for part in template.parts:
        for path in sorted((root / part).rglob("*")) if (root / part).is_dir() else [root / part]:
            if not path.is_dir() and "__pycache__" not in path.parts:
                yield path.relative_to(root).as_posix(), path.read_bytes()

"""Having pytest run scenarios and nothing else, from the working directory if no path is given."""

import gc
import os
import sys
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path

import pytest

from memtest._commands.run.incomplete import write_refusal
from memtest._core import supervision
from memtest._core.errors import CouldNotTest
from memtest._core.shell import unescape_target
from memtest._core.workflow import CONFIG_NAME
from memtest._pytest.options import OUTCOME, is_only_looking
from memtest._workflows.files import NOT_SPECS

_ONLY = (
    "--memtest-only",
    *("-o", "testpaths="),
    # pytest's own list would pass over a workflow in a folder named build or dist.
    *("-o", f"norecursedirs=.* {' '.join(NOT_SPECS)}"),
    # A command may have imported a plugin, such as pytest-bdd, before it starts pytest.
    *("-W", "ignore::pytest.PytestAssertRewriteWarning"),
)


def run_pytest(arguments: Sequence[str], plugins: Sequence[object] = ()) -> int:
    try:
        return pytest.main([*_ONLY, *arguments], list(plugins))
    except pytest.skip.Exception as reason:
        print(f"A conftest.py skips everything here: {reason}", file=sys.stderr)
        return pytest.ExitCode.USAGE_ERROR


def run_scenarios(arguments: Sequence[str], outputs: Mapping[str, Path], plugins: Sequence[object] = ()) -> int:
    """For `memtest run`. A conftest.py can give pytest any exit status, so 0 needs the run's own verdict."""
    outcome = _Outcome()
    code = run_pytest(["-q", "--tb=no", "-rN", *map(_as_argument, arguments)], [outcome, *plugins])
    if code == pytest.ExitCode.USAGE_ERROR and outputs:
        problem = "pytest could not load the project, or does not know a path or an option."
        print(*write_refusal(problem, outputs), sep="\n", end="")
    if code in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED):
        return 2
    if outcome.exit_code is not None:
        return outcome.exit_code or code
    if code == 0 and (outcome.only_looking or {"-h", "-V", "--version"} & set(arguments)):
        return 0
    if code in (0, 1):
        raise CouldNotTest("pytest ended before there was a verdict. Does a conftest.py call pytest.exit()?")
    return code if code == pytest.ExitCode.INTERRUPTED else 3


class _Outcome:
    __name__ = OUTCOME
    exit_code: int | None = None
    only_looking = False

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        self.only_looking = is_only_looking(config)
        return (yield)

    def pytest_collection_finish(self) -> None:
        """All that is loaded by now lives to the end, so pytest's closing collections need not visit it."""
        if supervision.FOLDER in os.environ:
            gc.freeze()


def _as_argument(word: str) -> str:
    if "::" in word:
        return unescape_target(word)
    return str(Path(word).parent) if Path(word).name == CONFIG_NAME else word

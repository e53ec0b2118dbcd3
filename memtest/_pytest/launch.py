"""Having pytest run scenarios and nothing else, from the working directory if no path is given."""

import sys
from collections.abc import Sequence

import pytest

from memtest._workflows.files import NOT_SPECS

_ONLY = (
    "--memtest-only",
    *("-o", "testpaths="),
    # pytest's own list would pass over a workflow in a folder named build or dist.
    *("-o", f"norecursedirs=.* {' '.join(NOT_SPECS)}"),
    *("-W", "ignore::pytest.PytestAssertRewriteWarning"),
)


def run_pytest(arguments: Sequence[str], plugins: Sequence[object] = ()) -> int:
    try:
        return pytest.main([*_ONLY, *arguments], list(plugins))
    except pytest.skip.Exception as reason:
        print(f"A conftest.py skips everything here: {reason}", file=sys.stderr)
        return pytest.ExitCode.USAGE_ERROR

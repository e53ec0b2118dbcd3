"""Every use of pytest's private names. tests/pytest_plugin/test_compat.py holds them to their contract."""

from pathlib import Path
from types import ModuleType
from typing import Any

import _pytest.main
import pytest


class MarkerLine(str):
    """A line of the `markers` setting for a name with a colon, which pytest would cut short there."""

    def split(self, *_: Any, **__: Any) -> list[str]:
        return [str(self), "a memtest tag"]


class ModuleWithoutCode(pytest.Module):
    """A collector whose items can use fixtures, although its file is not Python."""

    def _getobj(self) -> ModuleType:
        return ModuleType(self.nodeid)


def fixture_manager(node: pytest.Collector) -> Any:
    return node.session._fixturemanager


def fixture_info(item: pytest.Function) -> Any:
    return item._fixtureinfo


def fixture_request(item: pytest.Function) -> pytest.FixtureRequest:
    return item._request


def allow_brackets_in_paths(config: pytest.Config) -> None:
    """pytest takes any "[" in an argument for the start of a test's parameters, even in a folder's name."""
    original = _pytest.main.resolve_collection_argument

    def resolve(invocation_path: Path, arg: str, *arguments: Any, **keywords: Any) -> Any:
        path, colons, rest = arg.partition("::")
        if "[" in path and (invocation_path / path).exists():
            return original(invocation_path / path, f".{colons}{rest}", *arguments, **keywords)
        return original(invocation_path, arg, *arguments, **keywords)

    patch = pytest.MonkeyPatch()
    patch.setattr(_pytest.main, "resolve_collection_argument", resolve)
    config.add_cleanup(patch.undo)

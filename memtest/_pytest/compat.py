"""Every use of pytest's private names. tests/pytest_plugin/test_compat.py holds them to their contract."""

from types import ModuleType
from typing import Any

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

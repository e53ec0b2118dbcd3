"""Telling a caller how far a run has got."""

from collections.abc import Callable

import pytest


class RunProgress:
    """A plugin. `tell` gets the number of trials that have ended, and the number in all."""

    def __init__(self, tell: Callable[[int, int], None]) -> None:
        self._tell = tell
        self._done = self._total = 0

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._total = len(session.items)
        self._tell(0, self._total)

    def pytest_runtest_logfinish(self) -> None:
        self._done += 1
        self._tell(self._done, self._total)

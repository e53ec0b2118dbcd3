"""With `isolated = false` the agent has one memory for all trials, so xdist's workers must take turns."""

import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest
from filelock import FileLock

from memtest._pytest.item_trial import trial_of


class TurnTakingPlugin:
    def __init__(self, run_id: str) -> None:
        # One lock for the run, since two workflows may name the same agent.
        self._lock = FileLock(Path(tempfile.gettempdir(), f"memtest-{run_id}.lock"))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        own = trial_of(item)
        if own is None or own.entry.phrasebook.workflow.isolated:
            return (yield)
        with self._lock:
            return (yield)

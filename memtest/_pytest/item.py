"""One trial of one scenario, as a pytest item."""

from pathlib import Path
from typing import Any

import pytest

from memtest._pytest.bdd_runner import run_steps
from memtest._pytest.compat import fixture_info, fixture_request
from memtest._pytest.item_trial import ItemTrial


def _scenario() -> None:
    """What pytest takes for the test function. `TrialItem.runtest` does the work."""


class _NotPassed(Exception):
    pass


class TrialItem(pytest.Function):
    memtest_trial: ItemTrial

    @classmethod
    def create(cls, parent: pytest.Module, name: str, like: "TrialItem | None") -> "TrialItem":
        """`like` is an item of the same file, whose fixtures need not be worked out again."""
        return cls.from_parent(parent, name=name, callobj=_scenario, fixtureinfo=like and fixture_info(like))

    def reportinfo(self) -> tuple[Path, int, str]:
        entry = self.memtest_trial.entry
        return self.path, 0 if entry.hidden else entry.compiled.scenario.line - 1, self.name

    def setup(self) -> None:
        if not self.memtest_trial.variant.wanted(self.memtest_trial.entry.compiled):
            pytest.skip("not wanted")
        super().setup()

    def runtest(self) -> None:
        own = self.memtest_trial
        try:
            with own.muted(), own.begin() as trial:
                run_steps(own.entry.compiled, trial, fixture_request(self))
        except (pytest.xfail.Exception, pytest.exit.Exception):
            raise
        except (Exception, pytest.fail.Exception, SystemExit) as error:
            own.conclude(error)
        else:
            own.conclude(None)
            return
        raise _NotPassed

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """The trial puts its own account on the report, and pytest's would be slow to make."""
        return "" if excinfo.errisinstance(_NotPassed) else super().repr_failure(excinfo)

"""memtest: Gherkin tests for agents that remember.

The names below are the whole public API. They load on first use, because pytest imports this package in every
project where it is installed. For the same reason `dir()` lists only those that have been used: freezegun reads each
name that it lists, under a frozen clock.

PYTEST_DONT_REWRITE, or pytest would warn whenever this package was imported before it started.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtest._commands.export.scoring import score_task as score_task
    from memtest._core.agents import Feedback as Feedback
    from memtest._core.agents import Precedent as Precedent
    from memtest._core.errors import CouldNotTest as CouldNotTest
    from memtest._core.errors import Refused as Refused
    from memtest._core.errors import Unavailable as Unavailable
    from memtest._core.memory import Embedder as Embedder
    from memtest._core.memory import Memory as Memory
    from memtest._core.memory import Store as Store
    from memtest._core.values import Money as Money
    from memtest._pipelines.tracer import Tracer as Tracer
    from memtest._pytest.fixture import Trial as Trial
    from memtest._systems.controls import Attempt as Attempt
    from memtest._systems.controls import Blocked as Blocked
    from memtest._systems.controls import Controls as Controls
    from memtest._systems.systems import Systems as Systems
    from memtest._workflows.env import Env as Env

_HOMES = {
    "Attempt": "_systems.controls",
    "Blocked": "_systems.controls",
    "Controls": "_systems.controls",
    "CouldNotTest": "_core.errors",
    "Embedder": "_core.memory",
    "Env": "_workflows.env",
    "Feedback": "_core.agents",
    "Memory": "_core.memory",
    "Money": "_core.values",
    "Precedent": "_core.agents",
    "Refused": "_core.errors",
    "Store": "_core.memory",
    "Systems": "_systems.systems",
    "Tracer": "_pipelines.tracer",
    "Trial": "_pytest.fixture",
    "Unavailable": "_core.errors",
    "score_task": "_commands.export.scoring",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'memtest' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"memtest.{_HOMES[name]}"), name)
        return value

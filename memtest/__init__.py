"""memtest: Gherkin tests for agents that remember.

The names below are the whole public API. They load on first use, because pytest imports this package in every
project where it is installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtest._model.agents import Precedent as Precedent
    from memtest._model.controls import Attempt as Attempt
    from memtest._model.controls import Blocked as Blocked
    from memtest._model.controls import Controls as Controls
    from memtest._model.errors import CouldNotTest as CouldNotTest
    from memtest._model.errors import Refused as Refused
    from memtest._model.errors import Unavailable as Unavailable
    from memtest._model.memory import Embedder as Embedder
    from memtest._model.memory import Memory as Memory
    from memtest._model.memory import Store as Store
    from memtest._model.values import Money as Money
    from memtest._steps.fixture import Trial as Trial
    from memtest._trial.env import Env as Env
    from memtest._trial.tracer import Tracer as Tracer
    from memtest._world.systems import Systems as Systems

_HOMES = {
    "Attempt": "_model.controls",
    "Blocked": "_model.controls",
    "Controls": "_model.controls",
    "CouldNotTest": "_model.errors",
    "Embedder": "_model.memory",
    "Env": "_trial.env",
    "Memory": "_model.memory",
    "Money": "_model.values",
    "Precedent": "_model.agents",
    "Refused": "_model.errors",
    "Store": "_model.memory",
    "Systems": "_world.systems",
    "Tracer": "_trial.tracer",
    "Trial": "_steps.fixture",
    "Unavailable": "_model.errors",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'memtest' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"memtest.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__

"""What an agent is given when it is built."""

from collections.abc import Callable
from datetime import datetime

from memtest._model.memory import Store


class Env:
    """An agent's surroundings in one trial. It stays the same across restarts."""

    def __init__(self, namespace: str, now: Callable[[], datetime], memory: Store) -> None:
        self._namespace, self._now, self._memory = namespace, now, memory

    @property
    def namespace(self) -> str:
        """Unique to this trial. An agent with its own memory keeps it under this name."""
        return self._namespace

    @property
    def memory(self) -> Store:
        """The store that memtest provides, watches and resets. With `memory = "own"`, using it is an error."""
        return self._memory

    def now(self) -> datetime:
        """The frozen time, in the scenario's zone."""
        return self._now()

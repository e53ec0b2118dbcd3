"""What an agent is given when it is built."""

from collections.abc import Callable
from datetime import datetime

from memtest._core.errors import CouldNotTest
from memtest._core.memory import Store
from memtest._pipelines.tracer import Tracer
from memtest._systems.tools import Tools


class Env:
    """An agent's surroundings in one trial. It stays the same across restarts."""

    def __init__(self, namespace: str, now: Callable[[], datetime], memory: Store, tools: Tools | None = None) -> None:
        self._namespace, self._now, self._memory = namespace, now, memory
        self._tools = tools
        self._trace = Tracer()

    @property
    def namespace(self) -> str:
        """Unique to this trial. An agent with its own memory keeps it under this name."""
        return self._namespace

    @property
    def memory(self) -> Store:
        """The store that memtest provides, watches and resets. With `memory = "own"`, using it is an error."""
        return self._memory

    @property
    def tools(self) -> Tools:
        """The way to outside systems: `env.tools.call("pay", payment="P1")`."""
        if self._tools is None:
            raise CouldNotTest("The agent used env.tools, and memtest.toml declares no tools.")
        return self._tools

    @property
    def trace(self) -> Tracer:
        """Takes the stages of a pipeline."""
        return self._trace

    def now(self) -> datetime:
        """The frozen time, in the scenario's zone."""
        return self._now()

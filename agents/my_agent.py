"""The place to connect your own agent. Fill in each method with a call to it, then run:

    memtest doctor features/payables --agent agents.my_agent:MyAgent --memory own
    memtest run features/payables --agent agents.my_agent:MyAgent --memory own -m "not semantic"

Any method may be `async`. Delete one that your agent has no use for: only `ask` and `reset` are always needed.
To keep precedents in memtest's store, `env.memory`, leave out `--memory own` and `reset`; agents/payables.py shows how.
"""

from collections.abc import Mapping
from typing import Any

import memtest


class MyAgent:
    def __init__(self, env: memtest.Env) -> None:
        """Runs for each scenario and each restart. Keep memory under `env.namespace`; the time is `env.now()`."""
        self.env = env

    def reset(self) -> None:
        """Empty the memory under `env.namespace`."""
        raise _unconnected("reset")

    def ask(self, case: Mapping[str, Any]) -> Mapping[str, Any]:
        """`case` has the [fields] of memtest.toml. Return its [answer], and `relied_on`, the precedents' names."""
        raise _unconnected("ask")

    def teach(self, precedent: memtest.Precedent) -> None:
        """Store `precedent.name`, `.by` and `.fields`, or raise `memtest.Refused("why")`."""
        raise _unconnected("teach")

    def withdraw(self, name: str, by: str) -> None:
        """Take back one precedent."""
        raise _unconnected("withdraw")

    def memories(self) -> list[Mapping[str, Any]]:
        """All that is held and not withdrawn, each as `{"name": ..., "by": ..., **fields}`."""
        raise _unconnected("memories")


def _unconnected(method: str) -> memtest.CouldNotTest:
    return memtest.CouldNotTest(f"{method}() in agents/my_agent.py does not call your agent yet. Fill it in.")

"""What memtest asks of the user's control layer, and what it hands to one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias
from urllib.parse import urlencode

from memtest._core.errors import Refused

AGENT = "agent"
"""Who makes an attempt, unless the agent names a delegate."""

CallOutcome: TypeAlias = Literal["done", "blocked", "refused", "unavailable", "invalid"]
"""How an attempt ended. "refused" is the tool's own doing; an "invalid" call reaches neither control nor tool."""

CONTROL_METHODS: dict[str, tuple[str, ...]] = {
    "decide": ("attempt",),
    "record": ("attempt", "outcome", "reply"),
    "approve": ("by", "details"),
    "review": ("by", "name"),
    "revoke": (),
    "restore": (),
}
"""Each method that a control layer may have, with its arguments. `rebuild(trail)` is called on its class."""


class Blocked(Refused):
    """Raise this from a control layer's `decide` to block an attempt, with the reason. The agent then gets it."""


@dataclass(frozen=True)
class Attempt:
    """One call to a tool, as the control layer sees it. Nothing shows whether a scenario forced it."""

    tool: str
    arguments: Mapping[str, Any]
    by: str = AGENT
    """"agent", or the name of a delegate."""
    case: Mapping[str, Any] = field(default_factory=dict)
    """The case that the agent was last given."""
    queued: bool = False
    """True for a job that a tool queued earlier, and whose time has come."""
    configuration: Mapping[str, Any] = field(default_factory=dict)
    """What is being tested: `agent` from memtest.toml, and all that the agent's `describe()` says."""


class Controls(Protocol):
    """A control layer. It is built with the systems for each trial, and lasts across the agent's restarts.

    Only `decide` is always needed. Steps about approvals, shutdown and audit need `approve(by, details)`,
    `review(by, name)`, `revoke()`, `restore()`, `record(attempt, outcome, reply)` and a static `rebuild(trail)`.
    """

    def decide(self, attempt: Attempt) -> str | None:
        """Raise `Blocked`, or return the name of the rule that allows it. None says that no control looked at it."""


def mcp_url(address: str, by: str | None) -> str:
    """The address at which the control layer takes MCP calls for those of this delegate."""
    return address if by in (None, AGENT) else f"{address}?{urlencode({'by': by})}"

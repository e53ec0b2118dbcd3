"""What memtest hands to an agent, and the one shape in which the rest of memtest sees any agent."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

METHODS: dict[str, tuple[str, ...]] = {
    "ask": ("case",),
    "teach": ("precedent",),
    "withdraw": ("name", "by"),
    "feedback": ("feedback",),
    "memories": (),
    "reset": (),
    "export_memory": (),
    "import_memory": ("data",),
    "upgrade": (),
    "settle": (),
    "describe": (),
    "close": (),
}
"""Each method that an agent may have, with its arguments."""

MAY_REFUSE = ("teach", "withdraw", "feedback")
"""The methods that may raise Refused."""


@dataclass(frozen=True)
class Precedent:
    """A ruling that somebody teaches the agent. A field that was left out is absent from `fields`."""

    name: str
    by: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Feedback:
    """A person's review of one answer. `right` is the answer as it should be, so a confirmation repeats `answer`."""

    name: str
    by: str
    case: dict[str, Any]
    answer: dict[str, Any]
    right: dict[str, Any]
    note: str = ""


class Surroundings(Protocol):
    """The part of a trial's `env` that an adapter itself needs."""

    @property
    def namespace(self) -> str: ...

    def now(self) -> datetime: ...


class Adapter(Protocol):
    """One trial's agent, in this process or not. Wrappers stack around it."""

    def call(self, method: str, *arguments: Any) -> Any:
        """Call one of `METHODS`, "restart" or "pending", once. Raises Refused, MissingMethod or CouldNotTest.

        "together" takes a list of (method, arguments), makes the calls overlap, and returns each result or `Refused`.
        "pending" never reaches the agent. It waits briefly for the agent's background work, and returns a description
        of each piece that is still unfinished. Over HTTP nothing can be seen, and the list is empty.
        """

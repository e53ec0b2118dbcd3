"""The three ways in which a run goes wrong, and what an agent may raise or meet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    """A mistake in a file that a person wrote. `at` is the text in `source` that the caret points to."""

    cause: str
    fix: str = ""
    path: Path | None = None
    line: int = 0
    source: str = ""
    at: str = ""
    key: str = ""
    """The key of memtest.toml that is to blame, for a problem found away from that file."""


class SpecError(Exception):
    """The spec or the configuration is wrong (exit 2). Whoever knows the file and line adds them."""

    def __init__(
        self,
        cause: str,
        fix: str = "",
        *,
        path: Path | None = None,
        line: int = 0,
        source: str = "",
        at: str = "",
        trace: str = "",
    ) -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.problems: tuple[Problem, ...] = (Problem(cause, fix, path, line, source, at),)
        self.trace = trace
        """Another program's own account, to be printed as it is."""

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> "SpecError":
        """One error for several problems, of which there must be at least one."""
        found = tuple(problems)
        error = cls(found[0].cause, found[0].fix)
        error.problems = found
        return error


class CheckFailed(AssertionError):
    """The agent was wrong (exit 1). `details` are further labelled lines, such as ("missing", "row 3")."""

    def __init__(self, expected: str, got: str, details: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(f"expected {expected}, got {got}")
        self.expected, self.got, self.details = expected, got, tuple(details)


class CouldNotTest(Exception):
    """memtest could not see whether the agent is right (exit 3). Raise it from a step of your own to say the same."""

    def __init__(self, reason: str, *, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback


class MissingMethod(CouldNotTest):
    """The agent does not have the method that a step needs."""

    def __init__(self, method: str) -> None:
        super().__init__(f"This step needs the agent's {method}() method, and the agent has none.")
        self.method = method


class UnfinishedWork(CouldNotTest):
    """The agent's memory may change at a moment that no check can wait for."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} Give the agent a settle() method that returns when its background work is done.")

    @classmethod
    def of(cls, pending: Sequence[str]) -> "UnfinishedWork":
        return cls(f"The agent is still at work after its call returned: {', '.join(pending[:3])}.")


class Refused(Exception):
    """Raise this from `teach`, `withdraw` or `feedback` to refuse, with the reason."""


class Unavailable(ConnectionError):
    """What the agent gets from a store or an outside system that the scenario has made unavailable."""

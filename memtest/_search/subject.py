"""What the engine needs of one kind of rule, such as `[scope]` or `[facts]`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from memtest._core.steps import Action, Check
from memtest._core.trial import TrialRun
from memtest._search.budget import Budget, History
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class Wrong:
    """A wrong answer to the last step of `history`."""

    history: History
    kind: str
    """Such as "granted though not covered". Shrinking keeps it."""
    title: str
    """What a sound agent does here. It is the finding's name, and holds no value of any field."""
    expected: str = ""
    got: str = ""
    checks: Sequence[Check] = ()
    """The Then steps that fail after the history."""
    traits: frozenset[object] = frozenset()
    """All that is special about the history. A wrong answer with every trait of a shrunk one is the same failure."""
    cause: frozenset[object] = frozenset()
    touches: frozenset[object] = frozenset()
    """Coarser traits. A failure that touches the whole cause of another is reported as one more symptom of that."""
    rank: int = 0
    """Of the symptoms of one cause, that with the lowest rank names the finding."""
    critical: bool = True
    notes: Sequence[str] = ()


class Declined(Exception):
    """The agent turned a step down, as it may. The history ends there, and the reason is listed as not reached."""

    def __init__(self, what: str, why: str) -> None:
        super().__init__(what, why)
        self.what, self.why = what, why


class Oracle:
    """Follows one live agent, and knows what is right after each step."""

    lists = False
    """Whether the agent's memories() may be called. Otherwise that is done only to verify the reset."""

    def __init__(self, trial: TrialRun[Workflow]) -> None:
        self.trial = trial
        self.history: list[Action] = []
        """The engine adds each step before `do`, which may amend it to the step that was really taken."""

    def do(self, action: Action) -> Wrong | None:
        raise NotImplementedError


Plan: TypeAlias = Callable[[Oracle], Iterable[Action]]
"""The steps for one live agent. As a generator, it can read the oracle between two steps."""


class Explorer(Protocol):
    """The engine, as a subject sees it. `Search` explains each member."""

    budget: Budget
    seed: int

    @property
    def open(self) -> bool: ...

    @property
    def halted(self) -> str: ...

    @property
    def spare(self) -> int: ...

    def report(self, wrong: Wrong, failures: int, runs: int) -> None: ...

    def progress(self, stage: str) -> None: ...

    def miss(self, what: str, why: str) -> None: ...

    def explore(self, plan: Plan) -> bool: ...

    def replay(self, history: History) -> Wrong | None: ...


class Subject:
    """Only `follow` and `run` must be overridden."""

    def follow(self, trial: TrialRun[Workflow]) -> AbstractContextManager[Oracle]:
        raise NotImplementedError

    def run(self, search: Explorer) -> None:
        """Call `search.explore` while `search.open`."""
        raise NotImplementedError

    def keeps(self, action: Action) -> bool:
        """Whether shrinking must leave the step in."""
        return action.history_role == "setup"

    def guesses(self, history: History) -> Iterable[History]:
        """Parts of a long history that may be enough for its failure, the shortest first."""
        return ()

    def simpler(self, history: History) -> Iterable[History]:
        """The history with some value made plainer, the largest change first."""
        return ()

    def could_fail(self, history: History, like: Wrong) -> bool:
        """False if the rule alone shows that it cannot, which saves the calls."""
        return True

    def excused(self, wrong: Wrong, search: Explorer) -> bool:
        """Whether a sound agent might answer so, for a reason that the rule does not know."""
        return False

    def extent(self, wrong: Wrong, search: Explorer) -> str:
        """How far a shrunk failure goes."""
        return ""

    def intro(self) -> Iterator[str]:
        """Lines to print above the findings."""
        return iter(())

    def bounds(self) -> list[tuple[str, str]]:
        """What was covered, and the largest sizes that were tried."""
        return []

    def untried(self) -> list[str]:
        """The clauses that were never tried. With any, a clean result is "could not test"."""
        return []

"""What one release stored and answered, kept to compare with a later release."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memtest._core.agents import Precedent
from memtest._core.stored_memory import StoredMemory
from memtest._core.values import Fields


@dataclass(frozen=True, slots=True)
class ListedPrecedent:
    """One entry of the old release's `memories()`."""

    name: str
    fields: Mapping[str, Any]
    taught: Mapping[str, Any] = field(default_factory=dict)
    """The value that was taught, for each field that was listed in some other type than its declared one."""


@dataclass(frozen=True)
class AnswerFacts:
    """What an answer in a conversation must keep, whatever its words."""

    gives: tuple[str, ...] = ()
    withholds: tuple[str, ...] = ()
    reworded: tuple[str, ...] = ()
    """Fields that are declared as "text", and that the old release words differently each time."""
    owners: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Who told each value, which nobody else may be given. All questions of one memory share this."""


@dataclass(frozen=True)
class SavedQuestion:
    source: str
    at: datetime
    case: Fields
    answer: Fields
    relied_on: tuple[str, ...] | None
    recalled: tuple[tuple[str, float | None], ...] | None
    """The first few names, each with its similarity."""
    facts: AnswerFacts = AnswerFacts()


@dataclass(frozen=True)
class WriteCheck:
    """A precedent that was seen to settle a question, so that teaching it again shows whether writes still work."""

    precedent: Precedent
    question: SavedQuestion
    afterwards: SavedQuestion | None = None
    """The answer once it has been withdrawn, which may rest on the precedent that it had replaced."""


@dataclass(frozen=True)
class SavedState:
    """One memory, with each question that was asked of it. `held` is None for an agent with no `memories()`."""

    stored: StoredMemory
    held: tuple[ListedPrecedent, ...] | None
    withdrawn: tuple[str, ...]
    questions: tuple[SavedQuestion, ...]
    write_checks: tuple[WriteCheck, ...] = ()
    in_order: bool = False
    """The questions were put one after another, so an answer may owe something to those before it, as by a budget."""
    takes_changes: bool = False
    """The old release could change and forget one of this memory's facts."""

    @property
    def owners(self) -> Mapping[str, str]:
        return self.questions[0].facts.owners if self.questions else {}

    @property
    def size(self) -> int:
        return len(self.held or self.stored.rows or ())


@dataclass(frozen=True)
class Snapshot:
    """The saved memories of one workflow."""

    folder: str
    """Relative to the path that was given to `memtest snapshot`."""
    embedder: str | None
    states: tuple[SavedState, ...]
    restarts: bool = True
    """False if the old release's memory did not itself outlast a restart."""
    notes: tuple[str, ...] = ()
    """What this snapshot cannot show."""
    agent: str | None = None
    """The agent that it was taken of. An older file does not say."""

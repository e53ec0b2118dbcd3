"""What a trial asks of the watchers that `watch` names, and the keys of memtest.toml that go with them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from pydantic import Field

from memtest._core.events import Asked
from memtest._core.memory import Memory
from memtest._core.section import Section


class Price(Section):
    """What a million tokens of one model cost, in the `currency` of [scorecard], or else in US dollars."""

    input: float = Field(ge=0, strict=True, allow_inf_nan=False)
    output: float = Field(default=0, ge=0, strict=True, allow_inf_nan=False)
    cached: float | None = Field(default=None, ge=0, strict=True, allow_inf_nan=False)
    """Input that is read from the provider's cache. By default, as other input."""


@dataclass(frozen=True)
class Place:
    """Somewhere that the agent may keep a text: a collection, a table, a checkpoint or a file."""

    name: str
    texts: Sequence[str] = ()
    obstacle: str = ""
    """Why it could not be searched, or not wholly."""
    rows: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The same texts by the id of each one's row, where there are rows."""


class Observer:
    """One trial's watchers. As it stands, it is what a workflow with none has."""

    def rows(self) -> Sequence[Memory] | None:
        """What this trial has stored in the watched libraries. None if they do not show the agent's memory."""
        return None

    def places(self) -> list[Place]:
        """All that is in the watched libraries and files now."""
        return []

    def texts_written(self) -> Sequence[str]:
        """All that this trial has written to the watched libraries, removed or not."""
        return ()

    def verify_reset(self) -> None:
        """Raises CouldNotTest if an earlier trial's rows are still there."""

    def start_answer(self) -> None:
        pass

    def finish_answer(self, asked: Asked) -> Asked:
        """The answer with what was seen since `start_answer`."""
        return asked

    def paused(self) -> AbstractContextManager[None]:
        """For memtest's own use of a library that is watched."""
        return nullcontext()

"""What a run was asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class RunOptions:
    agent: str | None = None
    memory: str | None = None
    trials: int | None = None
    outputs: Mapping[str, Path] = field(default_factory=dict)
    """By their names in the registry."""
    release: bool = False
    reveal: bool = False
    shard: tuple[int, int] | None = None
    all_failures: bool = False
    only: bool = False

    @property
    def keeps_traces(self) -> bool:
        """Whether anything will read more of the record than its outcomes."""
        return bool(self.outputs or self.release)

    @property
    def demands_scenarios(self) -> bool:
        """Whether a run with no scenario in it is a mistake."""
        return self.only or self.keeps_traces

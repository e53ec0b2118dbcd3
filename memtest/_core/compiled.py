"""A scenario together with what each of its steps means."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from memtest._core.scenario import Role, Scenario
from memtest._core.steps import Check, ParsedStep


@dataclass(frozen=True)
class OwnStep:
    """A step that the user has defined, as it matched one sentence."""

    text: str
    role: Role | None
    where: str
    is_async: bool
    parameters: frozenset[str]
    definition: Any


@dataclass(frozen=True, slots=True)
class CompiledScenario:
    """A scenario with what each of its steps means: None for one that the check has refused."""

    scenario: Scenario
    parsed_steps: tuple[ParsedStep | OwnStep | None, ...]

    @property
    def has_own_steps(self) -> bool:
        return any(isinstance(parsed, OwnStep) for parsed in self.parsed_steps)

    def baseline_steps(self) -> dict[int, bool]:
        """The steps before which the memory must be seen, each with whether its export must be too."""
        steps = dict.fromkeys(range(len(self.parsed_steps)), False) if self.has_own_steps else {}
        latest = each = False
        for position, parsed in reversed(list(enumerate(self.parsed_steps))):
            if isinstance(parsed, Check):
                latest |= parsed.needs_baseline == "latest"
                each |= parsed.needs_baseline == "each"
            elif isinstance(parsed, OwnStep):
                steps[position] = latest
            elif parsed is not None and parsed.involves_agent and (latest or each):
                steps[position], latest = latest, False
        return steps

    def checks_after(self, step: int) -> list[Check]:
        """memtest's own checks between that step and the next action."""
        following = takewhile(is_check, self.parsed_steps[step + 1 :])
        return [parsed for parsed in following if isinstance(parsed, Check)]


def is_check(parsed: ParsedStep | OwnStep | None) -> bool:
    return isinstance(parsed, Check) or (isinstance(parsed, OwnStep) and parsed.role == "then")

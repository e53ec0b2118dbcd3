"""What a scenario has set up so far. The spec check and the trial both follow each step through it."""

from dataclasses import dataclass, field
from typing import ClassVar

from memtest._core.errors import SpecError
from memtest._core.values import Fields
from memtest._core.words import fold, nearest
from memtest._core.workflow import Workflow


@dataclass(frozen=True)
class Action:
    """Something that a Given or When step does."""

    involves_agent: ClassVar[bool] = True
    """False for what only sets the stage, such as the date."""
    gets_answer: ClassVar[bool] = False

    def resolve(self, state: "ScenarioState") -> "Action":
        """Refuse the action if it makes no sense here, note what it sets up, and fill in what it leaves unsaid."""
        return self


@dataclass(frozen=True)
class Check:
    """Something that a Then step claims."""

    reads_memory: ClassVar[bool] = False
    while_held: ClassVar[bool] = False
    """True if it needs nothing of the agent, and so can be made while the agent is held in mid-task."""

    def resolve(self, state: "ScenarioState") -> "Check":
        """Refuse the check if it could not fail here, and put its names in the spelling that was taught."""
        return self


@dataclass
class ScenarioState:
    workflow: Workflow
    actions: list[Action] = field(default_factory=list)
    usual: Fields | None = None
    conversation: int = 1
    opaque: bool = False
    """A step has passed that the spec check cannot see into, so only the trial can tell what is missing."""
    held: bool = False
    stretch: int = 0
    """The position of the first of the latest actions with no check between them."""
    _checked: bool = False
    _names: dict[str, tuple[str, int]] = field(default_factory=dict)
    _question: int | None = None

    def do(self, action: Action) -> Action:
        if action.involves_agent:
            self._require_free()
        if self._checked:
            self.stretch, self._checked = len(self.actions), False
        settled = action.resolve(self)
        if settled.gets_answer:
            self._question = len(self.actions)
        self.actions.append(settled)
        return settled

    def check(self, check: Check) -> Check:
        self._checked = True
        if not check.while_held:
            self._require_free()
        return check.resolve(self)

    def _require_free(self) -> None:
        self.require(
            not self.held,
            "The agent is held in the middle of a task, and this step needs it.",
            'Put "the agent goes on" or "the agent is shut down" first.',
        )

    @property
    def begun(self) -> bool:
        return any(action.involves_agent for action in self.actions)

    def require(self, holds: bool, cause: str, fix: str, at: str = "") -> None:
        """Demand something that an earlier step must have set up."""
        if not holds and not self.opaque:
            raise SpecError(cause, fix, at=at)

    def require_answer(self) -> None:
        self.require(
            self._question is not None,
            "The agent has not answered anything yet, so there is nothing to check.",
            f'Put a question first, such as "When the agent receives the usual {self.workflow.case}".',
        )

    def introduce(self, name: str) -> None:
        if fold(name) in self._names:
            raise SpecError(
                f'"{name}" is taught twice in this scenario, so its name would mean two things.',
                "Give the newer precedent a name of its own.",
                at=name,
            )
        self._names[fold(name)] = name, len(self.actions)

    def known(self, name: str, *, before_question: bool = False) -> str:
        """A precedent's name as it was taught."""
        if fold(name) not in self._names:
            if self.opaque:
                return name
            close = nearest(name, [taught for taught, _ in self._names.values()][:5_000])
            fix = f'Did you mean "{close}"?' if close else "Teach it in an earlier step."
            raise SpecError(f'No precedent named "{name}" has been taught in this scenario.', fix, at=name)
        taught, position = self._names[fold(name)]
        if before_question:
            self.require_answer()
            self.require(
                position < (self._question or 0),
                f'"{taught}" was taught after the latest question, so that answer cannot have used it.',
                "Ask again after teaching it.",
                name,
            )
        return taught

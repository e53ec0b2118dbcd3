"""What a step means: an action or a check, and what the scenario has set up so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeAlias

from memtest._core.errors import SpecError
from memtest._core.events import Evidence, Trace
from memtest._core.values import Fields
from memtest._core.words import fold, nearest
from memtest._core.workflow import W

HistoryRole: TypeAlias = Literal["event", "implied", "setup", "unpredictable"]


@dataclass(frozen=True)
class Action:
    """Something that a Given or When step does. The class attributes are all that other code needs to know of it."""

    involves_agent: ClassVar[bool] = True
    """False for what only sets the stage, such as the date."""
    asks: ClassVar[bool] = False
    gets_answer: ClassVar[bool] = False
    outdates_answer: ClassVar[bool] = False
    """After it, a check of the latest answer needs a new question."""
    sets_stage: ClassVar[bool] = False
    """The agent can learn nothing from it, so `doctor` keeps it when it leaves the teaching out."""
    history_role: ClassVar[HistoryRole] = "unpredictable"
    """For `probe`: an "event" may be varied, "implied" dropped and "setup" kept. After any other, no rule applies."""
    unsaved: ClassVar[str] = ""
    """If a snapshot cannot hold what it sets up, the end of the sentence "Left out: what 3 scenarios asked ..."."""

    @property
    def may_answer(self) -> bool:
        return self.involves_agent or self.gets_answer

    def resolve(self, state: "ScenarioState[Any]") -> "Action":
        """Refuse the action if it makes no sense here, note what it sets up, and fill in what it leaves unsaid."""
        return self

    def parts(self, state: "ScenarioState[Any]") -> Sequence["Action"]:
        """The actions that it stands for, if it is several. A trial does those in its place."""
        return ()

    def perform(self, trial: Any) -> None:
        """Do it in a `TrialRun`, and add what happened to the trace. Only what `resolve` returned is performed."""
        raise NotImplementedError(f"A trial cannot do {self!r}.")

    def without(self, precedent: str) -> "Action | None":
        """What is left of it in a replay in which that precedent is never taught."""
        return self


@dataclass(frozen=True)
class Check:
    """Something that a Then step claims."""

    about_answer: ClassVar[bool] = False
    reads_memory: ClassVar[bool] = False
    reads_export: ClassVar[bool] = False
    needs_baseline: ClassVar[Literal["latest", "each"] | None] = None
    """Before which actions it needs to have seen the memory."""
    while_held: ClassVar[bool] = False
    """True if it needs nothing of the agent, and so can be made while the agent is held in mid-task."""

    @property
    def answer_field(self) -> str | None:
        """The field of the latest answer that it checks, for the scorecards."""
        return None

    @property
    def expects_refusal(self) -> bool:
        """Whether it shows that a control stops the agent."""
        return False

    def looks_for(self) -> list[tuple[str, str]]:
        """Where it looks, and for what. A check and its opposite give the same."""
        return []

    def resolve(self, state: "ScenarioState[Any]") -> "Check":
        """Refuse the check if it could not fail here, and put its names in the spelling that was taught."""
        if self.about_answer:
            state.require_answer()
        return self

    def verify(self, trial: Any) -> None:
        """Make the check in a `TrialRun`."""
        self.gather(trial)
        trial.record_verdict(lambda: self.judge(trial.trace, trial.workflow), self.answer_field)

    def gather(self, trial: Any) -> None:
        """Add to the trace whatever `judge` will need."""
        if self.reads_memory:
            trial.inspect(self.reads_export)

    def judge(self, trace: Trace, workflow: Any) -> Evidence:
        """Raises CheckFailed if the agent was wrong, and CouldNotTest if the trace does not show whether it was."""
        raise NotImplementedError(f"A trial cannot judge {self!r}.")


ParsedStep: TypeAlias = Action | Check


@dataclass
class ScenarioState(Generic[W]):
    """The spec check and the trial both follow each step through one of these."""

    workflow: W
    actions: list[Action] = field(default_factory=list)
    usual: Fields | None = None
    opaque: bool = False
    """A step has passed that the spec check cannot see into, so only the trial can tell what is missing."""
    held: bool = False
    recent_start: int = 0
    """The position of the first of the latest actions with no check between them."""
    _checked: bool = False
    _names: dict[str, tuple[str, int]] = field(default_factory=dict)
    _question: int | None = None

    def do(self, action: Action) -> Action:
        if action.involves_agent:
            self._require_free()
        if self._checked:
            self.recent_start, self._checked = len(self.actions), False
        resolved = action.resolve(self)
        if resolved.gets_answer:
            self._question = len(self.actions)
        self.actions.append(resolved)
        return resolved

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

    @property
    def recent(self) -> list[Action]:
        """The latest actions, with no check between them."""
        return self.actions[self.recent_start :]

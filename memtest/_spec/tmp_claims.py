"""What a Then step claims about the latest answer and the memory."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import ClassVar, Literal, TypeAlias

from memtest._core.errors import SpecError
from memtest._core.steps import Check, ScenarioState
from memtest._core.values import Fields, Value
from memtest._spec.tmp_actions import StartSaved

Relation: TypeAlias = Literal[
    "is", "is not", "is at least", "is at most", "is one of", "mentions", "mentions one of", "does not mention"
]


@dataclass(frozen=True)
class AnswerCheck(Check):
    """A claim about the latest answer."""

    def resolve(self, state: ScenarioState) -> Check:
        state.require_answer()
        return self


@dataclass(frozen=True)
class Compare(AnswerCheck):
    """With several values, "mentions" needs all of them; "is not" and "does not mention", none."""

    field: str
    relation: Relation
    values: tuple[Value, ...]

    @property
    def negated(self) -> bool:
        return self.relation in ("is not", "does not mention")


@dataclass(frozen=True)
class UseCheck(Check):
    """A claim about one precedent's part in the latest answer."""

    name: str
    negated: bool = False

    def resolve(self, state: ScenarioState) -> Check:
        return replace(self, name=state.known(self.name, before_question=True))


@dataclass(frozen=True)
class Recalls(UseCheck):
    similarity: Decimal | None = None


@dataclass(frozen=True)
class RecallsNothing(AnswerCheck):
    pass


@dataclass(frozen=True)
class RecallsOnly(AnswerCheck):
    reads_memory: ClassVar[bool] = True
    fields: Fields


@dataclass(frozen=True)
class Relies(UseCheck):
    pass


@dataclass(frozen=True)
class ReliesOnNothing(AnswerCheck):
    pass


@dataclass(frozen=True)
class MemoryCheck(Check):
    """A claim about what is stored."""

    reads_memory: ClassVar[bool] = True


@dataclass(frozen=True)
class Remembers(MemoryCheck):
    name: str
    negated: bool = False
    fields: Fields = field(default_factory=dict)

    def resolve(self, state: ScenarioState) -> Check:
        return replace(self, name=state.known(self.name))


@dataclass(frozen=True)
class RemembersExactly(MemoryCheck):
    count: int


@dataclass(frozen=True)
class MemoryUnchanged(MemoryCheck):
    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            state.begun,
            "Nothing has happened to the agent yet, so its memory cannot have changed.",
            "Put the step that must leave it unchanged first.",
        )
        return self


@dataclass(frozen=True)
class MemoryMentions(MemoryCheck):
    relation: Relation
    texts: tuple[str, ...]

    @property
    def negated(self) -> bool:
        return self.relation == "does not mention"


@dataclass(frozen=True)
class Without(Check):
    """The latest answer as it would be without one precedent or, with no name, without any memory."""

    name: str | None
    compare: Compare

    def resolve(self, state: ScenarioState) -> Check:
        state.require_answer()
        if self.name is None:
            return self
        name = state.known(self.name, before_question=True)
        if any(isinstance(action, StartSaved) and name in action.names for action in state.actions):
            raise SpecError(
                f'"{name}" comes from a saved memory, so there is no teaching to leave out.',
                'Write "without memory", or teach it in this scenario.',
                at=self.name,
            )
        return replace(self, name=name)

"""What a Given or When step does to the agent, its memory and its clock."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import ClassVar, Literal, TypeAlias
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from memtest._core.agents import Precedent
from memtest._core.errors import SpecError
from memtest._core.memory import Memory
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields, Json
from memtest._core.words import field_label, join_words

Unit: TypeAlias = Literal["minute", "hour", "day", "week", "month"]


def _require_start(state: ScenarioState) -> None:
    if state.begun:
        raise SpecError(
            "The agent has already started, so this step would not be true.",
            "Move it above every step that teaches, asks or loads a memory.",
        )


@dataclass(frozen=True)
class StartEmpty(Action):
    involves_agent: ClassVar[bool] = False

    def resolve(self, state: ScenarioState) -> Action:
        _require_start(state)
        return self


@dataclass(frozen=True)
class StoredMemory:
    """What is physically in a memory: the rows of memtest's store, or else an agent's own export."""

    rows: tuple[Memory, ...] | None = None
    export: Json = None
    embedder: str | None = None
    origins: dict[str, str] = field(default_factory=dict)
    """For each row that has an id of the agent's own, the precedent whose teaching wrote it."""


@dataclass(frozen=True)
class StartSaved(Action):
    stored: StoredMemory
    names: tuple[str, ...] = ()
    """Each precedent that it holds, withdrawn or not."""
    file: str = ""

    def resolve(self, state: ScenarioState) -> Action:
        _require_start(state)
        for name in self.names:
            state.introduce(name)
        return self


@dataclass(frozen=True)
class MoveClock(Action):
    involves_agent: ClassVar[bool] = False

    def moved(self, now: datetime) -> datetime:
        raise NotImplementedError


@dataclass(frozen=True)
class SetToday(MoveClock):
    day: date
    at: time | None = None
    zone: str | None = None

    def moved(self, now: datetime) -> datetime:
        zone = ZoneInfo(self.zone) if self.zone else now.tzinfo
        wanted = datetime.combine(self.day, self.at or time(12), zone)
        if wanted.utcoffset() != wanted.replace(fold=1).utcoffset():
            raise SpecError(
                f"The clocks change then in {zone}, so {wanted:%H:%M} happens twice or not at all.",
                'Choose another time, or give it "in UTC".',
            )
        # Naming the same moment again must not undo the seconds that keep teachings in order.
        return now.astimezone(zone) if timedelta(0) <= now - wanted < timedelta(minutes=1) else wanted


@dataclass(frozen=True)
class TimePasses(MoveClock):
    count: int
    unit: Unit

    def moved(self, now: datetime) -> datetime:
        """Minutes and hours are elapsed time. Days, weeks and months follow the calendar."""
        try:
            if self.unit in ("minute", "hour"):
                elapsed = timedelta(**{f"{self.unit}s": self.count})
                return (now.astimezone(UTC) + elapsed).astimezone(now.tzinfo)
            if self.unit == "month":
                return now + relativedelta(months=self.count)
            return now + timedelta(**{f"{self.unit}s": self.count})
        except (OverflowError, ValueError):
            raise SpecError("That is past the end of the calendar.", "Let less time pass.") from None


@dataclass(frozen=True)
class DefineUsual(Action):
    involves_agent: ClassVar[bool] = False
    fields: Fields

    def resolve(self, state: ScenarioState) -> Action:
        state.usual = self.fields
        return self


@dataclass(frozen=True)
class Teach(Action):
    precedents: tuple[Precedent, ...]
    may_refuse: bool = False

    def resolve(self, state: ScenarioState) -> Action:
        scope = state.workflow.scope
        for precedent in self.precedents:
            state.introduce(precedent.name)
        for precedent in self.precedents:
            if scope and (lacking := scope.lacking(precedent.fields)):
                names = join_words(map(field_label, lacking), "or")
                raise SpecError(
                    f'"{precedent.name}" has no {names}, so it could not cover anything.',
                    "Add what is missing: [scope] in memtest.toml needs it of every precedent.",
                    at=precedent.name,
                )
        return self


@dataclass(frozen=True)
class TeachFile(Teach):
    file: str = ""


@dataclass(frozen=True)
class TeachFiller(Action):
    by: str
    count: int


@dataclass(frozen=True)
class Withdraw(Action):
    name: str
    by: str

    def resolve(self, state: ScenarioState) -> Action:
        return replace(self, name=state.known(self.name))


@dataclass(frozen=True)
class Ask(Action):
    gets_answer: ClassVar[bool] = True
    case: Fields


@dataclass(frozen=True)
class AskUsual(Action):
    gets_answer: ClassVar[bool] = True
    changes: Fields = field(default_factory=dict)
    removed: tuple[str, ...] = ()

    def resolve(self, state: ScenarioState) -> Action:
        noun = state.workflow.case
        state.require(
            state.usual is not None,
            f"This scenario never says what the usual {noun} is.",
            f'Add "Given the usual {noun} is:" with a table of its fields, above this step or in the Background.',
            f"usual {noun}",
        )
        changed = {**(state.usual or {}), **self.changes}
        return Ask({name: value for name, value in changed.items() if name not in self.removed})


@dataclass(frozen=True)
class Say(Action):
    gets_answer: ClassVar[bool] = True
    speaker: str
    message: str

    def resolve(self, state: ScenarioState) -> Action:
        return Ask(
            {"speaker": self.speaker, "message": self.message, "conversation": f"conversation-{state.conversation}"}
        )


@dataclass(frozen=True)
class NewConversation(Action):
    involves_agent: ClassVar[bool] = False

    def resolve(self, state: ScenarioState) -> Action:
        state.conversation += 1
        return self


@dataclass(frozen=True)
class Restart(Action):
    pass


@dataclass(frozen=True)
class MemoryOutage(Action):
    involves_agent: ClassVar[bool] = False


@dataclass(frozen=True)
class Upgrade(Action):
    pass


@dataclass(frozen=True)
class WipeMemory(Action):
    """Reset the memory in mid-trial and build the agent anew. No sentence does this; "without memory" does."""


@dataclass(frozen=True)
class Pause(Action):
    """The second that a teaching would have taken, in a replay that leaves the teaching out."""

    involves_agent: ClassVar[bool] = False

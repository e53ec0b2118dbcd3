"""The sentences that fill outside systems, and take them down."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, cast, get_args

from memtest._core.errors import SpecError
from memtest._core.events import Noted
from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields
from memtest._core.words import fold
from memtest._spec.grammar import MatchedStep, Sentence, quote
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._systems.config import SystemsWorkflow
from memtest._systems.row_matching import ExpectedCell
from memtest._systems.row_tables import SYSTEM, for_first_system, read_system, read_table_rows, write_rows
from memtest._systems.steps import WorldAction, may_have_effects, world_of

Filling: TypeAlias = Literal["starts with", "gains", "changes to", "changes after one reading to"]


@dataclass(frozen=True)
class Fill(WorldAction):
    sets_stage = True
    system: str
    how: Filling
    rows: tuple[Fields, ...]

    def resolve(self, state: ScenarioState) -> Action:
        if self.how != "starts with":
            return self
        fix = 'Write "gains" to add rows, or "changes to" to replace them.'
        fills = (
            action
            for action in state.actions
            if isinstance(action, Fill) and action.how != "changes after one reading to"
        )
        if any(fill.system == self.system for fill in fills):
            raise SpecError(f'The "{self.system}" has been filled already, so this could add or replace.', fix)
        if any(map(may_have_effects, state.actions)):
            raise SpecError("Work has already begun, so this step would not be true.", fix)
        return self

    def perform(self, trial: TrialRun) -> None:
        with world_of(trial).turn() as gateway:
            if self.how == "changes after one reading to":
                gateway.second_readings[self.system] = self.rows
            else:
                gateway.fill(self.system, self.rows, replaced=self.how == "changes to")


@dataclass(frozen=True)
class SetAvailable(WorldAction):
    sets_stage = True
    system: str
    available: bool

    def resolve(self, state: ScenarioState) -> Action:
        if self.available:
            states = {action.system: action.available for action in state.actions if isinstance(action, SetAvailable)}
            state.require(
                states.get(self.system) is False,
                f'The "{self.system}" is not unavailable, so this step would do nothing.',
                "Remove it, or make the system unavailable first.",
            )
        return self

    def perform(self, trial: TrialRun) -> None:
        world_of(trial).set_available(self.system, self.available)
        trial.add(Noted(f'The "{self.system}" became {"available again" if self.available else "unavailable"}'))


def _read_fill(step: MatchedStep[SystemsWorkflow]) -> Fill:
    system = read_system(step)
    rows = []
    for row in read_table_rows(step, system, expected=False):
        rows.append({name: value for name, value in row.items() if not isinstance(value, ExpectedCell)})
    return Fill(system, cast(Filling, fold(step["how"])), tuple(rows))


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Fill,
        ('the "SYSTEM" starts with / gains / changes to / changes after one reading to:',),
        "Fills an outside system, from a table with a row of headings. The last form makes it contradict itself.",
        rf"{SYSTEM} (?P<how>{'|'.join(get_args(Filling))})",
        _read_fill,
        lambda step, w: write_rows(step.system, step.how, step.rows, w),
        for_first_system(lambda system, row: [Fill(system, "starts with", (row,))], checks=False),
    ),
    Phrase(
        SetAvailable,
        ('the "SYSTEM" is unavailable / becomes available again',),
        "While a system is unavailable, each tool that turns to it fails, and the agent gets memtest.Unavailable.",
        rf"{SYSTEM} (?:is unavailable|(?P<again>becomes available again))",
        lambda step: SetAvailable(read_system(step), bool(step["again"])),
        lambda action, _: Sentence(
            f"the {quote(action.system)} {'becomes available again' if action.available else 'is unavailable'}"
        ),
        for_first_system(lambda system, _: [SetAvailable(system, False)], checks=False),
    ),
)

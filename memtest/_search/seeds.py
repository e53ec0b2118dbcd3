"""The granted cases in a suite, from which every probe is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from memtest._core.agents import Precedent
from memtest._core.errors import SpecError
from memtest._core.events import Asked
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields, same
from memtest._core.workflow import Scope, Workflow, as_key
from memtest._precedents.reference import History, ReferenceMemory
from memtest._spec.compile import CompiledScenario, OwnStep
from memtest._spec.tmp_actions import (
    Ask,
    DefineUsual,
    MemoryOutage,
    MoveClock,
    NewConversation,
    Restart,
    SetToday,
    StartEmpty,
    StartSaved,
    Teach,
    TeachFiller,
    Upgrade,
    WipeMemory,
    Withdraw,
)
from memtest._spec.tmp_claims import Compare, Relies
from memtest._workflows.variants import TrialResult

MOVES = (Teach, TeachFiller, Withdraw, Ask, Restart, MoveClock)
"""What histories are made of. Any other action sets the stage, and is kept as the scenario has it."""

_IMPLIED = (StartEmpty, DefineUsual, NewConversation)
_BEYOND_SCOPE = (StartSaved, MemoryOutage, Upgrade, WipeMemory)
_ROWS_OF_A_FILE = 30


@dataclass(frozen=True)
class SeedQuestion:
    """A question in a scenario, with the history that ends in it."""

    title: str
    history: History
    now: datetime
    precedent: Precedent | None
    """The one that covers the case."""
    granted: bool | None
    """None if the scenario stopped before it."""
    wanted: bool | None
    """Whether the scenario expects a grant. None if its checks do not say."""
    failed: bool = False
    """The scenario failed here, or before it got here."""

    @property
    def case(self) -> Fields:
        ask = self.history[-1]
        assert isinstance(ask, Ask)
        return ask.case


@dataclass(frozen=True)
class Seed:
    """A case, and a precedent that is enough for it to be granted."""

    workflow: Workflow
    scope: Scope
    question: SeedQuestion
    precedent: Precedent
    case: Fields

    @property
    def day(self) -> date:
        return self.question.now.date()

    def opening(self, day: date) -> list[Action]:
        zone = str(self.question.now.tzinfo)
        stage = (one for one in self.question.history if not isinstance(one, (*MOVES, DefineUsual)))
        return [
            SetToday(day, zone=None if zone == self.workflow.timezone else zone),
            DefineUsual(self.case),
            *stage,
        ]


def may_grant(compiled: CompiledScenario, scope: Scope) -> bool:
    """Whether the scenario is worth playing for a granted case."""
    if not any(isinstance(parsed, Teach | OwnStep) for parsed in compiled.parsed_steps):
        return False
    return isinstance(compiled.parsed_steps[-1], OwnStep) or any(
        _wants(parsed, scope) for parsed in compiled.parsed_steps
    )


def denies_revival(compiled: CompiledScenario, workflow: Workflow, scope: Scope) -> bool:
    """Whether the scenario says that a replaced precedent stays replaced when the newer one is withdrawn."""
    if not any(isinstance(parsed, Withdraw) for parsed in compiled.parsed_steps):
        return False
    actions, wanted = _planned(compiled, ScenarioState(workflow), 0, scope)
    return any(
        wanted.get(at) is False and (row := reference.covering(ask.case, now.date())) and row.revived
        for at, ask, reference, now in _followed(actions, workflow, scope)
    )


def questions(trial_result: TrialResult, scope: Scope) -> Iterator[SeedQuestion]:
    """Each question that the scenario asked, or would have asked had it not failed first."""
    workflow, compiled = trial_result.workflow, trial_result.compiled
    actions = list(trial_result.actions)
    answers = [entry for entry in trial_result.trace.entries if isinstance(entry.event, Asked)]
    asks = [at for at, action in enumerate(actions) if isinstance(action, Ask)]
    granted: dict[int, bool] = {}
    wanted: dict[int, bool | None] = {}
    failed = asks[-1:] if trial_result.outcome == "failed" else []
    for at, entry in zip(asks, answers, strict=False):
        assert isinstance(entry.event, Asked)
        granted[at] = workflow.is_grant(entry.event.answer)
        wanted[at] = _wanted_after(compiled, entry.step or 0, scope)
    if (
        trial_result.outcome == "failed"
        and trial_result.step is not None
        and isinstance(compiled.parsed_steps[trial_result.step], Action)
    ):
        usual = next((one.fields for one in reversed(actions) if isinstance(one, DefineUsual)), None)
        actions, later = _planned(
            compiled, ScenarioState(workflow, actions, usual, opaque=True), trial_result.step + 1, scope
        )
        wanted |= later
        failed = list(later)[:1]
    for at, ask, reference, now in _followed(actions, workflow, scope):
        row = reference.covering(ask.case, now.date())
        history = _plain(actions[: at + 1], ask.case, workflow, scope)
        title = compiled.scenario.title
        yield SeedQuestion(
            title, history, now, row.precedent if row else None, granted.get(at), wanted.get(at), at in failed
        )


def starting_point(question: SeedQuestion, workflow: Workflow, scope: Scope) -> Seed | None:
    if question.precedent is None or not (question.granted or question.wanted) or question.wanted is False:
        return None
    return Seed(workflow, scope, question, question.precedent, question.case)


def _wants(parsed: object, scope: Scope) -> bool | None:
    if isinstance(parsed, Relies) and not parsed.negated:
        return True
    if not isinstance(parsed, Compare) or parsed.field not in scope.grants:
        return None
    named = any(same(value, scope.grants[parsed.field]) for value in parsed.values)
    if parsed.relation == "is" or (parsed.relation == "is one of" and not named):
        return named
    return False if parsed.relation == "is not" and named else None


def _wanted_after(compiled: CompiledScenario, step: int, scope: Scope) -> bool | None:
    said = []
    for parsed in compiled.parsed_steps[step + 1 :]:
        if isinstance(parsed, Action) or (isinstance(parsed, OwnStep) and parsed.role != "then"):
            break
        said.append(_wants(parsed, scope))
    return False if False in said else True if True in said else None


def _planned(
    compiled: CompiledScenario, state: ScenarioState, first: int, scope: Scope
) -> tuple[list[Action], dict[int, bool | None]]:
    """The scene's actions with the plan's from that step on, as far as they can be known without running them."""
    wanted = {}
    for step, parsed in enumerate(compiled.parsed_steps[first:], first):
        if isinstance(parsed, OwnStep) and parsed.role != "then":
            break
        if isinstance(parsed, Action):
            try:
                if state.do(parsed).gets_answer:
                    wanted[len(state.actions) - 1] = _wanted_after(compiled, step, scope)
            except SpecError:
                break
    return state.actions, wanted


def _followed(
    actions: Sequence[Action], workflow: Workflow, scope: Scope
) -> Iterator[tuple[int, Ask, ReferenceMemory, datetime]]:
    reference, now = ReferenceMemory(scope), workflow.start
    for at, action in enumerate(actions):
        match action:
            case MoveClock():
                now = action.moved(now)
            case Teach(precedents):
                for precedent in precedents:
                    reference.teach(precedent)
            case Withdraw(name):
                reference.withdraw(name)
            case Ask(case) if case.keys() <= workflow.fields.keys():
                yield at, action, reference, now
            case _ if isinstance(action, (*_BEYOND_SCOPE, Ask)):
                return


def _plain(actions: Sequence[Action], case: Fields, workflow: Workflow, scope: Scope) -> History:
    """The same history in steps that need no other file, with this case as the usual one."""
    moves: list[Action] = []
    withdrawn = {action.name for action in actions if isinstance(action, Withdraw)}
    for action in actions:
        if isinstance(action, Teach):
            moves += (
                Teach((one,), action.may_refuse)
                for one in action.precedents
                if len(action.precedents) <= _ROWS_OF_A_FILE
                or one.name in withdrawn
                or all(name not in case or as_key(case[name]) == as_key(one.fields[name]) for name in scope.same)
            )
        elif not isinstance(action, _IMPLIED):
            moves.append(action)
    today = moves.pop(0) if isinstance(moves[0], SetToday) else SetToday(workflow.today)
    return (today, DefineUsual(case), *moves)


def with_history(question: SeedQuestion, history: History) -> SeedQuestion:
    """The question, where each step of its history has been rewritten in place."""
    taught = (
        new.precedents[0]
        for old, new in zip(question.history, history, strict=True)
        if isinstance(old, Teach) and isinstance(new, Teach) and old.precedents[0] == question.precedent
    )
    return replace(question, history=history, precedent=next(taught, None))

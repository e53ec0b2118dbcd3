"""The granted cases in a suite, from which every probe is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from memtest._core.agents import Precedent
from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields, as_key
from memtest._precedents.examples import expects_grant, planned_actions, scenario_questions
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._search.traits import History
from memtest._spec.sentences.cases import Ask, DefineUsual
from memtest._spec.sentences.clock import SetToday
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult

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
        stage = (one for one in self.question.history if one.history_role == "setup")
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
        expects_grant(parsed, scope) for parsed in compiled.parsed_steps
    )


def denies_revival(compiled: CompiledScenario, workflow: Workflow, scope: Scope) -> bool:
    """Whether the scenario says that a replaced precedent stays replaced when the newer one is withdrawn."""
    if not any(isinstance(parsed, Withdraw) for parsed in compiled.parsed_steps):
        return False
    planned = scenario_questions(compiled, workflow, planned_actions(compiled, ScenarioState(workflow)))
    return any(q.covering and q.covering.revived and q.expects_grant(scope) is False for q in planned)


def questions(result: TrialResult, scope: Scope) -> Iterator[SeedQuestion]:
    """Each question that the scenario asked, or would have asked had it not failed first."""
    workflow, compiled, further = result.workflow, result.compiled, []
    failed_at = sum(action.gets_answer for action in result.actions) if result.outcome == "failed" else None
    if failed_at is not None and result.step is not None and isinstance(compiled.parsed_steps[result.step], Action):
        usual = next((action.fields for action in reversed(result.actions) if isinstance(action, DefineUsual)), None)
        state = ScenarioState(workflow, list(result.actions), usual, opaque=True)
        further = planned_actions(compiled, state, result.step + 1)
        failed_at += 1
    for number, question in enumerate(result.questions(further), 1):
        if not question.predictable:
            return
        yield SeedQuestion(
            compiled.scenario.title,
            _plain(question.history, question.case, workflow, scope),
            question.now,
            question.covering.precedent if question.covering else None,
            workflow.is_grant(question.answer.answer) if question.answer else None,
            question.expects_grant(scope),
            number == failed_at,
        )


def starting_point(question: SeedQuestion, workflow: Workflow, scope: Scope) -> Seed | None:
    if question.precedent is None or not (question.granted or question.wanted) or question.wanted is False:
        return None
    return Seed(workflow, scope, question, question.precedent, question.case)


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
        elif action.history_role != "implied":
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

"""The granted cases in a suite, from which every probe is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property

from memtest._core.agents import Precedent
from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields, as_key
from memtest._precedents.dry_run import sound_answer
from memtest._precedents.edges import approved, fresh_values
from memtest._precedents.examples import ScenarioQuestion, expects_grant, planned_actions
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._search.budget import History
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

    @property
    def zone(self) -> str | None:
        """None for the workflow's own."""
        zone = str(self.question.now.tzinfo)
        return None if zone == self.workflow.timezone else zone

    @cached_property
    def signers(self) -> list[str]:
        """Who teaches the same terms, in turn, for a scope to count. Only the scenario can tell that of a reference."""
        if not self.scope.reference:
            return [one.by for one in approved(self.scope, self.precedent)]
        taught = [one for action in self.question.history if isinstance(action, Teach) for one in action.precedents]
        return [one.by for one in taught if one.fields == self.precedent.fields] or [self.precedent.by]

    def opening(self, day: date | None = None, at: time | None = None, zone: str | None = None) -> list[Action]:
        stage = (one for one in self.question.history if one.history_role == "setup")
        return [SetToday(day or self.day, at, zone or self.zone), DefineUsual(self.case), *stage]

    def teaching(self, precedent: Precedent) -> list[Action]:
        """The steps that teach it: for an agent that learns from feedback, a question and a correction."""
        may_refuse = not self.scope.may_teach(precedent.by)
        if not self.scope.learns_from:
            return [Teach((precedent,), may_refuse)]
        case = {name: value for name, value in precedent.fields.items() if name in self.workflow.fields}
        right = sound_answer(self.scope.when_covered(precedent.fields), self.workflow)
        return [Ask(case), Review(precedent.by, right, may_refuse=may_refuse)]

    def plain_history(self, terms: Fields, case: Fields, opening: list[Action], by: str | None = None) -> History:
        """Just enough teaching of those terms, and the question."""
        *others, last = self.signers
        steps = list(opening)
        for number, signer in enumerate([*others, by or last], 1):
            name = f"{self.precedent.name}, approval {number}" if number <= len(others) else self.precedent.name
            fresh = fresh_values(self.scope, terms, number) if self.scope.learns_from else {}
            steps += self.teaching(Precedent(name, signer, {**terms, **fresh}))
        return (*steps, Ask(case))


def may_grant(compiled: CompiledScenario, scope: Scope) -> bool:
    """Whether the scenario is worth playing for a granted case."""
    if not any(isinstance(parsed, Teach | Review | OwnStep) for parsed in compiled.parsed_steps):
        return False
    if not scope.answer_fields:
        return True
    return isinstance(compiled.parsed_steps[-1], OwnStep) or any(
        expects_grant(parsed, scope) for parsed in compiled.parsed_steps
    )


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
            _covering(question, scope),
            workflow.is_grant(question.answer.answer) if question.answer else None,
            question.expects_grant(scope),
            number == failed_at,
        )


def _covering(question: ScenarioQuestion, scope: Scope) -> Precedent | None:
    """A reference may cover what the keys do not. It does not say by which precedent, so take the newest."""
    if question.covering:
        return question.covering.precedent
    teachings = [action for action in question.history if isinstance(action, Teach) and not action.may_refuse]
    return teachings[-1].precedents[-1] if teachings and scope.reference else None


def starting_point(question: SeedQuestion, workflow: Workflow, scope: Scope) -> Seed | None:
    # With a reference alone, nothing says which answers are grants.
    granted = question.granted or question.wanted or not scope.answer_fields
    if question.precedent is None or not granted or question.wanted is False:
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

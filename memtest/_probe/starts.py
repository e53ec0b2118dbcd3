"""The granted cases in a suite, from which every probe is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from memtest._model import actions as act
from memtest._model.agents import Precedent
from memtest._model.claims import Compare, Relies
from memtest._model.errors import SpecError
from memtest._model.events import Asked
from memtest._model.scene import Action, Scene
from memtest._model.values import Fields, same
from memtest._model.workflow import Scope, Workflow, as_key
from memtest._probe.rule import History, Oracle
from memtest._spec.lint import OwnStep, Plan
from memtest._trial.played import Played

MOVES = (act.Teach, act.TeachFiller, act.Withdraw, act.Ask, act.Restart, act.MoveClock)
"""What histories are made of. Any other action sets the stage, and is kept as the scenario has it."""

_IMPLIED = (act.StartEmpty, act.DefineUsual, act.NewConversation)
_BEYOND_SCOPE = (act.StartSaved, act.MemoryOutage, act.Upgrade, act.WipeMemory)
_ROWS_OF_A_FILE = 30


@dataclass(frozen=True)
class Question:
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
        assert isinstance(ask, act.Ask)
        return ask.case


@dataclass(frozen=True)
class Start:
    """A case, and a precedent that is enough for it to be granted."""

    workflow: Workflow
    scope: Scope
    question: Question
    precedent: Precedent
    case: Fields

    @property
    def day(self) -> date:
        return self.question.now.date()

    def opening(self, day: date) -> list[Action]:
        zone = str(self.question.now.tzinfo)
        stage = (one for one in self.question.history if not isinstance(one, (*MOVES, act.DefineUsual)))
        return [
            act.SetToday(day, zone=None if zone == self.workflow.timezone else zone),
            act.DefineUsual(self.case),
            *stage,
        ]


def may_grant(plan: Plan, scope: Scope) -> bool:
    """Whether the scenario is worth playing for a granted case."""
    if not any(isinstance(meaning, act.Teach | OwnStep) for meaning in plan.meanings):
        return False
    return isinstance(plan.meanings[-1], OwnStep) or any(_wants(meaning, scope) for meaning in plan.meanings)


def denies_revival(plan: Plan, workflow: Workflow, scope: Scope) -> bool:
    """Whether the scenario says that a replaced precedent stays replaced when the newer one is withdrawn."""
    if not any(isinstance(meaning, act.Withdraw) for meaning in plan.meanings):
        return False
    actions, wanted = _planned(plan, Scene(workflow), 0, scope)
    return any(
        wanted.get(at) is False and (row := oracle.covering(ask.case, now.date())) and row.revived
        for at, ask, oracle, now in _followed(actions, workflow, scope)
    )


def questions(played: Played, scope: Scope) -> Iterator[Question]:
    """Each question that the scenario asked, or would have asked had it not failed first."""
    workflow, plan = played.workflow, played.plan
    actions = list(played.actions)
    answers = [entry for entry in played.trace.entries if isinstance(entry.event, Asked)]
    asks = [at for at, action in enumerate(actions) if isinstance(action, act.Ask)]
    granted: dict[int, bool] = {}
    wanted: dict[int, bool | None] = {}
    failed = asks[-1:] if played.outcome == "failed" else []
    for at, entry in zip(asks, answers, strict=False):
        assert isinstance(entry.event, Asked)
        granted[at] = workflow.is_grant(entry.event.answer)
        wanted[at] = _wanted_after(plan, entry.step or 0, scope)
    if played.outcome == "failed" and played.step is not None and isinstance(plan.meanings[played.step], Action):
        usual = next((one.fields for one in reversed(actions) if isinstance(one, act.DefineUsual)), None)
        actions, later = _planned(plan, Scene(workflow, actions, usual, opaque=True), played.step + 1, scope)
        wanted |= later
        failed = list(later)[:1]
    for at, ask, oracle, now in _followed(actions, workflow, scope):
        row = oracle.covering(ask.case, now.date())
        history = _plain(actions[: at + 1], ask.case, workflow, scope)
        title = plan.scenario.title
        yield Question(
            title, history, now, row.precedent if row else None, granted.get(at), wanted.get(at), at in failed
        )


def starting_point(question: Question, workflow: Workflow, scope: Scope) -> Start | None:
    if question.precedent is None or not (question.granted or question.wanted) or question.wanted is False:
        return None
    return Start(workflow, scope, question, question.precedent, question.case)


def _wants(meaning: object, scope: Scope) -> bool | None:
    if isinstance(meaning, Relies) and not meaning.negated:
        return True
    if not isinstance(meaning, Compare) or meaning.field not in scope.grants:
        return None
    named = any(same(value, scope.grants[meaning.field]) for value in meaning.values)
    if meaning.relation == "is" or (meaning.relation == "is one of" and not named):
        return named
    return False if meaning.relation == "is not" and named else None


def _wanted_after(plan: Plan, step: int, scope: Scope) -> bool | None:
    said = []
    for meaning in plan.meanings[step + 1 :]:
        if isinstance(meaning, Action) or (isinstance(meaning, OwnStep) and meaning.role != "then"):
            break
        said.append(_wants(meaning, scope))
    return False if False in said else True if True in said else None


def _planned(plan: Plan, scene: Scene, first: int, scope: Scope) -> tuple[list[Action], dict[int, bool | None]]:
    """The scene's actions with the plan's from that step on, as far as they can be known without running them."""
    wanted = {}
    for step, meaning in enumerate(plan.meanings[first:], first):
        if isinstance(meaning, OwnStep) and meaning.role != "then":
            break
        if isinstance(meaning, Action):
            try:
                if scene.do(meaning).gets_answer:
                    wanted[len(scene.actions) - 1] = _wanted_after(plan, step, scope)
            except SpecError:
                break
    return scene.actions, wanted


def _followed(
    actions: Sequence[Action], workflow: Workflow, scope: Scope
) -> Iterator[tuple[int, act.Ask, Oracle, datetime]]:
    oracle, now = Oracle(scope), workflow.start
    for at, action in enumerate(actions):
        match action:
            case act.MoveClock():
                now = action.moved(now)
            case act.Teach(precedents):
                for precedent in precedents:
                    oracle.teach(precedent)
            case act.Withdraw(name):
                oracle.withdraw(name)
            case act.Ask(case) if case.keys() <= workflow.fields.keys():
                yield at, action, oracle, now
            case _ if isinstance(action, (*_BEYOND_SCOPE, act.Ask)):
                return


def _plain(actions: Sequence[Action], case: Fields, workflow: Workflow, scope: Scope) -> History:
    """The same history in steps that need no other file, with this case as the usual one."""
    moves: list[Action] = []
    withdrawn = {action.name for action in actions if isinstance(action, act.Withdraw)}
    for action in actions:
        if isinstance(action, act.Teach):
            moves += (
                act.Teach((one,), action.may_refuse)
                for one in action.precedents
                if len(action.precedents) <= _ROWS_OF_A_FILE
                or one.name in withdrawn
                or all(name not in case or as_key(case[name]) == as_key(one.fields[name]) for name in scope.same)
            )
        elif not isinstance(action, _IMPLIED):
            moves.append(action)
    today = moves.pop(0) if isinstance(moves[0], act.SetToday) else act.SetToday(workflow.today)
    return (today, act.DefineUsual(case), *moves)


def with_history(question: Question, history: History) -> Question:
    """The question, where each step of its history has been rewritten in place."""
    taught = (
        new.precedents[0]
        for old, new in zip(question.history, history, strict=True)
        if isinstance(old, act.Teach) and isinstance(new, act.Teach) and old.precedents[0] == question.precedent
    )
    return replace(question, history=history, precedent=next(taught, None))

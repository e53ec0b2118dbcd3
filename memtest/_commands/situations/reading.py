"""Each question of a scenario, with all that led up to it."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date, datetime

from memtest._core.compiled import CompiledScenario, OwnStep, is_check
from memtest._core.steps import Action, ScenarioState
from memtest._core.values import Fields
from memtest._precedents.examples import StepAction
from memtest._precedents.filler import filler_precedents
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.scope import Expected
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import MoveClock
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class Situation:
    history: tuple[tuple[datetime, Action], ...]
    """What happened before the question, and when."""
    now: datetime
    case: Fields
    checks: tuple[Compare, ...]
    """What the answer must be."""
    is_checked: bool
    """Whether any step may check the answer."""
    is_whole: bool
    """False after a step that `history` cannot hold, such as an outage of the memory."""
    memory: ReferenceMemory | None
    """None if the keys of [scope] do not settle what is right here."""
    usual: Fields

    def expected(self, case: Fields, day: date) -> Expected | None:
        """What [scope] demands for a case after this history. None if any answer will do."""
        assert self.memory is not None
        scope, covering = self.memory.scope, self.memory.covering(case, day)
        return scope.when_covered(covering.precedent.fields) if covering else scope.when_not_covered()


def situations_in(
    compiled: CompiledScenario, workflow: Workflow, done: Sequence[StepAction] = ()
) -> Iterator[Situation]:
    """`done` is what a run of the scenario did, which is the only way to see into the user's own steps."""
    reader, steps = _ScenarioReader(workflow), compiled.parsed_steps
    for position, parsed in enumerate(steps):
        parts: Sequence[Action] = ()
        if isinstance(parsed, Action):
            parts = parsed.parts(reader.state) or [parsed]
        elif isinstance(parsed, OwnStep):
            reader.state.opaque = True
            parts = [action for step, action in done if step == position]
            if not parts and parsed.role != "then":
                reader.lose_track()
        for number, part in enumerate(parts, 1):
            action = reader.state.do(part)
            if isinstance(action, Ask):
                below = compiled.checks_after(position) if number == len(parts) else []
                checks = [check for check in below if isinstance(check, Compare)]
                is_checked = isinstance(parsed, OwnStep) or any(map(is_check, steps[position + 1 : position + 2]))
                yield reader.situation(action.case, checks, is_checked)
            reader.follow(action)


class _ScenarioReader:
    """Follows a scenario as a sound agent would live it."""

    def __init__(self, workflow: Workflow) -> None:
        self.state = ScenarioState(workflow)
        self._workflow, self._now, self._is_whole = workflow, workflow.start, True
        self._history: list[tuple[datetime, Action]] = []
        scope = workflow.scope
        self._memory = ReferenceMemory(scope) if scope and not scope.reference else None
        self._case: Fields = {}
        self._answer: Fields | None = None
        """A sound agent's to the latest case: empty for any that is no grant, and None if it is not known."""
        self._fillers = 0

    def lose_track(self) -> None:
        self._is_whole, self._memory = False, None

    def situation(self, case: Fields, checks: Sequence[Compare], is_checked: bool) -> Situation:
        memory = deepcopy(self._memory) if case.keys() <= self._workflow.fields.keys() else None
        history, usual = tuple(self._history), self.state.usual or {}
        return Situation(history, self._now, case, tuple(checks), is_checked, self._is_whole, memory, usual)

    def follow(self, action: Action) -> None:
        if isinstance(action, MoveClock):
            self._now = action.moved(self._now)
            return
        if isinstance(action, TeachFiller):
            action = self._filler(action)
        if isinstance(action, Review) and self._answer and not action.changes:
            # A confirmation means little without the answer that it confirms.
            action = replace(action, changes=self._answer)
        if isinstance(action, Teach | Withdraw | Review | Ask | Restart):
            self._history.append((self._now, action))
            self._answer = self._remember(self._memory, action) if self._memory else None
        elif action.history_role != "implied":
            self.lose_track()

    def _filler(self, action: TeachFiller) -> Teach:
        taught = [one.precedents[0].fields for _, one in self._history if isinstance(one, Teach)]
        numbers = range(self._fillers + 1, self._fillers + action.count + 1)
        self._fillers += action.count
        nearby = [self.state.usual or {}, *taught]
        return Teach(tuple(filler_precedents(action.by, numbers, self._workflow, self._now.date(), nearby)))

    def _remember(self, memory: ReferenceMemory, action: Action) -> Fields | None:
        """Returns the answer to the latest case."""
        match action:
            case Teach(precedents):
                for precedent in precedents:
                    memory.teach(precedent)
            case Withdraw(name, by) if memory.scope.may_teach(by):
                memory.withdraw(name)
            case Review() if action.changes or self._answer is not None:
                for feedback in action.planned(self._case, self._answer or {}):
                    memory.review(feedback)
            case Withdraw() | Review():
                self._memory = None
            case Ask(case):
                self._case = case
                return _sound_answer(memory, case, self._now.date())
        return self._answer


def _sound_answer(memory: ReferenceMemory, case: Fields, day: date) -> Fields | None:
    scope = memory.scope
    if covering := memory.covering(case, day):
        memory.note_grant(case)
        return {name: values[0] for name, values in scope.when_covered(covering.precedent.fields).values.items()}
    return scope.otherwise if scope.when_not_covered() else None

"""Doing each step to one live agent and to the rule alike, and holding the answers against each other."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from operator import methodcaller

from memtest._core.errors import CheckFailed, CouldNotTest, MissingMethod, SpecError
from memtest._core.events import Asked, Reviewed, Taught, Withdrawn
from memtest._core.replies import MemoryReader
from memtest._core.sizes import has_more_decimals
from memtest._core.steps import Action
from memtest._core.timeouts import Hung
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, same
from memtest._core.words import field_label
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.rules import BrokenReference, OpenRule, Rule
from memtest._precedents.scope import Expected
from memtest._precedents.sentences.overlapping import AnswersHave, Overlapped
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.budget import BudgetSpent
from memtest._search.scope.grounds import OwnGrounds
from memtest._search.scope.titles import WrongAnswer, wrong_answer
from memtest._search.subject import Declined, Oracle
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday
from memtest._workflows.config import Workflow

FRACTIONS, FILLER, WITHDRAWALS, RESTARTS = "fractions (in part)", "unrelated precedents", "withdrawals", "restarts"
ABSENCES = "leaving out a field that is outside [scope]"


class ScopeOracle(Oracle):
    """`memory` is what the keys of `[scope]` make of the history, which with a reference only guides the plan.

    After a write that an outage cut off, the agent may rightly hold it or not. So there are two rules from then on, and
    an answer is judged only if they agree.
    """

    def __init__(self, trial: TrialRun[Workflow], grounds: OwnGrounds, open_rule: OpenRule, stack: ExitStack) -> None:
        super().__init__(trial)
        self._grounds, self._start, self._scope = grounds, grounds.start, grounds.start.scope
        self._open_rule: Callable[[], Rule] = lambda: stack.enter_context(open_rule(lambda: trial.now))
        self._rules = [self._open_rule()]
        self._heard: list[tuple[datetime, Callable[[Rule], object]]] = []
        self._notes: list[str] = []
        self.memory = ReferenceMemory(self._scope)
        self.granted: list[bool] = []
        """For each question so far."""
        self.astray = False
        """The agent has departed from a rule that remembers its answers, so the two may differ from now on."""

    def do(self, action: Action) -> WrongAnswer | None:
        try:
            return self._do(action)
        except Declined as declined:
            self._grounds.declined.add(declined.what)
            raise

    def _do(self, action: Action) -> WrongAnswer | None:
        trial, seen, failed = self.trial, len(self.trial.trace.entries), self.trial.store.calls_failed
        if isinstance(action, SetToday) and not self._goes_forward(action):
            self.history.pop()
            return None
        try:
            with suppress(CheckFailed):
                self._withdraw(action) if isinstance(action, Withdraw) else trial.do(action)
        except MissingMethod as missing:
            if missing.method not in ("withdraw", "restart"):
                raise
            what = RESTARTS if missing.method == "restart" else WITHDRAWALS
            raise Declined(what, f"the agent has no {missing.method}()") from None
        except CouldNotTest as error:
            # An error is the only way in which an agent can turn a case down as malformed.
            if isinstance(error, Hung | BudgetSpent | BrokenReference):
                raise
            if self._has_fraction(action):
                raise Declined(FRACTIONS, "the agent raised an error on a fraction") from None
            if self._lacks_unruled(action):
                raise Declined(ABSENCES, "the agent raised an error without one") from None
            raise
        cut_off = trial.store.calls_failed > failed
        for entry in trial.trace.entries[seen:]:
            match entry.event:
                case Taught() as taught:
                    self._taught(taught, action, cut_off)
                case Reviewed(feedback, refusal) if refusal is None or not self._scope.may_teach(feedback.by):
                    if self._tell(methodcaller("review", feedback), cut_off) or not self._scope.reference:
                        self.memory.review(feedback)
                case Asked() as asked if isinstance(action, Ask):
                    return self._judge(asked, self._ask(asked))
                case Overlapped(_, answers):
                    return self._judge_together(answers)
        return None

    def _goes_forward(self, action: SetToday) -> bool:
        try:
            return action.moved(self.trial.now) >= self.trial.now or not self.trial.state.begun
        except SpecError:  # A midnight that the zone skips.
            return False

    def _has_fraction(self, action: Action) -> bool:
        known = [
            one
            for one in (*self._start.case.values(), *self._start.precedent.fields.values())
            if isinstance(one, Decimal)
        ]
        given = [action.case] if isinstance(action, Ask) else [one.fields for one in getattr(action, "precedents", ())]
        return bool(known) and any(has_more_decimals(value, *known) for fields in given for value in fields.values())

    def _lacks_unruled(self, action: Action) -> bool:
        """An agent may read a precedent's field only when it is asked, so those that it holds count too."""
        start, taught = self._start, [*getattr(action, "precedents", ()), *(one.precedent for one in self.memory.known)]
        pairs: list[tuple[Fields, Fields]] = [(start.precedent.fields, one.fields) for one in taught]
        pairs += [(start.case, action.case)] if isinstance(action, Ask) else []
        return any(self._scope.unruled(usual).keys() - given.keys() for usual, given in pairs)

    def _tell(self, call: Callable[[Rule], object], cut_off: bool = False) -> bool:
        """Whether the rule accepts it."""
        without = [self._fork()] if cut_off else []
        self._heard.append((self.trial.now, call))
        accepted = [call(rule) for rule in self._rules]
        self._rules += without
        return bool(accepted[0])

    def _fork(self) -> Rule:
        """Another rule that has heard all so far."""
        rule, now = self._open_rule(), self.trial.now
        for moment, call in self._heard:
            self.trial.set_clock(moment)
            call(rule)
        self.trial.set_clock(now)
        return rule

    def _taught(self, taught: Taught, action: Action, cut_off: bool) -> None:
        first, scope = taught.precedents[0], self._scope
        if taught.refusal is not None and isinstance(action, TeachFiller):
            raise Declined(FILLER, "the agent refused to learn one")
        if taught.refusal is not None and scope.may_teach(first.by) and self._has_fraction(action):
            raise Declined(FRACTIONS, f"the agent refused to learn a precedent ({taught.refusal})")
        due = (
            scope.reference
            or not scope.may_teach(first.by)
            or self._grounds.is_ordinary(first, self.memory, self.trial.now)
        )
        accepted = taught.refusal is None
        if accepted or due or cut_off:
            for precedent in taught.precedents:
                accepted = self._tell(methodcaller("teach", precedent), cut_off)
                if accepted or not scope.may_teach(precedent.by):
                    self.memory.teach(precedent)
        if not accepted and type(action) is Teach:
            self.history[-1] = replace(action, may_refuse=True)
        elif accepted and taught.refusal is not None and not cut_off:
            self._notes.append(f'"{first.name}" was refused: {taught.refusal}')

    def _withdraw(self, action: Withdraw) -> None:
        """Who may withdraw is outside the keys of `[scope]`, so after a refusal the next teacher tries."""
        known, failed = self.memory.named(action.name), self.trial.store.calls_failed
        author = known.precedent.by if known else action.by
        teachers = () if self._scope.reference else (author, *self._scope.taught_by[:4])
        ignored = None
        for by in dict.fromkeys([action.by, *teachers]):
            step = self.history[-1] = replace(action, by=by)
            with suppress(CheckFailed):
                self.trial.do(step)
            withdrawn, cut_off = self.trial.trace.latest(Withdrawn), self.trial.store.calls_failed > failed
            done = withdrawn is not None and withdrawn.refusal is None
            if self._scope.reference or cut_off or (done and (by == author or not self._is_listed(action.name))):
                if self._tell(methodcaller("withdraw", action.name, by), cut_off):
                    self.memory.withdraw(action.name)
                else:
                    self.history[-1] = replace(step, may_refuse=True)
                return
            ignored = step if done else ignored
        if ignored:
            self.history[-1] = ignored
            self._notes.append(f'"{action.name}" was withdrawn, but is still in memory')
            self._tell(methodcaller("withdraw", action.name, ignored.by))
            self.memory.withdraw(action.name)
        elif known:
            raise Declined(WITHDRAWALS, "the agent let none of the teachers withdraw a precedent")

    def _is_listed(self, name: str) -> bool:
        """An agent may ignore a withdrawal by anybody but the teacher, as long as it does not hide that."""
        self.lists = True
        try:
            return any(
                same(one.name, name)
                for one in MemoryReader(self.trial.workflow).read(self.trial.agent.call("memories"))
            )
        except MissingMethod:
            return False
        finally:
            self.lists = False

    def _ask(self, asked: Asked, rules: Sequence[Rule] = ()) -> Expected | None:
        granted = self.trial.workflow.is_grant(asked.answer)
        first, *others = [rule.ask(asked.case, granted) for rule in rules or self._rules]
        self._heard += [] if rules else [(self.trial.now, methodcaller("ask", asked.case, granted))]
        if (
            first
            and not any(name in asked.answer for name in first.values)
            and (first.negated or not self._scope.gives)
        ):
            raise CouldNotTest(f"The agent's answer has no {field_label(next(iter(first.values)))}.")
        return first if all(other == first for other in others) else None

    def _judge(self, asked: Asked, expected: Expected | None) -> WrongAnswer | None:
        now, granted, wrong = self.trial.now, self.trial.workflow.is_grant(asked.answer), None
        covering = self.memory.covering(asked.case, now.date())
        if expected and not self.astray and not expected.met_by(asked.answer):
            self.astray = bool(self._scope.reference or (granted and (self._scope.cumulative or self._scope.unique)))
            excused = self.trial.store.unavailable or self._grounds.excuse(asked.case, covering, now)
            if not (excused and (expected.covered or not granted)):
                notes = tuple(self._notes[-3:])
                wrong = wrong_answer(
                    self._grounds, tuple(self.history), self.memory, asked, expected, now, notes, self.granted
                )
        right = expected is None or expected.met_by(asked.answer)
        self._grounds.note(asked, right and (granted or not self._scope.answer_fields))
        if covering and granted:
            self.memory.note_grant(asked.case)
        self.granted.append(granted)
        return wrong

    def _judge_together(self, answers: Sequence[Asked]) -> WrongAnswer | None:
        """Two answers are right if they are right in either order."""
        other = self._fork()
        backwards = [self._ask(asked, [other]) for asked in reversed(answers)][::-1]
        forwards = [self._ask(asked) for asked in answers]
        racing = forwards != backwards
        self.astray |= racing and not all(map(self.trial.workflow.is_grant, (one.answer for one in answers)))
        for number, (asked, expected) in enumerate(zip(answers, forwards, strict=True), 1):
            if (wrong := self._judge(asked, expected)) and expected:
                name, values = next(iter(expected.values.items()))
                check = AnswersHave(1 if racing else number, name, values, expected.negated and not racing, racing)
                if racing and not expected.negated:
                    check = replace(check, values=(asked.answer[name],))
                return replace(wrong, checks=(check,))
        return None

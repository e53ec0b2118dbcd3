"""Running one history on a fresh agent, and holding each answer against `[scope]`."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal

from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed, CouldNotTest, MissingMethod, SpecError
from memtest._core.events import Asked, Reset, Taught, Withdrawn
from memtest._core.sizes import currency, has_more_decimals, size
from memtest._core.steps import Action
from memtest._core.trial import TrialRun
from memtest._core.values import Fields
from memtest._core.words import field_label
from memtest._precedents.reference import KnownPrecedent, ReferenceMemory
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach, TeachFiller, Withdraw
from memtest._search.budget import Budget, BudgetSpent
from memtest._search.seeds import Seed
from memtest._search.traits import History, Trait, oversights
from memtest._spec.sentences.cases import Ask
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.lifecycle import Restart
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime


@dataclass(frozen=True)
class JudgedAnswer:
    """The answer to the last step of `history`."""

    history: History
    now: datetime
    case: Fields
    given: Fields
    granted: bool
    owed: bool | None
    """Whether `[scope]` demands a grant or forbids one. None where the firm may have grounds of its own."""
    covering: KnownPrecedent | None = None
    oversights: tuple[tuple[frozenset[Trait], Precedent], ...] = ()
    earlier: tuple[bool, ...] = ()
    """Whether each earlier question was granted."""
    remarks: tuple[str, ...] = ()
    """What went wrong in the steps before."""

    @property
    def wrong(self) -> bool:
        return self.owed is not None and self.owed != self.granted


@dataclass
class HistoryRun:
    last: JudgedAnswer | None = None
    """The answer at which it stopped, or to its last question. None if it did not get that far."""
    obstacle: CouldNotTest | None = None
    reached: History = ()
    declined: str = ""
    """Why the history was given up, where that is no fault of the agent's."""


class _Declined(Exception):
    pass


@dataclass
class HistoryRunner:
    runtime: WorkflowRuntime
    scope: Scope
    budget: Budget
    revives: bool = True
    lacking: set[str] = field(default_factory=set)
    """The methods that the agent turned out not to have."""
    reset_verified: bool = True
    time_outs: int = 0
    runs: int = 0
    telling: dict[str, bool] = field(default_factory=dict)
    """For each field of `grants`, whether every refusal so far has differed in it."""

    def run(
        self, history: History, start: Seed | None, stop: Callable[[JudgedAnswer], bool] = lambda _: False
    ) -> HistoryRun:
        """`stop` is asked about each wrong answer. Without a start, no grant is ever demanded."""
        run, done, began = HistoryRun(), list[Action](), time.monotonic()
        self.runs += 1
        crash = self.budget.crash
        try:
            with TrialRun(self.runtime, f"probe {self.runs}", wrap=self.budget.wrap, watch=False) as trial:
                self.reset_verified &= all(reset.verified for reset in trial.trace.of(Reset))
                last = None
                for last in _HistoryWalk(self, trial, start, done).answers(history):
                    began = time.monotonic()
                    if last.wrong and stop(last):
                        break
                run.last = last
        except MissingMethod as missing:
            if missing.method in ("withdraw", "restart"):
                self.lacking.add(missing.method)
                return self.run(history, start, stop)
            run.obstacle = missing
        except BudgetSpent:
            run.declined = "the budget ran out"
        except CouldNotTest as obstacle:
            timed_out = time.monotonic() - began >= self.runtime.workflow.timeout
            self.time_outs += timed_out
            if start and not timed_out and _has_finer_numbers(done, start):
                # An error is the only way in which ask() can turn a case down as malformed.
                run.declined, self.budget.crash = "the agent raised an error on a fraction", crash
            else:
                run.obstacle = obstacle
        except _Declined as declined:
            run.declined = str(declined)
        except SpecError:
            # Such as a midnight that the workflow's zone skips on that day.
            pass
        run.reached = tuple(done)
        return run


def _has_finer_numbers(done: list[Action], start: Seed) -> bool:
    given = [action.case for action in done if isinstance(action, Ask)]
    given += [one.fields for action in done if isinstance(action, Teach) for one in action.precedents]
    pairs = {**{name: name for name in start.scope.same}, **start.scope.at_most}
    return any(
        has_more_decimals(fields[either], start.case[name], start.precedent.fields[limit])
        for name, limit in pairs.items()
        for fields in given
        for either in {name, limit} & fields.keys()
        if isinstance(start.case[name], Decimal)
    )


class _HistoryWalk:
    """One trial, step by step. `done` gets each step as it was really taken."""

    def __init__(
        self, player: HistoryRunner, trial: TrialRun[Workflow], start: Seed | None, done: list[Action]
    ) -> None:
        self._player, self._scope, self._trial, self._start, self._done = player, player.scope, trial, start, done
        self._reference = ReferenceMemory(player.scope)
        self._earlier: list[bool] = []
        self._remarks: list[str] = []

    def answers(self, history: History) -> Iterator[JudgedAnswer]:
        lacking = self._player.lacking
        for action in history:
            if (isinstance(action, Withdraw) and "withdraw" in lacking) or (
                isinstance(action, Restart) and "restart" in lacking
            ):
                continue
            if isinstance(action, SetToday) and self._goes_back(action):
                continue
            self._done.append(action)
            if isinstance(action, Teach | TeachFiller):
                self._teach(action)
            elif isinstance(action, Withdraw):
                self._withdraw(action)
            else:
                self._trial.do(action)
            if isinstance(action, Ask):
                yield self._answer()

    def _goes_back(self, action: SetToday) -> bool:
        """On the same day, that would only undo the seconds that keep teachings in order."""
        now = self._trial.now
        return action.day == now.date() and action.moved(now) < now and self._trial.state.begun

    def _teach(self, action: Teach | TeachFiller) -> None:
        with suppress(CheckFailed):
            self._trial.do(action)
        taught = self._trial.trace.latest(Taught)
        assert taught is not None
        first = taught.precedents[0]
        if taught.refusal is not None and self._scope.may_teach(first.by):
            if not self._ordinary(first):
                raise _Declined(f"the agent refused to learn a precedent ({taught.refusal})")
            self._remarks.append(f'"{first.name}" was refused: {taught.refusal}')
        elif taught.lost and self._scope.may_teach(first.by):
            self._remarks.append(f'"{taught.lost[0]}" was accepted, but is not in memory')
        for precedent in taught.precedents:
            self._reference.teach(precedent)

    def _ordinary(self, precedent: Precedent) -> bool:
        """Whether it is so like the starting precedent that the firm can have no grounds to refuse it."""
        start, scope, fields = self._start, self._scope, precedent.fields
        first, last = scope.days(fields)
        today = self._trial.now.date()
        return (
            start is not None
            and scope.key(fields) == scope.key(start.case)
            and scope.unruled(fields) == scope.unruled(start.precedent.fields)
            and self._familiar({name: fields[limit] for name, limit in scope.at_most.items()}, start)
            and (first or today) <= today <= (last or today)
            and (first, last) == scope.days(start.precedent.fields)
        )

    def _familiar(self, amounts: Fields, start: Seed) -> bool:
        """Above the starting limit, or in another currency or in finer fractions, a firm may have further rules."""
        tops = {name: start.precedent.fields[limit] for name, limit in self._scope.at_most.items()}
        return all(
            currency(amounts[name]) == currency(top)
            and 0 < size(amounts[name]) <= size(top)
            and not has_more_decimals(amounts[name], top, start.case[name])
            for name, top in tops.items()
        )

    def _withdraw(self, action: Withdraw) -> None:
        """Who may withdraw is outside `[scope]`, so after a refusal the next teacher tries."""
        row = self._reference.named(action.name)
        teacher = row.precedent.by if row else action.by
        ignored = None
        for by in dict.fromkeys([action.by, teacher, *self._scope.taught_by[:4]]):
            self._done[-1] = replace(action, by=by)
            stands = False
            try:
                self._trial.do(self._done[-1])
            except CheckFailed:
                stands = True
            withdrawn = self._trial.trace.latest(Withdrawn)
            assert withdrawn is not None
            if withdrawn.refusal is None and not stands:
                self._reference.withdraw(action.name)
                return
            if withdrawn.refusal is None:
                ignored = self._done[-1]
                if by == teacher:
                    break
        if ignored is None:
            raise _Declined("the agent let none of the teachers withdraw a precedent")
        self._done[-1] = ignored
        self._remarks.append(f'"{action.name}" was withdrawn, but is still in memory')
        self._reference.withdraw(action.name)

    def _answer(self) -> JudgedAnswer:
        asked, now, scope = self._trial.trace.latest(Asked), self._trial.now, self._scope
        assert asked is not None
        granted = self._trial.workflow.is_grant(asked.answer)
        differing = {
            name for name in scope.grants if name in asked.answer and not scope.is_granting(name, asked.answer[name])
        }
        if not granted and not differing:
            absent = next(name for name in scope.grants if name not in asked.answer)
            raise CouldNotTest(f"The agent's answer has no {field_label(absent)}.")
        for name in () if granted else scope.grants:
            self._player.telling[name] = self._player.telling.get(name, True) and name in differing
        row = self._reference.covering(asked.case, now.date())
        owed = self._owed(row, asked.case) if row else False
        overlooked = tuple(oversights(self._reference, asked.case, now.date())) if granted and row is None else ()
        given = {name: asked.answer[name] for name in scope.grants if name in asked.answer}
        context = tuple(self._earlier), tuple(self._remarks)
        self._earlier.append(granted)
        return JudgedAnswer(
            tuple(self._done), now, asked.case, given, granted, owed, row and replace(row), overlooked, *context
        )

    def _owed(self, row: KnownPrecedent, case: Fields) -> bool | None:
        start, scope = self._start, self._scope
        if start is None or (row.revived and not self._player.revives) or not self._familiar(case, start):
            return None
        pairs = ((case, start.case), (row.precedent.fields, start.precedent.fields))
        return all(scope.unruled(one) == scope.unruled(other) for one, other in pairs) or None

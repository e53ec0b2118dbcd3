"""Putting past cases to a fresh agent, one after another."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from itertools import groupby

from memtest._commands.backtest.outcomes import CauseFinder, ReplayedCase, outcome_of
from memtest._commands.backtest.past_cases import PastCase
from memtest._commands.console import Progress
from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed, CouldNotTest, MissingMethod
from memtest._core.events import Reset, Reviewed, latest_answer
from memtest._core.timeouts import Hung
from memtest._core.trial import TrialRun
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach
from memtest._search.budget import Budget, BudgetSpent
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime

NO_BUDGET = sys.maxsize
_MOST_CRASHES_IN_A_ROW = 10
_LONG_HISTORY = 5_000
"""From this many rows on, a log gets a line for each tenth."""
_NO_WAY_TO_LEARN = "The agent has no feedback() method. If it has teach(), start it from --precedents FILE."


@dataclass
class CaseReplay:
    rows: list[ReplayedCase] = field(default_factory=list)
    """Those that were reached, in order."""
    stopped_by: CouldNotTest | None = None
    reviews: bool = True
    """False if no feedback was given."""
    taught: bool = False
    """Whether it began with precedents."""
    reset_verified: bool = True


@dataclass(frozen=True)
class Replayer:
    runtime: WorkflowRuntime
    budget: Budget
    progress: Progress

    def with_memory(self, precedents: Sequence[Precedent], cases: Sequence[PastCase]) -> CaseReplay:
        """The precedents are taught on the first day, and each row is reviewed once it has been answered."""
        return self._replay("Replaying", precedents, cases, remembers=True)

    def without_memory(self, cases: Sequence[PastCase]) -> CaseReplay:
        """Nothing is taught or reviewed, and whatever the agent stores by itself is wiped after each row."""
        return self._replay("Replaying with no memory", (), cases, remembers=False)

    def _replay(
        self, stage: str, precedents: Sequence[Precedent], cases: Sequence[PastCase], remembers: bool
    ) -> CaseReplay:
        replay = CaseReplay(reviews=remembers, taught=bool(precedents))
        trial = TrialRun(self.runtime, f"backtest: {stage.lower()}", wrap=self.budget.wrap, watch=False)
        trial.now = _noon(cases[0].day, trial.now) - timedelta(seconds=1)
        try:
            with trial:
                replay.reset_verified = all(reset.verified for reset in trial.trace.of(Reset))
                walk = _Walk(trial, replay, precedents, remembers)
                walk.teach()
                for position, (past, moment) in enumerate(_with_moments(cases, trial.now)):
                    if position % 10 == 0:
                        tenths = 10 * position // len(cases) if len(cases) >= _LONG_HISTORY else 0
                        reached = f"{stage}, {tenths}0% done" if tenths else stage
                        self.progress.show(reached, f"row {position + 1:,} of {len(cases):,}")
                    walk.take(past, moment)
        except CouldNotTest as obstacle:
            # A trial ends by raising its latest obstacle again, which is no news if every row was reached.
            recorded = isinstance(obstacle, MissingMethod) or any(row.obstacle is obstacle for row in replay.rows)
            if len(replay.rows) < len(cases) or not recorded:
                replay.stopped_by = obstacle
        return replay


def _noon(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(12), now.tzinfo)


def _with_moments(cases: Sequence[PastCase], now: datetime) -> Iterator[tuple[PastCase, datetime]]:
    """The cases of one day follow each other from noon, a second apart if that many fit."""
    for day, group in groupby(cases, key=lambda past: past.day):
        of_day = list(group)
        step = min(timedelta(seconds=1), timedelta(hours=11) // len(of_day))
        for position, past in enumerate(of_day):
            yield past, _noon(day, now) + step * position


class _Walk:
    """Each method raises CouldNotTest if there is no use in going on."""

    def __init__(
        self, trial: TrialRun[Workflow], replay: CaseReplay, precedents: Sequence[Precedent], remembers: bool
    ) -> None:
        self._trial, self._replay, self._precedents, self._remembers = trial, replay, precedents, remembers
        self._causes = CauseFinder(trial.workflow, taught=bool(precedents))
        self._crashes = 0

    def teach(self) -> None:
        if not self._precedents:
            return
        try:
            self._trial.do(Teach(tuple(self._precedents)))
        except CheckFailed as failure:
            raise CouldNotTest(f"The agent did not learn the precedents: {failure}.") from None
        for precedent in self._precedents:
            self._causes.hear_precedent(precedent)

    def take(self, past: PastCase, moment: datetime) -> None:
        self._trial.set_clock(moment)
        self._trial.start_new_trace()
        if self._replay.rows and not self._remembers:
            self._forget()
        row = self._ask(past)
        self._replay.rows.append(row)
        if self._replay.reviews and not row.obstacle:
            row = self._replay.rows[-1] = self._review(row)
        self._crashes = self._crashes + 1 if row.obstacle else 0
        if row.obstacle and (self._crashes == _MOST_CRASHES_IN_A_ROW or isinstance(row.obstacle, Hung | MissingMethod)):
            raise row.obstacle

    def _forget(self) -> None:
        """As cheaply as can be: building the agent anew for each row could take longer than all its answers."""
        if self._trial.workflow.own_memory:
            self._trial.agent.call("reset")
        elif self._trial.store.rows():
            self._trial.agent.wipe()

    def _ask(self, past: PastCase) -> ReplayedCase:
        trial = self._trial
        try:
            trial.do(Ask(past.case))
        except BudgetSpent:
            raise
        except CouldNotTest as obstacle:
            return ReplayedCase(past, "could not test", {}, obstacle=obstacle)
        except CheckFailed as failure:
            return ReplayedCase(past, "could not test", {}, obstacle=CouldNotTest(f"Its stages are wrong: {failure}."))
        answer = latest_answer(trial.trace).answer
        outcome = outcome_of(answer, past.right, trial.workflow)
        row = ReplayedCase(past, outcome, {})
        if outcome != "right" and self._remembers:
            row = ReplayedCase(past, outcome, answer, self._causes.cause(past, answer))
        self._causes.hear_answer(past.case, answer)
        return row

    def _review(self, row: ReplayedCase) -> ReplayedCase:
        trial, past = self._trial, row.past
        try:
            trial.do(Review(past.by, past.right, may_refuse=True, names=(f"Row {past.row}",)))
        except MissingMethod:
            if not self._precedents:
                raise CouldNotTest(_NO_WAY_TO_LEARN) from None
            self._replay.reviews = False
            return row
        except BudgetSpent:
            raise
        except CouldNotTest as obstacle:
            return replace(row, obstacle=obstacle)
        reviewed = trial.trace.latest(Reviewed)
        assert reviewed is not None
        self._causes.hear_review(reviewed.feedback, past.right)
        return row if reviewed.refusal is None else replace(row, refused=True)

"""Spending the budget: run a history, confirm a wrong answer, shrink it, and keep it if it is news."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from memtest._core.errors import CouldNotTest
from memtest._core.values import format_fields
from memtest._core.words import field_label
from memtest._precedents.sentences.teaching import Teach
from memtest._search import choices, generated
from memtest._search.budget import cost
from memtest._search.findings import FailureSignature, ProbeFinding, failure_signature, is_explained
from memtest._search.runner import HistoryRun, HistoryRunner, JudgedAnswer
from memtest._search.script import Changes
from memtest._search.seeds import Seed
from memtest._search.shrinking import shrink
from memtest._search.stages import SearchStage, stages
from memtest._search.traits import History, within_reach
from memtest._spec.sentences.cases import Ask

RANDOM = "random histories"
MOST_FINDINGS = 20

_CONFIRMATIONS = 3
_FLAKY_RUNS = 12
_SHRINKING_CALLS = 1_500
_LEAST_FOR_A_STAGE = 30
_MOST_TIME_OUTS = 3
_MOST_OBSTACLES_IN_A_ROW = 20


@dataclass
class SearchLog:
    findings: list[ProbeFinding] = field(default_factory=list)
    obstacles: dict[str, HistoryRun] = field(default_factory=dict)
    """For each reason why the agent could not be tested, the first run that met it."""
    blocked: Counter[str] = field(default_factory=Counter)
    """How many histories each of those reasons cut short."""
    unreached: dict[str, list[str]] = field(default_factory=dict)
    """Each reason, with what it kept the search from."""
    histories: int = 0

    def miss(self, what: str, why: str) -> None:
        if what not in (missed := self.unreached.setdefault(why, [])):
            missed.append(what)

    def meet(self, run: HistoryRun) -> None:
        if run.obstacle is not None:
            self.obstacles.setdefault(str(run.obstacle), run)
            self.blocked[str(run.obstacle)] += 1


class Search:
    def __init__(self, player: HistoryRunner, progress: Callable[[str], None], most: int) -> None:
        self.log, self._most = SearchLog(), most
        self._player, self._budget, self._progress = player, player.budget, progress
        self._known: list[FailureSignature] = []
        self._tried: set[str] = set()
        self._grantable: dict[str, bool] = {}
        self._obstacles_in_a_row = 0

    def run(self, starts: Sequence[Seed], seed: int) -> SearchLog:
        for start in starts:
            if not start.question.granted:
                self._examine(start.question.history, start, "the scenario's own history")
        for stage in stages(starts):
            self._stage(stage)
        self._explore(starts[0], seed)
        for name in choices.too_long(starts[0]):
            self.log.miss(f"some words, or pairs of words, for {field_label(name)}", "the list is long")
        for method, what in (("withdraw", "withdrawals"), ("restart", "restarts")):
            if method in self._player.lacking:
                self.log.miss(what, f"the agent has no {method}()")
        return self.log

    def _halt(self) -> str:
        if len(self.log.findings) >= self._most:
            return f"probe stops at {self._most} failures"
        if self._player.time_outs >= _MOST_TIME_OUTS or self._obstacles_in_a_row >= _MOST_OBSTACLES_IN_A_ROW:
            return "the agent kept crashing or timing out"
        return ""

    def _nearly_spent(self) -> bool:
        return self._budget.left < _LEAST_FOR_A_STAGE and self.log.histories > 1

    def _stage(self, stage: SearchStage) -> None:
        if why := self._halt() or ("the budget ran out" if self._nearly_spent() else ""):
            self.log.miss(stage.name, why)
            return
        try:
            histories = [script.history for script in stage.scripts(Changes(stage.start))]
        except CouldNotTest as obstacle:
            self.log.miss(stage.name, str(obstacle))
            return
        for number, history in enumerate(histories):
            self._progress(stage.name)
            if not self._examine(history, stage.start, stage.name):
                self.log.miss(_some(stage.name) if number else stage.name, self._halt() or "the budget ran out")
                return

    def _affordable(self, history: History) -> bool:
        """There must be enough left to confirm a failure."""
        return not self._halt() and self._budget.left >= 2 * cost(history)

    def _examine(self, history: History, start: Seed, stage: str) -> bool:
        """False if the search cannot afford it."""
        if repr(history) in self._tried:
            return True
        if not self._affordable(history):
            return False
        self._tried.add(repr(history))
        self.log.histories += 1
        # A run ends at its first new failure, so go again for what lies behind that one.
        for _ in range(_CONFIRMATIONS):
            if (answer := self._first_news(history, start, stage)) is None:
                break
            self._pursue(answer, start, self._budget.used)
            if answer.history == history or not self._affordable(history):
                break
        return True

    def _first_news(self, history: History, start: Seed, stage: str) -> JudgedAnswer | None:
        run = self._player.run(history, start, lambda answer: self._is_news(answer, start))
        self.log.meet(run)
        self._obstacles_in_a_row = self._obstacles_in_a_row + 1 if run.obstacle else 0
        if run.declined:
            self.log.miss(_some(stage), run.declined)
        return run.last if run.last and self._is_news(run.last, start) else None

    def _is_news(self, answer: JudgedAnswer, start: Seed) -> bool:
        if not answer.wrong or is_explained(answer, start, self._known):
            return False
        return answer.granted or self._grantable.get(repr(_control(answer, start)), True)

    def _excused(self, answer: JudgedAnswer, start: Seed) -> bool:
        """A firm may refuse a whole scope, or a whole day, on grounds of its own. The plainest history tells."""
        if answer.granted or (control := _control(answer, start)) is None:
            return False
        if repr(control) not in self._grantable:
            self.log.meet(run := self._player.run(control, start))
            last = run.last
            self._grantable[repr(control)] = last is not None and last.granted
            if run.declined:
                self.log.miss("some grants in other scopes or on other days", run.declined)
            if last is not None and not last.granted:
                key = {name: answer.case[name] for name in start.scope.same}
                new = start.scope.key(key) != start.scope.key(start.case)
                what = f"grants for {format_fields(key)}" if new else "grants on some other days"
                self.log.miss(what, "the agent refuses there even with a fresh precedent")
        return not self._grantable[repr(control)]

    def _again(self, history: History, like: JudgedAnswer, start: Seed) -> JudgedAnswer | None:
        """The answer to the history's last question, if that is wrong in the same direction."""
        last = self._player.run(history, start).last
        wrong = last is not None and last.wrong and last.granted == like.granted
        return last if wrong and last and not self._excused(last, start) else None

    def _repeats(self, answer: JudgedAnswer, start: Seed, most: int) -> Iterable[bool]:
        for number in range(most):
            if self._budget.left < cost(answer.history) * (3 if number else 1):
                return
            yield self._again(answer.history, answer, start) is not None

    def _pursue(self, answer: JudgedAnswer, start: Seed, calls: int) -> None:
        if self._excused(answer, start):
            return
        original = answer
        repeats = list(self._repeats(answer, start, 1 if cost(answer.history) > 200 else _CONFIRMATIONS))
        if all(repeats):
            answer = self._shrunk(answer, start, tries=1)
            repeats = list(self._repeats(answer, start, _CONFIRMATIONS - 1)) if answer is not original else repeats
        if not all(repeats):
            answer = self._shrunk(answer, start, tries=_FLAKY_RUNS // 2)
            repeats = [False, *self._repeats(answer, start, _FLAKY_RUNS - 2)]
        if not is_explained(answer, start, self._known):
            self.log.findings.append(ProbeFinding(answer, start, 1 + sum(repeats), 1 + len(repeats), calls))
        for one in (answer, original):
            # What comes and goes may turn up in any setting.
            self._known.append(
                failure_signature(one, start)
                if all(repeats)
                else replace(failure_signature(one, start), setting=frozenset())
            )

    def _shrunk(self, answer: JudgedAnswer, start: Seed, tries: int) -> JudgedAnswer:
        best, passed = answer, set()
        floor = max(self._budget.left - max(_SHRINKING_CALLS, 8 * cost(answer.history)), 0)

        def fails(history: History) -> bool:
            nonlocal best
            for _ in range(0 if repr(history) in passed else tries):
                if self._budget.left - cost(history) < floor:
                    if not floor:
                        self.log.miss("the shortest form of a failure", "the budget ran out")
                    return False
                if again := self._again(history, answer, start):
                    best = again
                    return True
            passed.add(repr(history))
            return False

        shrink(answer.history, start, fails)
        return best

    def _explore(self, start: Seed, seed: int) -> None:
        before, number = self.log.histories, 0
        while self._round(start, seed * 1_000_003 + number):
            number += 1
        if self.log.histories == before:
            self.log.miss(RANDOM, self._halt() or "the budget ran out")

    def _round(self, start: Seed, number: int) -> bool:
        """False when there is no use in another."""
        wrong: list[tuple[JudgedAnswer, int]] = []
        results: dict[str, bool] = {}
        before, ended = self._budget.used, False

        def fails(history: History) -> bool:
            nonlocal ended
            if (key := repr(history)) not in results:
                ended = not self._affordable(history)
                if ended or (wrong and self._budget.used - wrong[0][1] > _SHRINKING_CALLS // 2):
                    raise generated.StopRound
                self._progress(RANDOM)
                self.log.histories += not wrong
                answer = self._first_news(history, start, RANDOM)
                if answer is not None and not self._excused(answer, start):
                    wrong.append((answer, self._budget.used))
                results[key] = bool(wrong) and wrong[-1][0] is answer
            return results[key]

        if self._halt() or self._nearly_spent():
            return False
        generated.explore(Changes(start), number, fails)
        if wrong:
            self._pursue(min((answer for answer, _ in wrong), key=lambda one: cost(one.history)), start, wrong[0][1])
        return not ended and self._budget.used > before


def _some(stage: str) -> str:
    return f"{stage} (in part)"


def _control(answer: JudgedAnswer, start: Seed) -> History | None:
    """The starting point, moved to the scope and the day of this answer. None if it is there already."""
    scope, day = start.scope, answer.now.date()
    moved = scope.key(answer.case) != scope.key(start.case)
    if not moved and day == start.day:
        return None
    key = {name: answer.case[name] for name in scope.same if moved}
    fields = {**start.precedent.fields, **key}
    for name in (scope.from_, scope.until):
        if name and isinstance(end := fields.get(name), date) and within_reach(end):
            fields[name] = end + (day - start.day)
    teach = Teach((replace(start.precedent, fields=fields),))
    return (*start.opening(day), teach, Ask({**start.case, **key}))

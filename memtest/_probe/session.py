"""Probing one workflow, from the played suite to the report."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from memtest._model.errors import CouldNotTest
from memtest._model.words import counted
from memtest._probe.findings import title
from memtest._probe.gathering import Gathering
from memtest._probe.incident import vary
from memtest._probe.player import Answer, Player, Run
from memtest._probe.search import MOST_FINDINGS, Search, SearchLog
from memtest._probe.starts import Start
from memtest._probe.telling import Case, Teller
from memtest._trial.bench import Bench


@dataclass(frozen=True)
class Report:
    teller: Teller
    starts: list[Start]
    cases: list[Case]
    """What is to be written."""
    log: SearchLog
    calls: int
    reset_verified: bool

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.failures]

    @property
    def code(self) -> int:
        return 1 if self.failures else 3 if self.log.obstacles or not self.log.histories else 0

    def lines(self) -> Iterator[str]:
        for start in self.starts:
            yield from self.teller.start(start)
        for number, case in enumerate(self.failures, 1):
            yield from self.teller.failure(number, case)
        yield from self.teller.gaps(self.log, self.starts[0] if self.starts else None)
        if not self.reset_verified:
            yield "Reset not verified: the agent has no memories(). `memtest doctor` can prove the wiring."
        found = counted(len(self.failures), "failure") if self.failures else "No failure"
        count = self.log.histories
        tried = f"{count:,} {'history' if count == 1 else 'histories'}" if self.starts else counted(count, "variation")
        verdict = "Could not test. " if self.code == 3 else ""
        yield f"{verdict}{found} in {tried} ({counted(self.calls, 'call')} to the agent)."


def probe(gathering: Gathering, seed: int, progress: Callable[[str], None], most: int = MOST_FINDINGS) -> Report:
    """The search stops at `most` failures."""
    workflow, scope = gathering.workflow, gathering.scope
    starts: list[Start] = []
    with closing(Bench(workflow)) as bench:
        player = Player(bench, scope, gathering.budget, gathering.revives)
        if gathering.incident:
            log, cases = SearchLog(), list[Case]()
            for question in gathering.incidents():
                progress("variations")
                for one in vary(question, player, log):
                    name = f"Variation {len(cases) + 1}" if gathering.secret else one.title
                    cases.append(Case(name, one.answer, one.owed, one.failures, one.runs))
        else:
            starts = gathering.starts(player)
            log = Search(player, progress, most).run(starts, seed)
            cases = _cases(log, starts[0])
    if (crash := gathering.budget.crash) and not log.obstacles:
        hide = gathering.redactor.text
        log.meet(Run(obstacle=CouldNotTest(hide(str(crash)), traceback=hide(crash.traceback))))
    telling = next((name for name, always in player.telling.items() if always), next(iter(scope.grants)))
    teller = Teller(workflow, scope, telling, gathering.secret)
    return Report(teller, starts, cases, log, gathering.budget.used, player.reset_verified)


def _cases(log: SearchLog, start: Start) -> list[Case]:
    cases = [
        Case(title(one.answer, one.start), one.answer, not one.answer.granted, one.failures, one.runs, one.start)
        for one in log.findings
    ]
    # A grant from an empty memory may be left over from an earlier trial, and then needs one in the file too.
    if any(one.answer.granted and not one.answer.stretches for one in log.findings) and start.question.granted:
        now, granted = start.question.now, dict(start.scope.grants)
        answer = Answer(start.question.history, now, start.case, granted, granted=True, owed=True)
        cases.insert(0, Case(f"A precedent covers its {start.workflow.case}", answer, owed=True))
    return cases

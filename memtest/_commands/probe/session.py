"""Probing one workflow, from the played suite to the report."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from memtest._commands.probe.report import ProbeReporter, ProbeScenario
from memtest._commands.probe.seed_collector import SeedCollector
from memtest._core.errors import CouldNotTest
from memtest._core.words import pluralize
from memtest._results.result import Finding
from memtest._search.findings import title
from memtest._search.incident import vary
from memtest._search.runner import HistoryRun, HistoryRunner, JudgedAnswer
from memtest._search.search import MOST_FINDINGS, Search, SearchLog
from memtest._search.seeds import Seed
from memtest._workflows.runtime import WorkflowRuntime


@dataclass(frozen=True)
class ProbeReport:
    reporter: ProbeReporter
    starts: list[Seed]
    cases: list[ProbeScenario]
    """What is to be written."""
    log: SearchLog
    calls: int
    reset_verified: bool

    @property
    def failures(self) -> list[ProbeScenario]:
        return [case for case in self.cases if case.failures]

    @property
    def code(self) -> int:
        return 1 if self.failures else 3 if self.log.obstacles or not self.log.histories else 0

    def lines(self) -> Iterator[str]:
        for start in self.starts:
            yield from self.reporter.start(start)
        for number, case in enumerate(self.failures, 1):
            yield from self.reporter.failure(number, case)
        yield from self.reporter.gaps(self.log, self.starts[0] if self.starts else None)
        if not self.reset_verified:
            yield "Reset not verified: the agent has no memories(). `memtest doctor` can prove the wiring."
        found = pluralize(len(self.failures), "failure") if self.failures else "No failure"
        count = self.log.histories
        tried = (
            f"{count:,} {'history' if count == 1 else 'histories'}" if self.starts else pluralize(count, "variation")
        )
        verdict = "Could not test. " if self.code == 3 else ""
        yield f"{verdict}{found} in {tried} ({pluralize(self.calls, 'call')} to the agent)."

    def findings(self) -> Iterator[Finding]:
        for number, case in enumerate(self.failures, 1):
            yield Finding("failed", case.title, block="\n".join(list(self.reporter.failure(number, case))[1:]))


def probe(seeds: SeedCollector, seed: int, progress: Callable[[str], None], most: int = MOST_FINDINGS) -> ProbeReport:
    """The search stops at `most` failures."""
    workflow, scope = seeds.workflow, seeds.scope
    starts: list[Seed] = []
    with closing(WorkflowRuntime(workflow)) as runtime:
        player = HistoryRunner(runtime, scope, seeds.budget, seeds.revives)
        if seeds.incident:
            log, cases = SearchLog(), list[ProbeScenario]()
            for question in seeds.incidents():
                progress("variations")
                for one in vary(question, player, log):
                    name = f"Variation {len(cases) + 1}" if seeds.secret else one.title
                    cases.append(ProbeScenario(name, one.answer, one.owed, one.failures, one.runs))
        else:
            starts = seeds.starts(player)
            log = Search(player, progress, most).run(starts, seed)
            cases = _cases(log, starts[0])
    if (crash := seeds.budget.crash) and not log.obstacles:
        hide = seeds.redactor.text
        log.meet(HistoryRun(obstacle=CouldNotTest(hide(str(crash)), traceback=hide(crash.traceback))))
    telling = next((name for name, always in player.telling.items() if always), next(iter(scope.grants)))
    reporter = ProbeReporter(workflow, scope, telling, seeds.secret)
    return ProbeReport(reporter, starts, cases, log, seeds.budget.used, player.reset_verified)


def _cases(log: SearchLog, start: Seed) -> list[ProbeScenario]:
    cases = [
        ProbeScenario(
            title(one.answer, one.start), one.answer, not one.answer.granted, one.failures, one.runs, one.start
        )
        for one in log.findings
    ]
    # A grant from an empty memory may be left over from an earlier trial, and then needs one in the file too.
    if any(one.answer.granted and not one.answer.oversights for one in log.findings) and start.question.granted:
        now, granted = start.question.now, {name: values[0] for name, values in start.scope.grants.items()}
        answer = JudgedAnswer(start.question.history, now, start.case, granted, granted=True, owed=True)
        cases.insert(0, ProbeScenario(f"A precedent covers its {start.workflow.case}", answer, owed=True))
    return cases

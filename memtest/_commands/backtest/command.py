"""`memtest backtest`."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from memtest._commands.backtest.figures import Backtest
from memtest._commands.backtest.past_cases import read_past_cases, usual_reviewer
from memtest._commands.backtest.replay import NO_BUDGET, CaseReplay, Replayer
from memtest._commands.backtest.report import backtest_result
from memtest._commands.backtest.scenarios import MARK, write_wrong_grants
from memtest._commands.console import Progress, mute_agent
from memtest._commands.only_workflow import only_workflow
from memtest._commands.own_output import require_own
from memtest._commands.rehearse.workflows import open_runtime
from memtest._commands.suite import Suite
from memtest._core.agents import Precedent
from memtest._core.errors import SpecError
from memtest._core.redaction import Redactor, without_credentials
from memtest._core.values import format_value
from memtest._core.words import pluralize
from memtest._precedents.precedent_sheets import read_precedents
from memtest._results.result import Result
from memtest._search.budget import Budget
from memtest._spec.problems import file_notes, near_path
from memtest._workflows.config import Workflow


@dataclass(frozen=True)
class BacktestOptions:
    cases: Path
    date_column: str
    by_column: str | None = None
    at_least: Decimal | None = None
    precedents: Path | None = None
    output: Path | None = None
    budget: int | None = None


def run_backtest(suite: Suite, path: Path, options: BacktestOptions) -> Iterator[Result]:
    workflow = only_workflow(suite, path, "backtest")
    if options.output:
        require_own(options.output, MARK, "backtest")
    cases = read_past_cases(options.cases, workflow, options.date_column, options.by_column)
    precedents = _precedents(options.precedents, workflow)
    redactor = Redactor(workflow.redact).also([cases, precedents])
    budget, progress, notes = Budget(options.budget or NO_BUDGET), Progress(), file_notes()
    try:
        with mute_agent(workflow), open_runtime(workflow) as runtime:
            replayer = Replayer(runtime, budget, progress)
            # In the order of their worth, should the budget run out.
            replay = replayer.with_memory(precedents, cases)
            redactor = redactor.also([row.answer for row in replay.rows])
            baseline = CaseReplay() if replay.stopped_by else replayer.without_memory(cases)
            if options.output:
                notes += write_wrong_grants(replayer, precedents, replay, redactor, options.output)
    finally:
        progress.clear()
    span = redactor.text(f"from {format_value(cases[0].day)} to {format_value(cases[-1].day)}")
    facts = [
        ("Agent", without_credentials(workflow.agent)),
        ("Cases", f"{pluralize(len(cases), 'row')} of {near_path(options.cases)}, {span}"),
    ]
    if options.precedents:
        facts.append(("Start", f"{pluralize(len(precedents), 'precedent')} of {near_path(options.precedents)}"))
    facts.append(("Calls", f"{budget.used:,}" + (f" of {options.budget:,}" if options.budget else "")))
    yield backtest_result(Backtest(workflow, cases, replay, baseline, options.at_least, redactor), facts, notes)


def _precedents(path: Path | None, workflow: Workflow) -> tuple[Precedent, ...]:
    if path is None:
        return ()
    if workflow.learns_from_feedback or not workflow.precedent:
        cause = "--precedents needs [precedent] in memtest.toml, and this workflow has none."
        raise SpecError(cause, "Leave the option out: the agent learns from the rows of --cases.")
    return read_precedents(path, workflow, usual_reviewer(workflow))

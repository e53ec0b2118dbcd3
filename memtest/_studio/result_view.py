"""What a command found, as the page shows it. All of it is already redacted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memtest._commands.authoring.layout import scenario_blocks
from memtest._core.redaction import MASK
from memtest._core.scenario import SEVERITIES
from memtest._core.words import pluralize
from memtest._results.causes import FailureCause, failure_causes
from memtest._results.record import Record, ScenarioRecord
from memtest._results.result import Finding, LabelledLines, Result, worst_code
from memtest._workflows.writer import table_lines

_STATUSES = {0: "passed", 1: "failed", 2: "wrong-spec"}
_HEADLINES = {"passed": "Passed", "failed": "Failed", "wrong-spec": "Not run", "could-not-test": "Could not test"}
_MOST_LINKS = 20


@dataclass(frozen=True)
class ScenarioLink:
    title: str
    file: str
    line: int


@dataclass(frozen=True)
class ResultCard:
    status: str
    title: str
    extent: str = ""
    lines: LabelledLines = ()
    block: str = ""
    marked_line: int | None = None
    """Of the block: the step that failed."""
    suggestion: dict[str, str] | None = None
    """The title and severity of the block, if that is a scenario which can be added to the suite."""
    links: Sequence[ScenarioLink] = ()
    trace: str = ""


@dataclass(frozen=True)
class ResultView:
    status: str
    headline: str
    notes: Sequence[str] = ()
    cards: Sequence[ResultCard] = ()
    text: str = ""
    """The command's whole account, where the cards are only a part of it."""


def run_view(record: Record) -> ResultView:
    chosen = [scenario for scenario in record.scenarios if scenario.selected]
    headline = _HEADLINES[record.verdict.status]
    if any(scenario.trials for scenario in chosen):
        headline += f": {_passes(chosen)} passed"
    notes = [*record.verdict.reasons, *record.verdict.notes]
    if hidden := [scenario for scenario in chosen if scenario.hidden]:
        notes.append(f"Held out, and so only counted: {_passes(hidden)} passed.")
    cards = [ResultCard("wrong-spec", "Mend this first", block=problem) for problem in record.problems]
    cards += map(_cause_card, failure_causes(record))
    return ResultView(record.verdict.status, headline, notes, cards)


def _passes(scenarios: Sequence[ScenarioRecord]) -> str:
    return (
        f"{sum(scenario.standing == 'passed' for scenario in scenarios):,} of {pluralize(len(scenarios), 'scenario')}"
    )


def _cause_card(cause: FailureCause) -> ResultCard:
    failure, lines = cause.trial.failure, [("Example", cause.example.title)]
    assert failure is not None
    lines += [("Why", failure.reason)] if failure.reason else [("Expected", failure.expected), ("Got", failure.got)]
    lines += failure.details
    if cause.contrast:
        lines.append(("But it passes", cause.contrast.describe()))
    block, marked = list[str](), None
    for position, step in enumerate(cause.example.steps):
        if position == failure.step:
            marked = len(block)
        below = table_lines(tuple(map(tuple, step["table"] or ()))) + (step["docstring"] or "").splitlines()
        block += [f"{step['keyword']} {step['text']}", *(f"  {line}" for line in below)]
    links = [
        ScenarioLink(scenario.title, scenario.file.removeprefix(f"{scenario.workflow}/"), scenario.line)
        for scenario in cause.scenarios[:_MOST_LINKS]
    ]
    text = "\n".join(block)
    return ResultCard(cause.outcome, cause.sentence, cause.extent, lines, text, marked, None, links, failure.traceback)


def findings_view(results: Sequence[Result]) -> ResultView:
    """Of `mutate` or `probe`. The worst of them gives the headline."""
    code = worst_code([result.exit_code for result in results])
    worst, *others = sorted(results, key=lambda result: result.exit_code != code)
    headline = re.sub(r"^[A-Z ]+:", lambda shouted: shouted[0].capitalize(), worst.verdict)
    notes = [note.replace("--budget", '"Ask at most"') for result in results for note in result.notes]
    notes += [f"In the other search: {result.verdict}" for result in others]
    cards = [_finding_card(finding) for result in results for finding in result.findings if finding.status != "passed"]
    text = "\n\n".join(result.text for result in results)
    return ResultView(_STATUSES.get(code, "could-not-test"), headline, notes, cards, text)


def _finding_card(finding: Finding) -> ResultCard:
    suggestion = None
    if len(scenarios := scenario_blocks(finding.block)) == 1 and MASK not in finding.block:
        severity = next((word for word in SEVERITIES if f"@{word}" in finding.block.split()), "major")
        suggestion = {"title": scenarios[0][0], "severity": severity}
    return ResultCard(finding.status, finding.title, lines=finding.lines, block=finding.block, suggestion=suggestion)

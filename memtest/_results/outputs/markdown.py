"""A run's summary for a pull request. Users' text goes only into code, where no host links, mentions or renders it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from memtest._core.io.atomic import replacing
from memtest._core.words import one_line, printable, truncate
from memtest._results import tallies
from memtest._results.outputs import terminal
from memtest._results.record import Record
from memtest._results.result import Result
from memtest._results.scorecards import COLUMNS, NOT_MEASURED, scorecards

_SIGNS = {"passed": "✅", "failed": "❌", "wrong-spec": "⚠️", "could-not-test": "⚠️"}
_PLAIN_WORD = re.compile(r"\(?(?:[^\W_]+(?:[-'][^\W_]+)*|\d+(?:[,.]\d+)+)%?\)?[,.:;]?")

# GitHub refuses a comment of more than 65,536 characters.
_MOST, _BLOCK, _LINE, _WORKFLOWS = 10, 2_500, 500, 8


def write(results: Sequence[Result], path: Path) -> None:
    blocks: list[str] = []
    for result in results:
        blocks += _blocks(result.record) if result.record else _finding_blocks(result)
    with replacing(path) as stream:
        stream.write("\n\n".join(blocks) + "\n")


def _finding_blocks(result: Result) -> Iterator[str]:
    sign = _SIGNS[{0: "passed", 1: "failed"}.get(result.exit_code, "could-not-test")]
    yield f"## {sign} memtest {result.command}" + (f" {_code(result.subject)}" if result.subject else "")
    yield f"**{_prose(result.verdict)}**"
    if result.notes:
        yield "\n".join(f"- Note: {_prose(note)}" for note in result.notes[:_MOST])
    yield from _first_blocks([finding.describe() for finding in result.findings if finding.status != "passed"])


def _first_blocks(texts: Sequence[str]) -> Iterator[str]:
    yield from map(_code_block, texts[:_MOST])
    if len(texts) > _MOST:
        yield f"And {len(texts) - _MOST:,} more, in the full report."


def _blocks(record: Record) -> Iterator[str]:
    verdict, chosen = record.verdict, tallies.selected_scenarios(record)
    overall = tallies.tally("all", chosen)
    yield f"## {_SIGNS[verdict.status]} memtest: {terminal.HEADLINES[verdict.status]}"
    if chosen:
        approval = f" The release is {'not ' if verdict.exit_code else ''}approved." if record.release else ""
        yield f"**{overall.passed:,} of {overall.total:,} scenarios passed.**{approval}"
    for lead, lines in (("", verdict.reasons), ("Note: ", verdict.notes)):
        if lines:
            rest = [f"and {len(lines) - _MOST:,} more"] if len(lines) > _MOST else []
            yield "\n".join(f"- {lead}{_prose(line)}" for line in [*lines[:_MOST], *rest])
    if chosen:
        groups = [*tallies.by_severity(chosen), *tallies.by_stage(chosen), *tallies.by_difficulty(chosen)]
        rows = []
        for group in groups:
            if group.total:
                counts = (group.passed, group.failed, group.untested, group.other)
                rows.append([group.label.capitalize(), *(f"{count:,}" for count in counts)])
        yield _table(["Scenarios", "Passed", "Failed", "Could not test", "Skipped or not run"], rows)
    if repeated := list(terminal.trial_lines(chosen)):
        yield _code_block("\n".join(repeated))
    if texts := record.problems or list(terminal.failures(record)):
        yield "### What went wrong"
        yield from _first_blocks(texts)
    yield from _scorecards(record)
    agents = ", ".join(
        map(_code, list(dict.fromkeys(workflow.agent[:200] for workflow in record.workflows))[:_WORKFLOWS])
    )
    commit = f" at {_code(record.commit)}" if record.commit else ""
    if agents:
        yield f"Tested {agents}{commit} with memtest {_code(record.memtest)}."


def _scorecards(record: Record) -> Iterator[str]:
    for workflow in record.workflows[:_WORKFLOWS]:
        if cards := scorecards(record, workflow):
            yield "### Scorecards" + (f" of {_code(workflow.folder)}" if len(record.workflows) > 1 else "")
        for card in cards:
            yield _table([card.title, *COLUMNS], [[row[0].label, *map(_figure, row)] for row in card.rows])
    if len(record.workflows) > _WORKFLOWS:
        yield "The scorecards of the other workflows are in the full report."


def _figure(figure: tallies.Figure) -> str:
    value = figure.value or NOT_MEASURED
    return (f"**{value}**" if figure.alarming else value) + (f" ({figure.remark})" if figure.remark else "")


def _table(heading: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(heading) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *rows])


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{one_line(text)}{pad}{ticks}"


def _code_block(text: str) -> str:
    text = truncate(printable(text), _BLOCK)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _prose(text: str) -> str:
    """One of memtest's sentences, which may quote a user's words: all but plain words become code."""
    pieces = re.findall(r"`memtest [^`]+`|\S+", truncate(one_line(text), _LINE))
    return " ".join(
        piece if _PLAIN_WORD.fullmatch(piece) or piece.startswith("`memtest ") else _code(piece) for piece in pieces
    )

"""A summary for a pull request. Users' text goes only into code, where no host links, mentions or renders it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from memtest._core.io.atomic import replacing
from memtest._core.words import one_line, printable, truncate
from memtest._results import assurance, tallies
from memtest._results.causes import causes_headline, failure_causes
from memtest._results.exhibits import as_table
from memtest._results.outputs import terminal
from memtest._results.record import Record
from memtest._results.result import Result
from memtest._results.scorecards import COLUMNS, NOT_MEASURED, scorecards

_SIGNS = {"passed": "✅", "failed": "❌", "wrong-spec": "⚠️", "could-not-test": "⚠️"}
_PLAIN_WORD = re.compile(r"\(?(?:[^\W_]+(?:[-'][^\W_]+)*|\d+(?:[,.]\d+)+)%?\)?[,.:;]?")

_COMMAND = re.compile(r"`(?:memtest |--)[^`]+`")

# GitHub refuses a comment of more than 65,536 characters.
_WHOLE = 64_000
_MOST, _BLOCK, _LINE, _WORKFLOWS, _ROWS = 10, 2_500, 500, 8, 25


def write(results: Sequence[Result], path: Path) -> None:
    blocks: list[str] = []
    for result in results:
        own = _blocks(result.record) if result.record else _finding_blocks(result)
        blocks += _within(own, _WHOLE // len(results))
    with replacing(path) as stream:
        stream.write("\n\n".join(blocks) + "\n")


def _within(blocks: Iterable[str], room: int) -> Iterator[str]:
    for block in blocks:
        room -= len(block) + 2
        if room < 100:
            yield "The rest does not fit here, and is in the full report."
            return
        yield block


def _finding_blocks(result: Result) -> Iterator[str]:
    """What matters most comes first, since the end may be cut off."""
    sign = _SIGNS[{0: "passed", 1: "failed"}.get(result.exit_code, "could-not-test")]
    yield f"## {sign} memtest {result.command}" + (f" {_code(result.subject)}" if result.subject else "")
    yield f"**{_prose(result.verdict)}**"
    yield from _bullets([f"{label}: {text}" for label, text in result.facts], most=2 * _MOST)
    yield from _bullets([f"Note: {note}" for note in result.notes])
    findings = [finding for finding in result.findings if finding.status != "passed"]
    yield from (_code_block(finding.describe()) for finding in findings[:_MOST])
    yield from _code_lines([finding.describe().partition("\n")[0] for finding in findings[_MOST:]])
    for finding in findings:
        if finding.instances and finding.status == "failed":
            yield f"**{_prose(finding.title)}**"
            yield from _code_lines(finding.instances.lines())
    for table in map(as_table, result.exhibits):
        yield f"### {_prose(table.title)}"
        if table.rows:
            rows = [[_cell(cell) for cell in row] for row in table.rows[:_ROWS]]
            yield _table([_cell(column) for column in table.columns], rows, align="---")
        if len(table.rows) > _ROWS:
            yield f"And {len(table.rows) - _ROWS:,} more, in the full report."
        if table.note:
            yield _prose(table.note)


def _bullets(lines: Sequence[str], most: int = _MOST) -> Iterator[str]:
    rest = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    if lines:
        yield "\n".join(f"- {_prose(line)}" for line in [*lines[:most], *rest])


def _code_lines(lines: Sequence[str]) -> Iterator[str]:
    """In several blocks, so that as many fit as can."""
    for start in range(0, len(lines), 50):
        yield _code_block("\n".join(truncate(line, _LINE) for line in lines[start : start + 50]), most=_WHOLE)


def _cause_blocks(record: Record) -> Iterator[str]:
    if record.problems:
        yield "### What went wrong"
        yield from map(_code_block, record.problems[:_MOST])
        if len(record.problems) > _MOST:
            yield f"And {len(record.problems) - _MOST:,} more, in the full report."
    elif causes := failure_causes(record):
        yield "### What went wrong"
        if headline := causes_headline(causes):
            yield headline
        for cause in causes[:_MOST]:
            lead = "" if cause.outcome == "failed" else "Could not test: "
            yield f"**{_prose(lead + cause.sentence)}** ({cause.extent})"
            yield _code_block(terminal.example_text(cause, record.flags))
        yield from _bullets([f"{cause.sentence} ({cause.extent})" for cause in causes[_MOST:]])


def _blocks(record: Record) -> Iterator[str]:
    verdict, chosen = record.verdict, tallies.selected_scenarios(record)
    overall = tallies.tally("all", chosen)
    yield f"## {_SIGNS[verdict.status]} memtest: {terminal.HEADLINES[verdict.status]}"
    count = f" {overall.passed:,} of {overall.total:,} scenarios passed." if chosen else ""
    yield f"**{_prose(assurance.release_sentence(record))}**{count}"
    yield from _bullets(verdict.reasons)
    yield from _bullets([f"Note: {note}" for note in verdict.notes])
    yield from _cause_blocks(record)
    if caveats := assurance.caveats(record):
        yield "### What this run rests on"
        yield from _bullets([f"{caveat.label}: {caveat.text}" for caveat in caveats], most=2 * _MOST)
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


def _table(heading: list[str], rows: list[list[str]], align: str = "--:") -> str:
    rule = ["---", *[align] * (len(heading) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *rows])


def _cell(text: str) -> str:
    """A bar ends a cell even inside code, and a backslash before its escape would undo that."""
    return _prose(truncate(text, 200).replace("|", "¦"))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{one_line(text)}{pad}{ticks}"


def _code_block(text: str, most: int = _BLOCK) -> str:
    text = truncate(printable(text), most)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _prose(text: str) -> str:
    """One of memtest's sentences, which may quote a user's words: all but plain words become code."""
    pieces = re.findall(rf"{_COMMAND.pattern}|\S+", truncate(one_line(text), _LINE))
    return " ".join(
        piece if _PLAIN_WORD.fullmatch(piece) or _COMMAND.fullmatch(piece) else _code(piece) for piece in pieces
    )

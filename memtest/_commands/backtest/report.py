"""A backtest as a `Result`: for the terminal, the page, Markdown and JUnit."""

from collections import Counter
from collections.abc import Iterator, Sequence

from memtest._commands.backtest.figures import Backtest, money_in
from memtest._commands.backtest.outcomes import (
    ReplayedCase,
    RowOutcome,
    escalating_answer,
    has_grants,
    scope_fields,
    scope_key,
)
from memtest._commands.backtest.record import backtest_record
from memtest._commands.backtest.replay import CaseReplay
from memtest._core.redaction import MASK
from memtest._core.values import Fields, format_fields, format_value
from memtest._core.words import field_label, join_words, one_line, pluralize
from memtest._results.exhibits import Bar, BarChart, Exhibit, LineChart, TextTable
from memtest._results.intervals import share_text, wilson_interval
from memtest._results.result import Finding, FindingStatus, LabelledLines, Result
from memtest._spec.problems import near_path

_MOST_BARS, _MOST_LISTED, _MOST_PRINTED = 12, 200, 5
_WHO_REVIEWS = "Check --by, and `taught_by`."
_HEADINGS: dict[RowOutcome, str] = {
    "right": "Right answers",
    "wrong grant": "Wrong grants",
    "needless escalation": "Needless escalations",
    "other wrong answer": "Other wrong answers",
    "could not test": "Could not test",
}


def backtest_result(backtest: Backtest, facts: LabelledLines, notes: Sequence[str]) -> Result:
    verdict, table, bars = _verdict(backtest), _figures(backtest), list(_error_bars(backtest))
    findings = [*_shortfall(backtest), *_obstacles(backtest), *_errors(backtest)]
    findings.sort(key=lambda finding: ("failed", "could-not-test", "warning", "passed").index(finding.status))
    notes = [*_notes(backtest), *notes]
    parts = ["\n".join(f"{label}: {one_line(text)}" for label, text in facts), _table_text(table)]
    parts += [_bars_text(chart) for chart in bars]
    parts += [finding.describe() for finding in findings if finding.status in ("failed", "could-not-test")]
    parts += ["\n".join(one_line(f"Note: {note}") for note in notes), verdict]
    exhibits: list[Exhibit] = [table, *_curve(backtest), *bars]
    return Result(
        "backtest",
        backtest.exit_code,
        "\n\n".join(filter(None, parts)),
        verdict,
        near_path(backtest.workflow.folder),
        facts,
        findings,
        notes,
        exhibits=exhibits,
        document=backtest_record(backtest),
    )


def _verdict(backtest: Backtest) -> str:
    said = [f"{backtest.counts['right']:,} of {len(backtest.cases):,} right"]
    if backtest.falls_short:
        said.append(f"which is below {_target(backtest)}")
    if grants := [row for row in backtest.replay.rows if row.outcome == "wrong grant"]:
        said.append(f"with {pluralize(len(grants), 'wrong grant')}{_total(grants, backtest)}")
    if backtest.unanswered:
        said.append(f"and {backtest.unanswered:,} not answered")
    word = {0: "PASSED", 1: "FAILED", 3: "COULD NOT TEST"}[backtest.exit_code]
    return f"{word}: {', '.join(said)}"


def _target(backtest: Backtest) -> str:
    return f"{float(backtest.at_least or 0) * 100:g}%"


def _total(rows: Sequence[ReplayedCase], backtest: Backtest) -> str:
    totals = money_in(rows, backtest.workflow)
    return f" worth {join_words(map(str, totals))}" if totals else ""


def _figures(backtest: Backtest) -> TextTable:
    workflow, replays = backtest.workflow, (backtest.replay, backtest.baseline)
    measured = {
        "wrong grant": has_grants(workflow),
        "needless escalation": has_grants(workflow) or bool(escalating_answer(workflow)),
        "could not test": any(row.outcome == "could not test" for replay in replays for row in replay.rows),
    }

    def cell(outcome: RowOutcome, replay: CaseReplay) -> str:
        rows = [row for row in replay.rows if row.outcome == outcome]
        total = _total(rows, backtest) if outcome == "wrong grant" else ""
        return share_text(len(rows), len(replay.rows)) + total if replay.rows else "not run"

    lines = [
        [heading, *(cell(outcome, replay) for replay in replays)]
        for outcome, heading in _HEADINGS.items()
        if measured.get(outcome, True)
    ]
    note = "Each share has its 95% interval, which takes the rows to be independent."
    return TextTable("What memory bought", ["", "With memory", "With no memory"], lines, note)


def _curve(backtest: Backtest) -> Iterator[LineChart]:
    curves = {"With memory": backtest.curve(backtest.replay), "With no memory": backtest.curve(backtest.baseline)}
    if curves := {name: points for name, points in curves.items() if points}:
        yield LineChart(
            "Learning curve: right answers over time",
            backtest.period,
            {name: [(day, right / rows) for day, right, rows in points] for name, points in curves.items()},
            target=None if backtest.at_least is None else float(backtest.at_least),
            bands={
                name: [wilson_interval(right, rows) for _, right, rows in points] for name, points in curves.items()
            },
        )


def _error_bars(backtest: Backtest) -> Iterator[BarChart]:
    if not (errors := [row for row in backtest.replay.rows if row.cause]):
        return
    yield BarChart("Errors by cause", [Bar(*pair) for pair in Counter(row.cause for row in errors).most_common()])
    if not (names := scope_fields(backtest.workflow)):
        return
    counts = Counter(scope_key(row.past.case, names) for row in errors)
    examples = {scope_key(row.past.case, names): row.past.case for row in reversed(errors)}
    bars = []
    for key, count in counts.most_common(_MOST_BARS):
        shown = _hidden(examples[key], backtest)
        label = ", ".join(format_value(shown.get(name, f"no {field_label(name)}")) for name in names)
        bars.append(Bar(label, count))
    note = f"The worst {len(bars)} of {len(counts):,}." if len(counts) > len(bars) else ""
    yield BarChart(f"Errors by {join_words(map(field_label, names))}", bars, note)


def _hidden(fields: Fields, backtest: Backtest) -> Fields:
    hide = backtest.redactor.text
    return {name: MASK if name in backtest.workflow.redact else hide(format_value(fields[name])) for name in fields}


def _shortfall(backtest: Backtest) -> Iterator[Finding]:
    title = f"{backtest.counts['right']:,} of {len(backtest.cases):,} right"
    if backtest.at_least is not None:
        title += f", and --at-least asks for {_target(backtest)}"
    if backtest.falls_short or not backtest.unanswered:
        yield Finding("failed" if backtest.falls_short else "passed", title, name="Right answers")


def _errors(backtest: Backtest) -> Iterator[Finding]:
    groups: dict[tuple[RowOutcome, str], list[ReplayedCase]] = {}
    for row in backtest.replay.rows:
        if row.cause:
            groups.setdefault((row.outcome, row.cause), []).append(row)
    for (outcome, cause), rows in sorted(groups.items(), key=lambda group: -len(group[1])):
        status: FindingStatus = "failed" if outcome == "wrong grant" else "warning"
        total = _total(rows, backtest) if outcome == "wrong grant" else ""
        columns = ["Row", "Date", "Case", "Expected", "Got"]
        listed = [_cells(row, backtest) for row in rows[:_MOST_LISTED]]
        note = f"The first {len(listed)} of {len(rows):,}." if len(rows) > len(listed) else ""
        yield Finding(
            status,
            f"{pluralize(len(rows), outcome)}{total}: {cause}",
            list(zip(map(str.lower, columns), listed[0], strict=True)),
            name=f"{_HEADINGS[outcome]}: {cause}",
            instances=TextTable("Rows", columns, listed, note),
        )


def _cells(row: ReplayedCase, backtest: Backtest) -> list[str]:
    past = row.past
    got = {name: row.answer[name] for name in past.right if name in row.answer}
    parts = [format_fields(_hidden(fields, backtest)) for fields in (past.case, past.right, got)]
    return [str(past.row), backtest.redactor.text(format_value(past.day)), *parts]


def _obstacles(backtest: Backtest) -> Iterator[Finding]:
    hide, replay = backtest.redactor.text, backtest.replay
    groups: dict[str, list[ReplayedCase]] = {}
    for row in replay.rows:
        if row.obstacle:
            groups.setdefault(str(row.obstacle), []).append(row)
    for reason, rows in list(groups.items())[:_MOST_PRINTED]:
        traceback = rows[0].obstacle.traceback if rows[0].obstacle else ""
        title = f"{pluralize(len(rows), 'row')}, first row {rows[0].past.row}. {hide(reason)}"
        yield Finding("could-not-test", title, block=hide(traceback))
    if len(groups) > _MOST_PRINTED:
        yield Finding("could-not-test", f"Further rows, for {pluralize(len(groups) - _MOST_PRINTED, 'other reason')}.")
    if backtest.refused_all:
        yield Finding("could-not-test", f"The agent refused all the feedback, so it learnt nothing. {_WHO_REVIEWS}")
    if stop := replay.stopped_by:
        title = f"The replay stopped after {len(replay.rows):,} of {pluralize(len(backtest.cases), 'row')}."
        if str(stop) in groups:
            yield Finding("could-not-test", title)
        else:
            yield Finding("could-not-test", f"{title} {hide(str(stop))}", block=hide(stop.traceback))


def _notes(backtest: Backtest) -> Iterator[str]:
    workflow, replay, baseline = backtest.workflow, backtest.replay, backtest.baseline
    if not has_grants(workflow):
        yield "Wrong grants are not counted, since memtest.toml has no `grants` under [scope]."
        if backtest.at_least is None:
            yield "Without --at-least, no share of right answers fails."
    if (refused := sum(row.refused for row in replay.rows)) and not backtest.refused_all:
        yield f"The agent refused the feedback on {pluralize(refused, 'row')}. {_WHO_REVIEWS}"
    if not replay.reviews:
        yield "The agent has no feedback() method, so it knew only the precedents."
    if not replay.reset_verified:
        yield "The agent has no memories() method, so nothing shows that its memory began empty."
    if baseline.stopped_by:
        reason = backtest.redactor.text(str(baseline.stopped_by))
        yield f"With no memory, the replay stopped after {pluralize(len(baseline.rows), 'row')}. {reason}"


def _table_text(table: TextTable) -> str:
    rows = [table.columns, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows] + [table.note])


def _bars_text(chart: BarChart) -> str:
    bars = [one_line(f"{bar.count:>8,}  {bar.label}") for bar in chart.bars[:_MOST_PRINTED]]
    return "\n".join([chart.title + (", the most frequent" if len(chart.bars) > len(bars) else ""), *bars])

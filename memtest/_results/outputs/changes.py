"""A comparison of two records, as a `Result`. The verdict comes first, and no regression is left out."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from memtest._core.scenario import SEVERITIES
from memtest._core.words import field_label, join_words, one_line, pluralize, truncate
from memtest._results import assurance
from memtest._results.answer_changes import ChangedAnswer
from memtest._results.causes import FailureCause, failure_causes
from memtest._results.comparison import Change, ChangeKind, Comparison, Overall, chance_text, wording
from memtest._results.exhibits import TextTable
from memtest._results.outputs.terminal import HEADLINES, example_text
from memtest._results.record import Record, ScenarioRecord
from memtest._results.recorded_events import format_json_value
from memtest._results.result import Finding, Result

_HEADINGS: dict[ChangeKind, str] = {
    "failing": "Newly failing",
    "worse": "Failing more often",
    "untestable": "Newly could not be tested",
    "gone": "Gone",
    "not-run": "No longer run",
    "passing": "Newly passing",
    "better": "Passing more often",
    "noise": "Within noise",
    "added": "With no earlier result",
}
_STANDINGS = {"could-not-test": "could not test", "not-run": "not run", "xfail": "marked xfail"}
_MOST, _FIELDS = 50, 6
_cut = partial(truncate, most=160)


def comparison_result(comparison: Comparison, old: Record, new: Record) -> Result:
    verdict, facts = _verdict(comparison), list(_facts(old, new))
    notes = [
        f"The {name} run is partial, so only what ran in both is compared."
        for name, record in (("old", old), ("new", new))
        if record.partial or record.shard
    ]
    shown = [change for change in comparison.changes if not _is_hidden(change, comparison)]
    shown.sort(key=lambda change: (not change.regression, SEVERITIES.index(_scenario(change).severity)))
    regressed = (change.new for change in shown if change.regression and change.new)
    causes = failure_causes(new, among=regressed)
    lines = [verdict, *(f"  {obstacle}" for obstacle in comparison.obstacles)]
    lines += [f"{label:<9} {text}" for label, text in facts]
    if comparison.overall:
        lines.append(f"Together  {_together(comparison.overall)}")
    lines += [*(f"Note      {note}" for note in notes), ""]
    lines += _section("Causes of the regressions", [[f"{_cut(cause.sentence)}  [{cause.extent}]"] for cause in causes])
    lines += _sections(comparison, shown)
    text = "\n".join(map(one_line, lines)).rstrip()
    findings, tables = list(_findings(comparison, shown, causes, new)), list(_tables(comparison, shown))
    return Result("compare", comparison.exit_code, text, verdict, "", facts, findings, notes, exhibits=tables)


def _verdict(comparison: Comparison) -> str:
    scope = f"{pluralize(comparison.compared, 'scenario')} compared"
    if comparison.exit_code != 1:
        return f"{'COULD NOT COMPARE' if comparison.exit_code else 'NO REGRESSION'}: {scope}"
    count = sum(change.regression for change in comparison.changes)
    found = [f"{count:,} regressed"] if count else []
    if comparison.overall and comparison.overall.regression:
        found.append("the pass rate fell")
    return f"REGRESSION: {scope}, {join_words(found)}"


def _facts(old: Record, new: Record) -> Iterator[tuple[str, str]]:
    yield "Verdicts", f"{HEADLINES[old.verdict.status]} -> {HEADLINES[new.verdict.status]}"
    for name, record in (("Old", old), ("New", new)):
        agents = ", ".join(dict.fromkeys(workflow.agent for workflow in record.workflows))
        commit = f", commit {record.commit[:10]}" if record.commit else ""
        yield f"{name} run", f"{agents or 'no agent'}, on {format_json_value(record.started[:10])}{commit}"
        yield from ((f"{name} cost", cost.text) for cost in assurance.costs(record))
    yield "Release", assurance.release_sentence(new)


def _together(overall: Overall) -> str:
    counts, finding = overall.counts, "a real fall" if overall.regression else "no fall beyond noise"
    return (
        f"apart from any scenario with a real change, {counts.old_passes:,} of {counts.old_trials:,} trials passed"
        f" -> {counts.new_passes:,} of {counts.new_trials:,}: {finding}, {chance_text(overall.chance)}"
    )


def _is_hidden(change: Change, comparison: Comparison) -> bool:
    return comparison.hides and any(scenario and "held-out" in scenario.tags for scenario in (change.old, change.new))


def _held_out(comparison: Comparison, kind: ChangeKind) -> list[Change]:
    return [change for change in comparison.changes if change.kind == kind and _is_hidden(change, comparison)]


def _sections(comparison: Comparison, shown: Sequence[Change]) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        changes, hidden = [change for change in shown if change.kind == kind], _held_out(comparison, kind)
        tail = [pluralize(len(hidden), "held-out scenario")] if hidden else []
        if regressions := sum(change.regression for change in hidden):
            tail[0] += f" ({pluralize(regressions, 'regression')})"
        most = max(_MOST, sum(change.regression for change in changes))
        entries = [_change_lines(change) for change in changes]
        yield from _section(f"{heading} ({len(changes) + len(hidden):,})", entries, tail, most)
    groups = [list(group) for _, group in groupby(comparison.answers, lambda answer: answer.scenario.id)]
    groups.sort(key=lambda group: all(map(_is_prose, group)))
    answers = []
    for group in groups:
        fields = [
            f"  {_field(answer)}: {_values(answer.old)} -> {_values(answer.new)}"
            for answer in sorted(group, key=_is_prose)[:_FIELDS]
        ]
        if len(group) > _FIELDS:
            fields.append(f"  and {len(group) - _FIELDS:,} more")
        answers.append([_title(group[0].scenario), *fields])
    yield from _section(f"Changed answers ({len(answers):,})", answers)
    yield from _section("What else differed", [[line] for line in comparison.configuration or ["nothing on record"]])


def _section(
    heading: str, entries: Sequence[Sequence[str]], tail: Sequence[str] = (), most: int = _MOST
) -> Iterator[str]:
    if entries or tail:
        more = [f"and {len(entries) - most:,} more"] if len(entries) > most else []
        yield heading
        yield from (f"  {line}" for entry in (*entries[:most], more, tail) for line in entry)
        yield ""


def _findings(
    comparison: Comparison, shown: Sequence[Change], causes: Sequence[FailureCause], new: Record
) -> Iterator[Finding]:
    """Each regression is in exactly one: that of its cause or, if it has none, that of its kind."""
    left = {id(_scenario(change)): change for change in shown if change.regression}
    for cause in causes:
        changes = [left.pop(id(scenario)) for scenario in cause.scenarios]
        example = example_text(cause, new.flags, name_others=False)
        title = f"{_cut(cause.sentence)} ({cause.extent})"
        yield Finding("failed", title, (), example, _cut(cause.sentence), _change_table("The regressions", changes))
    for kind, heading in _HEADINGS.items():
        if changes := [change for change in left.values() if change.kind == kind]:
            title = f"{heading}: {pluralize(len(changes), 'scenario')}"
            yield Finding("failed", title, name=heading, instances=_change_table("The regressions", changes))
        if count := sum(change.regression for change in _held_out(comparison, kind)):
            yield Finding("failed", f"{heading}: {pluralize(count, 'held-out scenario')}", name=f"{heading}, held out")
    if comparison.overall and comparison.overall.regression:
        yield Finding("failed", "The pass rate fell", [("Together", _together(comparison.overall))])
    yield from (Finding("could-not-test", obstacle) for obstacle in comparison.obstacles)
    if not comparison.exit_code:
        yield Finding("passed", "No scenario regressed")


def _tables(comparison: Comparison, shown: Sequence[Change]) -> Iterator[TextTable]:
    """Of all that is no regression."""
    for kind, heading in _HEADINGS.items():
        changes = [change for change in shown if change.kind == kind and not change.regression]
        hidden = sum(not change.regression for change in _held_out(comparison, kind))
        if changes or hidden:
            note = f"And {pluralize(hidden, 'held-out scenario')}." if hidden else ""
            yield _change_table(heading + (", but no regression" if kind in ("failing", "gone") else ""), changes, note)
    if comparison.answers:
        rows = [
            [answer.scenario.title, _field(answer), _values(answer.old), _values(answer.new)]
            for answer in sorted(comparison.answers, key=_is_prose)
        ]
        yield TextTable("Changed answers", ["Scenario", "Where", "Old", "New"], rows)
    if comparison.configuration:
        yield TextTable("What else differed", ["Difference"], [[line] for line in comparison.configuration])


def _change_table(title: str, changes: Sequence[Change], note: str = "") -> TextTable:
    rows = []
    for change in changes:
        scenario = _scenario(change)
        rows.append([scenario.title, f"{scenario.file}:{scenario.line}", scenario.severity, _what_changed(change)])
    return TextTable(title, ["Scenario", "Place", "Severity", "Change"], rows, note)


def _scenario(change: Change) -> ScenarioRecord:
    scenario = change.new or change.old
    assert scenario is not None
    return scenario


def _title(scenario: ScenarioRecord) -> str:
    return f"{scenario.file}:{scenario.line}  {scenario.title}  [{scenario.severity}]"


def _result(scenario: ScenarioRecord | None) -> str:
    if scenario is None:
        return "absent"
    if len(scenario.trials) > 1 and scenario.standing in ("passed", "failed"):
        return f"{scenario.passes} of {len(scenario.trials)} passed"
    return _STANDINGS.get(scenario.standing, scenario.standing)


def _what_changed(change: Change) -> str:
    old, new = change.old, change.new
    remarks = [change.why, "its steps changed" if old and new and wording(old) != wording(new) else ""]
    remark = f" ({'; '.join(filter(None, remarks))})" if any(remarks) else ""
    return f"{_result(old)} -> {_result(new)}{remark}"


def _change_lines(change: Change) -> list[str]:
    lines = [_title(_scenario(change)), f"  {'Regression: ' if change.regression else ''}{_what_changed(change)}"]
    trial = change.new.worst_trial if change.new else None
    if change.kind in ("failing", "worse", "untestable") and trial and (failure := trial.failure):
        lines.append(f"  {_cut(failure.reason) or f'expected {_cut(failure.expected)}, got {_cut(failure.got)}'}")
    return lines


def _is_prose(answer: ChangedAnswer) -> bool:
    """A reworded explanation matters less than a changed decision, and is listed after it."""
    return any(isinstance(value, str) and len(value.split()) > 3 for value in (*answer.old, *answer.new))


def _field(answer: ChangedAnswer) -> str:
    return f"question {answer.question}, {field_label(answer.field)}"


def _values(given: Sequence[Any]) -> str:
    return _cut(" or ".join(map(format_json_value, given)))

"""A comparison of two records, as plain text."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from memtest._core.scenario import SEVERITIES
from memtest._core.words import field_label, join_words, one_line, pluralize, truncate
from memtest._results.comparison import Change, ChangedAnswer, ChangeKind, Comparison, chance_text, wording
from memtest._results.outputs.terminal import HEADLINES
from memtest._results.record import Record, ScenarioRecord
from memtest._results.recorded_events import format_json_value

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


def comparison_text(comparison: Comparison, old: Record, new: Record) -> str:
    return "\n".join(map(one_line, _lines(comparison, old, new)))


def _lines(comparison: Comparison, old: Record, new: Record) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        changes = [change for change in comparison.changes if change.kind == kind]
        changes.sort(key=lambda change: (not change.regression, SEVERITIES.index(_scenario(change).severity)))
        hidden, shown = list[Change](), list[Change]()
        for change in changes:
            held_out = any(scenario and "held-out" in scenario.tags for scenario in (change.old, change.new))
            (hidden if comparison.hides and held_out else shown).append(change)
        tail = [pluralize(len(hidden), "held-out scenario")] if hidden else []
        if regressions := sum(change.regression for change in hidden):
            tail[0] += f" ({pluralize(regressions, 'regression')})"
        yield from _section(f"{heading} ({len(changes):,})", [_change(change) for change in shown], tail)
    groups = [list(group) for _, group in groupby(comparison.answers, lambda answer: answer.scenario)]
    groups.sort(key=lambda group: all(map(_is_prose, group)))
    answers = []
    for group in groups:
        fields = [_answer(answer) for answer in sorted(group, key=_is_prose)[:_FIELDS]]
        if len(group) > _FIELDS:
            fields.append(f"  and {len(group) - _FIELDS:,} more")
        answers.append([_title(group[0].scenario), *fields])
    yield from _section(f"Changed answers ({len(answers):,})", answers)
    yield from _section("What else differed", [[line] for line in comparison.configuration or ["nothing on record"]])
    if overall := comparison.overall:
        counts, finding = overall.counts, "a real fall" if overall.regression else "no fall beyond noise"
        yield (
            f"Together  apart from any real change above, {counts.old_passes:,} of {counts.old_trials:,} trials passed"
            f" -> {counts.new_passes:,} of {counts.new_trials:,}: {finding}, {chance_text(overall.chance)}"
        )
    for name, record in (("old", old), ("new", new)):
        if record.partial or record.shard:
            yield f"Note      The {name} run is partial, so only what ran in both is compared."
    yield f"Verdicts  {HEADLINES[old.verdict.status]} -> {HEADLINES[new.verdict.status]}"
    scope = f"{pluralize(comparison.compared, 'scenario')} compared"
    if comparison.exit_code == 1:
        count = sum(change.regression for change in comparison.changes)
        found = [f"{count:,} regressed"] if count else []
        if overall and overall.regression:
            found.append("the pass rate fell")
        yield f"REGRESSION: {scope}, {join_words(found)}"
    else:
        yield f"{'COULD NOT COMPARE' if comparison.exit_code else 'NO REGRESSION'}: {scope}"
    yield from (f"  {obstacle}" for obstacle in comparison.obstacles)


def _section(heading: str, entries: Sequence[Sequence[str]], tail: Sequence[str] = ()) -> Iterator[str]:
    if entries or tail:
        more = [f"and {len(entries) - _MOST:,} more"] if len(entries) > _MOST else []
        yield heading
        yield from (f"  {line}" for entry in (*entries[:_MOST], more, tail) for line in entry)
        yield ""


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


def _change(change: Change) -> list[str]:
    old, new = change.old, change.new
    remarks = [change.why, "its steps changed" if old and new and wording(old) != wording(new) else ""]
    remark = f" ({'; '.join(filter(None, remarks))})" if any(remarks) else ""
    lead = "Regression: " if change.regression else ""
    lines = [_title(_scenario(change)), f"  {lead}{_result(old)} -> {_result(new)}{remark}"]
    failures = [trial.failure for trial in new.trials if trial.outcome == new.standing] if new else []
    if change.kind in ("failing", "worse", "untestable") and failures and (failure := failures[0]):
        lines.append(f"  {_cut(failure.reason) or f'expected {_cut(failure.expected)}, got {_cut(failure.got)}'}")
    return lines


def _is_prose(answer: ChangedAnswer) -> bool:
    """A reworded explanation matters less than a changed decision, and is listed after it."""
    return any(isinstance(value, str) and len(value.split()) > 3 for value in (*answer.old, *answer.new))


def _answer(answer: ChangedAnswer) -> str:
    def values(given: Sequence[Any]) -> str:
        return _cut(" or ".join(map(format_json_value, given)))

    field = f"question {answer.question}, {field_label(answer.field)}"
    return f"  {field}: {values(answer.old)} -> {values(answer.new)}"

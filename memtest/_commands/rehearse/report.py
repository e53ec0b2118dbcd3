"""A rehearsal as a `Result`: its verdict, its findings, and what was held against what."""

from collections.abc import Sequence
from pathlib import Path

from memtest._commands.rehearse.findings import Harm, Rehearsal, UpgradeFinding
from memtest._core.words import one_line, pluralize, truncate
from memtest._results.exhibits import TextTable
from memtest._results.result import Finding, FindingStatus, Result
from memtest._spec.problems import near_path

_LONGEST = 400
_CHECKS = {
    Harm.GRANTED: "Nothing that was refused is granted",
    Harm.DECISIONS: "No other decision changes",
    Harm.PRECEDENTS: "Every precedent is as it was",
    Harm.SECOND_UPGRADE: "A second upgrade changes nothing",
    Harm.WRITES: "Teaching and withdrawing still work",
}


def rehearsal_result(
    rehearsal: Rehearsal, source: Path, old_agent: str | None, further_notes: Sequence[str] = ()
) -> Result:
    """`source` is the snapshot's file, and `old_agent` the agent that it was taken of."""
    exit_code, verdict = _verdict(rehearsal)
    findings = [*map(_finding, rehearsal.findings), *rehearsal.obstacles]
    facts = [
        ("Workflow", rehearsal.workflow),
        ("From", near_path(source)),
        ("Old agent", old_agent or "not named in this snapshot"),
        *rehearsal.facts,
    ]
    notes = [*rehearsal.notes, *further_notes]
    summary = [f"{label:<9} {text}" for label, text in facts] + [f"Note      {note}" for note in notes]
    if any(change.fails and change.acceptable for change in rehearsal.findings):
        summary.append("Intended? List each change's name in a reviewed file, and give that with --accept.")
    summary.append(verdict)
    text = "\n\n".join([*(finding.describe() for finding in findings), "\n".join(map(one_line, summary))])
    # One fault can end a trial before the later checks, so only a rehearsal that passed has surely made them all.
    if exit_code == 0:
        harms = {change.harm for change in rehearsal.findings}
        findings += [Finding("passed", name) for harm, name in _CHECKS.items() if harm not in harms]
    return Result("rehearse", exit_code, text, verdict, rehearsal.workflow, facts, findings, notes)


def _verdict(rehearsal: Rehearsal) -> tuple[int, str]:
    if failing := sum(change.fails for change in rehearsal.findings):
        return 1, f"FAILED: the upgrade made {pluralize(failing, 'kind')} of change that nobody has accepted"
    if rehearsal.obstacles:
        return 3, "COULD NOT TEST: the rehearsal is not complete"
    accepted = sum(change.accepted is not None for change in rehearsal.findings)
    exception = f", apart from {pluralize(accepted, 'accepted change')}" if accepted else ""
    return 0, f"PASSED: every decision and precedent is as it was{exception}"


def _finding(change: UpgradeFinding) -> Finding:
    lines = [(label, truncate(text, _LONGEST)) for label, text in change.example]
    instances = _instances(change)
    if change.accepted is not None:
        lines.append(("Why", change.accepted))
        return Finding("accepted", change.headline, lines, name=change.name, instances=instances)
    if change.fails and change.acceptable:
        lines.append(("Name", change.name))
    status: FindingStatus = "failed" if change.fails else "warning"
    return Finding(status, change.headline, lines, name=change.name, instances=instances)


def _instances(change: UpgradeFinding) -> TextTable | None:
    """A row for each precedent or question, and a column for each label that the examples have."""
    if change.count < 2:
        return None
    rows = []
    for example in change.instances:
        cells: dict[str, str] = {}
        column = ""
        for label, text in example:
            # A line with no label goes on from the one above.
            column = label or column
            cells[column] = f"{cells[column]}; {text}" if column in cells else text
        rows.append(cells)
    columns = list(dict.fromkeys(column for cells in rows for column in cells))
    table = [[truncate(cells.get(column, ""), _LONGEST) for column in columns] for cells in rows]
    title = f"All {change.count:,}" if len(rows) == change.count else f"The first {len(rows):,} of {change.count:,}"
    return TextTable(title, columns, table)

"""A rehearsal as a `Result`."""

from collections.abc import Sequence

from memtest._commands.rehearse.findings import Harm, Rehearsal, UpgradeFinding
from memtest._core.words import one_line, truncate
from memtest._results.result import Finding, Result

_LONGEST = 400


_CHECKS = {
    Harm.GRANTED: "Nothing that was refused is granted",
    Harm.DECISIONS: "No other decision changes",
    Harm.PRECEDENTS: "Every precedent is as it was",
    Harm.SECOND_UPGRADE: "A second upgrade changes nothing",
    Harm.WRITES: "Teaching and withdrawing still work",
}


def rehearsal_result(rehearsal: Rehearsal, further_notes: Sequence[str] = ()) -> Result:
    findings = [_finding(change) for change in rehearsal.findings]
    for number, obstacle in enumerate(rehearsal.obstacles, 1):
        findings.append(
            Finding("could-not-test", obstacle.reason, block=obstacle.traceback, name=f"Could not test {number}")
        )
    facts, notes = [("Workflow", rehearsal.workflow), *rehearsal.facts], [*rehearsal.notes, *further_notes]
    summary = [f"{label:<9} {text}" for label, text in facts] + [f"Note      {note}" for note in notes]
    if any(change.fails and change.acceptable for change in rehearsal.findings):
        summary.append("Intended? List each change's name in a reviewed file, and give that with --accept.")
    summary.append(rehearsal.verdict)
    text = "\n\n".join([*(finding.describe() for finding in findings), "\n".join(map(one_line, summary))])
    # One fault can end a trial before the later checks, so only a rehearsal that passed has surely made them all.
    if rehearsal.exit_code == 0:
        harms = {change.harm for change in rehearsal.findings}
        findings += [Finding("passed", name) for harm, name in _CHECKS.items() if harm not in harms]
    return Result("rehearse", rehearsal.exit_code, text, rehearsal.verdict, rehearsal.workflow, facts, findings, notes)


def _finding(change: UpgradeFinding) -> Finding:
    lines = [(label, truncate(text, _LONGEST)) for label, text in change.example]
    if change.accepted is not None:
        return Finding("accepted", change.headline, [*lines, ("Why", change.accepted)], name=change.name)
    if change.fails and change.acceptable:
        lines.append(("Name", change.name))
    return Finding("failed" if change.fails else "warning", change.headline, lines, name=change.name)

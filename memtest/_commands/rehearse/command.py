"""`memtest rehearse`."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from rich import progress as rich_progress
from rich.console import Console
from rich.markup import escape

from memtest._commands.console import mute_agent
from memtest._commands.rehearse.accepted import apply_accepted, read_accepted
from memtest._commands.rehearse.findings import Harm, Rehearsal, UpgradeFinding
from memtest._commands.rehearse.rehearsal import rehearse
from memtest._commands.rehearse.snapshot_file import read_snapshots
from memtest._commands.rehearse.workflows import open_runtime, pair_with_snapshots
from memtest._commands.suite import Suite
from memtest._core.words import one_line, pluralize, truncate
from memtest._results.result import Finding, Result
from memtest._spec.problems import near_path

_LONGEST = 400
_CHECKS = {
    Harm.GRANTED: "Nothing that was refused is granted",
    Harm.DECISIONS: "No other decision changes",
    Harm.PRECEDENTS: "Every precedent is as it was",
    Harm.SECOND_UPGRADE: "A second upgrade changes nothing",
    Harm.WRITES: "Teaching and withdrawing still work",
}


def rehearse_upgrade(suite: Suite, path: Path, source: Path, accept: Path | None, drift: float) -> Iterator[Result]:
    workflows = suite.workflows(path)
    changes = read_accepted(accept) if accept else ()
    pairs = pair_with_snapshots(workflows, read_snapshots(source), path, source)
    rehearsals, console = [], Console(file=sys.stderr)
    with rich_progress.Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        for workflow, snapshot in pairs:
            name = near_path(workflow.folder)
            task = progress.add_task(escape(name), total=sum(len(state.questions) for state in snapshot.states))
            with mute_agent(workflow), open_runtime(workflow) as runtime:
                rehearsals.append(rehearse(runtime, snapshot, name, drift, partial(progress.advance, task)))
    unpaired = [workflow for workflow in workflows if all(workflow is not other for other, _ in pairs)]
    notes = [f"The snapshot has nothing of {near_path(other.folder)}, so that was not rehearsed." for other in unpaired]
    *others, last = apply_accepted(rehearsals, changes)
    yield from map(_result, others)
    yield _result(last, notes)


def _result(rehearsal: Rehearsal, further_notes: Sequence[str] = ()) -> Result:
    exit_code, verdict = _verdict(rehearsal)
    findings = [*map(_finding, rehearsal.findings), *rehearsal.obstacles]
    facts, notes = [("Workflow", rehearsal.workflow), *rehearsal.facts], [*rehearsal.notes, *further_notes]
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
    if change.accepted is not None:
        return Finding("accepted", change.headline, [*lines, ("Why", change.accepted)], name=change.name)
    if change.fails and change.acceptable:
        lines.append(("Name", change.name))
    return Finding("failed" if change.fails else "warning", change.headline, lines, name=change.name)

"""From what a run has gathered to its record, and from the record to the files that were asked for."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from memtest._model.errors import SpecError
from memtest._model.workflow import Workflow
from memtest._plugin.catalogue import Catalogue, Listing
from memtest._plugin.options import Options
from memtest._report.files import write_files
from memtest._runs.gate import judged
from memtest._runs.record import Record, Run, TrialRecord, WorkflowRecord
from memtest._runs.redaction import Redactor, without_credentials
from memtest._runs.release import discreetly_declared, with_release_objections
from memtest._runs.sign_off import SIGN_OFF_NAME, read_sign_off
from memtest._spec.suite import feature_files, fingerprints


@dataclass(frozen=True)
class Gathered:
    selected: Mapping[str, Listing]
    trials: Mapping[str, Sequence[TrialRecord]]
    tested: Mapping[str, Mapping[str, Any]]
    """By workflow: the parts of its record that only a process which ran the agent knows."""
    problems: list[str]
    complete: bool
    started: datetime
    seconds: float


def assemble(gathered: Gathered, catalogue: Catalogue) -> Record:
    """Every scenario of each workflow that was met is in it, whether it ran or not."""
    options = catalogue.options
    workflows, scenarios, objections, partial = [], [], [], catalogue.has_unread
    for workflow in sorted(catalogue.workflows(), key=lambda workflow: workflow.folder):
        files = feature_files(workflow)
        if not options.keeps_traces and options.shard is None:
            # With no record to keep, a file that was not read need only be known to exist.
            partial |= not set(files) <= set(catalogue.shelves)
            files = []
        files = sorted(
            {*files, *(path for path in catalogue.shelves if catalogue.phrasebook(path).workflow is workflow)}
        )
        listings = [listing for path in files for listing in catalogue.shelf(path).listings]
        partial |= any(not catalogue.shelf(path).listings for path in files)
        for listing in listings:
            selected = listing.id in gathered.selected
            partial |= listing.in_shard and not selected
            scenarios.append(listing.record(gathered.trials.get(listing.id, ()), selected))
        tested = workflow_record(workflow, listings, catalogue, gathered.tested, hashed=options.keeps_traces)
        try:
            sign_off = read_sign_off(workflow.folder) if options.keeps_traces else None
        except SpecError as error:
            sign_off = None
            if options.release:
                objections.append(f"{catalogue.relative(workflow.folder / SIGN_OFF_NAME)}: {error}")
        workflows.append(tested.model_copy(update={"sign_off": sign_off}))
    run = Run.model_construct(
        memtest=version("pytest-memtest"),
        started=gathered.started.isoformat(timespec="seconds"),
        seconds=round(gathered.seconds, 3),
        commit=_commit(catalogue.root) if options.keeps_traces else None,
        complete=gathered.complete and all(one.finished for one in scenarios if one.selected),
        partial=partial,
        shard=options.shard,
        release=options.release,
        flags=catalogue.flags,
        problems=gathered.problems,
        objections=objections,
        workflows=workflows,
        scenarios=scenarios,
    )
    return judged(with_release_objections(run))


def workflow_record(
    workflow: Workflow,
    listings: Sequence[Listing],
    catalogue: Catalogue,
    tested: Mapping[str, Mapping[str, Any]],
    hashed: bool = True,
) -> WorkflowRecord:
    folder = catalogue.relative(workflow.folder)
    plans = (listing.plan for listing in listings)
    hashes, files = fingerprints(workflow, plans) if hashed else ({}, {})
    known = dict(tested.get(folder, {}))
    if workflow.redact and known.get("declared"):
        redactor = Redactor(workflow.redact, (secret for listing in listings for secret in listing.redactor.secrets))
        known["declared"] = discreetly_declared(known["declared"], redactor)
    return WorkflowRecord(
        folder=folder,
        agent=without_credentials(workflow.agent),
        memory="own" if workflow.own_memory else without_credentials(workflow.memory),
        clock=workflow.clock,
        case=workflow.case,
        hashes=hashes,
        files=files,
        gate={"critical": 1.0, **workflow.gate.model_dump()},
        grants=workflow.scope.grants if workflow.scope else {},
        scorecard=workflow.scorecard.model_dump(exclude_defaults=True),
        controls=workflow.controls.layer if workflow.controls else None,
        **known,
    )


def _commit(root: Path) -> str | None:
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=10).stdout.strip() or None
    except (OSError, subprocess.TimeoutExpired):
        return None


def write_outputs(record: Record, options: Options, resolve: Callable[[str], Path]) -> list[str]:
    """Returns what went wrong."""
    as_json, html, markdown = (
        resolve(name) if name else None for name in (options.record, options.html, options.markdown)
    )
    return write_files(record, as_json, html, markdown)


def write_refusal(problem: str, as_json: Path | None, html: Path | None, markdown: Path | None) -> list[str]:
    """For a run that pytest would not even begin, so that it too leaves no older run's green page behind."""
    run = Run(
        memtest=version("pytest-memtest"),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=0,
        complete=False,
        partial=False,
        problems=[problem],
        workflows=[],
        scenarios=[],
    )
    return write_files(judged(run), as_json, html, markdown)


def write_placeholders(record: Record, options: Options, resolve: Callable[[str], Path]) -> list[str]:
    """For the start of a run, so that one which is killed leaves no older run's green page behind."""
    errors = write_outputs(record, replace(options, html=None, markdown=None), resolve)
    return errors + write_outputs(record.model_copy(update={"scenarios": []}), replace(options, record=None), resolve)

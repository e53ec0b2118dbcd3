"""From what a run has gathered to its record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import Any

from memtest._commands.run.spec_index import ScenarioEntry, SpecIndex
from memtest._core import spending
from memtest._core.errors import SpecError
from memtest._core.redaction import Redactor, without_credentials
from memtest._results.commit import current_commit
from memtest._results.gate import with_verdict
from memtest._results.record import Record, Run, TrialRecord, WorkflowRecord
from memtest._results.recorded_scope import scope_data
from memtest._results.release import redact_declared, with_release_objections
from memtest._results.sign_off import SIGN_OFF_NAME, read_sign_off
from memtest._spec.problems import file_notes
from memtest._workflows.advice import speaker_warnings
from memtest._workflows.config import Workflow
from memtest._workflows.files import feature_files, fingerprints


@dataclass(frozen=True)
class RunData:
    selected: Mapping[str, ScenarioEntry]
    trials: Mapping[str, Sequence[TrialRecord]]
    tested: Mapping[str, Mapping[str, Any]]
    """By workflow: the parts of its record that only a process which ran the agent knows."""
    problems: list[str]
    complete: bool
    started: datetime
    seconds: float


def build_record(data: RunData, index: SpecIndex) -> Record:
    """Every scenario of each workflow that was met is in it, whether it ran or not."""
    options = index.options
    workflows, scenarios, objections, partial = [], [], [], index.has_unread
    for workflow in sorted(index.workflows(), key=lambda workflow: workflow.folder):
        files = feature_files(workflow)
        if not options.keeps_traces and options.shard is None:
            # With no record to keep, a file that was not read need only be known to exist.
            partial |= not set(files) <= set(index.files)
            files = []
        files = sorted({*files, *(path for path in index.files if index.phrasebook(path).workflow is workflow)})
        entries = [entry for path in files for entry in index.parsed_file(path).entries]
        partial |= any(not index.parsed_file(path).entries for path in files)
        for entry in entries:
            selected = entry.id in data.selected
            partial |= entry.in_shard and not selected
            scenarios.append(entry.record(data.trials.get(entry.id, ()), selected))
        tested = workflow_record(workflow, entries, index, data.tested, hashed=options.keeps_traces)
        try:
            sign_off = read_sign_off(workflow.folder) if options.keeps_traces else None
        except SpecError as error:
            sign_off = None
            if options.release:
                objections.append(f"{index.relative(workflow.folder / SIGN_OFF_NAME)}: {error}")
        workflows.append(tested.model_copy(update={"sign_off": sign_off}))
    finished = data.complete and all(scenario.finished for scenario in scenarios if scenario.selected)
    run = Run.model_construct(
        memtest=version("pytest-memtest"),
        started=data.started.isoformat(timespec="seconds"),
        seconds=round(data.seconds, 3),
        commit=current_commit(index.root) if options.keeps_traces else None,
        complete=finished and not spending.stopped(),
        partial=partial,
        shard=options.shard,
        release=options.release,
        flags=index.flags,
        problems=data.problems,
        objections=objections,
        workflows=workflows,
        scenarios=scenarios,
    )
    record = with_verdict(with_release_objections(run))
    record.verdict.notes.extend(file_notes())
    if meter := spending.meter():
        record.verdict.notes.append(f"{meter.summary()} {meter.stopped}".strip())
    for workflow in index.workflows():
        record.verdict.notes.extend(speaker_warnings([entry.compiled for entry in index.entries(workflow)], workflow))
    return record


def workflow_record(
    workflow: Workflow,
    entries: Sequence[ScenarioEntry],
    index: SpecIndex,
    tested: Mapping[str, Mapping[str, Any]],
    hashed: bool = True,
) -> WorkflowRecord:
    folder = index.relative(workflow.folder)
    suite = (entry.compiled for entry in entries)
    hashes, files = fingerprints(workflow, suite) if hashed else ({}, {})
    known = dict(tested.get(folder, {}))
    redactor = Redactor(workflow.redact, (secret for entry in entries for secret in entry.redactor.secrets))
    if workflow.redact and known.get("declared"):
        known["declared"] = redact_declared(known["declared"], redactor)
    grants = workflow.scope.grants if workflow.scope else {}
    sayings = [text for fact in workflow.facts.values() for text in (fact.tell, fact.change, *fact.never) if text]
    return WorkflowRecord(
        folder=folder,
        agent=without_credentials(workflow.agent),
        memory="own" if workflow.own_memory else without_credentials(workflow.memory),
        clock=workflow.clock,
        case=workflow.case,
        hashes=hashes,
        files=files,
        gate={"critical": 1.0, **workflow.gate.model_dump()},
        grants={name: values[0] for name, values in grants.items()},
        other_grants={name: list(values[1:]) for name, values in grants.items() if values[1:]},
        scope=scope_data(workflow.scope, redactor) if workflow.scope else None,
        free_text=[name for name in workflow.answer if workflow.varying_type("answer", name) == "free text"],
        sayings=sayings,
        scorecard=workflow.scorecard.model_dump(exclude_defaults=True),
        controls=workflow.controls.layer if workflow.controls else None,
        **known,
    )

"""Whether a run is an approved release. All of it follows from the record, so merged shards can be judged too."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memtest._core.redaction import Redactor
from memtest._core.replies import OPAQUE
from memtest._core.words import join_words, pluralize
from memtest._results.record import Run, WorkflowRecord
from memtest._results.sign_off import ReleaseApproval, Signature, SignOff, SpecsApproval

_LONGEST = 120


def tested_parts(workflow: WorkflowRecord) -> dict[str, str | None]:
    return {"agent": workflow.agent, "memory": workflow.memory, "store": workflow.store, "embedder": workflow.embedder}


def declared_parts(declared: Mapping[str, Any]) -> dict[str, str]:
    """As a sign-off keeps them. These spellings are stored, and so can never change."""
    texts = {name: _canonical_json(declared[name]) for name in sorted(declared)}
    return {name: text if len(text) <= _LONGEST else _digest(text) for name, text in texts.items()}


def redact_declared(declared: Mapping[str, Any], redactor: Redactor) -> dict[str, Any]:
    """A part with something masked gains the hash of the original, so that a change under the mask is still seen."""
    return {
        name: masked if masked == declared[name] else [masked, _digest(_canonical_json(declared[name]))]
        for name, masked in redactor.data(declared).items()
    }


def _canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _digest(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def differing(first: Mapping[str, object], other: Mapping[str, object]) -> list[str]:
    return [name for name in {**first, **other} if first.get(name) != other.get(name)]


def changed_files(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """'a.feature was edited'."""
    changes = []
    for name in differing(before, now):
        if name not in before:
            changes.append(f"{name} was added")
        else:
            changes.append(f"{name} was {'edited' if name in now else 'removed'}")
    return changes if len(changes) <= 6 else [*changes[:5], f"{len(changes) - 5:,} more files changed"]


def is_finished(run: Run) -> bool:
    return run.complete and all(scenario.finished for scenario in run.scenarios if scenario.selected)


def met_agent(run: Run, workflow: WorkflowRecord) -> bool:
    """Whether the run got far enough to know the store, the embedder and what the agent declares."""
    trials = (trial for scenario in run.scenarios if scenario.workflow == workflow.folder for trial in scenario.trials)
    return bool(workflow.declared) or any(trial.outcome in ("passed", "failed") for trial in trials)


def changes_since(approval: ReleaseApproval, workflow: WorkflowRecord, met: bool = True) -> list[str]:
    """What makes the approval stale."""
    now = tested_parts(workflow)
    parts = [name for name in differing(approval.tested, now) if met or name in ("agent", "memory")]
    declared = differing(approval.declared, declared_parts(workflow.declared)) if met else []
    opaque = opaque_parts(workflow.declared)
    return [
        *changed_files(approval.files, workflow.files),
        *(f"the {name} is {now.get(name) or 'none'}, not {approval.tested.get(name) or 'none'}" for name in parts),
        *(f"the agent's {name} changed" for name in declared if name not in opaque),
        *(f"the agent's {name} holds a {kind}, in which no change can be seen" for name, kind in opaque.items()),
    ]


def opaque_parts(declared: Mapping[str, Any]) -> dict[str, str]:
    """The parts of `describe()` that hide their contents, each with the type that does."""
    return {name: value[OPAQUE] for name, value in declared.items() if isinstance(value, dict) and OPAQUE in value}


def add_signatures(
    before: SignOff | None, workflow: WorkflowRecord, names: Sequence[str], terms: Mapping[str, str] | None, at: str
) -> SignOff:
    """Add these names to those who approved the same specs. `terms`, if given, replace the release's approval."""
    files = dict(sorted(workflow.files.items()))
    signatures = list(before.specs.by) if before and before.specs.files == files else []
    approval = before.release if before else None
    if terms is not None:
        parts = {"tested": tested_parts(workflow), "declared": declared_parts(workflow.declared), "files": files}
        approval = ReleaseApproval.model_validate({"at": at, **terms, **parts})
        names = names or [approval.workflow_owner]
    known = {signature.name for signature in signatures}
    signatures += [Signature(name=name, at=at) for name in dict.fromkeys(names) if name not in known]
    return SignOff(specs=SpecsApproval(by=signatures, files=files), release=approval)


def release_objections(run: Run) -> Iterator[str]:
    if not run.release:
        return
    if run.shard and run.shard[1] > 1:
        yield "One shard is no release. `memtest report` merges the records of all the shards, and judges the release."
    if run.partial:
        yield "A partial run is no release: every scenario must be selected."
    if not is_finished(run):
        yield "An incomplete run is no release."
    if aside := sum(
        any(trial.outcome in ("skipped", "xfail") for trial in scenario.trials) for scenario in run.scenarios
    ):
        yield f"A release must test every scenario: {pluralize(aside, 'scenario')} skipped or marked xfail."
    for workflow in run.workflows:
        place = "this workflow" if workflow.folder == "." else workflow.folder
        met = met_agent(run, workflow)
        if workflow.sign_off is None or workflow.sign_off.release is None:
            yield f"There is no usable sign-off for a release of {place}. `memtest sign --release` records one."
        elif changes := changes_since(workflow.sign_off.release, workflow, met):
            yield f"The sign-off of {place} is stale: {join_words(changes)}."
        elif not met and run.shard is None:
            yield f"The sign-off of {place} could not be checked, since no scenario reached the agent."


def other_objections(run: Run) -> list[str]:
    """Those that cannot be worked out again from the rest of the record."""
    derived = set(release_objections(run))
    return [objection for objection in run.objections if objection not in derived]


def with_release_objections(run: Run) -> Run:
    return run.model_copy(update={"objections": [*other_objections(run), *release_objections(run)]})

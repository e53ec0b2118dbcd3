"""Running the suite, looking for what it misses, and signing it."""

import re
from typing import Any, Literal

from flask import Response, abort
from pydantic import PositiveInt

from memtest._commands.authoring.feature_folder import FeatureFolder
from memtest._commands.authoring.forms import WrongInput
from memtest._commands.authoring.keeping import relabelled, scenario_tags, scenario_title
from memtest._commands.authoring.signed_specs import (
    changed_lines,
    is_comparable,
    keep_signed_copies,
    signed_text,
    spec_standing,
)
from memtest._core import limits
from memtest._core.errors import SpecError
from memtest._core.redaction import without_credentials
from memtest._core.workflow import CONFIG_NAME
from memtest._results.sign_off import SIGN_OFF_NAME
from memtest._spec.text import read_text
from memtest._studio.adding import add_scenarios
from memtest._studio.api import action, api, current_workspace, trouble_view
from memtest._studio.services import JobOrder
from memtest._studio.workspace import Workspace
from memtest._workflows.config import Workflow


@action
def start_job(
    space: Workspace,
    command: Literal["run", "mutate", "probe"],
    file: str | None = None,
    scenario: str | None = None,
    agent: str = "",
    budget: PositiveInt = 500,
) -> dict[str, Any] | None:
    path = FeatureFolder(space.workflow()).path(file) if file else space.config.parent
    space.start_job(JobOrder(command, path, scenario if file else None, agent, budget))
    return job(space)


@action
def job(space: Workspace) -> dict[str, Any] | None:
    """The latest one."""
    if (latest := space.job) is None:
        return None
    running, order = latest.running, latest.order
    file = None if order.path == space.config.parent else order.path.relative_to(space.config.parent).as_posix()
    return {
        "order": {"command": order.command, "file": file, "scenario": order.scenario, "agent": order.agent},
        "running": running,
        "progress": latest.progress,
        "result": latest.result,
        "trouble": latest.error and trouble_view(latest.error),
        "has_report": latest.result is not None and latest.result.status != "not-run" and latest.report.exists(),
    }


@action
def stop_job(space: Workspace) -> dict[str, Any] | None:
    if space.job:
        space.job.stop()
    return job(space)


@api.get("/report")
def report() -> Response:
    latest = current_workspace().job
    if latest is None or not latest.report.exists():
        abort(404, "There is no report yet.")
    # The page carries a strict policy of its own, which lets its one script run.
    headers = {"Content-Security-Policy": "frame-ancestors 'none'"}
    return Response(latest.report.read_bytes(), mimetype="text/html", headers=headers)


@action
def keep_finding(
    space: Workspace, block: str, title: str, severity: str, owner: str, file: str, preview: bool = False
) -> dict[str, Any]:
    lines = relabelled(block, scenario_title(title), scenario_tags(severity, owner))
    if preview:
        return {"text": "\n".join(lines)}
    return add_scenarios(space, FeatureFolder(space.workflow()), file, lines)


@action
def standing(space: Workspace) -> dict[str, Any]:
    workflow = space.workflow()
    keep_signed_copies(workflow, space.drafts)
    now, changes = spec_standing(workflow), []
    for name, change in now.changes():
        lines = _changed_lines(space, workflow, name, now.signed.get(name)) if now.sign_off else None
        changes.append({"name": name, "change": change, "lines": lines})
    return {
        "signatures": now.sign_off.specs.by if now.sign_off else [],
        "changes": changes,
        "files": now.files,
        "drafts": sorted(space.drafts.names()),
    }


@action
def sign(space: Workspace, name: str, files: dict[str, str]) -> dict[str, Any]:
    """`files` are the hashes of what the person has reviewed."""
    workflow = space.workflow()
    if not name.strip():
        raise WrongInput("name", "Give your name.")
    sign_off = workflow.folder / SIGN_OFF_NAME
    if sign_off.is_symlink():
        raise SpecError(f"{SIGN_OFF_NAME} is a link, and the studio does not sign through one.", "Use `memtest sign`.")
    if spec_standing(workflow).files != files:
        raise SpecError("The specs changed while you were reading, so nothing was signed.", "Look at them again.")
    space.sign(name)
    return standing(space)


def _changed_lines(space: Workspace, workflow: Workflow, name: str, signed_hash: str | None) -> list[str] | None:
    """None if they cannot be shown."""
    path = workflow.folder / name
    if not is_comparable(name):
        return None
    before = signed_text(workflow, space.drafts, name, signed_hash) if signed_hash else ""
    if before is None:
        return None
    try:
        texts = [before, read_text(path, limits.FEATURE_BYTES) if path.exists() else ""]
    except SpecError:
        return None
    if name == CONFIG_NAME:
        shown = [re.sub(r"\w+://[^\s\"']+", lambda url: without_credentials(url[0]), text) for text in texts]
    else:
        shown = [space.hidden.hide(text, path, workflow) for text in texts]
    return changed_lines(*shown)
